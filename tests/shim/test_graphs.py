"""A captured product counts at each launch of its graph, on the mock driver."""

from scenarios import PROGRAMS, SUCCESS, ScenarioCase
from support import SHIM, preload


class Graphs(ScenarioCase):
    program = PROGRAMS / "on_gpu"

    def total(self, trace, m, counter):
        return sum(series.totals[counter] for series in trace.find(m=m))

    def test_launches_count_and_captures_do_not(self):
        trace = self.scenario("graph_launches").trace
        self.assertCounts(trace, {1: 21, 2: 0, 3: 5})
        self.assertEqual([self.total(trace, m, "captured") for m in (1, 2, 3)], [2, 3, 1])
        self.assertEqual([self.total(trace, m, "replayed") for m in (1, 2, 3)], [20, 0, 5])
        lines = [line for series in trace.find(m=1) for line in series.lines["call"]]
        self.assertEqual([line.get("captured", False) for line in lines], [False, True, True])

    def test_a_launch_that_passes_us_twice_counts_once(self):
        env = {"LD_PRELOAD": preload(SHIM, PROGRAMS / "driver_stub.so")}
        self.assertCounts(self.scenario("graph_launches", env=env).trace, {1: 21, 2: 0, 3: 5})

    def test_an_update_takes_effect_only_if_it_succeeds(self):
        self.assertCounts(self.scenario("graph_updates").trace, {1: 1, 2: 110, 3: 0})

    def test_plans_that_an_update_replaced_are_not_kept(self):
        run = self.scenario("graph_updated_before_each_launch", env={"GEMMSCOPE_TIMING": "all"})
        self.assertLess(int(run.stdout), 2 << 20)

    def test_launches_from_an_exit_handler(self):
        self.assertCounts(self.scenario("graph_launched_while_exiting").trace, {1: 10})

    def test_clones_and_children(self):
        self.assertCounts(self.scenario("graph_clones_and_children").trace, {1: 20, 2: 110})

    def test_a_child_that_is_replaced(self):
        trace = self.scenario("graph_child_replaced").trace
        self.assertCounts(trace, {1: 31, 2: 62, 3: 2, 4: 40, 5: 20})

    def test_a_child_that_is_replaced_in_a_clone(self):
        trace = self.scenario("graph_child_of_a_clone_replaced").trace
        self.assertCounts(trace, {1: 10, 2: 0, 3: 10})

    def test_a_failed_call_or_launch_is_not_replayed(self):
        trace = self.scenario("graph_with_failures").trace
        self.assertCounts(trace, {1: 10, 2: 1, 3: 0})
        self.assertNotEqual(trace.one(m=2).status, SUCCESS)

    def test_no_timing_adds_a_node_or_invalidates_a_capture(self):
        for timing in ("sampled", "all", "off"):
            with self.subTest(timing):
                run = self.scenario("graph_captured_slowly", env={"GEMMSCOPE_TIMING": timing})
                self.assertCounts(run.trace, {1: 5, 2: 4, 3: 4})

    def test_functions_from_cugetprocaddress(self):
        self.assertCounts(self.scenario("graph_through_proc_addresses").trace, {1: 14})

    def test_each_launch_times_each_product(self):
        for scenario in (
            "graph_launches",
            "graph_updates",
            "graph_clones_and_children",
            "graph_child_replaced",
        ):
            with self.subTest(scenario):
                trace = self.scenario(scenario, env={"GEMMSCOPE_TIMING": "all"}).trace
                for series in trace.products:
                    times = [line["gpu_ns"] for line in series.lines["gpu_time"]]
                    self.assertEqual(times, [1000 * series.problem["m"]] * series.calls)
