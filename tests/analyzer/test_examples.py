"""The traces that `make demo` shows, which were recorded on a GPU."""

from support import SOURCE
from support.constructed import ReportCase

TRACES = SOURCE / "examples/traces"
FINDINGS = {
    "tour": [],
    "int32_through_float": [("wrong", "int32-through-float", False)],
    "int8_compute_type": [("failed", "compute-type", True)],
    "odd_vocabulary": [("slow", "unaligned-size", True)],
}


class Examples(ReportCase):
    def test_each_has_its_findings(self):
        self.assertEqual({path.stem for path in TRACES.glob("*.jsonl")}, set(FINDINGS))
        for name, expected in FINDINGS.items():
            with self.subTest(name):
                found = self.report_json(TRACES / f"{name}.jsonl")["findings"]
                self.assertEqual([(f["kind"], f["rule"], f["proved"]) for f in found], expected)

    def test_the_tour_is_whole(self):
        report = self.report_json(TRACES / "tour.jsonl")
        self.assertEqual(report["calls"], 100)
        for problem in report["problems"]:
            self.assertHas(problem, {"calls": 20, "failed": 0, "checked": 20})
            self.assertGreater(problem["gpu_ns"], 0)
