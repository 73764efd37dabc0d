"""What the tests of programs under --verify share."""

from collections import Counter

from gpu.on_gpu import GpuTestCase, summary, total

VERIFY = {"GEMMSCOPE_VERIFY": "on"}


def counts(run):
    """The calls, those that were checked, and the others by the reason that the trace gives."""
    series = run.trace.products
    episodes = {one["episode"]: one for one in run.trace.records["verdict"]}
    reasons = Counter()
    for one in episodes.values():
        if one["outcome"] == "unchecked":
            reasons[one["cause"]] += one["count"]
    checked = total(series, "checked_whole") + total(series, "checked_sampled")
    return {"calls": total(series, "calls"), "checked": checked, **reasons}


class CheckedTestCase(GpuTestCase):
    def wrong(self, run):
        return [one for one in self.report(run)["findings"] if one["kind"] == "wrong"]

    def assertCounts(self, run, **expected):
        self.assertEqual(counts(run), expected, summary(run))
