"""Deaths, full disks and lost descriptors: the program runs on, and the trace keeps what it can."""

import os
import resource
import signal
import subprocess
import time

from scenarios import ScenarioCase
from support import GEMMSCOPE, SANITIZE, SHIM, environment, load_traces, preload

DEATHS = {
    "kill": -signal.SIGKILL,
    "crash": -signal.SIGSEGV,
    "abort": -signal.SIGABRT,
    "_exit": 3,
    "exit": 3,
}


def limit(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


def in_flight(trace):
    return [s for s in trace.series if len(s.lines["entered"]) > len(s.lines["returned"])]


class Deaths(ScenarioCase):
    def die(self, scenario, how):
        no_core = limit(resource.RLIMIT_CORE, 0)
        return self.scenario(scenario, how, status=DEATHS[how], preexec_fn=no_core)

    def test_at_most_the_last_100_ms_are_lost_and_never_a_first_call(self):
        for how in DEATHS:
            with self.subTest(how):
                trace = self.die("dies_after_calls", how).trace
                self.assertEqual(trace.calls(m=1), 500)
                self.assertEqual(len(trace.one(m=1).lines["call"]), 500)
                self.assertEqual(trace.one(m=2).calls, 1)
                self.assertEqual(in_flight(trace), [])
                self.assertEqual(len(trace.records["end"]), how == "exit")

    def test_the_first_call_in_flight_is_named(self):
        for how in DEATHS:
            with self.subTest(how):
                run = self.die("dies_in_first_call", how)
                (series,) = in_flight(run.trace)
                self.assertEqual(series.shape, (2, 2, 3))
                self.assertTrue(series.site["native"])
                self.assertIn(
                    series.problem["id"], self.execute(GEMMSCOPE, "report", run.out).stdout
                )


class Running(ScenarioCase):
    def start(self, scenario):
        self.out = self.folder()
        env = environment(LD_PRELOAD=preload(SHIM), GEMMSCOPE_OUT=self.out)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "bufsize": 0}
        process = subprocess.Popen([self.program, scenario], env=env, **pipes)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def wait_for(self, condition):
        for _ in range(2400):
            time.sleep(0.05)
            begun = any(path.stat().st_size for path in self.out.rglob("*.jsonl"))
            if begun and condition(*load_traces(self.out)):
                return
        self.fail("the trace never got there")

    def test_a_growing_trace_can_be_read(self):
        server = self.start("serves")
        for calls in (100, 200, 300):
            server.stdin.write(b"request\n")
            self.wait_for(lambda trace, calls=calls: trace.calls() == calls)
            report = self.execute(GEMMSCOPE, "report", "--format", "json", self.out).stdout
            self.assertRegex(report, rf'"calls": ?{calls}\b')

    def test_a_later_call_that_stalls_is_in_flight_until_it_returns(self):
        process = self.start("stalls_in_later_call")
        self.wait_for(lambda trace: trace.calls() == 2 and in_flight(trace))
        process.stdin.write(b"\n")
        self.assertEqual(process.wait(), 0)
        (trace,) = load_traces(self.out)
        self.assertEqual((trace.calls(), in_flight(trace)), (3, []))


class Files(ScenarioCase):
    def assertRanOn(self, run, cause):
        self.assertEqual(run.stdout, "4000 products\n")
        self.assertOneLine(run, cause)

    def test_a_disk_that_is_full_or_fills_up(self):
        private = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
        mount = "mkdir disk; mount -t tmpfs -o size=256k none disk"
        if self.execute(*private, mount, status=None).returncode != 0:
            self.skipTest("this user cannot mount a small file system")
        for taken in (256, 128):
            with self.subTest(taken=taken):
                script = f'{mount}; head -c {taken}k /dev/zero >disk/x; "$@"; cp -r disk kept'
                variables = [f"LD_PRELOAD={preload(SHIM)}", "GEMMSCOPE_OUT=disk"]
                command = ["sh", "env", *variables, self.program, "rounds"]
                run = self.execute(*private, script, *command, env={"GEMMSCOPE_OUT": "kept"})
                self.assertRanOn(run, "No space left")
                if taken < 256:
                    self.assertTrue(run.trace.products)

    def test_a_file_size_limit(self):
        for size in (0, 100_000):
            with self.subTest(size=size):
                if "thread" in SANITIZE and size == 0:
                    self.skipTest("the sanitizer writes a file of its own")
                limited = limit(resource.RLIMIT_FSIZE, size)
                run = self.scenario("rounds", preexec_fn=limited, quiet=False)
                self.assertRanOn(run, "too large")
                if size:
                    self.assertTrue(run.trace.products)

    def test_a_folder_that_cannot_be_made(self):
        run = self.scenario("rounds", env={"GEMMSCOPE_OUT": self.program / "out"}, quiet=False)
        self.assertRanOn(run, "Not a directory")

    def test_a_folder_that_cannot_be_written(self):
        folder = self.folder()
        folder.chmod(0o555)
        # Root writes anywhere, except from a user namespace of its own.
        command = ["unshare", "--user"] if os.access(folder, os.W_OK) else []
        if self.execute(*command, "test", "!", "-w", folder, status=None).returncode != 0:
            self.skipTest("this user can write anywhere")
        command += ["env", f"LD_PRELOAD={preload(SHIM)}", self.program, "rounds"]
        self.assertRanOn(self.execute(*command, env={"GEMMSCOPE_OUT": folder}), "denied")

    def test_our_descriptor_is_closed_and_its_number_reused(self):
        few = limit(resource.RLIMIT_NOFILE, 1024)
        env = {"TSAN_OPTIONS": "report_bugs=0"}  # closing another thread's descriptor is the race
        run = self.scenario("takes_every_descriptor", env=env, preexec_fn=few, quiet=False)
        self.assertOneLine(run)
        self.assertEqual((run.out.parent / "own").read_bytes(), b"")
        self.assertEqual(run.trace.calls(m=1), 10)

    def test_the_trace_never_becomes_a_closed_stdout(self):
        for descriptors in (256, 1024):
            run = self.scenario(
                "has_no_stdout", preexec_fn=limit(resource.RLIMIT_NOFILE, descriptors)
            )
            self.assertCounts(run.trace, {1: 2})

    def test_a_warning_into_a_broken_pipe_raises_no_signal(self):
        run = self.scenario("has_broken_stderr", env={"GEMMSCOPE_TIMING": "often"})
        self.assertCounts(run.trace, {1: 1})
