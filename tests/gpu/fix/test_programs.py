"""Unmodified programs that check their own results, without and with --fix."""

import sys

from gpu.layers.placed import facts
from gpu.on_gpu import PROGRAMS, SOURCES, GpuTestCase, summary
from support import listed_paths

FIX = {"GEMMSCOPE_FIX": "defects,speed,refusals"}


class Programs(GpuTestCase):
    def rules(self, run, kind):
        return [one["rule"] for one in self.report(run)["findings"] if one["kind"] == kind]

    def assertCured(self, run):
        self.assertEqual(self.rules(run, "wrong"), [], summary(run))
        self.assertIn("cured", self.rules(run, "notice"), summary(run))

    def test_a_weight_gradient(self):
        self.need_packages("torch")
        command = sys.executable, SOURCES / "layers/cases.py", "weight_gradient"
        default, fixed = self.traced(*command), self.traced(*command, env=FIX)
        if not facts(default)["drops_terms"]:
            self.assertEqual(self.rules(default, "wrong"), [])
            self.skipTest("this cuBLAS drops no terms")
        self.assertEqual(self.rules(default, "wrong"), ["dropped-terms"])
        self.assertFalse(facts(fixed)["drops_terms"])
        self.assertCured(fixed)

    def test_long_sums_of_int8_under_12_2_5(self):
        folders = listed_paths("GEMMSCOPE_TEST_OLD_CUBLAS")
        if not folders:
            self.skipTest("GEMMSCOPE_TEST_OLD_CUBLAS names no folder with cuBLAS 12.2.5")
        search = ":".join(map(str, (folders[0], *listed_paths("LD_LIBRARY_PATH"))))
        command = PROGRAMS / "long_int8_sums", folders[0] / "libcublas.so.12"
        bare, fixed = self.bare_and_traced(*command, env=FIX | {"LD_LIBRARY_PATH": search})
        if "wrong 0" in bare.stdout:
            self.skipTest("the library does not show its defect on this GPU")
        self.assertIn("wrong 0", fixed.stdout)
        self.assertCured(fixed)

    def test_a_program_that_needs_no_fix_gives_the_same_bits(self):
        self.need_packages("torch", "transformers")
        command = sys.executable, SOURCES / "workload.py", "llama-graph"
        self.assertSameOutput(*self.bare_and_traced(*command, env=FIX))
