"""The form of the text report."""

import os
import pty
import random
import subprocess
import unicodedata

from support import GEMMSCOPE, environment
from support.constructed import REFUSED, Constructed, ReportCase, gemm


def columns(line):
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in line)


def mixed_trace():
    trace = Constructed()
    trace.series(gemm(4096, 4096, 4096), calls=1200, kernel_ns=[200_000], region="step")
    trace.series(gemm(3, 3, 3, dtype="R_16F"), status=REFUSED, calls=1)
    return trace


class Text(ReportCase):
    def test_findings_come_first_then_problems_then_types(self):
        text = self.report(mixed_trace()).stdout
        places = [text.index(part) for part in ("\nfailed: ", "\nProblem ", "\nTypes ", "\nRegion")]
        self.assertEqual(places, sorted(places))
        self.assertRegex(
            text, r"NN 4096x4096x4096 bf16 -> bf16 +1,200 +200 us +240 ms +100.0% +688"
        )

    def test_the_rate_of_integer_products_is_not_in_flops(self):
        trace = mixed_trace()
        self.assertNotIn("TOP/s", self.report(trace).stdout)
        trace.series(gemm(dtype="R_8I"), calls=1, kernel_ns=[2000])
        text = self.report(trace).stdout
        self.assertIn("share   TOP/s", text)
        self.assertNotIn("FLOP", text)

    def test_it_says_what_was_not_timed_or_checked(self):
        trace = Constructed()
        trace.series(gemm(), calls=10)
        self.assertRegex(self.report_words(trace), "No call was timed.*Results were not checked")
        trace.series(gemm(n=1), calls=10, checked_whole=4, checked_sampled=3, kernel_ns=[9])
        self.assertRegex(
            self.report_words(trace),
            "Timed 1 of 20 calls.*Checked 7 of 20 calls, 3 of them on a sample.*; 13 not checked",
        )

    def test_a_healthy_program_with_many_shapes_gets_a_short_report(self):
        trace = Constructed()
        for size in range(1, 300):
            trace.series(gemm(n=size), calls=5, kernel_ns=[100])
            trace.series(gemm(size, size, size, ops="TN"), calls=1, kernel_ns=[10])
        text = self.report(trace).stdout
        self.assertIn("No findings.", text)
        self.assertIn("299 problems with n from 1 to 299", text)
        self.assertIn("299 problems with m, n, k from 1 to 299", text)
        self.assertLess(len(text.splitlines()), 40)
        everything = self.report("--all", trace).stdout
        for problem in self.report_json(trace)["problems"]:
            self.assertIn(problem["id"], everything)

    def test_the_table_goes_on_until_a_tenth_of_the_time_is_left(self):
        trace = Constructed()
        for ld in range(64, 64 + 8 * 25, 8):
            for tokens in range(1, 121):
                trace.series(gemm(n=tokens, a={"ld": ld}), calls=1, kernel_ns=[5000])
        text = self.report(trace).stdout
        self.assertRegex(text, "240 more, which .* 8.0%")
        self.assertLess(len(text.splitlines()), 60)

    def test_many_findings_of_one_rule_are_cut_short(self):
        trace = Constructed()
        for size in range(1, 51):
            trace.series(gemm(n=size), status=REFUSED, calls=1)
        self.assertIn("failed: 42 more of", self.report_words(trace))
        self.assertEqual(self.report("--all", trace).stdout.count("\nfailed: "), 50)

    def test_any_names_and_numbers_stay_harmless_and_within_100_columns(self):
        dice = random.Random(1)
        pieces = ["\x1b[2J", "\nwrong: ", "\r", "\x9b", "\u202e", "%n", "行列", " ", "x" * 70, "\t"]

        def name():
            return "a" + "".join(dice.choices(pieces, k=dice.randrange(8)))

        def number():
            return dice.randrange(1, 2 ** dice.choice([3, 20, 55]))

        for _ in range(20):
            trace = Constructed(program=name(), script=name(), run=name())
            trace.add("notice", topic=name(), message=name())
            trace.kernel(name(), outside_ns=number())
            for status in ("CUBLAS_STATUS_SUCCESS", REFUSED) * 3:
                frames = [{"file": name(), "line": 1, "function": name(), "user": True}] * 3
                problem = gemm(number(), number(), number(), api="cublasGemmStridedBatchedEx_64")
                totals = {"calls": number(), "event_ns": [number()]}
                trace.series(problem, status, site={"python": frames}, region=name(), **totals)
            text = self.report("--all", trace).stdout
            self.assertNotRegex(text, "[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]|\nwrong: ")
            self.assertLessEqual(max(map(columns, text.splitlines())), 100, text)

    def on_terminal(self, **variables):
        reader, terminal = pty.openpty()
        command = [GEMMSCOPE, "report", self.saved(mixed_trace())]
        env = environment(**{"TERM": "xterm", "NO_COLOR": None} | variables)
        subprocess.run(command, stdout=terminal, env=env, check=True, timeout=60)
        text = os.read(reader, 1 << 16)
        os.close(terminal)
        os.close(reader)
        return text

    def test_colour_is_only_for_a_terminal_that_wants_it(self):
        self.assertIn(b"\x1b[", self.on_terminal())
        self.assertNotIn(b"\x1b", self.on_terminal(NO_COLOR="1"))
        self.assertNotIn(b"\x1b", self.on_terminal(TERM="dumb"))
        self.assertNotIn("\x1b", self.report(mixed_trace()).stdout)


class Command(ReportCase):
    def test_a_bad_option_gets_one_line(self):
        for words, culprit in [
            (["frobnicate"], "frobnicate"),
            (["report", "--format", "yaml"], "yaml"),
            (["report", "--colour"], "--colour"),
            (["report", "--fail-on", "wrong,bad"], "wrong,bad"),
            (["run", "--verify=maybe", "true"], "off|on|full"),
            (["run", "--verify", "full", "true"], "--verify=full"),
            (["run", "--max-size", "1", "true"], "from 4 to"),
            (["run", "-o"], "'o'"),
            (["run"], "needs a program"),
        ]:
            (line,) = self.execute(GEMMSCOPE, *words, status=2).stderr.splitlines()
            self.assertIn(culprit, line)

    def test_output_that_cannot_be_written_is_an_error(self):
        script = '"$0" report "$1" >/dev/full'
        run = self.execute("sh", "-c", script, GEMMSCOPE, self.saved(mixed_trace()), status=1)
        self.assertIn("cannot write", run.stderr)
