"""Constructed traces for the findings about speed."""

from support.constructed import H200, Constructed, ReportCase, gemm

PLAIN = {"modes": {"beta_is_zero": True, "in_place": True}}
ALIGNED = dict.fromkeys("abcd", 256)
INT8 = {
    "dtype": "R_8I",
    "desc": {"compute_type": "CUBLAS_COMPUTE_32I", "scale_type": "CUDA_R_32I"},
    "c": {"type": "CUDA_R_32I"},
    "d": {"type": "CUDA_R_32I"},
}
SITE = {"python": [{"file": "model.py", "line": 7, "function": "forward", "user": True}]}


class Trace(Constructed):
    def __init__(self, **options):
        super().__init__(**{"gpu": H200} | options)

    def product(self, us, *shape, ops="TN", variant=None, calls=100, kernels=(), site=None, **keys):
        """A series whose calls take `us` each, or were not timed."""
        times = {"kernel_ns": [int(1000 * us)] * 8} if us else {}
        where = keys.pop("where", None)
        problem = gemm(*shape, ops=ops, **PLAIN | keys)
        series = self.series(problem, calls=calls, kernels=kernels, site=site, where=where, **times)
        last = next(r for r in reversed(self.records) if r["record"] == "variant")
        last.update({"alignment": ALIGNED, "workspace_bytes": -1} | (variant or {}))
        return series

    def host_calls(self, api, calls, first_us, later_us):
        problem = gemm(api=api) if "Heuristic" in api else {"api": api}
        series = self.series(problem, calls=1, host_ns=1000 * first_us)
        self.add("totals", series=series, calls=calls - 1, host_ns=1000 * later_us * (calls - 1))
        return self


def one(us, *shape, trace=None, **keys):
    trace = trace or Trace()
    trace.product(us, *shape, **keys)
    return trace


class SpeedCase(ReportCase):
    def slow(self, trace):
        return [found for found in self.report_json(trace)["findings"] if found["kind"] == "slow"]

    def assertFix(self, trace, rule, words):
        (finding,) = self.slow(trace)
        self.assertEqual(finding["rule"], rule)
        self.assertIn(words, finding["fix"])
        self.assertIsNone(finding["speedup"])
        return finding
