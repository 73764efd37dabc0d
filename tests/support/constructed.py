"""Traces made up for a test, and the reports on them."""

import json
from collections import Counter
from pathlib import Path

from support import GEMMSCOPE, TestCase, schemas

SUCCESS = "CUBLAS_STATUS_SUCCESS"
REFUSED = "CUBLAS_STATUS_NOT_SUPPORTED"
PASSED, FOUND, BLIND = 0, 3, 4  # the exit statuses of --fail-on
H200 = {
    "name": "NVIDIA H200",
    "sm_count": 132,
    "clock_khz": 1980000,
    "memory_clock_khz": 3201000,
    "memory_bus_bits": 6016,
    "l2_bytes": 62914560,
}


def gemm(m=64, n=64, k=64, api="cublasGemmEx", ops="NN", dtype="R_16BF", batch=1, **sections):
    """A problem's keys, with tight layouts. `sections` add to or replace values in its objects."""

    def layout(rows, cols, op="N"):
        rows, cols = (rows, cols) if op == "N" else (cols, rows)
        batched = {"batch_count": batch, "strided_batch_offset": rows * cols} if batch > 1 else {}
        return {"type": f"CUDA_{dtype}", "rows": rows, "cols": cols, "ld": rows} | batched

    problem = {
        "desc": {
            "compute_type": "CUBLAS_COMPUTE_32F",
            "scale_type": "CUDA_R_32F",
            "transa": f"CUBLAS_OP_{ops[0]}",
            "transb": f"CUBLAS_OP_{ops[1]}",
        },
        "a": layout(m, k, ops[0]),
        "b": layout(k, n, ops[1]),
        "c": layout(m, n),
        "d": layout(m, n),
    }
    changed = {name: problem.get(name, {}) | values for name, values in sections.items()}
    return {"api": api} | problem | changed


def histogram(samples):
    return {"sum": sum(samples), "buckets": sorted(Counter(samples).items())}


class Constructed:
    """One process's trace."""

    def __init__(self, compute_capability=90, gpu=None, **header):
        self.records = []
        self.counts = Counter()
        usual = {"format": 1, "program": "app", "host": "node", "pid": 7, "run": "r1"}
        self.add("header", **usual | {"started_ns": 1000} | header)
        self.number("library", name="cublas", version="13.1.0", path="/lib/libcublas.so.13")
        plain = {"name": "NVIDIA H100", "uuid": "GPU-1", "compute_capability": compute_capability}
        self.number("gpu", **plain | (gpu or {}))

    def add(self, kind, **keys):
        self.records.append({"record": kind} | keys)
        return self

    def number(self, kind, **keys):
        self.counts[kind] += 1
        self.add(kind, **{kind: self.counts[kind]} | keys)
        return self.counts[kind]

    def where(self, layer=None, direction=None, step=None, test=None, model="Net"):
        """The keys of a place, for a series or a verdict. `direction` is the pass."""
        keys = {
            "layer": layer is not None and self.number("layer", model=model, name=layer),
            "region": test and self.number("region", name=test, test=test),
            "pass": direction,
            "step": step,
        }
        return {key: value for key, value in keys.items() if value}

    def series(
        self, problem, status=SUCCESS, site=None, region=None, kernels=(), where=None, **totals
    ):
        """Describes a series and adds its totals; kernel_ns and event_ns are lists of samples."""
        variant = self.number(
            "variant", problem=self.number("problem", **problem), library=1, gpu=1
        )
        series = self.number(
            "series",
            variant=variant,
            site=self.number("site", **site) if site else 0,
            **{"region": self.number("region", name=region) if region else 0} | (where or {}),
            status=status,
        )
        for name in kernels:
            self.add("series_kernel", series=series, kernel=self.number("kernel", name=name))
        if totals.get("calls"):
            self.add("call", series=series, call=1, status=0, thread=7, start=5, host_ns=9)
        if totals:
            values = {k: histogram(v) if isinstance(v, list) else v for k, v in totals.items()}
            self.add("totals", series=series, **values)
        return series

    def parts(self, problem, places, status=SUCCESS, kernels=(), samples=(), **totals):
        """Series that differ only in their places, each with these totals. The samples are dealt
        out among them, and only the first has the kernels."""
        first = self.series(problem, status, kernels=kernels, where=places[0])
        variant = self.counts["variant"]
        numbers = [first]
        numbers += [
            self.number("series", variant=variant, status=status, **one) for one in places[1:]
        ]
        for index, series in enumerate(numbers):
            own = samples[index :: len(numbers)]
            self.add(
                "totals", series=series, **totals | ({"kernel_ns": histogram(own)} if own else {})
            )
        return numbers

    def kernel(self, name, **times):
        self.add("kernel_totals", kernel=self.number("kernel", name=name), **times)

    def text(self, ended=True):
        records = self.records + ([{"record": "end", "time": 99}] if ended else [])
        return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)

    def save(self, path: Path, ended=True):
        path.write_text(self.text(ended))
        return path


class ReportCase(TestCase):
    def saved(self, source):
        """A path for a constructed trace, its text or its bytes. A path or a flag is kept."""
        if isinstance(source, Constructed):
            source = source.text()
        if isinstance(source, str) and "\n" in source:
            source = source.encode()
        if not isinstance(source, bytes):
            return source
        path = self.folder() / "trace.jsonl"
        path.write_bytes(source)
        return path

    def report(self, *arguments, **options):
        return self.execute(GEMMSCOPE, "report", *map(self.saved, arguments), **options)

    def report_json(self, *arguments, **options):
        report = json.loads(self.report("--format", "json", *arguments, **options).stdout)
        schemas.check_report(report)
        return report

    def report_words(self, *arguments):
        """The text report with its spacing and line breaks evened out."""
        return " ".join(self.report(*arguments).stdout.split())

    def finding(self, report, **wanted):
        found = [one for one in report["findings"] if wanted.items() <= one.items()]
        self.assertEqual(len(found), 1, report["findings"])
        return found[0]


class DiffCase(ReportCase):
    def diff(self, *arguments, **options):
        return self.execute(GEMMSCOPE, "diff", *map(self.saved, arguments), **options)

    def diff_json(self, *arguments):
        diff = json.loads(self.diff("--format=json", *arguments).stdout)
        schemas.check_report(diff, "diff")
        return diff

    def words(self, *arguments):
        return " ".join(self.diff(*arguments).stdout.split())
