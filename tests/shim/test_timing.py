"""GPUs and their times, on a mock driver where a product takes m microseconds."""

import shutil

from scenarios import MOCKS, PROGRAMS
from support import SANITIZE
from timing_case import CUPTI, TimingCase

ALL = {"GEMMSCOPE_TIMING": "all"}
EVENTS = {"GEMMSCOPE_CLOCK": "events"}


class Timing(TimingCase):
    def test_each_call_names_its_gpu(self):
        for env in (ALL, ALL | EVENTS):
            trace = self.scenario("two_gpus", env=env).trace
            self.assertEqual(
                [(s.gpu["ordinal"], s.problem["m"], s.calls) for s in trace.products],
                [(1, 1, 2), (1, 2, 1), (0, 1, 1), (0, 2, 1)],
            )
            self.assertEqual(len(trace.records["gpu_time"]), 5)
        gpu = trace.products[0].gpu
        self.assertHas(gpu, {"name": "Mock 1", "compute_capability": 96, "driver": 13000})
        self.assertHas(gpu, {"uuid": "GPU-a1a1a1a1-a1a1-a1a1-a1a1-a1a1a1a1a1a1", "sm_count": 1016})

    def test_all_times_each_call_and_tells_its_kernel_from_others(self):
        trace = self.scenario("steps", 500, env=ALL).trace
        series = trace.one(m=30)
        self.assertEqual([self.clocks(trace, m) for m in (10, 30)], [{"cupti": 500}] * 2)
        self.assertCountEqual(
            [line["call"] for line in series.lines["gpu_time"]],
            [line["call"] for line in series.lines["call"]],
        )
        names = {record["kernel"]: record["name"] for record in trace.records["kernel"]}
        (use,) = series.lines["series_kernel"]
        self.assertEqual((names[use["kernel"]], use["grid"][0]), ("mock_gemm", 4))
        self.assertEqual(
            self.kernel_totals(trace),
            {("mock_gemm", "inside_ns"): 20e6, ("own_kernel", "outside_ns"): 30e6},
        )

    def test_a_context_that_cuctxdetach_ended_is_left_alone(self):
        for env in ({}, ALL):
            trace = self.scenario("context_is_detached", env=env).trace
            self.assertGreater(self.clocks(trace, 2).total(), 0)

    def test_exit_waits_while_cupti_comes(self):
        self.assertEqual(self.scenario("exits_while_cupti_comes", env=ALL).stdout, "after")

    def test_off_times_nothing(self):
        trace = self.scenario("steps", 10, env={"GEMMSCOPE_TIMING": "off"}).trace
        self.assertCounts(trace, {10: 10, 30: 10})
        self.assertEqual(trace.records["gpu_time"] + trace.records["kernel"], [])

    def test_events_are_used_where_cupti_is_taken_or_unusable(self):
        folder = self.folder()
        shutil.copy(MOCKS / "13/libcublas.so.13", folder)
        shutil.copy(PROGRAMS / "nvtx_tool.so", folder / "libcupti.so.13")
        for env, clock in (
            ({"MOCK_CUPTI_TAKEN": 1}, "delayed_events"),
            ({"CUDA_INJECTION64_PATH": "profiler.so"}, "events"),
            ({"LD_LIBRARY_PATH": folder}, "delayed_events"),
        ):
            with self.subTest(env):
                trace = self.scenario("steps", 20, env=ALL | env).trace
                self.assertEqual(self.clocks(trace, 30), {clock: 20})
                self.assertEqual(len(trace.notices("timing")), 1)

    def test_cupti_is_given_up_to_a_later_profiler(self):
        run = self.scenario("starts_a_profiler", CUPTI, 5, env=ALL, quiet=False)
        self.assertOneLine(run, "CUPTI")
        self.assertEqual(len(run.trace.notices("timing")), 1)
        self.assertEqual(
            [self.clocks(run.trace, m) for m in (1, 2, 3)],
            [{"cupti": 5}, {"delayed_events": 5}, {"delayed_events": 5}],
        )

    def test_cupti_is_left_to_an_earlier_profiler(self):
        trace = self.scenario("starts_a_profiler", CUPTI, 0, env=ALL).trace
        self.assertEqual([self.clocks(trace, m) for m in (2, 3)], [{"delayed_events": 5}] * 2)
        self.assertEqual(len(trace.notices("timing")), 1)

    def test_cupti_is_not_attached_while_the_gpu_waits_for_the_host(self):
        trace = self.scenario("gpu_is_busy_at_first", env=ALL).trace
        self.assertEqual(self.clocks(trace, 1), {"events": 5})
        self.assertIn("cupti", self.clocks(trace, 2))

    def test_a_gpu_that_never_finishes_holds_nothing_up(self):
        trace = self.scenario("gpu_never_finishes", env=ALL | EVENTS).trace
        self.assertCounts(trace, {1: 1, 2: 20_000})
        self.assertEqual(self.clocks(trace, 2), {})
        self.assertEqual(len(trace.notices("timing")), 1)

    def test_no_event_is_used_after_its_context_ends(self):
        for scenario in ("gpu_is_reset", "green_context_ends"):
            with self.subTest(scenario):
                trace = self.scenario(scenario, env=ALL | EVENTS).trace
                self.assertEqual(
                    [self.clocks(trace, m) for m in (1, 2)], [{"delayed_events": 5}] * 2
                )

    def test_exit_from_a_signal_handler_that_interrupts_a_call(self):
        if SANITIZE:
            self.skipTest("the sanitizers' own exit is not safe in a signal handler")
        for delay in range(1000, 4000, 100):
            run = self.scenario("exits_from_a_signal_handler", delay, env=ALL)
            self.assertGreater(run.trace.calls(m=1), 0)

    def test_exit_from_a_signal_handler_that_interrupts_malloc(self):
        if SANITIZE:
            self.skipTest("the sanitizers' own exit is not safe in a signal handler")
        for delay in range(1000, 2000, 100):
            run = self.scenario("exits_from_a_signal_handler_in_malloc", delay)
            self.assertCounts(run.trace, {1: 100})

    def test_a_forked_childs_exit_ends_its_own_trace_and_leaves_the_parents_gpu_alone(self):
        if "thread" in SANITIZE:
            self.skipTest("that sanitizer cannot follow a new thread in the child")
        env = ALL | EVENTS | {"LSAN_OPTIONS": "detect_leaks=0"}
        for how in ["exit"] if SANITIZE else ["exit", "signal"]:
            for calls in 0, 100:
                with self.subTest(how=how, calls=calls):
                    parent, *children = self.scenario("child_exits", calls, how, env=env).traces
                    self.assertCounts(parent, {1: 1, 2: 5})
                    self.assertEqual(self.clocks(parent, 2).total(), 5)
                    self.assertEqual(len(parent.records["end"]), 1)
                    self.assertEqual(len(children), calls > 0)
                    for child in children:
                        self.assertCounts(child, {3: calls})
                        self.assertEqual(child.records["gpu_time"], [])
                        self.assertEqual(len(child.records["end"]), 1)

    def test_nothing_counts_as_checked_on_a_driver_that_runs_no_check(self):
        trace = self.scenario("steps", 10, env={"GEMMSCOPE_VERIFY": "on"}, quiet=False).trace
        self.assertCounts(trace, {10: 10, 30: 10})
        for series in trace.products:
            self.assertEqual(series.totals["checked_whole"] + series.totals["checked_sampled"], 0)
