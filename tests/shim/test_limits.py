"""Memory and the trace stay bounded, and totals stay exact."""

import json
import resource
import subprocess
import time
from collections import Counter
from functools import partial

from scenarios import PROGRAMS, SUCCESS, ScenarioCase
from support import GEMMSCOPE, SANITIZE, SHIM, environment, load_traces, preload

MIB = 1 << 20
THREADS = 200


class Limits(ScenarioCase):
    program = PROGRAMS / "on_gpu"

    def size_of(self, run):
        return sum(path.stat().st_size for path in run.out.rglob("*"))

    def check_folded(self, run, shapes, each_thread):
        (trace,) = load_traces(run.out, call_lines=False)
        self.assertEqual(trace.calls(), shapes + 1 + THREADS * each_thread)
        self.assertEqual(sum("shapes" in notice for notice in trace.notices("folded")), 1)
        self.assertTrue(any(s.problem.get("modes", {}).get("folded") for s in trace.products))
        failed = [series for series in trace.products if series.status != SUCCESS]
        self.assertEqual([(s.shape, s.calls) for s in failed], [((shapes + 1, 2, 3), 1)])
        self.assertTrue(failed[0].site["native"])

    def test_a_million_shapes_in_64_mib(self):
        if SANITIZE:
            self.skipTest("the sanitizer's memory would be counted")
        # On a machine with many cores, each thread has an arena of its own.
        env = {"GEMMSCOPE_TIMING": "all", "MALLOC_ARENA_MAX": 2 * THREADS}
        run = self.scenario("many_shapes", 1_000_000, 3000, env=env, quiet=False)
        plain = self.execute(self.program, "many_shapes", 1, 1, env=env)
        added_kib = int(run.stdout.split()[1]) - int(plain.stdout.split()[1])
        self.assertLess(added_kib, 64 * 1024)
        self.assertLess(self.size_of(run), 256 * MIB)
        self.check_folded(run, 1_000_000, 3000)

    def limited(self, *words):
        """With a limit of 4 MiB, which the kernel also holds each file to."""
        return self.scenario(
            *words,
            env={"GEMMSCOPE_MAX_SIZE": 4},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4 * MIB, 4 * MIB)),
            quiet=False,
        )

    def test_more_shapes_than_a_small_trace_holds(self):
        run = self.limited("many_shapes", 50_000, 10)
        self.assertLess(self.size_of(run), 4 * MIB)
        self.check_folded(run, 50_000, 10)

    def test_more_failures_than_their_reserve_holds(self):
        run = self.limited("many_failures", 20_000)
        self.assertLess(self.size_of(run), 4 * MIB)
        self.assertEqual(run.trace.calls(), 20_000)
        self.assertEqual({s.status for s in run.trace.products}, {"CUBLAS_STATUS_NOT_SUPPORTED"})

    def test_regions_are_given_up_before_shapes(self):
        run = self.limited("a_region_for_each_step", 3000)
        self.assertCounts(run.trace, dict.fromkeys(range(1, 11), 3000))
        self.assertRegex(run.trace.notices("folded")[0], "region")

    def test_checkpoints_agree_with_the_totals(self):
        run = self.scenario("many_totals")
        calls, checkpoints = Counter(), 0
        for line in next(run.out.iterdir()).read_text().splitlines():
            record = {} if line.startswith('{"record":"call"') else json.loads(line)
            if record.get("record") == "totals":
                calls[record["series"]] += record["calls"]
            elif record.get("record") == "checkpoint":
                self.assertEqual(record.get("calls", 0), calls[record["series"]])
                checkpoints += 1
        self.assertGreater(checkpoints, 0)
        report = self.execute(GEMMSCOPE, "report", "--format=json", run.out)
        self.assertEqual(json.loads(report.stdout)["calls"], 20 * 800 * 10)

    def test_someone_elses_append_does_not_stop_the_recording(self):
        out = self.folder()
        env = environment(LD_PRELOAD=preload(SHIM), GEMMSCOPE_OUT=out, GEMMSCOPE_MAX_SIZE=4)
        note = {"record": "notice", "topic": "option", "message": "added by another"}
        server = [PROGRAMS / "on_host", "serves"]
        with subprocess.Popen(server, env=env, stdin=subprocess.PIPE, bufsize=0) as process:
            process.stdin.write(b"\n")
            while not (paths := [path for path in out.glob("*.jsonl") if path.stat().st_size]):
                self.assertIsNone(process.poll())
                time.sleep(0.01)
            with paths[0].open("a") as file:
                file.write(json.dumps(note) + "\n")
            rounds = 1
            while b'"thinned"' not in paths[0].read_bytes() or rounds < 400:
                process.stdin.write(b"\n" * 10)
                rounds += 10
                time.sleep(0.005)
        (trace,) = load_traces(out)
        self.assertEqual((trace.calls(), trace.notices()), (100 * rounds, [note["message"]]))

    def assertBlinds(self, run):
        self.assertIn("recording stops here", run.stderr)
        self.execute(GEMMSCOPE, "report", "--fail-on=failed", run.out, status=4)

    def test_a_trace_that_stops_for_want_of_room_says_so(self):
        # The first calls' lines are written one by one, so most of these leave the notice no room.
        for size in range(20_000, 22_000, 100):
            limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))
            run = self.traced(PROGRAMS / "on_host", "rounds", preexec_fn=limit)
            self.assertBlinds(run)
            ending = next(run.out.rglob("*.jsonl")).read_bytes()[-80:]
            self.assertRegex(ending, b'(stops here"}\n|\0)$')

    def test_a_trace_that_stops_for_want_of_a_descriptor_passes_no_gate(self):
        if SANITIZE:
            self.skipTest("the sanitizer needs descriptors of its own")
        limit = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (4, 4))
        self.assertBlinds(
            self.traced(PROGRAMS / "on_host", "takes_every_descriptor", preexec_fn=limit)
        )

    def test_a_long_run_is_thinned_evenly(self):
        run = self.limited("long_run", 300)
        self.assertLess(self.size_of(run), 4 * MIB)
        self.assertEqual(list(run.out.rglob("*")), [run.trace.path])
        self.assertCounts(run.trace, {1: 90_000, 2: 60_000})
        for series in run.trace.products:
            merged, *later = series.lines["totals"]
            times = [merged["since"], merged["time"], *(line["time"] for line in later)]
            self.assertEqual(times, sorted(times))
            self.assertFalse(any("since" in line for line in later))
        one_in = run.trace.records["thinned"][-1]["one_in"]
        self.assertGreater(one_in, 1)
        report = self.execute(GEMMSCOPE, "report", run.out)
        self.assertIn("thinned", report.stdout)
        self.assertEqual(report.stderr, "")
        passing = "call", "gpu_time", "totals", "checkpoint", "kernel_totals", "end"
        lasting = sum(len(some) for kind, some in run.trace.records.items() if kind not in passing)
        self.assertEqual(run.trace.records["end"][0]["lines"], lasting)
        # Each third of the run keeps its share of the lines that were not too fast to list.
        unlisted = sum(series.totals["unlisted"] for series in run.trace.series)
        for third in range(3):
            lines = sum(line["call"] // 50_000 == third for line in run.trace.records["call"])
            self.assertLess(lines * one_in, 50_000 * 1.2)
            self.assertGreater(lines * one_in, (50_000 - unlisted) * 0.8)
