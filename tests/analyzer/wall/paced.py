"""Constructed traces with `pace` lines, one for each 40 ms."""

from collections import Counter

from analyzer.speed.speed_case import Trace
from support.constructed import ReportCase, histogram

LINE_NS, SECOND = 40_000_000, 10**9
HEALTHY = 190, 4096, 4096, 4096  # microseconds, and a shape
SMALL = 4, 64, 64, 64
UNALIGNED = 2000, 4096, 4096, 4095


class Paced(Trace):
    def __init__(self, start_s=1, options=None, **header):
        """Its start-up is the host's work, and ends with a first product."""
        super().__init__(options={"timing": "sampled"} | (options or {}), **header)
        self.sums, self.call_ns = Counter(), {}
        self.line(start_s * SECOND, {self.timed(4, 8, 8, 8): 1}, working=1)

    def timed(self, us, *shape, **keys):
        """A series that has no calls yet."""
        series = self.product(0, *shape, calls=0, **keys)
        self.records.pop()
        self.call_ns[series] = int(1000 * us)
        return series

    def line(self, ns, calls, working=0.0, waiting=0.0, others=0.0, each=None, **more):
        """The keywords are shares of the time, as the totals of `each` series are not."""
        sums = self.sums
        sums.update(more, time=int(ns), calls=sum(calls.values()), launches=sum(calls.values()))
        sums.update(cpu_ns=int(ns * (working + waiting)), wait_ns=int(ns * waiting))
        sums.update(other_ns=int(ns * others))
        for series, count in calls.items():
            times = {"kernel_ns": histogram([self.call_ns[series]]), "time": sums["time"]}
            self.add("totals", series=series, calls=count, **times | (each or {}))
        return self.add("pace", **sums, active=sums["time"])

    def run(self, seconds, calls, **keys):
        """`calls` are those of each series on each line."""
        for _ in range(round(seconds * SECOND / LINE_NS)):
            self.line(LINE_NS, calls, **keys)
        return self

    def gpu_bound(self, seconds=2, **keys):
        """The GPU is in products for 95% of the time."""
        return self.run(seconds, {self.timed(*HEALTHY): 200}, working=0.1, waiting=0.9, **keys)

    def host_bound(self, seconds=2, where=None, **keys):
        """The host takes 20 us for each launch, and the GPU 4 us."""
        return self.run(seconds, {self.timed(*SMALL, where=where): 2000}, working=1, **keys)


class WallCase(ReportCase):
    def steady(self, *traces):
        return self.report_json(*traces)["steady"]

    def found(self, *traces):
        return [(one["kind"], one["rule"]) for one in self.report_json(*traces)["findings"]]

    def assertNear(self, record, **expected):
        for key, value in expected.items():
            self.assertAlmostEqual(record[key], value, delta=0.005 * max(value, 1), msg=key)
