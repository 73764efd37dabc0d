"""What diff must say of runs of `diverging`, whichever cuBLAS runs them."""

import json

from support import GEMMSCOPE, schemas

CALLS = 24


class Partings:
    program = None
    environment = {}

    def recorded(self, *words, **env):
        env = self.environment | {"GEMMSCOPE_FINGERPRINT": "on"} | env
        run = self.traced(self.program, *words, env=env)
        self.assertEqual(run.stderr, "")
        return run.out

    def command(self, name, *traces):
        found = json.loads(self.execute(GEMMSCOPE, name, "--format=json", *traces).stdout)
        schemas.check_report(found, "diff" if name == "diff" else None)
        return found

    def against_plain(self, *words, **env):
        return self.command("diff", self.recorded(), self.recorded(*words, **env))

    def assertIdentical(self, diff, **others):
        counts = {key: count for key, count in diff["fingerprints"].items() if count}
        self.assertEqual(counts, {"compared": CALLS} | others)
        self.assertIsNone(diff["divergence"])

    def assertHas(self, parting, **wanted):
        self.assertEqual({key: parting[key] for key in wanted}, wanted)

    def test_two_plain_runs(self):
        self.assertIdentical(self.against_plain())
        report = self.command("report", self.recorded())
        self.assertEqual(report["checked"], 0)
        self.assertEqual([one for one in report["findings"] if one["kind"] != "slow"], [])

    def test_checks_and_fingerprints_go_together(self):
        for words in (), ("graph",):
            with self.subTest(words):
                diff = self.command(
                    "diff", self.recorded(*words), self.recorded(*words, GEMMSCOPE_VERIFY="on")
                )
                self.assertIdentical(diff)
                self.assertEqual(diff["new"]["checked"], CALLS)

    def test_a_budget_spares_no_fingerprint(self):
        self.assertIdentical(self.against_plain(GEMMSCOPE_VERIFY_BUDGET=0.001))

    def test_a_warm_up(self):
        self.assertIdentical(self.against_plain("warm-up"), only_new=6)

    def test_a_weight(self):
        for words in (), ("warm-up",):
            with self.subTest(words):
                first = self.against_plain("weight", *words)["divergence"]
                call = 4 + 6 * len(words)
                self.assertHas(first, cause="input", operands=["a"], call=call, step=1)
                self.assertFalse(first["rounding"])
                self.assertTrue(1 / 30 < first["difference"] < 1, first)

    def test_one_element_of_an_input(self):
        for words in (), ("graph",):
            with self.subTest(words):
                diff = self.command("diff", self.recorded(*words), self.recorded("element", *words))
                self.assertHas(diff["divergence"], cause="input", operands=["b"], call=13, step=3)
                self.assertEqual(diff["fingerprints"]["different"], 6)

    def test_a_precision(self):
        diff = self.against_plain("tf32")
        self.assertHas(diff["divergence"], cause="precision", call=1, rounding=True)
        self.assertIsNone(diff["real_change"])

    def test_a_real_change_behind_rounding(self):
        diff = self.against_plain("tf32", "weight")
        self.assertHas(diff["divergence"], cause="precision", call=1, rounding=True)
        self.assertHas(diff["real_change"], cause="input", operands=["a", "b"], call=4)

    def test_another_batch_size(self):
        diff = self.against_plain("small")
        self.assertHas(diff["divergence"], call=1, rounding=True)
        self.assertIn("in batches of 64 and 1", diff["divergence"]["message"])
        self.assertEqual(diff["fingerprints"]["first_rows"], CALLS)

    def test_two_batch_sizes_in_one_run(self):
        findings = self.command("report", self.recorded("also-small"))["findings"]
        (finding,) = (one for one in findings if one["rule"] == "batch-variance")
        self.assertIn("in a batch of 64 and in one of 1", finding["message"])
