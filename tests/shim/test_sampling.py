"""The default timing, on a mock driver where a product takes m microseconds."""

import json

from support import GEMMSCOPE, PROGRAMS
from timing_case import CUPTI, TimingCase

DELAYED = "delayed_events"


class Sampling(TimingCase):
    def report(self, run, form="json"):
        text = self.execute(GEMMSCOPE, "report", "--format", form, run.out).stdout
        return json.loads(text) if form == "json" else " ".join(text.split())

    def test_first_calls_are_timed_and_then_ever_fewer_without_cupti(self):
        run = self.scenario("one_shape_after_another", 1, 200_000)
        self.assertEqual(run.stdout, "0")
        self.assertEqual(list(self.clocks(run.trace, 1)), [DELAYED])
        series = run.trace.one(m=1)
        first = series.lines["call"][0]["call"]
        timed = [line["call"] - first for line in series.lines["gpu_time"]]
        self.assertEqual(timed[0], 0)
        self.assertGreater(sum(call < 1000 for call in timed), 4)
        self.assertLess(len(timed), 200)

    def test_a_call_that_is_made_once_gets_its_time_and_its_kernel(self):
        trace = self.scenario("one_shape_after_another", 50, 1).trace
        self.assertEqual([self.clocks(trace, m) for m in range(1, 51)], [{DELAYED: 1}] * 50)
        (kernel,), (use,) = trace.records["kernel"], trace.one(m=50).lines["series_kernel"]
        self.assertEqual(kernel["name"], "mock_gemm")
        self.assertHas(use, {"kernel": kernel["kernel"], "grid": [1, 2, 3], "block": [4, 5, 6]})

    def test_other_kernels_are_counted_and_timed(self):
        run = self.scenario("steps", 20_000)
        expected = {"launches": 20_000, "timed": 20_000, "outside_ns": 20_000 * 60_000}
        self.assertEqual(
            self.kernel_totals(run.trace), {("own_kernel", k): v for k, v in expected.items()}
        )
        report = self.report(run)
        self.assertAlmostEqual(report["seen_share"], 0.4, delta=0.005)
        self.assertEqual(report["other_kernels"][0]["name"], "own_kernel")
        self.assertEqual(report["wall_ns"], run.trace.records["end"][0]["time"])
        self.assertAlmostEqual(report["gpu_busy"], min(2e9 / report["wall_ns"], 1), delta=0.01)
        self.assertEqual({problem["clock"] for problem in report["problems"]}, {DELAYED})

    def test_one_preempted_launch_does_not_speak_for_the_others(self):
        totals = self.kernel_totals(self.scenario("kernel_is_preempted").trace)
        self.assertLess(totals["own_kernel", "outside_ns"], 2 * 8 * 1000)

    def test_a_preempted_thread_does_not_use_up_the_budget(self):
        trace = self.traced(PROGRAMS / "preempted", "at_each_reading", 40).trace
        self.assertEqual([self.clocks(trace, m) for m in range(1, 41)], [{DELAYED: 1}] * 40)

    def test_a_sample_whose_delay_ran_out_is_dropped(self):
        run = self.scenario("delays_run_out")
        self.assertEqual([self.clocks(run.trace, m) for m in (1, 2)], [{DELAYED: 1}, {}])
        self.assertEqual(self.kernel_totals(run.trace), {("own_kernel", "launches"): 20})
        self.assertHas(self.report(run), {"gpu_busy": None, "seen_share": None})

    def test_a_delay_lasts_for_all_of_a_calls_launches_up_to_a_limit(self):
        limits = [self.scenario("product_of_many_kernels", n).stdout for n in (0, 45, 300)]
        self.assertEqual(limits, ["100000", "460000", "500000"])

    def test_kernels_that_ran_during_a_pause_leave_the_busy_time_unknown(self):
        self.assertIsNone(self.report(self.scenario("kernels_run_while_paused"))["gpu_busy"])

    def test_plain_events_are_used_where_no_delay_works(self):
        for scenario, reason in (("delays_always_run_out", "wait"), ("gpu_is_full", "memory")):
            with self.subTest(scenario):
                trace = self.scenario(scenario).trace
                self.assertEqual(list(self.clocks(trace, 2)), ["events"])
                (notice,) = trace.notices("timing")
                self.assertIn(reason, notice)

    def test_no_kernel_is_launched_under_a_profiler_or_blocking_launches(self):
        for variable in (
            "CUDA_INJECTION64_PATH",
            "CUDA_LAUNCH_BLOCKING",
            "NV_SANITIZER_INJECTION_PORT_BASE",
        ):
            with self.subTest(variable):
                run = self.scenario("prints_delays", env={variable: 1})
                self.assertEqual(run.stdout, "0 ")
                self.assertEqual(list(self.clocks(run.trace, 2)), ["events"])

    def test_delays_rest_while_the_programs_profiler_records(self):
        run = self.scenario("profiles_a_while", CUPTI)
        self.assertEqual(run.stdout, "0 ")
        self.assertEqual([list(self.clocks(run.trace, m)) for m in (2, 3)], [["events"], [DELAYED]])

    def test_the_delay_kernel_is_loaded_only_once_the_gpu_is_idle(self):
        trace = self.scenario("gpu_is_busy_at_first").trace
        self.assertEqual(list(self.clocks(trace, 1)), ["events"])
        self.assertIn(DELAYED, self.clocks(trace, 2))

    def test_a_gpu_that_never_finishes_gets_few_samples(self):
        run = self.scenario("gpu_never_finishes_new_shapes")
        self.assertIn(int(run.stdout), range(128, 256 + 8))  # with the calibrations

    def test_a_product_in_a_graph_takes_its_eager_time(self):
        run = self.scenario("graph_beside_other_work", 5)
        self.assertEqual(self.kernel_totals(run.trace)["(CUDA graphs)", "outside_ns"], 100 * 25_000)
        report = self.report(run)
        (problem,) = report["problems"]
        self.assertHas(problem, {"calls": 205, "graph_time": "eager"})
        self.assertAlmostEqual(problem["total_ns"], 205 * 10_000, delta=20_000)
        self.assertAlmostEqual(report["seen_share"], 2050 / 2550, delta=0.01)
        self.assertIn("from the same problems' eager calls", self.report(run, "text"))

    def test_a_product_that_runs_only_in_a_graph_has_no_time(self):
        run = self.scenario("graph_beside_other_work", 0)
        report = self.report(run)
        self.assertHas(report["problems"][0], {"gpu_ns": None, "graph_time": None})
        self.assertIsNone(report["seen_share"])
        self.assertIsNotNone(report["gpu_busy"])
        self.assertEqual(len(run.trace.one(m=10).lines["series_kernel"]), 1)
        self.assertRegex(self.report(run, "text"), "--timing=all.*gemmscope replay")

    def test_kernels_that_may_wait_block_few_hardware_queues(self):
        self.assertEqual(self.scenario("kernels_wait_on_many_streams").stdout, "2 ")
        self.assertEqual(self.scenario("kernels_wait_on_many_threads").stdout, "2 ")
        run = self.scenario("kernels_wait_on_many_streams", env={"CUDA_DEVICE_MAX_CONNECTIONS": 1})
        self.assertEqual(run.stdout, "0 ")

    def test_a_sample_is_on_the_stream_that_the_launch_means(self):
        trace = self.scenario("launches_on_the_threads_own_stream").trace
        self.assertEqual(self.kernel_totals(trace)["own_kernel", "timed"], 3)

    def test_a_program_that_times_its_candidates_reads_their_own_times(self):
        run = self.scenario("times_its_candidates")
        self.assertEqual(run.stdout, "11 1 200 100 ")
        self.assertIn(DELAYED, self.clocks(run.trace, 30))

    def test_calls_that_the_program_times_are_reported_as_unchecked(self):
        run = self.scenario("times_its_candidates", env={"GEMMSCOPE_VERIFY": "on"}, quiet=False)
        counts = {v["episode"]: v for v in run.trace.records["verdict"]}.values()
        self.assertEqual([v["count"] for v in counts if v["cause"] == "being_timed"], [1, 10])
        self.assertIn("11 calls could not be checked", self.report(run, "text"))

    def test_events_around_whole_steps_or_for_order_keep_no_call_from_its_samples(self):
        for words in (["times_whole_steps"], ["orders_by_events", 0], ["orders_by_events", 1]):
            with self.subTest(words):
                self.assertGreater(self.clocks(self.scenario(*words).trace, 2)[DELAYED], 1)

    def test_threads_sample_at_once(self):
        trace = self.scenario("samples_among_threads").trace
        self.assertCounts(trace, {1: 20_000})
        self.assertGreater(self.kernel_totals(trace)["own_kernel", "timed"], 19_000)
