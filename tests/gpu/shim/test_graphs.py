"""A captured product is counted at each launch of its graph, and --timing=all times it."""

from gpu.on_gpu import PROGRAMS, TIMINGS, GpuTestCase, summary, times, total

FIRST_LD, SECOND_LD = 384, 256


class Graphs(GpuTestCase):
    def check(self, scenario, expected):
        """`expected` gives the captured and the replayed calls of each leading dimension."""
        runs = self.in_every_timing(PROGRAMS / "graphs", scenario)
        bare = runs["bare"].result()
        for timing in TIMINGS:
            with self.subTest(timing):
                run = runs[timing].result()
                self.assertSameOutput(bare, run)
                for ld, (captured, replayed) in expected.items():
                    with self.subTest(ld=ld):
                        self.check_problem(run, timing, ld, captured, replayed)
        return runs

    def check_problem(self, run, timing, ld, captured, replayed):
        series = [s for s in run.trace.products if s.problem["a"]["ld"] == ld]
        counts = [total(series, key) for key in ("captured", "replayed", "calls")]
        self.assertEqual(counts, [captured, replayed, replayed], summary(run))
        timed = len(times(series))
        if timing == "all":
            self.assertEqual(timed, replayed, summary(run))
        elif timing == "sampled":
            self.assertEqual(timed, 0, summary(run))
            self.assertTrue(all(s.lines["series_kernel"] for s in series if s.totals["captured"]))

    def test_the_first_call_is_captured(self):
        self.check("cold", {FIRST_LD: (1, 30)})

    def test_several_products_in_a_graph(self):
        self.check("several", {FIRST_LD: (1, 30), SECOND_LD: (2, 60)})

    def test_many_launches_of_a_long_graph_are_queued(self):
        self.check("queued", {FIRST_LD: (600, 120000)})

    def test_a_graph_that_is_never_launched(self):
        self.check("unlaunched", {FIRST_LD: (1, 0)})

    def test_after_an_update(self):
        self.check("updated", {FIRST_LD: (1, 30), SECOND_LD: (1, 20)})

    def test_a_clone(self):
        self.check("cloned", {FIRST_LD: (1, 30)})

    def test_a_child_graph(self):
        self.check("child", {FIRST_LD: (1, 60)})

    def test_a_child_graph_that_is_replaced(self):
        self.check("child-replaced", {FIRST_LD: (2, 80), SECOND_LD: (1, 20)})

    def test_calls_linked_to_the_driver(self):
        self.check("driver", {FIRST_LD: (1, 30)})

    def test_calls_on_another_thread_leave_a_global_capture_valid(self):
        runs = self.check("thread", {FIRST_LD: (1, 30)})
        run = runs["sampled"].result()
        beside = [s for s in run.trace.products if s.problem["a"]["ld"] >= 512]
        self.assertEqual(
            [total(beside, "calls"), total(beside, "captured")], [200, 0], summary(run)
        )
