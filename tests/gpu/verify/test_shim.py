"""From a call to a finding, on a GPU."""

import sys
from pathlib import Path

from gpu.on_gpu import PROGRAMS, SOURCES, GpuTestCase, summary, total
from support import BUILD
from verify.findings import Findings

VERIFY = {"GEMMSCOPE_VERIFY": "on"}


class Cases(Findings, GpuTestCase):
    program = BUILD / "tests/gpu/verify/cases"

    def test_dropped_terms(self):
        self.checked("dropped_terms")
        if not any(one["kind"] == "wrong" for one in self.json["findings"]):
            self.skipTest("this library and GPU do not drop terms here; check_sweep tells")
        text = self.only("wrong", "dropped-terms")
        self.assertIn("the last 8 of k's 16,648 terms", text)
        self.assertIn("the same wrong values", text)


class Pytorch(GpuTestCase):
    def test_faults_in_its_own_words(self):
        self.need_packages("torch")
        run = self.traced(sys.executable, Path(__file__).with_name("torch_cases.py"), env=VERIFY)
        report = self.report(run)
        fixes = {one["rule"]: one["fix"] for one in report["findings"] if one["kind"] == "lossy"}
        self.assertIn("allow_tf32", fixes["tf32"])
        self.assertIn("allow_fp16_accumulation", fixes["fp16-accumulation"])
        _, k, _, lost = run.stdout.split()
        wrong = [one["message"] for one in report["findings"] if one["rule"] == "dropped-terms"]
        if k != "None":
            self.assertEqual(len(wrong), 1, report["findings"])
            self.assertNotIn("split-k-16-bit", fixes)
            self.assertIn(f"the last {lost} of k's {int(k):,} terms", wrong[0])


class Quiet(GpuTestCase):
    def assertAllCheckedAndFine(self, *command):
        bare, run = self.bare_and_traced(*command, env=VERIFY)
        self.assertSameOutput(bare, run)
        findings = self.report(run)["findings"]
        self.assertEqual([one for one in findings if one["kind"] == "wrong"], [])
        series = [one for one in run.trace.products if "Heuristic" not in one.problem["api"]]
        whole, sampled = total(series, "checked_whole"), total(series, "checked_sampled")
        print(command[-1], "whole", whole, "sampled", sampled, [one["rule"] for one in findings])
        self.assertEqual(whole + sampled, total(series, "calls"), summary(run))

    def workload(self, name, *packages):
        self.need_packages(*packages)
        self.assertAllCheckedAndFine(sys.executable, SOURCES / "workload.py", name)

    def test_gpt2(self):
        self.workload("gpt2", "torch", "transformers")

    def test_llama_eager(self):
        self.workload("llama", "torch", "transformers")

    def test_llama_graph(self):
        self.workload("llama-graph", "torch", "transformers")

    def test_torch_eager(self):
        self.workload("torch-eager", "torch")

    def test_jax(self):
        self.workload("jax", "jax")

    def test_cupy(self):
        self.workload("cupy", "cupy")

    def test_graphs(self):
        for scenario in "cold", "several", "updated", "cloned", "child", "thread":
            with self.subTest(scenario):
                self.assertAllCheckedAndFine(PROGRAMS / "graphs", scenario)

    def test_hazards_a_reset_context(self):
        self.assertAllCheckedAndFine(PROGRAMS / "plain", "reset")

    def test_hazards_a_kernel_that_waits_for_the_host(self):
        for scenario in "before-first-call", "between-products", "between-graph-launches":
            with self.subTest(scenario):
                bare, run = self.bare_and_traced(PROGRAMS / "waiting", scenario, env=VERIFY)
                if "blocked" not in bare.stdout:
                    self.assertIn("free", run.stdout, summary(run))
                self.assertSameOutput(bare, run)

    def test_hazards_every_classic_entry_point(self):
        for mode in "on", "full":
            bare, run = self.bare_and_traced(
                PROGRAMS / "entry_points", env={"GEMMSCOPE_VERIFY": mode}
            )
            self.assertSameOutput(bare, run)
            report = self.report(run)
            self.assertEqual([one for one in report["findings"] if one["kind"] == "wrong"], [])
            left = [one["api"] for one in report["problems"] if not one["checked"]]
            print(mode, len(report["problems"]), "entry points; unchecked:", left)
            self.assertEqual([api for api in left if "Xt" not in api and "Uint8" not in api], [])
