"""Layers, passes, steps and tests in findings, and in every command that shows calls."""

import csv
import json

from support import GEMMSCOPE, schemas
from support.constructed import BLIND, H200, REFUSED, Constructed, ReportCase, gemm

WRONG = {"outcome": "wrong", "cause": "unknown", "count": 1, "got": 1, "expected": 2}
BACKWARD = {"native": [{"module": "/l/libtorch_python.so"}, {"module": "/l/libc.so.6"}]}
TEST = "tests/test_ops.py::test_gram[43528]"


def refused(names, **where):
    trace = Constructed()
    places = [trace.where(name, "backward", step + 3, **where) for step, name in enumerate(names)]
    trace.parts(gemm(7), places, status=REFUSED, calls=2)
    return trace


def blocks(count, name="blocks.{}.down"):
    return [name.format(block) for block in range(count)]


def place_of(finding):
    return finding["layer"], finding["pass"], finding["step"]


class Findings(ReportCase):
    def refusal(self, *arguments):
        return self.finding(self.report_json(*arguments), kind="failed")

    def test_a_refusal_has_the_place_of_its_first_call(self):
        trace = refused(["blocks.5.down"])
        self.assertEqual(place_of(self.refusal(trace)), ("blocks.5.down", "backward", 3))
        self.assertIn("\n  in blocks.5.down, backward pass of step 3\n", self.report(trace).stdout)
        self.assertEqual(self.refusal(refused([""]))["layer"], "Net")

    def test_what_is_unknown_is_null(self):
        trace = Constructed()
        trace.series(gemm(7), status=REFUSED, calls=1)
        finding = self.refusal(trace)
        self.assertEqual((*place_of(finding), finding["after"], finding["place"]), (None,) * 5)
        self.assertEqual((finding["layers"], finding["tests"]), ([], []))

    def test_many_layers_are_folded(self):
        experts = [name for block in range(60) for name in blocks(16, f"h.{block}.expert_{{}}.w1")]
        for names, folded in (
            (blocks(8), ["blocks.{0-7}.down"]),
            (blocks(3) + ["blocks.7.down", "head"], ["blocks.{0-2,7}.down", "head"]),
            (experts, ["h.{0-59}.expert_{0-15}.w1"]),
            (["h.0.e.5", "h.3.e.9"], ["h.0.e.5", "h.3.e.9"]),
            (["fc1", "fc2"], ["fc1", "fc2"]),
        ):
            with self.subTest(folded):
                finding = self.refusal(refused(names))
                self.assertEqual(place_of(finding), (None, "backward", 3))
                self.assertEqual((finding["layers"], finding["folded_layers"]), (names, folded))
        self.assertIn(
            "first in the backward pass of step 3 in 8 layers: blocks.{0-7}.down, backward pass",
            self.report_words(refused(blocks(8))),
        )

    def test_layers_are_merged_across_processes_and_not_across_models(self):
        same = self.refusal(refused(["up", "down"]), refused(["down", "up"]))
        self.assertEqual(same["folded_layers"], ["up", "down"])
        apart = self.refusal(refused(["up"]), refused(["up"], model="Teacher"))
        self.assertEqual((apart["layer"], apart["folded_layers"]), (None, ["Net:up", "Teacher:up"]))

    def test_a_verdicts_place_outranks_its_series(self):
        trace = Constructed()
        series = trace.series(gemm(), where=trace.where("up", "forward", 1), calls=50)
        where = trace.where("down", step=26, test=TEST)
        trace.add("verdict", series=series, episode=1, first_check=26, where=where, **WRONG)
        finding = self.finding(self.report_json(trace), kind="wrong")
        self.assertEqual((place_of(finding), finding["tests"]), (("down", "forward", 26), [TEST]))

    def test_a_later_check_does_not_take_the_step_of_the_first_call(self):
        for first_check, step in ((1, 4), (9, None)):
            trace = Constructed()
            series = trace.series(gemm(), where=trace.where("up", "forward", 4), calls=50)
            trace.add("verdict", series=series, episode=1, first_check=first_check, **WRONG)
            finding = self.finding(self.report_json(trace), kind="wrong")
            self.assertEqual(place_of(finding), ("up", "forward", step))

    def test_a_test_is_named_once_with_its_parameters(self):
        trace = Constructed()
        for name in (TEST, f"{TEST}/attention"):
            region = trace.number("region", name=name, test=TEST)
            trace.series(gemm(7), status=REFUSED, where={"region": region}, calls=1)
        self.assertEqual(self.refusal(trace)["place"], f"in test {TEST}\nin region attention")

    def test_compiled_code_says_what_its_layer_means(self):
        generated = {"file": f"/cache/xy/c{'xy2' * 17}.py", "function": "call"}
        eager = {"file": "/site-packages/torch/nn/modules/linear.py", "function": "forward"}
        for frames, layer, place in (
            (
                [generated],
                "",
                "in Net\nin compiled code, so the layer is the compiled module as a whole",
            ),
            ([generated], None, "in compiled code, which has no module"),
            ([eager, generated], "head", "in head"),
        ):
            trace = Constructed(options={"layers": "on"})
            trace.series(gemm(7), REFUSED, {"python": frames}, where=trace.where(layer), calls=1)
            self.assertEqual(self.refusal(trace)["place"], place)

    def test_a_backward_product_has_its_layer_or_says_how_to_get_it(self):
        for layer, words in (("up", "in up"), (None, "in a layer that `gemmscope run --layers`")):
            trace = Constructed()
            trace.series(gemm(7), REFUSED, BACKWARD, where=trace.where(layer), calls=1)
            self.assertIn(f"at PyTorch's backward pass {words}", self.report_words(trace))

    def test_a_name_stays_text(self):
        trace = refused(["=up\n\x1b[2Jwrong: forged"], test="=t\nwrong: forged")
        for arguments in (
            (),
            ("--by", "layer"),
            ("--format", "csv"),
            ("--by=layer", "--format=csv"),
        ):
            text = self.report(*arguments, trace).stdout
            self.assertIn("=up??[2J", text)
            self.assertNotRegex(text, '\x1b|\nwrong|"=')


class Commands(ReportCase):
    def command(self, *arguments):
        return self.execute(GEMMSCOPE, *map(self.saved, arguments)).stdout

    def timed(self, ns):
        trace = Constructed()
        places = [trace.where(name, "forward", 1) for name in blocks(8)]
        trace.parts(gemm(), places, kernels=["k"], samples=[ns] * 16, calls=10)
        return trace

    def test_show_gives_the_layers_of_one_site_together(self):
        trace = self.timed(9000)
        text = self.command("show", trace, self.report_json(trace)["problems"][0]["id"])
        self.assertEqual(text.count("CUBLAS_STATUS_SUCCESS"), 1)
        self.assertIn(
            "80 calls: CUBLAS_STATUS_SUCCESS\n  in 8 layers: blocks.{0-7}.down, forward", text
        )
        self.assertIn("of 16 timed", text)

    def test_a_problems_row_names_its_layers(self):
        self.assertIn("in 8 layers: blocks.{0-7}.down", self.report_words(self.timed(9000)))
        (row,) = csv.DictReader(
            self.command("report", "--format=csv", self.timed(9000)).splitlines()
        )
        self.assertEqual(row["folded_layers"], "blocks.{0-7}.down")

    def test_diff_names_the_layers_of_changes_and_of_findings(self):
        runs = self.timed(9000), self.timed(30_000)
        self.assertEqual(self.command("diff", *runs).count("in 8 layers: blocks.{0-7}.down"), 2)
        diff = json.loads(self.command("diff", "--format=json", *runs))
        schemas.check_report(diff, "diff")
        self.assertEqual(diff["changed"][0]["layers"], blocks(8))
        self.assertEqual(place_of(self.finding(diff, rule="slower")), (None, "forward", None))
        self.assertRegex(
            self.command("diff", refused(["up"]), runs[0]), r"\]\n +in up, backward pass"
        )

    def test_each_slice_of_the_export_has_its_place(self):
        trace = Constructed()
        series = trace.series(gemm(), where=trace.where("up", "backward", 1, TEST))
        call = {"series": series, "thread": 7, "call": 3}
        trace.add("call", **call, start=10, host_ns=5, step=26)
        trace.add("gpu_time", **call, start=20, gpu_ns=5, clock="cupti")
        events = json.loads(self.command("export", trace))["traceEvents"]
        self.assertEqual(
            [(*place_of(one["args"]), one["args"]["test"]) for one in events if one["ph"] == "X"],
            [("up", "backward", 26, TEST)] * 2,
        )

    def test_the_filter_keeps_whole_names_and_the_time_of_unsampled_layers(self):
        trace = Constructed()
        places = [trace.where(name, "forward") for name in blocks(12)]
        trace.parts(gemm(), places, samples=[100], calls=10)
        for pattern, layers in (
            ("blocks.1", 1), ("blocks.1*", 3), ("down", 12), ("*.5.down", 1), ("Net:blocks.2", 1)
        ):  # fmt: skip
            report = self.report_json("--layer", pattern, trace)
            self.assertEqual((report["calls"], report["total_ns"]), (10 * layers, 1000 * layers))
        self.assertNotRegex(self.report_words("--layer=blocks.5", trace), "No call was|Not timed")
        self.report("--layer=block", "--fail-on=failed", trace, status=BLIND)


class SplitByLayer(ReportCase):
    """Whether a run's series are split by layer changes only the places."""

    LAYERS = 40

    def run_of(self, split, rank, slowness):
        trace = Constructed(gpu=H200 | {"uuid": f"GPU-{rank}"}, rank=rank, ranks=3)
        places = [trace.where(name, "forward", 1) for name in blocks(self.LAYERS)]

        def add(problem, **totals):
            if split:
                return trace.parts(problem, places, **totals)
            whole = {k: v * self.LAYERS if isinstance(v, int) else v for k, v in totals.items()}
            return trace.parts(problem, [{}], **whole) * self.LAYERS

        noise = [1.3, 1, 1.02, 0.98, 1, 1.01, 0.99, 1, 1.03, 1]
        odd, even = ([int(ns * slowness * one) for one in noise] for ns in (4_000_000, 220_000))
        add(gemm(50257, 4096, 768, ops="TN"), kernels=["cutlass_75_align1"], samples=odd, calls=20)
        add(gemm(4096, 4096, 4096), kernels=["nvjet"], samples=even, calls=100)
        add(gemm(api="cublasLtMatmulAlgoGetHeuristic"), calls=20, host_ns=400_000_000)
        add(gemm(7), status=REFUSED, calls=1)
        series = add(gemm(128), calls=9, checked_whole=9)
        trace.add("verdict", series=series[3], episode=1, **WRONG | {"cause": "alpha_ignored"})
        trace.add("verdict", series=series[9], episode=2, **WRONG)
        return trace

    def test_the_findings_and_times_are_the_same(self):
        whole, split = (
            self.report_json(*(self.run_of(split, rank, 1 + (rank == 2)) for rank in range(3)))
            for split in (False, True)
        )
        rules = {finding["rule"] for finding in whole["findings"]}
        self.assertLessEqual(
            {"unaligned-size", "slow-gpu", "heuristics-per-call", "alpha-ignored"}, rules
        )
        for key, compared in (
            ("findings", ("kind", "rule", "message", "fix", "saved_ns", "problems", "ranks")),
            ("problems", ("id", "calls", "total_ns", "gpu_ns", "types", "kernels")),
        ):
            self.assertEqual(
                *([[one[k] for k in compared] for one in r[key]] for r in (whole, split))
            )
        slow = self.finding(split, rule="unaligned-size")
        self.assertEqual(place_of(slow), (None, "forward", None))
        self.assertEqual(slow["folded_layers"], ["blocks.{0-39}.down"])
