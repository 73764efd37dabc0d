"""Our kernel times against those of Nsight Systems. The GPU must be otherwise idle."""

from statistics import median

import nsight
from gpu.on_gpu import PROGRAMS, TIMINGS, GpuTestCase, summary, times

COMMAND = PROGRAMS / "plain", "sizes"
TOLERANCES = {64: 0.10, 2048: 0.05, 4096: 0.05}
LAUNCH_JITTER_NS = 300  # which a pair of events sees, and CUPTI does not


class Accuracy(GpuTestCase):
    def test_medians_agree(self):
        _, events = nsight.profile(self, self.execute, *COMMAND)
        runs = {name: self.traced(*COMMAND, env=TIMINGS[name][0]) for name in ("sampled", "all")}
        for timing, run in runs.items():
            for size, tolerance in TOLERANCES.items():
                with self.subTest(timing, size=size):
                    theirs = [sum(event.kernel_ns) for event in events if event.text == str(size)]
                    ours = times(run.trace.find(m=size))
                    self.assertTrue(ours, summary(run))
                    self.assertGreater(median(theirs), 0, "no kernel lies in the program's ranges")
                    error = median(ours) / median(theirs) - 1
                    print(
                        f"{timing}, size {size}: {median(ours):.0f} ns over {len(ours)} calls"
                        f" ({ours[0]} to {ours[-1]}); Nsight Systems {median(theirs):.0f} ns"
                        f" over {len(theirs)}; {error:+.1%}"
                    )
                    jitter = LAUNCH_JITTER_NS / median(theirs) if timing == "sampled" else 0
                    self.assertLessEqual(abs(error), max(tolerance, jitter))
                    if timing == "all":
                        self.assertEqual(len(ours), len(theirs))
