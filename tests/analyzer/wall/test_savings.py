"""What a faster product gives back of a step."""

from paced import HEALTHY, UNALIGNED, Paced, WallCase

OTHER = 2000, 4096, 4096, 4093


def unaligned(working, calls=10, **header):
    """With 10 calls on a line, the slow product takes half of the time."""
    trace = Paced(**header)
    shares = {"working": working, "waiting": 1 - working, "others": 1 - calls / 20}
    return trace.run(2, {trace.timed(*UNALIGNED): calls}, **shares)


class Savings(WallCase):
    def only(self, *traces):
        return self.finding(self.report_json(*traces), rule="unaligned-size")

    def test_a_host_that_waits_gets_all_of_it(self):
        finding = self.only(unaligned(0.1))
        self.assertGreater(finding["saved_ns"], 0.8e9)
        self.assertNear(finding, step_share=finding["saved_ns"] / 2e9)
        self.assertRegex(finding["message"], r"A step would take 4\d.\d% less.$")

    def test_a_busy_host_caps_it(self):
        finding = self.only(unaligned(0.9))
        self.assertEqual(finding["kind"], "slow")
        self.assertNear(finding, step_share=0.1)
        self.assertIn("only 10.0%, since the host then sets the pace", finding["message"])

    def test_a_host_that_never_waits_makes_it_a_notice(self):
        self.assertHas(self.only(unaligned(1)), {"kind": "notice", "minor": False})

    def test_sleep_is_no_part_of_a_step(self):
        trace = Paced()
        trace.run(2, {trace.timed(*UNALIGNED): 5}, working=0.01, waiting=0.24)
        finding = self.only(trace)
        self.assertNear(finding, step_share=finding["saved_ns"] / 0.5e9)

    def early(self, calls):
        trace = Paced()
        trace.line(2e9, {trace.timed(*UNALIGNED): calls}, working=1)
        return self.only(trace.gpu_bound(2))

    def test_calls_before_the_steady_state_count_by_their_share_of_the_run(self):
        for calls, kind, minor in (200, "slow", False), (60, "notice", False), (15, "notice", True):
            finding = self.early(calls)
            self.assertHas(finding, {"kind": kind, "minor": minor, "step_share": None})
            self.assertIn("These calls come before the steady state", finding["message"])

    def test_a_rank_without_a_steady_state_keeps_its_finding(self):
        short = Paced(pid=2)
        short.line(40e6, {short.timed(*UNALIGNED): 20}, waiting=1)
        finding = self.only(Paced(pid=1).gpu_bound(), short)
        self.assertHas(finding, {"kind": "slow", "step_share": None})
        self.assertNotIn("steady state", finding["message"])

    def test_findings_are_ranked_by_the_step_and_not_by_the_run(self):
        trace = Paced()
        trace.line(5e9, {trace.timed(*OTHER): 400}, working=1)
        calls = {trace.timed(*UNALIGNED): 1, trace.timed(*HEALTHY): 200}
        trace.run(4, calls, working=0.1, waiting=0.9)
        first, second = self.report_json(trace)["findings"]
        self.assertEqual([first["fix"][:8], second["fix"][:8]], ["Pad 4095", "Pad 4093"])
        self.assertLess(first["saved_ns"], second["saved_ns"])

    def test_the_larger_uses_up_the_hosts_waits_first(self):
        trace = Paced()
        calls = {trace.timed(*OTHER): 8, trace.timed(*UNALIGNED): 12}
        report = self.report_json(trace.run(2, calls, working=0.4, waiting=0.6))
        first, second = report["findings"]
        self.assertNear(first, step_share=first["saved_ns"] / 2e9)
        self.assertNear(second, step_share=0.6 - first["step_share"])
        self.assertNear(report, step_share=0.6)

    def test_a_filter_leaves_the_shares_of_the_whole_run(self):
        self.assertNear(self.only("--time=1:2", unaligned(0.9)), step_share=0.1)
