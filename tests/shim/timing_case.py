"""What the tests of timing share."""

from collections import Counter

from scenarios import MOCKS, PROGRAMS, ScenarioCase

NAMING = {"record", "kernel", "time"}
CUPTI = MOCKS / "13/libcupti.so.13"


class TimingCase(ScenarioCase):
    program = PROGRAMS / "on_gpu"

    def clocks(self, trace, m):
        """How many calls each clock timed. Every time must be right, and be in the totals."""
        series = trace.one(m=m)
        lines = series.lines["gpu_time"]
        for line in lines:
            self.assertAlmostEqual(line["gpu_ns"], 1000 * m, delta=1)
        for plain, histogram in ((False, "kernel_ns"), (True, "event_ns")):
            times = [line["gpu_ns"] for line in lines if (line["clock"] == "events") == plain]
            self.assertEqual(series.totals[histogram], sum(times))
            self.assertEqual(len(series.times(histogram)), len(times))
        clocks = Counter(line["clock"] for line in lines)
        self.assertEqual(series.totals["delayed"], clocks["delayed_events"])
        return clocks

    def kernel_totals(self, trace):
        names = {record["kernel"]: record["name"] for record in trace.records["kernel"]}
        totals = Counter()
        for line in trace.records["kernel_totals"]:
            totals += {(names[line["kernel"]], k): line[k] for k in line.keys() - NAMING}
        return totals
