"""What the shim and the report must make of `cases`, whichever cuBLAS runs them."""

import json

from support import GEMMSCOPE


class Findings:
    program = None

    def checked(self, case, **options):
        """The run, and its findings other than notices and slow calls by (kind, rule)."""
        env = {"GEMMSCOPE_VERIFY": "on", "GEMMSCOPE_TIMING": "off"} | options
        run = self.traced(self.program, case, env=env)
        self.json = json.loads(
            self.execute(GEMMSCOPE, "report", "--format", "json", run.out).stdout
        )
        return run

    def only(self, kind, rule):
        """The text of the one finding about results."""
        found = [one for one in self.json["findings"] if one["kind"] in ("wrong", "lossy")]
        self.assertEqual([(one["kind"], one["rule"]) for one in found], [(kind, rule)], found)
        return f"{found[0]['message']} {found[0]['fix']}"

    def notices(self, rule):
        return [f for f in self.json["findings"] if (f["kind"], f["rule"]) == ("notice", rule)]

    def test_healthy(self):
        for mode, sampled in ("on", 3), ("full", 0):
            run = self.checked("healthy", GEMMSCOPE_VERIFY=mode)
            self.assertEqual(run.stderr, "")
            self.assertEqual(sorted(one["checked"] for one in self.json["problems"]), [1, 3, 20])
            self.assertFalse({one["kind"] for one in self.json["findings"]} & {"wrong", "lossy"})
            self.assertEqual(sum(one["checked_sampled"] for one in self.json["problems"]), sampled)
            self.assertEqual(len(self.notices("largest-error")), mode == "full")

    def test_overflow_is_blamed_where_it_began(self):
        self.checked("half_overflow")
        text = self.only("wrong", "overflow")
        self.assertIn("CUBLAS_COMPUTE_32F", text)
        self.assertIn("2 other calls then passed", text)

    def test_infinite_input(self):
        self.checked("infinite_input")
        self.assertIn("Column 5 of op(B)", self.only("wrong", "not-finite-input"))

    def test_passing_episodes_do_not_hide_a_lasting_one(self):
        self.checked("episodes")
        self.assertIn("5 calls: first", self.only("wrong", "overflow"))
        self.assertIn("3 calls, in 2 separate periods", self.notices("overflow")[0]["message"])
        self.assertIn("2 calls: first", self.notices("not-finite-input")[0]["message"])

    def test_partial_sums(self):
        self.checked("narrow_partial_sums")
        self.assertIn("REDUCTION_SCHEME_MASK", self.only("lossy", "split-k-16-bit"))

    def test_tf32(self):
        self.checked("tf32")
        self.assertIn("CUBLAS_TF32_TENSOR_OP_MATH", self.only("lossy", "tf32"))
        self.checked("tf32_by_choice")
        self.assertEqual(len(self.notices("tf32")), 1)

    def test_budget_samples_and_takes_new_problems(self):
        self.checked("long_run", GEMMSCOPE_VERIFY_BUDGET="0.05")
        checked = {one["m"]: one["checked"] for one in self.json["problems"]}
        self.assertEqual(checked[9], 1)
        self.assertIn(checked[8], range(1, 500))

    def test_a_budget_checks_few_calls_of_a_graph_and_adds_no_node(self):
        bare = self.execute(self.program, "seven_in_a_graph").stdout
        # One call comes before the graph. Under the budget, one in three of its own is chosen.
        for options, checked in ({}, 1 + 7), ({"GEMMSCOPE_VERIFY_BUDGET": "25"}, 1 + 3):
            self.assertEqual(self.checked("seven_in_a_graph", **options).stdout, bare)
            self.assertEqual(sum(one["checked"] for one in self.json["problems"]), checked)

    def test_green_contexts(self):
        self.checked("green_contexts")
        self.assertEqual(sum(one["checked"] for one in self.json["problems"]), 7)

    def test_a_forked_child_leaves_the_checks_alone(self):
        self.checked("forked")
        self.assertEqual(sum(one["checked"] for one in self.json["problems"]), 24)
