"""A damaged trace never passes a gate, and one that was only saved differently is not damaged."""

import functools
import gzip
import os
import random
import subprocess

from support import GEMMSCOPE
from support.constructed import BLIND, FOUND, PASSED, Constructed, ReportCase, gemm

GATE = "--fail-on=wrong"
VERDICT = b'{"record":"verdict"'


@functools.cache
def version():
    return subprocess.check_output([GEMMSCOPE, "--version"], text=True).split()[1]


def recorded(wrong=True, ended=True):
    """Its one verdict lies among lines of each kind that a report does not need."""
    trace = Constructed(gemmscope=version())
    totals = {"calls": 1, "checked_whole": 1}
    trace.series(gemm(), region="é€", **totals)
    for call in range(1, 7):
        place = {"series": 1, "thread": 7, "call": call, "start": 90 * call}
        trace.add("call", **place, host_ns=9, status=0, alpha=[1.5, -2e-07], beta=None)
        trace.add("totals", series=1, **totals, kernel_ns={"sum": 5, "buckets": [[5, 1]]})
        trace.add("gpu_time", **place, gpu_ns=5, clock="cupti")
        if wrong and call == 4:
            episode = {"episode": 1, "count": 1, "first": 1, "last": 1, "first_check": 1}
            trace.add("verdict", series=1, outcome="wrong", **episode, got=1.0, expected=2.0)
    trace.add("checkpoint", series=1, calls=7, checked_whole=7)
    passing = "call", "gpu_time", "totals", "checkpoint"
    if ended:
        trace.add("end", time=99, lines=sum(one["record"] not in passing for one in trace.records))
    return trace.text(ended=False).encode()


class Damage(ReportCase):
    def status(self, data, *flags):
        return self.report(GATE, *flags, data, status=None).returncode

    def test_zeros_from_within_a_gpu_time_over_the_verdict(self):
        data = recorded()
        self.assertEqual(self.status(data), FOUND)
        start = data.index(VERDICT) - 20
        end = data.index(b"\n", data.index(VERDICT))
        run = self.report(GATE, data[:start] + bytes(end - start) + data[end:], status=BLIND)
        self.assertIn("[damaged-trace]", run.stdout)

    def test_no_overwritten_range_hides_the_verdict(self):
        dice = random.Random(18)
        fills = [bytes, lambda size: b"\xff" * size, dice.randbytes]
        for _ in range(400):
            data = recorded(ended=dice.random() < 0.5)
            first = data.index(VERDICT)
            hit = dice.randrange(first, data.index(b"\n", first))
            start = hit - dice.choice([0, dice.randrange(60), dice.randrange(600)])
            if dice.random() < 0.2:
                start = data.rindex(b"\n", 0, start) + 1
            end = min(hit + dice.choice([4, dice.randrange(4, 300), len(data)]), len(data))
            if dice.random() < 0.2:
                end = data.index(b"\n", end - 1) + dice.randrange(2)
            damaged = data[:start] + dice.choice(fills)(end - start) + data[end:]
            flags = dice.choice([[], [], ["--time=0:"], ["--format=html"]])
            self.assertIn(self.status(damaged, *flags), (FOUND, BLIND), (start, end, damaged))

    def test_nothing_cut_out_of_a_finished_trace_hides_the_verdict(self):
        dice, data = random.Random(21), recorded()
        first, last = data.index(VERDICT), data.rindex(b'{"record":"end"')
        ranges = [(first, data.index(b"\n", first) + 1)]
        ranges += [
            (first - dice.randrange(300), dice.randrange(first + len(VERDICT), last))
            for _ in range(200)
        ]
        for start, end in ranges:
            damaged = data[:start] + dice.choice([b"", b" " * (end - start)]) + data[end:]
            self.assertIn(self.status(damaged), (FOUND, BLIND), damaged)

    def test_only_another_version_has_kinds_that_we_do_not_know(self):
        data = recorded().replace(VERDICT, b'{"record":"verdicu"')
        self.assertEqual(self.status(data), BLIND)
        self.assertEqual(self.status(data.replace(version().encode(), b"99.0.0", 1)), PASSED)

    def test_no_lost_newlines_hide_the_verdict(self):
        dice = random.Random(19)
        for _ in range(150):
            lines = recorded(ended=dice.random() < 0.5).splitlines(keepends=True)
            at = next(i for i, line in enumerate(lines) if line.startswith(VERDICT))
            start, end = at - dice.randrange(1, 6), dice.choice([at, at + 2, len(lines)])
            instead = dice.choice([b"", b" ", b"\r", b"\0", b"\x0b"])
            lines[start:end] = [line[:-1] + instead for line in lines[start:end]]
            damaged = b"".join(lines) + dice.choice([b"", recorded(wrong=False)])
            self.assertIn(self.status(damaged), (FOUND, BLIND), damaged)

    def test_what_was_lost_at_the_end_blinds(self):
        for ended in True, False:
            data = recorded(wrong=False, ended=ended)
            self.assertEqual(self.status(data), PASSED)
            for name, damaged in {
                "zeros": data + bytes(200_000),
                "zeros after a cut": data + b'{"record":"tot' + bytes(200_000),
                "zeros before a joined trace": data + b'{"record":"call",\0\0' + data,
                "half a gzip": gzip.compress(data)[:-30],
                "a gzip whose start is lost": gzip.compress(data) + gzip.compress(data)[2:],
                "zeros after a gzip": gzip.compress(data) + bytes(4096),
            }.items():
                with self.subTest(name, ended=ended):
                    self.assertEqual(self.status(damaged), BLIND)

    def test_an_unfinished_trace_may_stop_anywhere_however_it_is_saved(self):
        whole = recorded(wrong=False, ended=False)
        region = '{"record":"region","region":2,"name":"é€\\u00e9","new":true}\n'.encode()
        clean = self.report(GATE, "--format=json", whole).stdout
        dice = random.Random(20)
        forms = [
            lambda data: data,
            lambda data: data + b"\n",
            lambda data: data.replace(b"\n", b"\r\n") + b"\r",
            lambda data: data.replace(b"\n", b"\n\n") + b"\n \n",
            gzip.compress,
        ]
        call, totals = whole.splitlines(keepends=True)[-4:-2]
        for line in region, call, totals:
            for length in range(len(line) - 1):
                saved = dice.choice(forms)(whole + line[:length])
                run = self.report(GATE, "--format=json", saved)
                self.assertEqual((run.stdout, run.stderr), (clean, ""), saved[-150:])

    def test_a_file_of_the_folder_that_was_lost_whole_blinds(self):
        for lost in b"", bytes(4096), b"\xff" * 4096:
            folder = self.folder()
            (folder / "kept.jsonl").write_bytes(recorded(wrong=False))
            (folder / "lost.jsonl").write_bytes(lost)
            self.assertEqual(self.status(folder), BLIND)

    def test_an_empty_file_from_before_the_run_does_not(self):
        folder = self.folder()
        (folder / "kept.jsonl").write_bytes(recorded(wrong=False))
        (folder / "old.jsonl").touch()
        os.utime(folder / "old.jsonl", ns=(0, 0))
        self.assertEqual(self.status(folder), PASSED)

    def test_damage_on_either_side_blinds_a_diff(self):
        data = recorded(wrong=False)
        stopped = data + b'{"record":"notice","topic":"recording","message":"full"}\n'
        good = self.saved(data)
        for rule, bad in ("damaged-trace", data + bytes(9)), ("recording", stopped):
            for sides in (good, bad), (bad, good), (bad, bad):
                command = GEMMSCOPE, "diff", GATE, *map(self.saved, sides)
                self.execute(*command, status=BLIND)
                self.execute(*command, "--accept", rule, status=PASSED)
