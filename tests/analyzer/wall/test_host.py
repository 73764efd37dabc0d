"""The rules about the host, each beside the programs that only look as if it applied."""

from paced import HEALTHY, LINE_NS, SECOND, SMALL, Paced, WallCase

HOST_BOUND = [("slow", "host-bound")]
SOLVER = {"routine": "cusolverDnXsyevd"}


class HostBound(WallCase):
    def test_a_graph_leaves_the_kernels_and_a_gap_after_each(self):
        (finding,) = self.report_json(Paced(frameworks=["pytorch"]).host_bound())["findings"]
        self.assertHas(finding, {"kind": "slow", "rule": "host-bound"})
        self.assertNear(finding, step_share=0.75, saved_ns=1.5e9)
        self.assertIn("torch.cuda.graph", finding["fix"])

    def test_not_while_other_kernels_keep_the_gpu_busy(self):
        self.assertEqual(self.found(Paced().host_bound(others=0.6)), [])
        self.assertEqual(self.found(Paced().host_bound(others=0.5)), HOST_BOUND)

    def test_not_a_server_that_sleeps_between_requests(self):
        trace = Paced()
        for _ in range(10):
            trace.gpu_bound(0.2).line(SECOND, {})
        self.assertEqual(self.found(trace), [])

    def test_nor_one_that_hardly_works_at_all(self):
        trace = Paced()
        trace.run(4, {trace.timed(*SMALL): 10}, working=0.005)
        self.assertEqual(self.found(trace), [])

    def test_a_long_phase_on_the_cpu_is_promised_no_graph(self):
        trace = Paced()
        calls = {trace.timed(20, 1024, 1024, 4096): 2000}
        trace.run(4, calls, working=0.3, waiting=0.7).line(3 * SECOND, {}, working=1)
        (finding,) = self.report_json(trace.run(2, calls, working=0.3, waiting=0.7))["findings"]
        self.assertHas(finding, {"kind": "notice", "rule": "host-bound", "step_share": None})
        self.assertIn("Profile the host", finding["fix"])

    def test_nor_is_much_work_for_each_launch(self):
        trace = Paced()
        trace.run(2, {trace.timed(*HEALTHY): 40}, working=1)
        self.assertEqual(self.found(trace), [("notice", "host-bound")])

    def test_not_gpus_that_take_turns_while_the_host_waits(self):
        def on_four_gpus(working):
            trace, calls = Paced(), {}
            for index in range(4):
                gpu = trace.number(
                    "gpu", **trace.records[2] | {"gpu": 2 + index, "uuid": f"G{index}"}
                )
                calls[trace.timed(20, 1024, 1024, 4096, variant={"gpu": gpu})] = 500
            return trace.run(2, calls, working=working, waiting=1 - working)

        self.assertEqual(self.found(on_four_gpus(0.4)), [])
        self.assertEqual(self.found(on_four_gpus(1)), HOST_BOUND)

    def test_not_a_benchmark_a_test_suite_or_a_checked_run(self):
        suite = Paced()
        suite.host_bound(where=suite.where(test="test_ops.py::test_gram"))
        checked = Paced(options={"verify": "on"}).host_bound()
        for trace in Paced().host_bound(spared=2000), suite, checked:
            self.assertEqual(self.found(trace), [])


class NewShapes(WallCase):
    def test_first_calls_and_the_gaps_after_them(self):
        trace = Paced().host_bound(others=0.6, problems=5, first_ns=4_000_000, stall_ns=2_000_000)
        (finding,) = self.report_json(trace)["findings"]
        self.assertHas(finding, {"kind": "slow", "rule": "new-shapes"})
        self.assertNear(finding, step_share=0.15)
        self.assertIn("250 problems were new", finding["message"])

    def test_what_it_saves_is_not_promised_again_by_a_graph(self):
        report = self.report_json(Paced().host_bound(problems=5, first_ns=4_000_000))
        self.assertNear(self.finding(report, rule="host-bound"), step_share=0.65)
        self.assertNear(report, step_share=0.75)

    def test_not_if_the_gpu_is_busy_meanwhile_or_the_shapes_are_few(self):
        self.assertEqual(
            self.found(Paced().gpu_bound(others=0.04, problems=5, first_ns=4_000_000)), []
        )
        self.assertEqual(self.found(Paced().host_bound(others=0.6, first_ns=4_000_000)), [])

    def burst(self, first_ns, test=None):
        trace = Paced()
        series = trace.timed(*SMALL, where=trace.where(test=test))
        trace.run(1, {series: 20}, working=1, problems=20, first_ns=first_ns)
        return trace.run(1, {series: 2000}, working=1, others=0.8)

    def test_a_burst_that_ends_gets_its_time_and_no_share(self):
        (finding,) = self.report_json(self.burst(30_000_000))["findings"]
        self.assertHas(finding, {"rule": "new-shapes", "saved_ns": 750e6, "step_share": None})

    def test_not_a_cheap_burst_or_that_of_a_test_suite(self):
        self.assertEqual(self.found(self.burst(4_000_000)), [])
        self.assertEqual(self.found(self.burst(30_000_000, test="test_ops.py::test_all")), [])


def expert_loop(sizes=20, recorded=True, others=0.0, frameworks=("pytorch",)):
    """On each line the experts' products take the host 30 ms, and the GPU 4 ms."""
    trace = Paced(frameworks=frameworks)
    calls = {trace.timed(4, 512, 8 * n, 256): 1000 // sizes for n in range(1, sizes + 1)}
    if recorded:
        trace.add("experts", series=min(calls), tokens="n")
    each = {"host_ns": LINE_NS // 4 // sizes, "lead_ns": LINE_NS // 2 // sizes}
    return trace.run(2, calls, working=1, others=others, each=each)


class ExpertLoop(WallCase):
    def test_it_saves_the_hosts_time_for_those_calls_less_the_gpus(self):
        report = self.report_json(expert_loop())
        first, second = report["findings"]
        self.assertHas(first, {"kind": "slow", "rule": "expert-loop"})
        self.assertNear(first, step_share=0.65)
        self.assertEqual(len(first["problems"]), 20)
        self.assertIn("grouped_mm", first["fix"])
        self.assertHas(second, {"rule": "host-bound", "step_share": None})

    def test_not_without_the_record_or_with_few_sizes(self):
        for trace in expert_loop(recorded=False), expert_loop(sizes=10):
            self.assertEqual(self.found(trace), HOST_BOUND)

    def test_not_while_the_gpu_is_busy(self):
        self.assertEqual(self.found(expert_loop(others=0.9)), [])


class Routines(WallCase):
    def solver(self, inside, own):
        """Of the calls on each line, so many are inside the routine and so many the program's."""
        trace = Paced(frameworks=["cupy"])
        calls = {trace.timed(*SMALL, site=SOLVER): inside, trace.timed(4, 32, 32, 32): own}
        return trace.run(2, calls, working=1)

    def test_their_caller_is_promised_no_graph(self):
        for inside, own in (2000, 0), (1100, 900):
            report = self.report_json(self.solver(inside, own))
            (finding,) = report["findings"]
            self.assertHas(finding, {"kind": "notice", "rule": "host-bound", "saved_ns": None})
            self.assertIsNone(report["step_share"])
            self.assertIn("inside cusolverDnXsyevd", finding["fix"])
            self.assertNotRegex(finding["fix"], "graph|shapes")

    def test_a_step_that_is_mostly_the_programs_still_is(self):
        self.assertEqual(self.found(self.solver(900, 1100)), HOST_BOUND)

    def test_so_is_one_whose_routine_ran_only_in_the_start_up(self):
        trace = Paced()
        trace.line(SECOND, {trace.timed(*SMALL, site=SOLVER): 30_000}, working=1)
        self.assertEqual(self.found(trace.host_bound()), HOST_BOUND)

    def new_shapes(self, early, late):
        """50 problems come from the first site in the start-up, and 50 from the second later."""
        trace = Paced()
        trace.line(SECOND, {trace.timed(4, 64, 8 * n, 32, site=early): 1 for n in range(1, 51)})
        usual = trace.timed(*SMALL)
        for n in range(1, 51):
            calls = {usual: 2000, trace.timed(4, 64, 8 * n, 128, site=late): 1}
            trace.line(LINE_NS, calls, working=1, others=0.6, problems=1, first_ns=4_000_000)
        return self.found(trace)

    def test_only_the_programs_own_new_shapes_are_its_to_round(self):
        self.assertEqual(self.new_shapes(early=None, late=SOLVER), [])
        self.assertEqual(self.new_shapes(early=SOLVER, late=None), [("slow", "new-shapes")])

    def test_their_calls_are_no_part_of_a_loop_over_experts(self):
        trace = Paced()
        calls = {trace.timed(4, 512, 8 * n, 256, site=SOLVER): 50 for n in range(1, 21)}
        calls[own := trace.timed(4, 512, 8, 256)] = 50
        trace.add("experts", series=own, tokens="n")
        trace.run(2, calls, working=1, each={"host_ns": LINE_NS // 40})
        self.assertEqual(self.found(trace), [("notice", "host-bound")])


class Frameworks(WallCase):
    def test_the_words_are_those_of_the_framework_that_other_advice_prefers(self):
        for frameworks, graph, grouped in (
            ([], "graph (cudaStreamBeginCapture), which", "cublasGemmGroupedBatchedEx"),
            (["ggml"], "graph (cudaStreamBeginCapture), which", "cublasGemmGroupedBatchedEx"),
            (["cupy"], "graph (Stream.begin_capture), which", "cublasGemmGroupedBatchedEx"),
            (["cupy", "jax"], "graph (put all of it in one jax.jit), which", "jax.lax.ragged_dot"),
            (["jax", "pytorch"], "graph (torch.cuda.graph, or", "grouped_mm"),
        ):
            with self.subTest(frameworks):
                report = self.report_json(expert_loop(frameworks=frameworks))
                self.assertIn(graph, self.finding(report, rule="host-bound")["fix"])
                self.assertIn(grouped, self.finding(report, rule="expert-loop")["fix"])
                trace = Paced(frameworks=frameworks).host_bound(problems=5, first_ns=4_000_000)
                fix = self.finding(self.report_json(trace), rule="new-shapes")["fix"]
                self.assertEqual("256 (pad_to_multiple_of, in" in fix, "pytorch" in frameworks)
