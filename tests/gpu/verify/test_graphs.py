"""Under --verify a program's graphs behave as they do bare, and each call is accounted for."""

from checked import VERIFY, CheckedTestCase
from gpu.on_gpu import PROGRAMS


class CheckedGraphs(CheckedTestCase):
    def run_of(self, scenario):
        bare, run = self.bare_and_traced(PROGRAMS / "graph_calls", scenario, env=VERIFY)
        if "skipped" in bare.stdout:
            self.skipTest("the toolkit is too old")
        self.assertSameOutput(bare, run)
        return run

    def check(self, scenario, **expected):
        run = self.run_of(scenario)
        self.assertEqual(self.wrong(run), [])
        self.assertCounts(run, **expected)

    def test_two_instances_at_once(self):
        self.check("two-instances", calls=400, checked=400)

    def test_one_graph_as_two_children_at_once(self):
        self.check("two-children", calls=400, checked=400)

    def test_branches(self):
        self.check("branches", calls=400, checked=400)

    def test_a_disabled_product(self):
        self.check("disabled", calls=14, checked=4, graph_changed=10)

    def test_a_product_changed_in_the_executable(self):
        self.check("set-in-executable", calls=9, checked=4, graph_changed=5)

    def test_products_changed_or_removed_in_the_graph(self):
        self.check("edited", calls=12, checked=4, graph_changed=8)

    def test_an_update_that_brings_the_first_product(self):
        self.check("updated-from-no-product", calls=5, checked=0, graph_changed=5)

    def test_checked_and_unchecked_launches_stay_in_order(self):
        self.check("in-order", calls=5, checked=5)

    def test_updates_do_not_wait_for_a_kernel_that_waits_for_the_host(self):
        self.check("beside-a-waiting-kernel", calls=5, checked=5)

    def test_in_a_green_context(self):
        self.check("in-green-context", calls=5, checked=5)

    def test_the_body_of_a_conditional_node(self):
        self.check("conditional", calls=0, checked=0, graph_kind=5)

    def test_a_graph_for_the_device_to_launch(self):
        self.check("for-the-device", calls=5, checked=0, graph_kind=5)

    def test_a_graph_that_allocates(self):
        self.check("own-allocation", calls=5, checked=0, graph_memory=5)

    def test_launches_that_are_queued_at_exit(self):
        self.check("unfinished-at-exit", calls=5, checked=5)

    def check_dropped_terms(self, scenario):
        run = self.run_of(scenario)
        self.assertCounts(run, calls=300, checked=300)
        if "dropped 0" in run.stdout:
            self.skipTest("this library and GPU do not drop terms here")
        [finding] = self.wrong(run)
        self.assertIn("the last 8 of k's 16,648 terms", finding["message"])

    def test_dropped_terms_with_a_workspace(self):
        self.check_dropped_terms("ones-with-workspace")

    def test_dropped_terms_without_a_workspace(self):
        self.check_dropped_terms("ones-without-workspace")
