"""Where the steady state begins and ends, and how its time is divided."""

import json
import random
import re

from paced import HEALTHY, LINE_NS, SECOND, SMALL, UNALIGNED, Paced, WallCase
from support import GEMMSCOPE


class Bounds(WallCase):
    def test_start_up_is_left_out(self):
        self.assertNear(self.steady(Paced(3).gpu_bound(2)), start_ns=3e9, wall_ns=2e9)

    def test_so_is_a_compilation_after_the_first_steps(self):
        for working in 1, 0:  # in this process, or in another
            trace = Paced().gpu_bound(0.2).line(5 * SECOND, {}, working=working).gpu_bound(2)
            self.assertNear(self.steady(trace), start_ns=6.2e9, wall_ns=2e9)

    def test_and_a_tuner_that_makes_most_of_the_calls(self):
        trace = Paced().host_bound(1, spared=2000).gpu_bound(2)
        self.assertNear(self.steady(trace), start_ns=2e9, wall_ns=2e9)

    def test_but_never_over_half_of_the_products(self):
        trace = Paced().gpu_bound(2).line(SECOND, {}, working=1).gpu_bound(1)
        self.assertNear(self.steady(trace), start_ns=1e9, wall_ns=4e9)

    def test_a_run_that_slows_down_has_one_from_its_first_product(self):
        trace = Paced(0.0001).host_bound(1)
        trace.run(4, {trace.timed(*SMALL): 10}, working=0.01)
        trace.run(20, {trace.timed(*SMALL): 100}, working=0.05)
        self.assertNear(self.steady(trace), wall_ns=25e9)

    def test_it_ends_with_the_wait_for_the_last_product(self):
        trace = Paced().gpu_bound(2).run(0.2, {}, waiting=1).run(3, {}, working=1, launches=1)
        self.assertNear(self.steady(trace), wall_ns=2.2e9)

    def test_a_short_run_has_none(self):
        self.assertIsNone(self.steady(Paced().gpu_bound(0.12)))

    def test_the_loading_of_a_library_is_none(self):
        trace = Paced()
        trace.line(SECOND, {trace.timed(*HEALTHY): 20}, working=1)
        self.assertEqual((self.steady(trace), self.found(trace)), (None, []))

    def test_there_is_none_without_the_gpus_time(self):
        self.assertIsNone(self.steady(Paced(options={"timing": "off"}).host_bound()))
        self.assertIsNone(self.steady("--time=1:2", Paced().gpu_bound()))


class Shares(WallCase):
    def test_each_part(self):
        steady = self.steady(Paced().gpu_bound(others=0.03, host_ns=2_000_000))
        self.assertNear(steady, gpu_in_products=0.95, gpu_in_others=0.03, active=1)
        self.assertNear(steady, host_working=0.1, host_in_cublas=0.05, host_waiting=0.9)

    def test_a_launch_that_blocks_is_a_wait(self):
        trace = Paced()
        blocked = {"launch_ns": 200 * 8000 + LINE_NS * 9 // 10}
        trace.run(2, {trace.timed(*HEALTHY): 200}, working=1, **blocked)
        self.assertNear(self.steady(trace), host_working=0.1, host_waiting=0.9)

    def test_kernels_that_overlap_fill_the_gpu_once(self):
        steady = self.steady(Paced().gpu_bound(others=0.95))
        self.assertNear(steady, gpu_in_products=0.5, gpu_in_others=0.5)

    def test_threads_fill_the_host_once(self):
        trace = Paced()
        trace.run(2, {trace.timed(*HEALTHY): 200}, working=0.4, waiting=3.6)
        self.assertNear(self.steady(trace), host_working=0.4, host_waiting=0.6)

    def test_ranks_give_their_mean_whether_their_traces_are_joined_or_not(self):
        ranks = Paced(1, pid=1).gpu_bound(2), Paced(3, pid=2).gpu_bound(4), Paced(pid=3)
        for traces in ranks, ["".join(rank.text() for rank in ranks)]:
            self.assertNear(self.steady(*traces), start_ns=2e9, wall_ns=3e9, gpu_in_products=0.95)

    def test_text_json_and_the_page_agree(self):
        trace = Paced().host_bound(others=0.1, host_ns=10_000_000)
        report = self.report_json(trace)
        self.assertNear(report, step_share=0.65)
        saved, products = report["step_share"], report["steady"]["gpu_in_products"]
        words = self.report_words(trace)
        self.assertIn(
            f"The fixes would shorten a step by an estimated {saved:.1%}. Steady state: 2.00 s,"
            f" after 1.00 s of start-up and warm-up. GPU: {products:.1%} in products, 10.0% in"
            f" other kernels, {0.9 - products:.1%} idle Host: 25.0% inside cuBLAS, 75.0% at other",
            words,
        )
        self.assertIn(f"A step would take about {saved:.1%} less.", words)
        page = self.report("--format=html", trace).stdout
        data = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])
        self.assertEqual(data["report"], report)

    def test_a_run_does_not_differ_from_itself(self):
        paths = [self.saved(Paced().host_bound()) for _ in range(2)]
        diff = json.loads(self.execute(GEMMSCOPE, "diff", "--format=json", *paths).stdout)
        self.assertEqual([one["rule"] for one in diff["findings"]], ["host-bound"])
        self.execute(GEMMSCOPE, "diff", "--fail-on=slow", *paths)


class OddLines(WallCase):
    def test_no_number_takes_a_share_out_of_its_range(self):
        chance = random.Random(1)
        for _ in range(40):
            trace = Paced()
            trace.run(0.6, {trace.timed(*UNALIGNED): 10}, working=0.5, waiting=0.5).host_bound(0.6)
            lines = [record for record in trace.records if record["record"] == "pace"]
            for line in chance.sample(lines, 3):
                key = chance.choice(sorted(line.keys() - {"record"}))
                line[key] = chance.choice([0, -1, -(2**63), 2**63 - 1, 10**12, "text", 1.5])
            report = self.report_json(trace)
            self.assertLessEqual(report["step_share"] or 0, 1)
            if steady := report["steady"]:
                self.assertGreaterEqual(min(steady.values()), 0)
                self.assertLess(steady["gpu_in_products"] + steady["gpu_in_others"], 1.0001)
                self.assertLess(steady["host_working"] + steady["host_waiting"], 1.0001)
