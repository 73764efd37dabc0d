"""The program cannot tell that we are there, and its secrets stay its own."""

import sys

from scenarios import MOCKS, SOURCES, ScenarioCase
from support import GEMMSCOPE, preload

SECRET = "hunter2-c0ffee"
COMMA_LOCALE = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'


class Guest(ScenarioCase):
    def test_errno_passes_both_ways(self):
        self.assertCounts(self.scenario("keeps_errno").trace, {1: 3, 2: 3, 4: 3})

    def test_errno_passes_when_the_trace_cannot_be_opened(self):
        run = self.scenario("keeps_errno", env={"GEMMSCOPE_OUT": self.program}, quiet=False)
        self.assertOneLine(run)

    def test_no_loader_error_of_ours_is_left(self):
        self.assertCounts(self.scenario("leaves_no_loader_error").trace, {1: 2})

    def test_the_disk_is_not_searched_for_an_absent_driver(self):
        # The loader's state is torn in a child that is forked during a search.
        run = self.scenario("plain", 1, 2, env={"LD_DEBUG": "libs"}, quiet=False)
        self.assertIn("find library=libcublas", run.stderr)
        self.assertNotIn("find library=libcuda", run.stderr)

    def test_signals_stay_the_programs(self):
        self.assertCounts(self.scenario("keeps_signals").trace, {1: 2})

    def test_floating_point_traps_and_rounding_stay_the_programs(self):
        self.assertCounts(self.scenario("traps_floating_point").trace, {1: 1, 2: 1, 3: 1, 4: 1})

    def test_calls_do_not_read_the_environment_and_still_follow_the_test(self):
        env = {"PYTEST_CURRENT_TEST": "inherited (call)"}
        trace = self.scenario("changes_its_environment", env=env).trace
        self.assertEqual(
            [trace.one(m=m).region for m in range(1, 8)],
            ["inherited", "set", None, "put", None, "new", None],
        )

    def test_no_file_thread_or_output_without_a_call(self):
        run = self.scenario("never_calls", env={"GEMMSCOPE_TIMING": "often"})
        plain = self.execute(self.program, "never_calls", env={"LD_PRELOAD": preload()})
        self.assertEqual(run.stdout, plain.stdout)
        self.assertEqual(list(run.out.parent.iterdir()), [])

    def test_an_interpreter_without_cublas_is_left_alone(self):
        run = self.python("-c", "import ctypes, decimal, json, sqlite3; print(json.dumps(1))")
        self.assertEqual((run.stdout, run.stderr), ("1\n", ""))
        self.assertEqual(list(run.out.parent.iterdir()), [])

    def test_a_program_with_its_own_jansson(self):
        self.assertCounts(self.scenario("has_own_jansson").trace, {1: 2})

    def test_a_locale_with_decimal_commas(self):
        folder = self.folder()
        self.execute("localedef", "-c", folder / "comma", input=COMMA_LOCALE, status=None)
        if not (folder / "comma/LC_NUMERIC").exists():
            self.skipTest("localedef made no locale")
        env = {"LOCPATH": folder, "LC_ALL": None, "LC_NUMERIC": "comma", "GEMMSCOPE_MAX_SIZE": 4.5}
        env["LSAN_OPTIONS"] = "detect_leaks=0"  # glibc never frees its copy of LOCPATH
        run = self.scenario("writes_decimal_commas", 2, env=env)
        self.assertEqual(run.stdout, "0,5\n")
        series = run.trace.one()
        self.assertEqual(len(series.lines["call"]), 2)
        for line in (series.record, *series.lines["call"]):
            self.assertEqual(line["alpha"], 0.5)
            self.assertAlmostEqual(line["beta"] / -1.25e-20, 1, places=6)


class Secrets(ScenarioCase):
    def outputs(self, run):
        files = [path for path in run.out.rglob("*") if path.is_file()]
        reports = [
            self.execute(GEMMSCOPE, "report", "--format", form, run.out).stdout
            for form in ("text", "json")
        ]
        return "\n".join([run.stderr, *reports, *(f"{path} {path.read_text()}" for path in files)])

    def test_arguments_and_variables_appear_nowhere(self):
        env = {"API_TOKEN": SECRET, "CUBLAS_WORKSPACE_CONFIG": ":4096:8"}
        run = self.scenario("plain", 1, 1, f"--key={SECRET}", SECRET, env=env)
        self.assertNotIn(SECRET, self.outputs(run))
        self.assertHas(run.trace.header, {"environment": {"CUBLAS_WORKSPACE_CONFIG": ":4096:8"}})

    def test_an_interpreters_script_is_named_and_nothing_else(self):
        script, rest = SOURCES / "python_sites.py", [MOCKS / "13/libcublas.so.13", "free", SECRET]
        env = {"PYTHONPATH": f"{SOURCES}:{SOURCES / 'site-packages'}"}
        for words, named in (
            ([script], True),
            (["-u", "-X", SECRET, script], True),
            (["-m", "python_sites"], True),
            (["-c", f"key = '{SECRET}'; import python_sites"], False),
            ([f"-ucimport python_sites # {SECRET}"], False),
            (["-"], False),
        ):
            with self.subTest(words=words):
                run = self.python(*words, *rest, env=env, input="import python_sites")
                self.assertNotIn(SECRET, self.outputs(run))
                self.assertNotIn("libcublas", run.trace.header.get("script", ""))
                self.assertEqual("python_sites" in run.trace.header.get("script", ""), named)
                self.assertIn(run.trace.header["program"].split("/")[-1][:6], sys.executable)

    def test_the_command_line_on_request(self):
        run = self.scenario("plain", 1, 1, f"--key={SECRET}", env={"GEMMSCOPE_COMMAND_LINE": "on"})
        self.assertIn(f"--key={SECRET}", run.trace.header["command"])
