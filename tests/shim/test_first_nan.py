"""From a fault in a training run to the alarms and the report's first finding."""

import json

from pytorch_case import PytorchCase
from support import GEMMSCOPE

VERIFY = {"GEMMSCOPE_VERIFY": "on"}
SCALED = {"half": True, "scale": 2.0**26}


class FirstNan(PytorchCase):
    def findings(self, env=VERIFY, gate=3, **settings):
        self.last = self.train(env, **settings)
        words = "report", "--format=json", "--fail-on=failed,wrong", self.last.out
        found = json.loads(self.execute(GEMMSCOPE, *words, status=gate).stdout)["findings"]
        return [f for f in found if f["rule"] in ("overflow", "not-finite-input", "loss-scaling")]

    def assertBlames(self, finding, rule, layer, which, step):
        place = {"layer": layer, "pass": which, "step": step}
        self.assertHas(finding, {"kind": "wrong", "rule": rule} | place)

    def assertOneAlarm(self, pattern):
        self.assertRegex(self.last.stderr, rf"\Agemmscope: .*{pattern}.*\n\Z")

    def test_nan_between_two_products(self):
        (found,) = self.findings(steps=8, fault="forward", first=5)
        self.assertBlames(found, "not-finite-input", "blocks.1.down", "forward", 5)
        self.assertIn("blocks.1.up", found["message"])
        self.assertNotIn("FP16", found["fix"])
        self.assertOneAlarm("lasting NaN.* in blocks.1.down, forward pass of step 5;.*blocks.1.up")

    def test_a_gradient_that_reaches_the_weights_some_steps_later(self):
        (found,) = self.findings(steps=12, fault="backward", first=5, last=5, accumulate=4)
        self.assertBlames(found, "not-finite-input", "blocks.1.up", "backward", 5)

    def test_an_overflow_while_the_scaler_still_backs_off(self):
        (found,) = self.findings(steps=8, fault="overflow", first=4, **SCALED)
        self.assertBlames(found, "overflow", "blocks.1.down", "forward", 4)
        onsets = [line["onset"] for line in self.last.trace.records["verdict"]]
        self.assertIn((True, 3), [(one["may_be_scaled"], one["last_step"]) for one in onsets])

    def test_a_gradient_that_no_scale_mends(self):
        found, _ = self.findings(steps=28, fault="backward", first=20, **SCALED)
        self.assertBlames(found, "not-finite-input", "blocks.1.up", "backward", 20)
        self.assertOneAlarm("backward pass of step 20")

    def test_a_scalers_overflows_are_one_notice_and_stop_nothing(self):
        env = {"GEMMSCOPE_STOP_ON": "wrong,nan"}
        for settings in {"steps": 30, "growth": 2, "varying": True}, {"steps": 40, "accumulate": 8}:
            (found,) = self.findings(env, gate=0, **SCALED, **settings)
            self.assertHas(found, {"kind": "notice", "rule": "loss-scaling"})
            self.assertEqual(self.last.stderr, "")

    def test_nan_that_a_skipped_update_leaves_behind_fails_no_gate(self):
        (found,) = self.findings(gate=0, steps=6, fault="forward", first=3, last=3, scale=1)
        self.assertHas(found, {"kind": "notice", "layer": "blocks.1.down", "step": 3})
        self.assertEqual(self.last.stderr, "")

    def test_clean_calls_elsewhere_are_no_recovery(self):
        found = self.findings(steps=28, fault="backward", first=20, evaluations=70, **SCALED)[0]
        self.assertBlames(found, "not-finite-input", "blocks.1.up", "backward", 20)
        (found,) = self.findings(steps=5, fault="forward", first=3, models=2)
        self.assertBlames(found, "not-finite-input", "blocks.1.down", "forward", 3)

    def test_each_new_scaler_may_back_off_and_none_wears_out(self):
        for settings in {"steps": 20, "models": 2}, {"steps": 400, "growth": 1}:
            self.findings({"GEMMSCOPE_STOP_ON": "nan"}, gate=0, **SCALED, **settings)
            self.assertEqual(self.last.stderr, "")

    def test_stop_on(self):
        env = {"GEMMSCOPE_STOP_ON": "nan"}
        (found,) = self.findings(env, status=5, steps=8, fault="forward", first=3)
        self.assertBlames(found, "not-finite-input", "blocks.1.down", "forward", 3)
        self.assertOneAlarm("--stop-on=nan ended .* in blocks.1.down, forward pass of step 3")
        self.assertEqual(self.last.stdout.split(), ["1", "2"])
        self.assertTrue(self.last.trace.records["end"])

    def test_under_a_budget_all_is_checked_until_the_origin_is_known(self):
        # A new shape's first call is checked whatever the budget has left.
        env = {"GEMMSCOPE_VERIFY_BUDGET": 20}
        found = self.findings(env, steps=12, fault="forward", first=1, scale=1, varying=True)[0]
        self.assertHas(found, {"kind": "wrong", "layer": "blocks.1.down", "pass": "forward"})
