"""Threads, forks and launchers: a file for each process, and nothing lost or doubled."""

import os
from collections import Counter

from scenarios import ScenarioCase
from support import SANITIZE, SHIM, load_traces, preload


class Threads(ScenarioCase):
    def threads_and_forks(self, calls):
        # A child cannot free what the parent's other threads held.
        env = {"LSAN_OPTIONS": "detect_leaks=0"}
        quiet = SANITIZE != "thread"
        return self.scenario("threads_and_forks", calls, SANITIZE, env=env, quiet=quiet)

    def test_where_no_thread_can_start_each_call_writes_itself(self):
        run = self.scenario("cannot_start_threads", quiet=False)
        self.assertOneLine(run, "thread")
        self.assertCounts(run.trace, {1: 100})

    def test_64_threads_with_forks_among_them(self):
        calls = 128_000 if SANITIZE else 10_000_000
        run = self.threads_and_forks(calls)
        parent, *children = load_traces(run.out, call_lines=False)
        self.assertCounts(parent, {m: calls // 8 for m in range(1, 9)})
        self.assertEqual(len({child.header["pid"] for child in children}), 8)
        for child in children:
            self.assertCounts(child, {99: 50, 1: 50})
            self.assertEqual(child.header["run"], parent.header["run"])

    def test_forks_while_other_threads_make_their_first_calls(self):
        for _ in range(1 if SANITIZE else 50):
            self.assertEqual(len(list(self.threads_and_forks(1280).out.iterdir())), 9)

    def test_each_call_has_one_line_or_is_counted_as_unlisted(self):
        parent = self.threads_and_forks(64_000).traces[0]
        for series in parent.series:
            self.assertEqual(len(series.lines["call"]) + series.totals["unlisted"], series.calls)
        lines = Counter((line["thread"], line["call"]) for line in parent.records["call"])
        self.assertEqual(set(lines.values()), {1})
        self.assertEqual(parent.calls(), 64_000)

    def test_many_short_threads_with_small_stacks(self):
        stack = 2 << 20 if SANITIZE else 64 << 10
        self.assertCounts(self.scenario("short_threads", 1000, stack).trace, {1: 3000})

    def test_a_thread_with_a_cancellation_pending(self):
        self.assertCounts(self.scenario("cancelled_thread").trace, {1: 3, 2: 1})

    def test_the_process_ends_after_pthread_exit_of_main(self):
        if "thread" in SANITIZE:
            self.skipTest("the sanitizer's own thread keeps such a process alive")
        self.assertCounts(self.scenario("main_thread_exits").trace, {2: 1, 1: 3})

    def test_calls_from_exit_handlers_and_destructors(self):
        self.assertCounts(self.scenario("calls_while_exiting").trace, {1: 5, 2: 5, 3: 5})

    def test_exit_while_other_threads_call(self):
        (trace,) = load_traces(self.scenario("exits_under_busy_threads").out, call_lines=False)
        self.assertEqual(trace.calls(m=2), 5)
        self.assertEqual(len(trace.records["end"]), 1)


class Processes(ScenarioCase):
    def test_a_child_records_only_its_own_calls(self):
        parent, child = self.scenario("forks").traces
        self.assertCounts(parent, {1: 11})
        self.assertCounts(child, {1: 100})
        self.assertEqual({line["thread"] for line in child.records["call"]}, {child.header["pid"]})
        self.assertEqual((len(parent.records["end"]), len(child.records["end"])), (1, 1))

    def test_exec_keeps_the_first_trace(self):
        before, after = self.scenario("execs", self.program, "plain", 2, 5).traces
        self.assertCounts(before, {1: 10})
        self.assertCounts(after, {2: 5})
        self.assertEqual(before.header["pid"], after.header["pid"])
        self.assertEqual(before.header["run"], after.header["run"])

    def test_our_descriptors_do_not_cross_exec(self):
        run = self.scenario("execs", "env", "-u", "LD_PRELOAD", "ls", "-l", "/proc/self/fd")
        self.assertIn("pipe:", run.stdout)
        self.assertNotIn(str(run.out), run.stdout)

    def test_a_change_of_folder_does_not_scatter_traces(self):
        self.assertEqual(
            [trace.calls() for trace in self.scenario("changes_folder").traces], [2, 1]
        )

    def test_two_runs_in_one_folder(self):
        env = {"GEMMSCOPE_OUT": self.folder() / "made/on demand"}
        self.scenario("plain", 1, 1, env=env)
        first, second = self.scenario("plain", 2, 1, env=env).traces
        self.assertCounts(first, {1: 1})
        self.assertCounts(second, {2: 1})
        self.assertNotEqual(first.header["run"], second.header["run"])

    def test_containers_that_share_a_process_id(self):
        container = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]
        if self.execute(*container, "true", status=None).returncode != 0:
            self.skipTest("this user cannot make namespaces")
        env = {"GEMMSCOPE_OUT": self.folder(), "GEMMSCOPE_RUN": "shared"}
        for m in (1, 2):
            command = ["env", f"LD_PRELOAD={preload(SHIM)}", self.program, "plain", m, m]
            run = self.execute(*container, *command, env=env)
        self.assertEqual([(t.header["pid"], t.calls()) for t in run.traces], [(1, 1), (1, 2)])

    def test_ranks_of_each_launcher(self):
        outer = {name: None for name in os.environ if name.startswith(("SLURM_", "PBS_", "LSB_"))}
        for launcher, rank, ranks, job in (
            ("torchrun", "RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID"),
            ("mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE"),
            ("srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_JOB_ID"),
        ):
            with self.subTest(launcher):
                env = outer | {"GEMMSCOPE_OUT": self.folder(), ranks: 2, job: "job/41"}
                self.scenario("plain", 1, 1, env=env | {rank: 0})
                traces = self.scenario("plain", 1, 1, env=env | {rank: 1}).traces
                shared = {"launcher": launcher, "job": "job/41", "run": traces[0].header["run"]}
                self.assertEqual(len(traces), 2)
                for number, trace in enumerate(traces):
                    self.assertHas(trace.header, shared | {"rank": number, "ranks": 2})
