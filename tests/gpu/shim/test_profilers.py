"""Other profilers keep working under us."""

import re
import sys

import nsight
from gpu.on_gpu import PROGRAMS, SOURCES, GpuTestCase, good_and_refused, summary, times
from support import GEMMSCOPE

FEW = PROGRAMS / "plain", "few"


class NsightSystems(GpuTestCase):
    def check(self, run, events):
        good, refused = good_and_refused(run)
        ours = [event for event in events if event.domain == "gemmscope"]
        label = f"cublasGemmEx TN 256x256x256 f16 -> f16 [{good.problem['id']}]"
        ranges = [event for event in ours if event.text == label]
        with self.subTest("a range above each kernel"):
            self.assertEqual([bool(event.kernel_ns) for event in ranges], 5 * [True], events)
        with self.subTest("a failed call has another colour"):
            failed = {event.color for event in ours if refused.problem["id"] in event.text}
            self.assertTrue(failed - {event.color for event in ranges} - {None}, events)
        with self.subTest("plain events stand in"):
            self.assertTrue(good.times("event_ns"), summary(run))
            self.assertFalse(good.times("kernel_ns"), summary(run))
        with self.subTest("no kernel of ours is on its timeline"):
            self.assertEqual({len(event.kernel_ns) for event in ranges}, {1})
            self.assertEqual([name for name in run.kernels if "gemmscope" in name], [])

    def test_with_the_shim_preloaded_into_nsys(self):
        self.check(*nsight.profile(self, self.traced, *FEW))

    def test_with_gemmscope_run_inside_nsys(self):
        self.check(*nsight.profile(self, self.execute, GEMMSCOPE, "run", "--", *FEW))


class NsightCompute(GpuTestCase):
    def test_it_measures_the_same_kernels(self):
        metric = "gpu__time_duration.sum"
        command = self.need_program("ncu"), "--clock-control", "none", "--metrics", metric, *FEW
        bare = self.execute(*command, status=None)
        if "ERR_NVGPUCTRPERM" in bare.stdout + bare.stderr:
            self.skipTest("this user may not read the GPU's counters")
        self.assertGreaterEqual(bare.stdout.count(metric), 5, bare.stdout + bare.stderr)
        run = self.traced(*command)
        self.assertEqual(run.stdout.count(metric), bare.stdout.count(metric), run.stdout)
        self.assertNotRegex(run.stdout, r"==ERROR==|\bnan\b")
        self.assertSameOutput(bare, run)
        self.assertEqual(run.trace.calls(), 6, summary(run))


class TorchProfiler(GpuTestCase):
    def check(self, when, env=None):
        self.need_packages("torch")
        run = self.traced(sys.executable, SOURCES / "shim/torch_profiled.py", when, env=env)
        with self.subTest("it gets every kernel, and none of ours"):
            self.assertEqual(re.findall(r"kernels (\d+)", run.stdout), ["20", "20"], summary(run))
        with self.subTest("we count every call, and time those after its end"):
            self.assertEqual(run.trace.calls(k=512), 70, summary(run))
            self.assertTrue(times(run.trace.find(m=256)), summary(run))
        return run

    def test_started_before_our_first_call(self):
        self.assertEqual(self.check("early").trace.notices(), [])

    def test_started_after_our_first_call(self):
        self.assertEqual(self.check("late").trace.notices(), [])

    def test_it_takes_cupti_from_timing_all(self):
        for when in "early", "late":
            run = self.check(when, {"GEMMSCOPE_TIMING": "all"})
            self.assertTrue(run.trace.notices("timing"), summary(run))
