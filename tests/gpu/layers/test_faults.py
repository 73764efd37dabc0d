"""A fault is reported in the layer, the pass and the step in which it began."""

import re

from gpu.on_gpu import together
from placed import CASES, PlacedTestCase, facts, told

GATE = "--verify --fail-on failed,wrong"
GATE_FAILED, STOPPED = 3, 5
BUDGETS = "--verify", "--verify-budget=1"


def our_lines(run):
    return [line for line in run.stderr.splitlines() if line.startswith("gemmscope:")]


class FirstNan(PlacedTestCase):
    def test_overflow_after_a_scalers_own(self):
        run = self.run_case(GATE, "first_nan", "overflow", status=GATE_FAILED)
        skipped = facts(run)["skipped"]
        self.assertEqual([step for step in skipped if not 1 < step < 24], [1, *range(26, 41)])
        self.assertFirstFinding(run, "overflow", "blocks.5.down", "forward", 26)
        self.assertEqual(len(self.harms(run)), 1, told(run))
        scalers = [one for one in self.report(run)["findings"] if one["rule"] == "loss-scaling"]
        self.assertEqual([one["kind"] for one in scalers], ["notice"], told(run))

    def test_forward_between_two_products(self):
        runs = together(
            {
                "gated": lambda: self.run_case(GATE, "first_nan", "forward", status=GATE_FAILED),
                # With no report on stderr, every line there is the shim's.
                "preloaded": lambda: self.traced(
                    *CASES, "first_nan", "forward", env={"GEMMSCOPE_VERIFY": "on"}
                ),
            }
        )
        with self.subTest("the finding names both, and its hint fits BF16"):
            run = runs["gated"].result()
            first = self.assertFirstFinding(run, "not-finite-input", "blocks.5.down", "forward", 26)
            self.assertIn("blocks.5.up", first["message"])
            self.assertNotRegex(first["message"] + first["fix"], r"\bFP16|65,504")
        with self.subTest("one line on stderr"):
            run = runs["preloaded"].result()
            self.assertEqual(len(our_lines(run)), 1, told(run))
            self.assertRegex(our_lines(run)[0], r"blocks\.5\.down")
            self.assertRegex(our_lines(run)[0], r"step 26\b")

    def test_backward_between_two_products(self):
        run = self.run_case(GATE, "first_nan", "backward", status=GATE_FAILED)
        first = self.assertFirstFinding(run, "not-finite-input", "blocks.5.up", "backward", 26)
        self.assertIn("blocks.5.down", first["message"])


class WrongResults(PlacedTestCase):
    def test_weight_gradient(self):
        run = self.run_case("--verify", "weight_gradient")
        if not facts(run)["drops_terms"]:
            self.skipTest("this cuBLAS drops no terms")
        self.assertFirstFinding(run, "dropped-terms", "adapter", "backward", 3)

    def test_output_scale_that_never_reached_cublas(self):
        run = self.run_case("--verify", "dropped_output_scale", status=None)
        if "compute capability" in run.stderr and not facts(run):
            self.skipTest("this GPU has no FP8")
        self.assertTrue(facts(run), told(run))
        if facts(run)["largest"] < 448:
            self.skipTest("this PyTorch hands the output's scale on")
        fixes = [one["fix"] for one in self.harms(run) if one["rule"] == "saturation"]
        self.assertEqual(len(fixes), 1, told(run))
        self.assertIn("No D scale reached cuBLAS", fixes[0])


class Stopping(PlacedTestCase):
    def stopped(self, what, *case):
        """Futures of a run for each of BUDGETS, of a program that would go on."""

        def run(flag):
            return self.run_case(f"{flag} --stop-on={what}", *case, "endless", status=None)

        return together({flag: lambda flag=flag: run(flag) for flag in BUDGETS})

    def assertStoppedAt(self, run, *patterns):
        self.assertEqual((run.returncode, facts(run)), (STOPPED, None), told(run))
        self.assertTrue(run.trace.notices("stopped"), told(run))
        placed = [line for line in our_lines(run) if all(re.search(p, line) for p in patterns)]
        self.assertTrue(placed, f"no line has {patterns}{told(run)}")

    def test_stop_on_nan(self):
        # A budget leaves most calls unchecked, so it finds the NaN only somewhere on its way.
        places = (r"blocks\.5\.down", "forward", r"step 26\b"), (r"blocks\.\d|head", r"step \d")
        runs = self.stopped("nan", "first_nan", "forward")
        for flag, place in zip(BUDGETS, places, strict=True):
            with self.subTest(flag):
                self.assertStoppedAt(runs[flag].result(), *place)

    def test_stop_on_wrong(self):
        runs = self.stopped("wrong", "weight_gradient")
        for flag, step in zip(BUDGETS, (r"step 3\b", r"step \d"), strict=True):
            with self.subTest(flag):
                run = runs[flag].result()
                if facts(run) == {"drops_terms": False}:
                    self.skipTest("this cuBLAS drops no terms")
                self.assertStoppedAt(run, "adapter", "backward", step)
