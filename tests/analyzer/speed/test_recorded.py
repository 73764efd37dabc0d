"""The rules on real traces.

`bench/speed.py` recorded and replayed those in recorded/ on an H200 with cuBLAS 13.1.0. Their call
sites and their lines for single calls were then taken out.
"""

import gzip
import json
from pathlib import Path

from judging import score, without_replays
from support.constructed import ReportCase

FOLDER = Path(__file__).parent / "recorded"


def records(name):
    return list(map(json.loads, gzip.open(FOLDER / f"{name}.jsonl.gz")))


class Recorded(ReportCase):
    def estimated(self, name):
        return self.report_json(without_replays(records(name)))

    def measured(self, name):
        return self.report_json(FOLDER / f"{name}.jsonl.gz")

    def slow(self, report):
        return [finding for finding in report["findings"] if finding["kind"] == "slow"]

    def test_the_trace_alone_agrees_with_replay(self):
        result = score(records("survey"), self.estimated("survey"))
        self.assertEqual(result.problems, 300)
        self.assertGreaterEqual(min(result.precision, result.recall), 0.9, result)

    def test_the_vocabulary_is_one_finding_that_saves_what_padding_does(self):
        saved = self.measured("gpt2")["total_ns"] - self.measured("gpt2-padded")["total_ns"]
        for report, proved in (self.estimated("gpt2"), False), (self.measured("gpt2"), True):
            (finding,) = self.slow(report)
            self.assertIn("Pad 50257 to 50264.", finding["fix"])
            self.assertEqual((len(finding["problems"]), finding["proved"]), (3, proved))
            self.assertEqual(finding["speedup"] is not None, proved)
            self.assertAlmostEqual(finding["saved_ns"] / saved, 1, delta=0.2)

    def test_healthy_models(self):
        for name in "gpt2-padded", "llama":
            self.assertEqual(self.slow(self.estimated(name)) + self.slow(self.measured(name)), [])

    def test_replay_finds_what_the_trace_cannot(self):
        before, after = (
            {finding["rule"] for finding in self.slow(report("cases"))}
            for report in (self.estimated, self.measured)
        )
        self.assertEqual(len(before), 5)
        self.assertEqual(after - before, {"awkward-size", "slow-algorithm"})

    def test_the_accuracy_that_a_gain_costs_is_said(self):
        tf32 = self.finding(self.measured("survey"), title="FP32 products run without tensor cores")
        self.assertRegex(tf32["message"], r"error grew from \S+e-0[78] to \S+e-04")

    def with_bursts(self, rule="small-workspace", issue_ns=20000, **changes):
        """The rule's finding, had the host needed so long to issue the changed call."""
        lines = records("cases")
        for record in lines:
            if record["record"] == "burst":
                record |= {"gap_ns": 1000} | changes
            for gain in record.get("gains", []):
                gain["issue_ns"] = issue_ns
        report = self.report_json("\n".join(map(json.dumps, lines)))
        return self.finding(report, rule=rule)

    def test_a_burst_gains_only_what_the_host_can_issue(self):
        finding = self.with_bursts()
        self.assertIn("needs 21.0 us for each", finding["message"])
        self.assertAlmostEqual(finding["speedup"], 88 / 21, delta=0.2)

    def test_a_gain_that_the_host_would_undo_is_minor(self):
        finding = self.with_bursts("slow-algorithm", 30000)
        self.assertTrue(finding["minor"])
        self.assertIn("will set their pace", finding["message"])

    def test_calls_that_are_waited_for_or_lie_amid_other_work_gain_in_full(self):
        for changes in {"gap_ns": 90000}, {"calls": 8, "ended": True}:
            finding = self.with_bursts(**changes)
            self.assertGreater(finding["speedup"], 7)
            self.assertIn("calls that follow each other at once gain less", finding["message"])
