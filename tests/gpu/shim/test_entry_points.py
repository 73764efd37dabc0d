"""Every classic entry point, old and new, behaves as it does without us, and is timed."""

import re

from gpu.on_gpu import PROGRAMS, GpuTestCase, summary, times

# Deprecated, and refused on recent GPUs.
MAY_BE_REFUSED = {"cublasUint8gemmBias"}


def outcomes(run):
    lines = re.findall(r"called (\w+) status (-?\d+) digest (\w+)", run.stdout)
    return {name: (int(status), digest) for name, status, digest in lines}


class EntryPoints(GpuTestCase):
    def test_every_classic_product(self):
        bare, run = self.bare_and_traced(PROGRAMS / "entry_points", env={"GEMMSCOPE_TIMING": "all"})
        expected = outcomes(bare)
        self.assertGreater(len(expected), 90)
        refused = {name: status for name, (status, _) in expected.items() if status}
        with self.subTest("cuBLAS takes them"):
            self.assertLessEqual(set(refused), MAY_BE_REFUSED, refused)
        with self.subTest("the same status and output"):
            self.assertEqual(outcomes(run), expected)
        with self.subTest("each is one call"):
            seen = [(s.problem["api"], s.calls) for s in run.trace.products if s.calls]
            self.assertCountEqual(seen, [(name, 1) for name in expected])
        with self.subTest("each is timed"):
            timed = {name for name in expected if times(run.trace.find(api=name))}
            # cublasXt launches from threads of its own.
            ours = {name for name in expected if not name.startswith("cublasXt")}
            self.assertEqual(timed, ours - set(refused), run.trace.notices())

    def test_the_legacy_api_keeps_its_error(self):
        bare, run = self.bare_and_traced(PROGRAMS / "legacy")
        self.assertIn("error after a good call: 0", bare.stdout)
        self.assertIn("error after a bad call: 7", bare.stdout)
        self.assertEqual(run.stdout, bare.stdout)
        for ld, status in (64, "CUBLAS_STATUS_SUCCESS"), (8, "CUBLAS_STATUS_INVALID_VALUE"):
            with self.subTest(ld=ld):
                series = [s for s in run.trace.products if s.problem["a"]["ld"] == ld]
                self.assertEqual(sum(s.calls for s in series), 2, summary(run))
                self.assertEqual({s.status for s in series if s.calls}, {status}, summary(run))
