"""What reports and diffs make of the records that a replay saved."""

import json

from support import GEMMSCOPE, PROGRAMS, preload
from support.constructed import BLIND, H200, Constructed, ReportCase, gemm

# A key is the same in every release, so that older traces keep their replays.
KEY = "762c417ccda24593"
HERE = {"gpu_name": "NVIDIA H200", "compute_capability": 90, "version": "13.1.0"}
ELSEWHERE = [{"version": "12.9.1"}, {"gpu_name": "NVIDIA L4", "compute_capability": 89}]


def traced(us):
    trace = Constructed(gpu=H200)
    modes = {"beta_is_zero": True, "in_place": True}
    problem = gemm(50257, 4096, 768, ops="TN", modes=modes)
    trace.series(problem, calls=9, kernel_ns=[us * 1000] * 8, region="step")
    variant = next(record for record in trace.records if record["record"] == "variant")
    variant.update(workspace_bytes=-1, alignment=dict.fromkeys("abcd", 256))
    return trace


def replayed(us=3360, outcome="right", gain=None, cause="m", **place):
    common = {"id": "928a3a04", "when": 1} | HERE | place
    result = {"outcome": outcome, "reproduced": outcome != "right", "proved": False}
    times = {"before_ns": us * 1000, "after_ns": us * 1000 / (gain or 1)}
    gains = [{"causes": [cause], "checked": True} | times] if gain else []
    trace = traced(us).add("replay", key=KEY, account="it ran", **common | result)
    return trace.add("speed", key=f"{KEY}-0000-1", ns=us * 1000, cold=False, gains=gains, **common)


class Replayed(ReportCase):
    def diff(self, *arguments):
        return self.execute(GEMMSCOPE, "diff", *map(self.saved, arguments)).stdout

    def fates(self, old, new):
        return [one["fate"] for one in json.loads(self.diff("--format=json", old, new))["findings"]]

    def test_only_a_replay_on_the_same_platform_clears_an_estimate(self):
        (left,) = self.report_json(replayed())["findings"]
        self.assertHas(left, {"kind": "notice", "rule": "below-roofline"})
        for place in ELSEWHERE:
            finding = self.finding(self.report_json(replayed(**place)), rule="unaligned-size")
            self.assertHas(finding, {"proved": False, "speedup": None})

    def test_a_replay_that_was_too_noisy_leaves_the_estimate(self):
        trace = replayed()
        trace.records[-1]["inconclusive"] = True
        finding = self.finding(self.report_json(trace), kind="slow", rule="unaligned-size")
        self.assertIn("too noisy", finding["message"])

    def with_relative(self, trace):
        modes = {"beta_is_zero": True, "in_place": True}
        trace.series(
            gemm(50257, 2048, 768, ops="TN", modes=modes), calls=9, kernel_ns=[1680000] * 8
        )
        return self.report_json(trace)

    def test_a_replayed_problem_stands_for_the_rest_of_its_family(self):
        finding = self.finding(self.with_relative(replayed(gain=2)), kind="slow")
        self.assertIn("stands for the rest", finding["message"])
        self.assertAlmostEqual(finding["saved_ns"] / (9 * (3360e3 + 1680e3)), 0.5, delta=0.02)
        rules = {finding["rule"] for finding in self.with_relative(replayed())["findings"]}
        self.assertNotIn("unaligned-size", rules)

    def test_a_gain_that_was_measured_elsewhere_says_so(self):
        self.assertNotIn("not what the trace had", self.report_words(replayed(gain=7)))
        for place in ELSEWHERE:
            self.assertIn("not what the trace had", self.report_words(replayed(gain=7, **place)))

    def test_only_a_replay_cures_what_a_replay_found(self):
        for old in replayed(450, "faulted"), replayed(450, "wrong"), replayed(450, gain=2):
            self.assertEqual(self.fates(old, traced(450)), ["unexamined"])
            self.assertEqual(self.fates(old, replayed(450)), ["cured"])
            self.assertIn("The old run did not replay this problem.", self.diff(traced(450), old))

    def test_a_replay_says_nothing_of_a_lasting_nan(self):
        episode = {"episode": 1, "count": 8, "first_check": 2, "onset": {"spell": 1}}
        trace = replayed().add(
            "verdict", series=1, outcome="poisoned", cause="operand_a", **episode
        )
        self.assertNotIn(
            "reproduced", self.finding(self.report_json(trace), kind="wrong")["message"]
        )

    def test_a_diff_leaves_minor_gains_out_as_a_report_does(self):
        minor = replayed(450, gain=1.1)
        self.assertNotIn("unaligned-size", self.diff(minor, minor))
        self.assertIn("unaligned-size", self.diff("--all", minor, minor))

    def test_a_saving_over_all_calls_is_no_share_of_the_filtered_ones(self):
        self.assertRegex(self.report_words(replayed(gain=2)), r"save \S+ ms on the GPU \(50.0%\)")
        words = self.report_words("--region=step", replayed(gain=2))
        self.assertRegex(words, r"save \S+ ms on the GPU\. ")

    def test_results_beside_a_trace_count_as_those_in_it(self):
        *recorded, first, second = replayed(gain=7).text(ended=False).splitlines(keepends=True)
        inside = self.report_json(replayed(gain=7).text(ended=False))
        folder = self.folder()
        trace, beside = folder / "a.jsonl", folder / "a.jsonl.replay"
        trace.write_text("".join(recorded))
        self.assertNotEqual(self.report_json(folder), inside)
        beside.write_text(first + second)
        for names in [folder], [trace], [trace, beside]:
            self.assertEqual(self.report_json(*names), inside)
        self.execute("gzip", trace)
        self.assertEqual(self.report_json(folder), inside)
        beside.write_text(first[:-9] + second)
        self.report("--fail-on=failed", folder, status=BLIND)

    def test_a_gate_does_not_pass_on_a_replay_that_could_not_be_done(self):
        program = PROGRAMS / "on_host", "lt"
        flags = "--fail-on=failed", "--accept=size-multiple", "--accept=leading-dimension"
        options = {"env": {"LD_PRELOAD": preload(), "CUDA_VISIBLE_DEVICES": ""}}
        self.execute(GEMMSCOPE, "run", *flags, *program, **options)
        run = self.execute(GEMMSCOPE, "run", "--replay", *flags, *program, status=BLIND, **options)
        self.assertIn("the replay did not finish", run.stderr)
