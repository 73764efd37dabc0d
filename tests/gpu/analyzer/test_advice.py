"""Real programs get advice that can be followed, and no other. No case needs an idle GPU."""

import re
import sys

from gpu.on_gpu import SOURCES, GpuTestCase
from support import GEMMSCOPE


class Advice(GpuTestCase):
    def recorded(self, program, *packages, env=None):
        self.need_packages(*packages)
        run = self.traced(sys.executable, SOURCES / "analyzer/advised.py", program, env=env)
        self.text = self.execute(GEMMSCOPE, "report", run.out).stdout
        print(self.text)
        return run, self.report(run)

    def only(self, report, rule):
        found = [finding for finding in report["findings"] if finding["rule"] == rule]
        self.assertEqual(len(found), 1, report["findings"])
        return found[0]

    def test_inductors_benchmarks_are_set_apart(self):
        env = {"TORCHINDUCTOR_CACHE_DIR": self.folder(), "TORCHINDUCTOR_COMPILE_THREADS": 1}
        _, report = self.recorded("compiled", "torch", "triton", env=env)
        self.assertEqual(report["calls"], 5)
        self.assertIn("from autotuning by Inductor", self.text)

    def test_cusolvers_calls_are_grouped_and_get_no_advice(self):
        _, report = self.recorded("factorization", "cupy")
        sites = [site for one in report["problems"] if one.get("k") for site in one["sites"]]
        self.assertEqual({str(site["routine"])[:8] for site in sites}, {"cusolver"})
        self.assertRegex(self.text, r"(?m)^routine +cusolverDn\w*geqrf, [\d,]+ problems")
        slow = {finding["rule"] for finding in report["findings"] if finding["kind"] == "slow"}
        self.assertLessEqual(slow, {"host-bound"})  # which a busy host makes any program

    def test_tiny_products_are_not_told_of_tf32(self):
        _, report = self.recorded("rotations", "torch")
        self.assertEqual(self.only(report, "tiny-products")["kind"], "slow")
        self.assertNotIn("no-tensor-cores", [finding["rule"] for finding in report["findings"]])

    def test_new_shapes_are_a_finding_and_their_replay_keeps_its_limit(self):
        run, report = self.recorded("thousand_shapes", "torch")
        with self.subTest("the host's time is a finding"):
            self.assertEqual(self.only(report, "new-shapes")["kind"], "slow")
        with self.subTest("replay stops, and says what it left out"):
            told = self.execute(GEMMSCOPE, "replay", "--limit=4", run.out, timeout=40).stderr
            self.assertRegex(told, r"left out [\d,]+ at the limit of 4 s.*goes on with them")
            counts = re.findall(r"([\d,]+) (?:distinct call|could not be|at the limit)", told)
            self.assertGreaterEqual(sum(int(n.replace(",", "")) for n in counts), 1000, told)

    def test_workspace_that_would_drop_terms_is_not_advised(self):
        run, report = self.recorded("long_sums", "torch", env={"CUBLAS_WORKSPACE_CONFIG": ":16:8"})
        records = run.trace.records
        if (records["library"][0]["version"], records["gpu"][0]["compute_capability"]) != (
            "13.1.0",
            90,
        ):
            self.skipTest("the defect was seen in cuBLAS 13.1.0 on Hopper")
        finding = self.only(report, "small-workspace")
        self.assertHas(finding, {"kind": "notice", "saved_ns": None})
        self.assertIn("split-k-remainder", finding["message"])
        self.assertNotIn("CUBLAS_WORKSPACE_CONFIG", finding["fix"])
