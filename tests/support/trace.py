"""A reader of docs/trace-format.md that shares no code with the product's."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

NUMBERED = ("library", "gpu", "problem", "variant", "site", "region", "layer", "series", "kernel")
HISTOGRAMS = ("kernel_ns", "event_ns")


@dataclass
class Series:
    """A series with the records that it names, None for number 0, and those that name it."""

    record: dict
    problem: dict
    variant: dict
    library: dict | None
    gpu: dict | None
    site: dict | None
    region: str | None
    layer: dict | None
    totals: Counter = field(default_factory=Counter, repr=False)
    histograms: dict = field(default_factory=lambda: defaultdict(Counter), repr=False)
    lines: dict = field(default_factory=lambda: defaultdict(list), repr=False)  # by kind

    @property
    def calls(self):
        return self.totals["calls"]

    @property
    def status(self):
        return self.record["status"]

    @property
    def place(self):
        """Its layer's name, and its pass."""
        return self.layer and self.layer["name"], self.record.get("pass")

    @property
    def shape(self):
        return tuple(self.problem[size] for size in "mnk")

    def times(self, histogram="kernel_ns"):
        """Each timed call's bucket, in rising order."""
        return sorted(self.histograms[histogram].elements())


class Trace:
    """One file. Loading checks that each whole line is JSON and uses only described numbers."""

    def __init__(self, path, call_lines=True):
        """Without call_lines a large trace loads quickly."""
        self.path = Path(path)
        self.records = defaultdict(list)  # by kind
        self.series = []
        self._scope = None
        *lines, self.cut_line = self.path.read_bytes().split(b"\n")
        for line in lines:
            if line.strip() and (call_lines or not line.startswith(b'{"record":"call"')):
                self._add(json.loads(line.decode()))

    @property
    def header(self):
        return self.records["header"][0]

    @property
    def products(self):
        """The series that have a call, less those that create a handle."""
        creators = ("cublasCreate_v2", "cublasLtCreate", "cublasInit")
        return [s for s in self.series if s.problem["api"] not in creators and s.totals]

    def find(self, **values):
        """The products whose problem has these values, such as api="cublasGemmEx", m=8."""
        return [s for s in self.products if all(s.problem.get(k) == v for k, v in values.items())]

    def one(self, **values):
        found = self.find(**values)
        assert len(found) == 1, f"{len(found)} series have {values}: {[s.record for s in found]}"
        return found[0]

    def calls(self, **values):
        return sum(series.calls for series in self.find(**values))

    def notices(self, topic=None):
        return [n["message"] for n in self.records["notice"] if topic in (None, n["topic"])]

    def _add(self, record):
        kind = record["record"]
        if kind == "header":
            self._scope = {name: {0: None} for name in NUMBERED}
        assert self._scope, f"{self.path} does not begin with a header"
        self.records[kind].append(record)
        for name in NUMBERED:
            if name != kind and isinstance(record.get(name), int):
                assert record[name] in self._scope[name], f"{name} is not described: {record}"
        if kind == "series":
            if record["series"] not in self._scope["series"]:
                self._add_series(record)
        elif kind in NUMBERED:
            self._scope[kind][record[kind]] = record
        elif record.get("series"):
            self._add_line(self._scope["series"][record["series"]], record)

    def _add_series(self, record):
        def named(owner, name):
            return self._scope[name][owner.get(name, 0)]

        variant, region = named(record, "variant"), named(record, "region")
        series = Series(
            record,
            named(variant, "problem"),
            variant,
            named(variant, "library"),
            named(variant, "gpu"),
            named(record, "site"),
            region and region["name"],
            named(record, "layer"),
        )
        self._scope["series"][record["series"]] = series
        self.series.append(series)

    @staticmethod
    def _add_line(series, record):
        series.lines[record["record"]].append(record)
        if record["record"] != "totals":
            return
        for key, value in record.items():
            if key in HISTOGRAMS:
                series.totals[key] += value["sum"]
                series.histograms[key].update(dict(value["buckets"]))
            elif key not in ("record", "series", "time", "since"):
                series.totals[key] += value


def load_traces(folder, call_lines=True):
    """Every trace in a folder, oldest first."""
    traces = [Trace(path, call_lines) for path in Path(folder).rglob("*.jsonl")]
    return sorted(traces, key=lambda trace: trace.header["started_ns"])
