"""Traces of format 1 from a real GPU, which every later release must open whole."""

import gzip
import json
from collections import Counter, defaultdict
from pathlib import Path

from support import GEMMSCOPE
from support.constructed import ReportCase

FROZEN = Path(__file__).parent / "format_1"
TRACES = sorted(FROZEN.glob("*.jsonl.gz"))
# What some records say, as findings: a name, a kind, and whether a replay proved the fix.
FINDINGS = [
    ("int32_through_float", "wrong", False),
    ("int8_compute_type", "failed", True),
    ("fp4_bias", "failed", False),
    ("odd_vocabulary", "slow", True),
    ("dropped_terms", "wrong", True),
    ("earlier_error", "failed", False),
]


def counts(path):
    """Each problem's calls, failed calls and checks, added up without the code under test."""
    series, sums = {}, defaultdict(Counter)
    for line in map(json.loads, filter(None, gzip.decompress(path.read_bytes()).splitlines())):
        if line["record"] == "series":
            series[line["series"]] = line
        elif line["record"] == "totals":
            one, calls = series[line["series"]], line.get("calls", 0)
            failed = calls * (one["status"] != "CUBLAS_STATUS_SUCCESS")
            checked = line.get("checked_whole", 0) + line.get("checked_sampled", 0)
            sums[one["id"]].update(calls=calls, failed=failed, checked=checked)
    return sums


class Format1(ReportCase):
    def test_they_are_as_they_were(self):
        checked = self.execute("sha256sum", "--check", "SHA256SUMS", cwd=FROZEN).stdout
        self.assertCountEqual(checked.splitlines(), [f"{path.name}: OK" for path in TRACES])

    def test_every_line_is_read_and_every_call_keeps_its_id(self):
        for path in TRACES:
            with self.subTest(path.name):
                report, expected = self.report_json(path), counts(path)
                self.assertNotIn("damaged-trace", [one["rule"] for one in report["findings"]])
                self.assertTrue(report["problems"])
                for problem in report["problems"]:
                    self.assertHas(problem, dict(expected.pop(problem["id"])))
                # The rest are not products: show still finds them.
                for id_ in list(expected)[:5]:
                    shown = self.execute(GEMMSCOPE, "show", path, id_).stdout
                    self.assertRegex(shown, "Heuristic|Create|Init|Transform")

    def test_their_faults_are_still_found(self):
        for name, kind, proved in FINDINGS:
            with self.subTest(name):
                self.finding(
                    self.report_json(FROZEN / f"{name}.jsonl.gz"), kind=kind, proved=proved
                )

    def test_every_command_takes_them(self):
        for path in TRACES:
            first = self.report_json(path)["problems"][0]["id"]
            for words in (
                *(("report", "--format", name, path) for name in ("text", "csv", "html")),
                ("show", path, first),
                ("export", path),
            ):
                with self.subTest(words):
                    self.assertIn(first, self.execute(GEMMSCOPE, *words).stdout)
            self.assertIn("int main(", self.execute(GEMMSCOPE, "repro", path, first).stdout)
            self.execute(GEMMSCOPE, "diff", "--fail-on", "failed", path, path)
