"""GPUs and their times, on a stand-in driver where a product takes m microseconds."""

import shutil
from collections import Counter
from itertools import pairwise

from scenarios import PROGRAMS, STANDIN, ScenarioCase
from support import SANITIZE

ALL = {"GEMMSCOPE_TIMING": "all"}
EVENTS = {"GEMMSCOPE_CLOCK": "events"}
NO_BUDGET = {"GEMMSCOPE_TEST_WINDOWS": 1}


class Timing(ScenarioCase):
    program = PROGRAMS / "on_gpu"

    def clocks(self, trace, m):
        """How many calls each clock timed. Every time must be right, and be in the totals."""
        series = trace.one(m=m)
        lines = series.lines["gpu_time"]
        for line in lines:
            self.assertAlmostEqual(line["gpu_ns"], 1000 * m, delta=1)
        for clock, histogram in (("cupti", "kernel_ns"), ("events", "event_ns")):
            times = [line["gpu_ns"] for line in lines if line["clock"] == clock]
            self.assertEqual(series.totals[histogram], sum(times))
            self.assertEqual(len(series.times(histogram)), len(times))
        return Counter(line["clock"] for line in lines)

    def test_each_call_names_its_gpu(self):
        for env in (ALL, ALL | EVENTS):
            trace = self.scenario("two_gpus", env=env).trace
            self.assertEqual(
                [(s.gpu["ordinal"], s.problem["m"], s.calls) for s in trace.products],
                [(1, 1, 2), (1, 2, 1), (0, 1, 1), (0, 2, 1)],
            )
            self.assertEqual(len(trace.records["gpu_time"]), 5)
        gpu = trace.products[0].gpu
        self.assertHas(gpu, {"name": "Stand-in 1", "compute_capability": 96, "driver": 13000})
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
        self.assertEqual((names[use["kernel"]], use["grid"][0]), ("standin_gemm", 4))
        spent = Counter()
        for line in trace.records["kernel_totals"]:
            spent += {(names[line["kernel"]], k): line[k] for k in ("inside_ns", "outside_ns")}
        self.assertEqual(
            spent, {("standin_gemm", "inside_ns"): 20e6, ("own_kernel", "outside_ns"): 30e6}
        )

    def test_by_default_a_sample_of_each_problem_is_timed(self):
        for env, clock in (({}, "cupti"), (EVENTS, "events")):
            trace = self.scenario("steps", 20_000, env=env).trace
            for m in (10, 30):
                self.assertEqual(list(self.clocks(trace, m)), [clock])
                self.assertLess(self.clocks(trace, m)[clock], 10_000)

    def test_cupti_leaves_after_a_window_and_returns_for_a_new_problem(self):
        run = self.scenario("one_shape_after_another", 3)
        self.assertEqual(run.stdout, "101010")
        self.assertCounts(run.trace, {1: 10_005, 2: 10_005, 3: 10_005})
        for m in 1, 2, 3:
            self.assertEqual(list(self.clocks(run.trace, m)), ["cupti"])
        self.assertEqual(
            [kernel["name"] for kernel in run.trace.records["kernel"]], ["standin_gemm"]
        )

    def test_problems_beyond_the_budget_get_events(self):
        run = self.scenario("one_shape_after_another", 30)
        self.assertEqual(run.stdout[:2] + run.stdout[-2:], "1000")
        self.assertEqual(self.clocks(run.trace, 30), {"events": 8})

    def test_cupti_is_attached_64_times_at_most(self):
        run = self.scenario("one_shape_after_another", 70, env=NO_BUDGET)
        self.assertLessEqual(run.stdout.count("10"), 64)
        self.assertEqual(list(self.clocks(run.trace, 20)), ["cupti"])
        self.assertEqual(list(self.clocks(run.trace, 70)), ["events"])
        (notice,) = run.trace.notices("timing")
        self.assertIn("GPU memory", notice)

    def test_random_windows_grow_rarer_with_the_programs_age(self):
        series = self.scenario("keeps_a_steady_pace", 400, env=NO_BUDGET).trace.one(m=1)
        timed = {line["call"] for line in series.lines["gpu_time"]}
        openings = [
            call["start"]
            for before, call in pairwise(series.lines["call"])
            if call["call"] in timed and before["call"] not in timed
        ]
        self.assertGreater(len(openings), 1)
        for earlier, later in pairwise(openings):
            self.assertGreater(later, 1.5 * earlier)

    def test_an_old_cupti_rests_and_stays(self):
        run = self.scenario("one_shape_after_another", 2, env={"STANDIN_CUPTI_OLD": 1})
        self.assertEqual(run.stdout, "1111")
        self.assertEqual(len(run.trace.notices("timing")), 1)
        for m in 1, 2:
            self.assertIn(self.clocks(run.trace, m)["cupti"], range(1000, 5000))

    def test_cupti_leaves_a_program_that_stops_calling_cublas(self):
        self.assertEqual(self.scenario("goes_on_without_cublas").stdout, "10")

    def test_cupti_leaves_only_once_the_gpu_is_idle(self):
        self.assertEqual(self.scenario("gpu_is_busy_at_the_end_of_a_window").stdout, "10")

    def test_a_context_that_cuctxdetach_ended_is_left_alone(self):
        for env in ({}, EVENTS):
            self.assertEqual(self.scenario("context_is_detached", env=env).stdout, "0")

    def test_a_child_does_not_wait_for_its_parents_step(self):
        self.assertEqual(self.scenario("forks_while_cupti_leaves", timeout=20).stdout, "0")

    def test_cupti_returns_for_a_capture(self):
        run = self.scenario("one_graph_after_another")
        self.assertEqual(run.stdout, "1010")
        self.assertCounts(run.trace, {1: 10_000, 2: 10_000})
        for m in 1, 2:
            self.assertIn(self.clocks(run.trace, m)["cupti"], range(1000, 5000))

    def test_captures_have_a_credit_of_their_own(self):
        trace = self.scenario("graphs_after_many_shapes", 1).trace
        self.assertGreater(self.clocks(trace, 1)["cupti"], 0)
        self.assertNotIn("between windows", str(trace.notices("timing")))
        trace = self.scenario("graphs_after_many_shapes", 40).trace
        self.assertEqual(self.clocks(trace, 40), {})
        self.assertIn("between windows", str(trace.notices("timing")))

    def test_cupti_rests_beside_a_capture_without_end(self):
        trace = self.scenario("capture_never_ends").trace
        self.assertIn("could not be detached", str(trace.notices("timing")))
        self.assertLess(self.clocks(trace, 1)["cupti"], trace.calls(m=1))

    def test_exit_waits_while_cupti_comes(self):
        self.assertEqual(self.scenario("exits_while_cupti_comes").stdout, "after")

    def test_a_wait_at_the_gate_is_not_the_calls_time(self):
        trace = self.scenario("call_waits_while_cupti_leaves").trace
        self.assertLess(sum(series.totals["host_ns"] for series in trace.products), 250e6)

    def test_a_call_that_spans_two_windows_is_no_sample_and_spoils_none(self):
        trace = self.scenario("call_spans_two_windows").trace
        self.assertEqual([self.clocks(trace, m) for m in (100, 7)], [{}, {"cupti": 4}])

    def test_cupti_stays_once_a_recorded_graph_has_run_while_it_rested(self):
        self.assertEqual(self.scenario("gpu_is_busy_with_a_graph", 0).stdout, "0")
        self.assertEqual(self.scenario("gpu_is_busy_with_a_graph", 700).stdout, "1")

    def test_no_thread_launches_while_cupti_comes_or_goes(self):
        run = self.scenario("windows_among_threads", env=NO_BUDGET | {"GEMMSCOPE_TEST_ATTACHES": 1})
        self.assertCounts(run.trace, {1: int(run.stdout)})
        self.assertGreater(self.clocks(run.trace, 1)["cupti"], 0)

    def test_off_times_nothing(self):
        trace = self.scenario("steps", 10, env={"GEMMSCOPE_TIMING": "off"}).trace
        self.assertCounts(trace, {10: 10, 30: 10})
        self.assertEqual(trace.records["gpu_time"] + trace.records["kernel"], [])

    def test_events_stand_in_where_cupti_is_taken_or_unusable(self):
        folder = self.folder()
        shutil.copy(STANDIN / "13/libcublas.so.13", folder)
        shutil.copy(PROGRAMS / "nvtx_tool.so", folder / "libcupti.so.13")
        for env in (
            {"STANDIN_CUPTI_TAKEN": 1},
            {"CUDA_INJECTION64_PATH": "profiler.so"},
            {"LD_LIBRARY_PATH": folder},
        ):
            with self.subTest(env):
                trace = self.scenario("steps", 20, env=ALL | env).trace
                self.assertEqual(self.clocks(trace, 30), {"events": 20})
                self.assertEqual(len(trace.notices("timing")), 1)

    def test_cupti_is_given_up_to_a_later_profiler(self):
        run = self.scenario(
            "starts_a_profiler", STANDIN / "13/libcupti.so.13", 5, env=ALL, quiet=False
        )
        self.assertOneLine(run, "CUPTI")
        self.assertEqual(len(run.trace.notices("timing")), 1)
        self.assertEqual(
            [self.clocks(run.trace, m) for m in (1, 2, 3)],
            [{"cupti": 5}, {"events": 5}, {"events": 5}],
        )

    def test_cupti_is_left_to_an_earlier_profiler(self):
        trace = self.scenario("starts_a_profiler", STANDIN / "13/libcupti.so.13", 0, env=ALL).trace
        self.assertEqual([self.clocks(trace, m) for m in (2, 3)], [{"events": 5}] * 2)
        self.assertEqual(len(trace.notices("timing")), 1)

    def test_cupti_is_not_attached_while_the_gpu_waits_for_the_host(self):
        trace = self.scenario("gpu_is_busy_at_first", env=ALL).trace
        self.assertEqual(self.clocks(trace, 1), {"events": 5})
        self.assertIn("cupti", self.clocks(trace, 2))

    def test_a_gpu_that_never_finishes_holds_nothing_up(self):
        trace = self.scenario("gpu_never_finishes", env=ALL | EVENTS, timeout=30).trace
        self.assertCounts(trace, {1: 1, 2: 20_000})
        self.assertEqual(self.clocks(trace, 2), {})
        self.assertEqual(len(trace.notices("timing")), 1)

    def test_no_event_is_used_after_its_context_ends(self):
        for scenario in ("gpu_is_reset", "green_context_ends"):
            with self.subTest(scenario):
                trace = self.scenario(scenario, env=ALL | EVENTS).trace
                self.assertEqual([self.clocks(trace, m) for m in (1, 2)], [{"events": 5}] * 2)

    def test_exit_from_a_signal_handler_that_interrupts_a_call(self):
        if SANITIZE:
            self.skipTest("the sanitizers' own exit is not safe in a signal handler")
        for delay in range(1000, 4000, 100):
            run = self.scenario("exits_from_a_signal_handler", delay, env=ALL, timeout=20)
            self.assertGreater(run.trace.calls(m=1), 0)

    def test_exit_from_a_signal_handler_that_interrupts_malloc(self):
        if SANITIZE:
            self.skipTest("the sanitizers' own exit is not safe in a signal handler")
        for delay in range(1000, 2000, 100):
            run = self.scenario("exits_from_a_signal_handler_in_malloc", delay, timeout=20)
            self.assertCounts(run.trace, {1: 100})

    def test_nothing_counts_as_checked_on_a_driver_that_runs_no_check(self):
        trace = self.scenario("steps", 10, env={"GEMMSCOPE_VERIFY": "on"}, quiet=False).trace
        self.assertCounts(trace, {10: 10, 30: 10})
        for series in trace.products:
            self.assertEqual(series.totals["checked_whole"] + series.totals["checked_sampled"], 0)
