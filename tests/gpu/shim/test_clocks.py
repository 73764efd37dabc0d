"""Which clock times the calls, and what else it sees. test_accuracy.py checks its figures."""

from collections import Counter

from gpu.on_gpu import PROGRAMS, TIMINGS, GpuTestCase, good_and_refused, summary, times, total
from support import GEMMSCOPE

PLAIN = PROGRAMS / "plain"


class Clocks(GpuTestCase):
    def test_each_timing_uses_its_own_clock(self):
        runs = self.in_every_timing(PLAIN, "few")
        for timing, (_, clock) in TIMINGS.items():
            with self.subTest(timing):
                run = runs[timing].result()
                self.assertSameOutput(runs["bare"].result(), run)
                good, refused = good_and_refused(run)
                filled = [name for name in ("kernel_ns", "event_ns") if good.times(name)]
                self.assertEqual(filled, ["kernel_ns"], summary(run))
                clocks = {line["clock"] for line in good.lines["gpu_time"]}
                self.assertEqual(clocks, {clock})
                self.assertEqual(refused.lines["gpu_time"], [])
                if timing == "all":
                    self.assertEqual(len(good.times()), 5, summary(run))
                self.assertTrue(good.lines["series_kernel"])

    def test_timing_off(self):
        run = self.traced(PLAIN, "few", env={"GEMMSCOPE_TIMING": "off"})
        self.assertEqual(run.trace.calls(), 6)
        self.assertEqual(run.trace.records["gpu_time"], [])

    def test_the_gpu_is_described(self):
        gpu = self.traced(PLAIN, "few").trace.one(m=256).gpu
        listed = self.execute(self.need_program("nvidia-smi"), "-L").stdout
        self.assertIn(gpu["name"], listed)
        self.assertIn(gpu["uuid"], listed)

    def test_other_kernels_are_named_with_their_time(self):
        runs = self.in_every_timing(PLAIN, "mixed")
        for timing in "sampled", "all":
            with self.subTest(timing):
                run = runs[timing].result()
                names = {record["kernel"]: record["name"] for record in run.trace.records["kernel"]}
                inside, outside = Counter(), Counter()
                for record in run.trace.records["kernel_totals"]:
                    inside[names[record["kernel"]]] += record.get("inside_ns", 0)
                    outside[names[record["kernel"]]] += record.get("outside_ns", 0)
                figures = f"inside {inside}, outside {outside}{summary(run)}"
                self.assertEqual(list(+outside), ["busy_for"], figures)
                self.assertEqual(inside["busy_for"], 0, figures)
                self.assertGreater(outside["busy_for"], 99 * 200_000, figures)
                report = self.report(run)
                if timing == "all":
                    self.assertEqual(
                        inside.total(), total(run.trace.products, "kernel_ns"), figures
                    )
                busy_ns = report["total_ns"] + outside.total()
                self.assertAlmostEqual(report["seen_share"], report["total_ns"] / busy_ns, places=2)
                self.assertAlmostEqual(report["gpu_busy"], busy_ns / report["wall_ns"], places=2)
                self.assertIn("busy_for", self.execute(GEMMSCOPE, "report", run.out).stdout)

    def test_a_device_reset(self):
        runs = self.in_every_timing(PLAIN, "reset")
        for timing in TIMINGS:
            with self.subTest(timing):
                run = runs[timing].result()
                self.assertSameOutput(runs["bare"].result(), run)
                self.assertEqual([run.trace.calls(m=128), run.trace.calls(m=256)], [100, 50])
                for size in 128, 256:
                    self.assertTrue(times(run.trace.find(m=size)), summary(run))
