"""However a program finds cuBLAS, its calls are seen and reach the copy that it meant."""

import re
import shutil
from pathlib import Path

from scenarios import MOCKS, PROGRAMS, ScenarioCase
from support import SHIM, preload
from support.tables import rows

CUBLAS = {major: MOCKS / f"{major}/libcublas.so.{major}" for major in (12, 13)}
PLUGIN = {major: PROGRAMS / f"plugin{major}.so" for major in (12, 13)}


class Loader(ScenarioCase):
    program = PROGRAMS / "without_cublas"

    def assertReached(self, trace, libraries, calls):
        """The calls with m = 1 went to the first library, and so on."""
        self.assertCounts(trace, {m + 1: calls for m in range(len(libraries))})
        for series in trace.products:
            library = libraries[series.problem["m"] - 1]
            self.assertEqual(Path(series.library["path"]).resolve(), library.resolve())

    def test_two_majors_through_linked_calls_and_tail_calls(self):
        for scope in ("local", "global"):
            for majors in ((12, 13), (13, 12)):
                with self.subTest(scope=scope, majors=majors):
                    run = self.scenario("plugins", scope, *(PLUGIN[major] for major in majors))
                    self.assertReached(run.trace, [CUBLAS[major] for major in majors], 3)

    def test_dlsym_on_two_majors_and_on_two_copies_of_one(self):
        copy = Path(shutil.copy(CUBLAS[13], self.folder()))
        libraries = [CUBLAS[13], CUBLAS[12], copy]
        self.assertReached(self.scenario("by_dlsym", *libraries).trace, libraries, 2)

    def test_dlsym_on_a_library_that_depends_on_cublas(self):
        trace = self.scenario("by_dlsym", PLUGIN[12], PLUGIN[13]).trace
        self.assertReached(trace, [CUBLAS[12], CUBLAS[13]], 2)

    def test_dlvsym(self):
        trace = self.scenario("by_dlvsym", CUBLAS[12], "libcublas.so.12").trace
        self.assertReached(trace, [CUBLAS[12]], 1)

    def test_a_miss_in_the_default_scope_and_then_a_global_load(self):
        for library in CUBLAS.values():
            self.assertReached(self.scenario("by_default_scope", library).trace, [library] * 2, 1)

    def test_a_library_that_is_closed_and_another_loaded(self):
        majors = (12, 13, 12, 13)
        trace = self.scenario("reloads", *(PLUGIN[major] for major in majors)).trace
        self.assertReached(trace, [CUBLAS[major] for major in majors], 2)

    def test_every_lookup_ends_as_it_does_without_us(self):
        # A sanitizer has a scope of its own, so it is preloaded on both sides.
        plain = self.execute(self.program, "lookups", PLUGIN[13], env={"LD_PRELOAD": preload()})
        self.assertIn("default cublasSgemm_v2: missing", plain.stdout)
        self.assertIn("default cublasSgemm_v2: found", plain.stdout)
        run = self.scenario("lookups", PLUGIN[13])
        pairs = zip(run.stdout.splitlines(), plain.stdout.splitlines(), strict=True)
        self.assertEqual([pair for pair in pairs if pair[0] != pair[1]], [])
        self.assertFalse(run.out.exists())

    def test_beside_another_preloaded_hook(self):
        other = PROGRAMS / "interposer.so"
        for order in ((SHIM, other), (other, SHIM)):
            with self.subTest(first=order[0].name):
                env = {"LD_PRELOAD": preload(*order)}
                run = self.execute(PROGRAMS / "on_host", "plain", 1, 2, env=env)
                self.assertEqual(run.stdout, "interposed\ninterposed\n2 products\n")
                self.assertCounts(run.trace, {1: 2})

    def test_a_call_while_the_loader_runs_a_constructor(self):
        run = self.scenario("by_dlsym", PLUGIN[13], env={"PLUGIN_CALLS_AT_LOAD": 1})
        self.assertReached(run.trace, [CUBLAS[13]], 3)

    def test_the_public_api_alone_starts_nothing(self):
        self.assertFalse(self.scenario("uses_only_the_public_api").out.exists())


class Linkage(ScenarioCase):
    def test_only_hooks_and_the_public_api_are_exported(self):
        symbols = self.execute("nm", "-D", "--defined-only", SHIM).stdout
        names = set(re.findall(r" [^A] (\w+)", symbols))
        ours = re.compile(r"cublas[A-Z]\w+|cu[A-Z]\w+|cupti[A-Z]\w+|dlv?sym|gemmscope_v1_\w+")
        others = {name for name in names if not ours.fullmatch(name)}
        self.assertEqual(others, {"setenv", "unsetenv", "putenv", "clearenv"})
        self.assertEqual({name for name, *_ in rows("GS_APIS")} - names, set())

    def test_it_needs_only_the_c_library(self):
        needed = re.findall(r"NEEDED.*\[(.*?)\.so", self.execute("readelf", "-d", SHIM).stdout)
        allowed = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|asan|ubsan|tsan)|ld-linux.*")
        self.assertIn("libc", needed)
        self.assertEqual([name for name in needed if not allowed.fullmatch(name)], [])
