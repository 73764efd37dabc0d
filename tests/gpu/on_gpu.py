"""What the GPU tests share."""

import ctypes
import importlib.util
import json
import re
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from support import BUILD, GEMMSCOPE, TestCase

SOURCES = Path(__file__).resolve().parent
PROGRAMS = BUILD / "tests/gpu/programs"

# Each way of timing, and its clock.
TIMINGS = {
    "sampled": ({}, "delayed_events"),
    "all": ({"GEMMSCOPE_TIMING": "all"}, "cupti"),
    "events": ({"GEMMSCOPE_TIMING": "all", "GEMMSCOPE_CLOCK": "events"}, "delayed_events"),
}


@cache
def has_gpu():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


def together(jobs):
    """Runs a dict of functions at once. Each future's result() raises its own failure only."""
    with ThreadPoolExecutor(len(jobs)) as pool:
        return {name: pool.submit(job) for name, job in jobs.items()}


def digests(run):
    return re.findall(r"digest ([0-9a-f]+)", run.stdout)


def summary(run):
    """What a run recorded, in few enough lines for a failure's message."""
    lines = ["", f"stderr: {run.stderr[-1500:]}"]
    for trace in run.traces:
        lines += [f"notice: {message}" for message in trace.notices()]
        for series in trace.products[:25]:
            problem, timed = series.problem, series.histograms
            lines.append(
                f"{problem['api']} {[problem.get(size) for size in 'mnk']}"
                f" lda {problem.get('a', {}).get('ld')} {series.status} {dict(series.totals)}"
                f" timed {[(name, timed[name].total()) for name in timed]}"
            )
    return "\n".join(lines)


def good_and_refused(run):
    """The two series of `plain few`. A refused problem also has an empty series of successes."""
    called = {series.shape[0]: series for series in run.trace.products if series.calls}
    assert {size: series.calls for size, series in called.items()} == {256: 5, 128: 1}, summary(run)
    return called[256], called[128]


def total(many_series, key):
    return sum(series.totals[key] for series in many_series)


def calls_by_place(trace):
    """The products' calls by the name of their layer and by their pass; None where unknown."""
    names = {layer["layer"]: layer["name"] for layer in trace.records["layer"]}
    calls = Counter()
    for series in trace.products:
        if series.calls and "Heuristic" not in series.problem["api"]:
            calls[names.get(series.record.get("layer")), series.record.get("pass")] += series.calls
    return calls


def times(many_series, histogram="kernel_ns"):
    return sorted(time for series in many_series for time in series.times(histogram))


class GpuTestCase(TestCase):
    def setUp(self):
        if not has_gpu():
            self.skipTest("no GPU")

    def need_packages(self, *packages):
        for package in packages:
            if not importlib.util.find_spec(package):
                self.skipTest(f"no {package} in this Python")

    def need_program(self, name):
        return shutil.which(name) or self.skipTest(f"no {name} on PATH")

    def bare_and_traced(self, *command, env=None):
        """Runs a command without and with the shim, at once."""
        runs = together(
            {
                "bare": lambda: self.execute(*command, env=env),
                "traced": lambda: self.traced(*command, env=env),
            }
        )
        return runs["bare"].result(), runs["traced"].result()

    def in_every_timing(self, *command):
        """Futures of a bare run and of one for each of TIMINGS."""
        jobs = {
            name: lambda env=env: self.traced(*command, env=env)
            for name, (env, _) in TIMINGS.items()
        }
        return together(jobs | {"bare": lambda: self.execute(*command)})

    def report(self, run):
        return json.loads(self.execute(GEMMSCOPE, "report", "--format", "json", run.out).stdout)

    def assertSameOutput(self, bare, traced):
        self.assertTrue(digests(bare), f"no digest in: {bare.stdout[-1000:]}")
        self.assertEqual(digests(traced), digests(bare))
