"""cuBLASLt's log of some calls gives the same problems as their trace."""

import json
import sys

from gpu.on_gpu import GpuTestCase
from support import GEMMSCOPE, SOURCE, real_cublas


def counts(report):
    return {p["id"]: (p["label"], p["calls"], p["failed"]) for p in report["problems"]}


class LogInput(GpuTestCase):
    def test_log_and_trace_agree(self):
        major, folder = max(real_cublas().items())
        program = SOURCE / "tests/analyzer/read/logged_calls.py", "launched"
        for level in 5, 2:
            with self.subTest(level=level):
                log = self.folder() / "lt.log"
                env = {"CUBLASLT_LOG_LEVEL": level, "CUBLASLT_LOG_FILE": log}
                run = self.traced(
                    sys.executable, *program, folder / f"libcublasLt.so.{major}", env=env
                )
                traced = counts(self.report(run))
                read = self.execute(GEMMSCOPE, "report", "--format", "json", log)
                self.assertEqual(read.stderr, "")
                self.assertGreaterEqual(sum(not failed for _, _, failed in traced.values()), 10)
                if level < 5:
                    traced = {key: value for key, value in traced.items() if not value[2]}
                self.assertEqual(counts(json.loads(read.stdout)), traced, log.read_text()[-6000:])
        replayed = self.execute(GEMMSCOPE, "replay", log)
        self.assertIn("replayed", replayed.stderr + replayed.stdout)
