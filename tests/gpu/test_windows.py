"""CUPTI comes and goes as often as it can, and the program runs as it would without it."""

import os
import sys
from collections import Counter
from itertools import pairwise
from statistics import quantiles

from on_gpu import HERE, PROGRAMS, GpuTestCase, summary, times, together

NO_BUDGET = {"GEMMSCOPE_TEST_WINDOWS": 1}
RESTLESS = NO_BUDGET | {"GEMMSCOPE_TEST_ATTACHES": 1}


def windows(many_series):
    """How many runs of neighbouring calls have a time from CUPTI."""
    lines = [line for series in many_series for line in series.lines["gpu_time"]]
    timed = sorted({line["call"] for line in lines if line["clock"] == "cupti"})
    return bool(timed) + sum(later > earlier + 1 for earlier, later in pairwise(timed))


class Windows(GpuTestCase):
    def assertTimedApart(self, many_series, per_launch):
        """A launch gives each of its products a time, which holds no kernel but the product's."""
        timed = [line for series in many_series for line in series.lines["gpu_time"]]
        counts = Counter(
            (line["thread"], line["call"]) for line in timed if line["clock"] == "cupti"
        )
        kernels = {
            line["kernel"] for series in many_series for line in series.lines["series_kernel"]
        }
        print("times for a launch:", Counter(counts.values()), "kernels:", kernels)
        self.assertEqual(quantiles(counts.values(), n=10, method="inclusive"), 9 * [per_launch])
        self.assertEqual(len(kernels), 1)

    def test_threads(self):
        others = os.environ.get("GEMMSCOPE_TEST_CUPTI", "").split(":")
        command = PROGRAMS / "busy_threads"
        jobs = {
            "bare": lambda: self.execute(command),
            "own": lambda: self.traced(command, env=RESTLESS),
        }
        for path in filter(None, others):
            jobs[path] = lambda path=path: self.traced(command, path, env=RESTLESS)
        runs = together(jobs)
        # Its graphs outlast a time slice, so beside other processes it is preempted in kernels.
        checked = RESTLESS | {"GEMMSCOPE_VERIFY": "on"}
        runs |= together({"checked": lambda: self.traced(command, env=checked)})
        bare = runs.pop("bare").result()
        for cupti, future in runs.items():
            with self.subTest(cupti):
                run = future.result()
                self.assertIn("free", run.stdout, summary(run))
                self.assertSameOutput(bare, run)
                counts = {size: run.trace.calls(m=size) for size in (64, 128, 192)}
                self.assertEqual(counts, dict.fromkeys(counts, 80_001), summary(run))
                seen = {size: windows(run.trace.find(m=size)) for size in counts}
                print(cupti, "windows by size:", seen, run.trace.notices())
                self.assertGreater(min(seen.values()), 3, summary(run))
                for size in counts:
                    own = times(run.trace.find(m=size))
                    print(size, "ns at each tenth:", own[:: len(own) // 10])
                    self.assertIn(own[len(own) // 2], range(1000, 10_000))
                    self.assertTimedApart(
                        run.trace.find(m=size), per_launch=1 if size == 64 else 200
                    )
                    # Two products that were taken for one would show here.
                    self.assertLess(own[len(own) * 9 // 10], 1.5 * own[len(own) // 2])
                kinds = {finding["kind"] for finding in self.report(run)["findings"]}
                self.assertNotIn("wrong", kinds)

    def test_memory_that_cupti_keeps_is_bounded(self):
        run = self.traced(PROGRAMS / "plain", "problems", env=NO_BUDGET)
        free = [int(line) for line in run.stdout.split()]
        print("MiB lost after each problem:", [free[0] - each for each in free])
        self.assertLessEqual(free[0] - free[-1], 40)
        self.assertEqual(free[70:], 30 * [free[-1]])
        for series in run.trace.products:
            self.assertTrue(series.times("kernel_ns") or series.times("event_ns"), summary(run))

    def check_workload(self, name, steps):
        command = sys.executable, HERE / "workload.py", name, "--steps", steps
        bare, run = self.bare_and_traced(*command, env=RESTLESS)
        self.assertSameOutput(bare, run)
        self.assertEqual(run.trace.notices(), [])
        self.assertTrue(times(run.trace.products), summary(run))

    def test_llama_in_a_graph(self):
        self.need_packages("torch", "transformers")
        self.check_workload("llama-graph", 120)

    def test_gpt2(self):
        self.need_packages("torch", "transformers")
        self.check_workload("gpt2", 12)

    def test_jax(self):
        self.need_packages("jax")
        self.check_workload("jax", 1500)
