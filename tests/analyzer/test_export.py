"""The timeline, held to the rules of the Trace Event format."""

import json
import random
from collections import defaultdict
from decimal import Decimal
from itertools import pairwise

from support import GEMMSCOPE
from support.constructed import REFUSED, Constructed, ReportCase, gemm

KEYS = {
    "M": {"name", "args"},
    "X": {"name", "cat", "ts", "dur", "args"},
    "s": {"name", "cat", "ts", "id"},
    "f": {"name", "cat", "ts", "id", "bp"},
}
METADATA = {"name": str, "sort_index": int}


def timed(trace, series, call, start, gpu_start, gpu_ns, clock="cupti", thread=7):
    name = {"series": series, "thread": thread, "call": call}
    trace.add("call", **name, start=start, host_ns=10, stream=255)
    trace.add("gpu_time", **name, start=gpu_start, gpu_ns=gpu_ns, clock=clock)
    trace.add("totals", series=series, calls=1)


class Export(ReportCase):
    def export(self, *arguments, **options):
        """The slices, each with its track's names, once the whole has been checked."""
        self.last = self.execute(GEMMSCOPE, "export", *map(self.saved, arguments), **options)
        whole = json.loads(self.last.stdout, parse_float=Decimal)
        self.assertIn(whole["displayTimeUnit"], ("ms", "ns"))
        phases, names, tracks = defaultdict(list), {}, defaultdict(list)
        for event in whole["traceEvents"]:
            self.assertEqual(event.keys(), KEYS[event["ph"]] | {"ph", "pid", "tid"})
            phases[event["ph"]].append(event)
        for event in phases["M"]:
            ((key, value),) = event["args"].items()
            self.assertIn(event["name"], (f"process_{key}", f"thread_{key}"))
            self.assertIsInstance(value, METADATA[key])
            if key == "name":
                self.assertNotIn(event["tid"], names)
                names[event["tid"]] = value
        for event in phases["X"]:
            self.assertGreaterEqual(min(event["ts"], event["dur"]), 0)
            event |= {"process": names[event["pid"]], "track": names[event["tid"]]}
            tracks[event["tid"]].append((event["ts"], event["ts"] + event["dur"]))
        for spans in tracks.values():
            self.assertTrue(all(one[1] <= other[0] for one, other in pairwise(sorted(spans))))
        starts = {(event["tid"], event["ts"]): event for event in phases["X"]}
        self.arrows = []
        for begin, end in zip(phases["s"], phases["f"], strict=True):
            self.assertHas(end, {"bp": "e"} | {key: begin[key] for key in ("id", "cat", "name")})
            self.assertLessEqual(begin["ts"], end["ts"])
            self.arrows.append([starts[one["tid"], one["ts"]] for one in (begin, end)])
        self.assertEqual(len({event["id"] for event in phases["s"]}), len(self.arrows))
        return phases["X"]

    def test_a_call_and_its_gpu_time_are_slices_joined_by_an_arrow(self):
        trace = Constructed()
        site = {"python": [{"file": "train.py", "line": 4, "function": "step", "user": True}]}
        timed(trace, trace.series(gemm(), site=site, region="fw", kernels=["k"]), 1, 1001, 2500, 42)
        host, gpu = self.export(trace)
        (problem,) = self.report_json(trace)["problems"]
        shared = {"problem": problem["id"], "region": "fw", "site": "train.py:4 in step"}
        self.assertHas(host, {"name": problem["label"], "track": "thread 7"})
        self.assertHas(gpu, {"name": problem["label"], "track": "GPU 0 (NVIDIA H100)"})
        self.assertEqual(host["args"], shared | {"stream": "0xff"})
        self.assertEqual(gpu["args"], shared | {"kernels": "k"})
        times = [str(event[key]) for event in (host, gpu) for key in ("ts", "dur")]
        self.assertEqual(times, ["1.001", "0.010", "2.500", "0.042"])
        self.assertEqual((self.arrows, self.last.stderr), ([[host, gpu]], ""))

    def test_ranks_share_one_clock_though_the_later_is_read_first(self):
        ranks = [Constructed(rank=rank, started_ns=9000 - 5000 * rank) for rank in (0, 1)]
        for trace in ranks:
            trace.series(gemm(), calls=1)
        joined = "".join(trace.text() for trace in ranks)
        starts = {one["process"][:6]: one["ts"] * 1000 for one in self.export("-", input=joined)}
        self.assertEqual(starts, {"rank 0": 5005, "rank 1": 5})
        (chosen,) = self.export("--rank", "1", joined)
        self.assertEqual(chosen["process"], "rank 1: app (node, pid 7)")

    def test_overlapping_and_unordered_work_keeps_its_times(self):
        chance, trace, expected = random.Random(1), Constructed(), []
        series = trace.series(gemm())
        for call in chance.sample(range(2000), 2000):
            expected.append((100 * call + chance.randrange(200), chance.randrange(1, 300)))
            timed(trace, series, call, 100 * call, *expected[-1], thread=call % 3)
        slices = [one for one in self.export(trace) if one["cat"] == "gpu"]
        found = sorted((one["ts"] * 1000, one["dur"] * 1000) for one in slices)
        self.assertEqual((found, len(self.arrows)), (sorted(expected), 2000))
        self.assertLessEqual(len({one["track"] for one in slices}), 5)

    def test_a_long_trace_loses_no_slice(self):
        trace = Constructed()
        line = '{"record":"call","series":1,"thread":7,"call":%d,"start":%d,"host_ns":9}\n'
        trace.series(gemm())
        slices = self.export(trace.text() + "".join(line % (i, 1000 * i) for i in range(70_000)))
        self.assertTrue([one["ts"] for one in slices] == list(range(70_000)))

    def test_times_from_cuda_events_queue_up_and_say_so(self):
        trace = Constructed()
        series = trace.series(gemm())
        for call in range(3):
            timed(trace, series, call, 100 * call, 100 * call, 5000, clock="events")
        slices = [one for one in self.export(trace) if "starts estimated" in one["track"]]
        self.assertEqual([one["ts"] for one in slices], [0, 5, 10])

    def test_failures_missing_lines_and_users_text_show(self):
        name = 'a"b\\\n\x1b\u5c42'
        trace = Constructed(program=name).add("thinned", one_in=8)
        trace.series(gemm(), status=REFUSED, region=name, calls=8)
        (host,) = self.export(trace)
        self.assertHas(host["args"], {"status": REFUSED, "region": name})
        self.assertEqual(host["process"], f"{name} (node, pid 7), 1 call in 8")
        self.assertRegex(host["name"], "^failed: cublasGemmEx")
        self.assertIn("1 of 8 calls", self.last.stderr)

    def test_a_damaged_line_is_named_and_reordered_keys_are_read(self):
        trace = Constructed()
        timed(trace, trace.series(gemm()), 1, 5, 20, 42)
        clean = self.export(trace)
        text = "".join(json.dumps(record, sort_keys=True) + "\r\n" for record in trace.records)
        self.assertEqual(self.export(text + '{"record":"call","series":1,"start":-1}\n'), clean)
        self.assertIn(f":{len(trace.records) + 1}: bad 'start'", self.last.stderr)

    def test_what_cannot_be_read_leaves_no_output(self):
        self.assertEqual(self.execute(GEMMSCOPE, "export", "absent", status=1).stdout, "")
        self.execute(GEMMSCOPE, "export", "--rank", "x", status=2)
