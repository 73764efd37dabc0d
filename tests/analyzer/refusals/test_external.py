"""What the shim records at a failure, and that the program cannot tell."""

import re

from support import BUILD
from support.constructed import ReportCase

REAL, MOCK = (BUILD / f"tests/analyzer/refusals/fails_{name}" for name in ("real", "mock"))
# cuBLAS leaks when it cannot create a handle.
NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "ASAN_OPTIONS": "detect_leaks=0"}


def timeless(text):
    return re.sub(r"\[[\d :-]+\]", "", text)


class External(ReportCase):
    def compare(self, *steps, env=None):
        env = NO_GPU | (env or {})
        bare, run = self.execute(REAL, *steps, env=env), self.traced(REAL, *steps, env=env)
        self.assertEqual(timeless(run.stdout), timeless(bare.stdout))
        self.assertEqual(run.stderr, bare.stderr)
        return run

    def test_keeps_the_error_log_and_prints_none_of_it(self):
        run = self.compare("lt", "lt")
        self.assertNotIn("Error", run.stdout)
        self.assertIn("CUDA", run.trace.records["failure"][-1]["log"])

    def test_hands_the_logger_back(self):
        run = self.compare("lt", "level", "lt", "callback", "lt")
        self.assertIn("[Error]", run.stdout)
        self.assertIn("callback 1", run.stdout)

    def test_leaves_a_logger_in_use_alone(self):
        for steps, env in (("level", "lt"), {}), (("lt",), {"CUBLASLT_LOG_LEVEL": "1"}):
            self.assertIn("[Error]", self.compare(*steps, env=env).stdout)

    def test_a_handle_with_no_gpu(self):
        report = self.report_json(self.compare("create", "same", "same").out)
        self.assertEqual([one["rule"] for one in report["findings"]], ["no-gpu", "no-handle"])

    def test_recovery_is_the_same_product_on_the_same_memory(self):
        for steps, kind in (
            (("refused", "same"), "notice"),
            (("refused", "refused", "same"), "notice"),
            (("same", "refused"), "failed"),
            (("refused", "other-shape"), "failed"),
            (("refused", "other-memory"), "failed"),
        ):
            with self.subTest(steps):
                findings = self.report_json(self.traced(MOCK, "create", *steps).out)["findings"]
                self.assertEqual(
                    {f["kind"] for f in findings if "ldc is 7" in f["message"]}, {kind}
                )
