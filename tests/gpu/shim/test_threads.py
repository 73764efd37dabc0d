"""Threads multiply, capture, launch graphs and wait for each other, as they would without us."""

import os
from collections import Counter
from statistics import quantiles

from gpu.on_gpu import PROGRAMS, TIMINGS, GpuTestCase, summary, times, together

ALL = TIMINGS["all"][0]


class Threads(GpuTestCase):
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
            "sampled": lambda: self.traced(command),
            "own": lambda: self.traced(command, env=ALL),
        }
        for path in filter(None, others):
            jobs[path] = lambda path=path: self.traced(command, path, env=ALL)
        runs = together(jobs)
        # Its graphs outlast a time slice, so beside other processes it is preempted in kernels.
        checked = ALL | {"GEMMSCOPE_VERIFY": "on"}
        runs |= together({"checked": lambda: self.traced(command, env=checked)})
        bare = runs.pop("bare").result()
        for cupti, future in runs.items():
            with self.subTest(cupti):
                run = future.result()
                self.assertIn("free", run.stdout, summary(run))
                self.assertSameOutput(bare, run)
                counts = {size: run.trace.calls(m=size) for size in (64, 128, 192)}
                self.assertEqual(counts, dict.fromkeys(counts, 80_001), summary(run))
                if cupti == "sampled":
                    own = times(run.trace.find(m=64))
                    self.assertIn(own[len(own) // 2], range(1000, 10_000))
                    continue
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
