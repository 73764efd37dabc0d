"""Traces as users really keep them, damaged ones, and the choice of a run."""

import gzip
import json
import random

from support import GEMMSCOPE
from support.constructed import REFUSED, Constructed, ReportCase, gemm

BOM = "\ufeff"


def sample(size=64, **header):
    trace = Constructed(**header)
    site = {"python": [{"file": "a.py", "line": 3, "function": "f", "user": True}]}
    trace.series(gemm(size), calls=12, kernel_ns=[100, 200], site=site, region="r", kernels=["k"])
    trace.series(gemm(size, 3, 3), status=REFUSED, calls=1)
    trace.kernel("other", outside_ns=5)
    return trace


def rewritten(text, change=lambda record: record, **style):
    return "".join(json.dumps(change(json.loads(one)), **style) + "\n" for one in text.splitlines())


class Forms(ReportCase):
    def test_each_form_gives_the_clean_result(self):
        text = sample().text()
        clean = self.report("--format=json", text).stdout
        for name, form in {
            "crlf": text.replace("\n", "\r\n"),
            "blank lines": "\n \n" + text.replace("\n", "\n\t\r\n\n"),
            "mark": BOM + text,
            "no last newline": text[:-1],
            "cut last line": text + '{"record":"totals","series":1,"calls":9',
            "gzip": gzip.compress(text.encode()),
            "gzip without its trailer": gzip.compress(text.encode())[:-8],
            "sorted keys and spaces": rewritten(text, sort_keys=True),
            "unknown keys": rewritten(text, lambda record: {"new": [{}]} | record),
            "unknown kinds": text + '{"record":"novelty","series":99}\n',
            "a long line": text + json.dumps({"record": "novelty", "x": "y" * 2**20}) + "\n",
        }.items():
            with self.subTest(name):
                run = self.report("--format=json", form)
                self.assertEqual((run.stdout, run.stderr), (clean, ""))
        self.assertEqual(self.report("--format=json", "-", input=text).stdout, clean)

    def test_a_whole_checkpoint_stands_for_the_totals_before_it(self):
        trace = Constructed()
        for m in 8, 16:
            trace.series(gemm(m), calls=1)
        start = trace.text(ended=False)
        second, first, later = (
            json.dumps({"record": kind, "series": series, "calls": calls}, separators=",:") + "\n"
            for kind, series, calls in [
                ("checkpoint", 2, 20),
                ("checkpoint", 1, 10),
                ("totals", 1, 100),
            ]
        )
        for name, (rest, calls) in {
            "whole": (second + first + later, 130),
            "twice": (second + first + later + second + first, 30),
            "cut": (second + first[:-9], 21),
            "a line is lost": (first + later, 111),
            "parted": (second + later + first, 30),
            "of the next process": (start + second + first, 32),
        }.items():
            with self.subTest(name):
                run = self.report("--format=json", start + rest)
                self.assertEqual((json.loads(run.stdout)["calls"], run.stderr), (calls, ""))
        damaged = self.report(start + second[:-3] + "\n" + first)
        self.assertIn(f":{len(trace.records) + 1}: not JSON", damaged.stderr)
        damaged = self.report("--format=json", start + '{"record":"totals",\n' + second + first)
        self.assertIn(f":{len(trace.records) + 1}: not JSON", damaged.stderr)
        self.assertEqual(json.loads(damaged.stdout)["calls"], 30)

    def test_joined_traces_give_what_their_files_give(self):
        first, second = sample(64).text(), sample(128, pid=8).text()
        apart = self.report("--format=json", first, second).stdout
        for name, joined in {
            "plain": first + second,
            "marks": BOM + first + BOM + second,
            "gzip": gzip.compress(first.encode()) + gzip.compress(second.encode()),
            "no newline": first[:-1] + second,
            "no newline, and a mark": first[:-1] + BOM + second,
            "cut call": first + '{"record":"call","ser' + second,
            "cut totals": first + '{"record":"totals","ser' + second,
            "cut, then sorted": first + '{"record":"call",' + rewritten(second, sort_keys=True),
        }.items():
            with self.subTest(name):
                run = self.report("--format=json", joined)
                self.assertEqual((run.stdout, run.stderr), (apart, ""))

    def test_a_growing_trace_opens_at_every_length(self):
        text = sample().text()
        lengths = range(text.index("\n"), len(text), 41)
        runs = [self.report("--format=json", text[:length].encode()) for length in lengths]
        calls = [json.loads(run.stdout)["calls"] for run in runs]
        self.assertEqual((calls, set(calls)), (sorted(calls), {0, 12, 13}))
        self.assertEqual({run.stderr for run in runs}, {""})

    def test_a_damaged_line_is_named_and_the_rest_is_read(self):
        lines = sample().text().splitlines(keepends=True)
        for damage, cause in [
            ('{"record":"totals","series":1,"calls":!}', "not JSON"),
            ('{"record":"totals","series":1,"calls":-5}', "'calls'"),
            ('{"record":"totals","series":77,"calls":5}', "'series'"),
            ('{"record":"problem","problem":9,"api":"cublasNothing"}', "'api'"),
            ("[1]", "'record'"),
            ('{"record":"call","ser', "not JSON"),
            ("\0" * 200_000, "zeros"),
        ]:
            path = self.saved("".join([*lines[:-1], "\n", damage, "\n", lines[-1]]))
            run = self.report("--format=json", path)
            self.assertRegex(run.stderr, f"^gemmscope: {path}:{len(lines) + 1}: .*{cause}.*\n$")
            report = json.loads(run.stdout)
            self.assertEqual(report["calls"], 13)
            self.finding(report, rule="damaged-trace")

    def test_records_after_a_damaged_header_are_not_given_to_the_process_before(self):
        second = sample(128).text().replace('"format"', "", 1)
        report = self.report_json(sample(64).text() + second)
        self.assertEqual({problem["m"] for problem in report["problems"]}, {64})
        self.finding(report, rule="damaged-trace")

    def test_a_forgotten_argument_is_named(self):
        self.assertIn("no trace was named", self.report(status=1).stderr)
        for command in "show", "repro":
            run = self.execute(GEMMSCOPE, command, self.saved(sample()), status=2)
            self.assertIn("a problem's id", run.stderr)

    def test_what_cannot_be_read_gets_one_line(self):
        text = sample().text()
        packed = gzip.compress(text.encode())
        for source, cause in [
            ("absent.jsonl", "absent.jsonl: No such file"),
            (self.folder(), "holds no trace"),
            (b"", "empty"),
            (b"\x7fELF\x02\x01", "not a gemmscope trace"),
            ('{"record":"call"}\n', "not a gemmscope trace"),
            (text.encode("utf-16"), "UTF-8"),
            (packed[:-8] + bytes(8), "gzip"),
            (sample(format=2), "format 2.*format 1"),
            (text + "[" * 5000 + "\n", "limit of 2,048"),
            (text + "x" * (17 << 20), "limit of 16 MiB"),
        ]:
            with self.subTest(cause):
                run = self.report(source, status=1)
                self.assertRegex(run.stderr, f"^gemmscope: .*{cause}.*\n$")
                self.assertEqual(run.stdout, "")

    def test_no_value_in_any_place_crashes_a_format(self):
        dice = random.Random(2)
        odd = [None, True, -1, 0, 2**63 - 1, -(2**63), 1.5, "", "\x1b", [], [[]], {}, "nan"]

        def mutated(value):
            if dice.random() < 0.03:
                return dice.choice(odd)
            if isinstance(value, dict):
                return {key: mutated(item) for key, item in value.items()}
            return [mutated(item) for item in value] if isinstance(value, list) else value

        for _ in range(60):
            text = sample(rank=1, ranks=2).text() + sample(65, rank=0, ranks=2).text()
            path = self.saved(rewritten(text, mutated))
            for name in "text", "csv", "html", "json":
                run = self.report("--format", name, path, status=None)
                self.assertIn(run.returncode, (0, 1))
                self.assertNotRegex(run.stderr, "Sanitizer|runtime error")  # they exit 1 too
            if run.returncode != 1:
                self.assertGreaterEqual(json.loads(run.stdout)["calls"], 0)


class Runs(ReportCase):
    def setUp(self):
        self.traces = self.folder() / "gemmscope-traces"
        self.traces.mkdir()
        sample(1, run="new", started_ns=30).save(self.traces / "a.jsonl")
        (self.traces / "b.jsonl.gz").write_bytes(
            gzip.compress(sample(2, run="new", started_ns=31).text().encode())
        )
        sample(4, run="old", started_ns=20).save(self.traces / "c.jsonl")
        (self.traces / "starting.jsonl").write_text('{"record":"hea')
        (self.traces / "notes.txt").write_text("not a trace\n")

    def sizes(self, *arguments, **options):
        return {one["m"] for one in self.report_json(*arguments, **options)["problems"]}

    def test_a_folder_gives_its_newest_run_and_says_so(self):
        self.assertEqual(self.sizes(self.traces), {1, 2})
        run = self.report(self.traces)
        self.assertRegex(run.stdout, r"This is run new. Left out: 1 other run \(old\)")
        self.assertEqual(run.stderr, "")

    def test_a_run_can_be_chosen(self):
        self.assertEqual(self.sizes("--run=old", self.traces), {4})
        self.assertEqual(self.sizes("--run=all", self.traces), {1, 2, 4})
        refusal = self.report("--run=none", self.traces, status=1).stderr
        self.assertRegex(refusal, "'none'.* new, old")

    def test_named_files_are_all_read_and_each_once(self):
        self.assertEqual(self.sizes(*self.traces.glob("?.jsonl*")), {1, 2, 4})
        self.assertEqual(self.report_json(self.traces, self.traces / "a.jsonl")["calls"], 26)

    def test_no_argument_means_the_default_folder(self):
        self.assertEqual(self.sizes(cwd=self.traces.parent), {1, 2})
        self.assertEqual(self.sizes(env={"GEMMSCOPE_OUT": self.traces}), {1, 2})

    def test_a_trace_with_a_damaged_header_is_not_lost_in_silence(self):
        (self.traces / "d.jsonl").write_text(sample().text().replace('"format"', "", 1))
        run = self.report("--fail-on=slow", self.traces, status=4)
        self.assertIn("d.jsonl", run.stderr)
