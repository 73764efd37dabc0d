"""INT32 results that cuBLAS 12.2.5 rounds through float, and that cuBLAS 13 gets right."""

import re

from gpu.on_gpu import PROGRAMS, GpuTestCase, summary
from support import listed_paths, real_cublas


class Int32(GpuTestCase):
    def verified(self, library):
        """How many results the program itself finds wrong, and the rules that we report."""
        folders = library.parent, *listed_paths("LD_LIBRARY_PATH")
        command = PROGRAMS / "long_int8_sums", library
        env = {"GEMMSCOPE_VERIFY": "on", "LD_LIBRARY_PATH": ":".join(map(str, folders))}
        bare, run = self.bare_and_traced(*command, env=env)
        self.assertSameOutput(bare, run)
        report = self.report(run)
        checked = [
            problem["checked"] for problem in report["problems"] if problem.get("k") == 12800
        ]
        self.assertEqual(checked, [1], summary(run))
        rules = [finding["rule"] for finding in report["findings"] if finding["kind"] == "wrong"]
        return int(re.search(r"wrong (\d+)", bare.stdout)[1]), rules

    def test_flagged_under_12_2_5(self):
        folders = listed_paths("GEMMSCOPE_TEST_OLD_CUBLAS")
        if not folders:
            self.skipTest("GEMMSCOPE_TEST_OLD_CUBLAS names no folder with cuBLAS 12.2.5")
        wrong, rules = self.verified(folders[0] / "libcublas.so.12")
        if not wrong and not rules:
            self.skipTest("the library does not show its defect on this GPU")
        self.assertGreater(wrong, 0)
        self.assertEqual(rules, ["int32-through-float"])

    def test_clean_under_13(self):
        folder = real_cublas().get(13) or self.skipTest("no cuBLAS 13")
        self.assertEqual(self.verified(folder / "libcublas.so.13"), (0, []))
