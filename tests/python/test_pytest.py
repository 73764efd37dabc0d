"""The plugin and `run --fail-tests`, with the real pytest on the mocks."""

import sys
import unittest
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

from support import BUILD, EMULATOR, GEMMSCOPE, SANITIZER_RUNTIME, TestCase, preload
from support.constructed import BLIND, FOUND, PASSED

SUITE = Path(__file__).with_name("suite")
TESTS_FAILED, MISUSED = 1, 4  # pytest's statuses
BASE = {"MOCKS": BUILD / "tests/mocks", "GEMMSCOPE_TIMING": "off"}
if SANITIZER_RUNTIME:
    BASE |= {"LD_PRELOAD": preload(), "ASAN_OPTIONS": "detect_leaks=0"}
BY_HAND = {"PYTHONPATH": BUILD / "gemmscope-python", "PYTEST_PLUGINS": "pytest_gemmscope"}


@unittest.skipUnless(find_spec("pytest"), "pytest is not installed")
@unittest.skipIf(EMULATOR, "it runs this machine's Python")
class Plugin(TestCase):
    def pytest(
        self, tests, *options, flags=("--fail-tests",), before=(), env=None, status=TESTS_FAILED
    ):
        """What each test's failure or error says, by its name; empty if it passed."""
        results = self.folder() / "results.xml"
        command = [GEMMSCOPE, "run", *flags, "--"] if flags else []
        command += [*before, sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *options]
        command += ["--strict-markers", f"--junitxml={results}", f"--rootdir={SUITE}"]
        command += [f"{SUITE}/ops.py::{test}" for test in tests.split()]
        self.done = self.execute(*command, env=BASE | (env or {}), status=status)
        cases = ElementTree.parse(results).iter("testcase") if results.exists() else ()
        return {
            case.get("name"): " ".join(" ".join(f"{it.tag}: {it.text}" for it in case).split())
            for case in cases
        }

    def assertFailed(self, told, rules):
        self.assertEqual({name for name, text in told.items() if text}, set(rules), told)
        for name, rule in rules.items():
            self.assertIn(f"[{rule}", told[name])

    def check_mixture(self, *options):
        tests = "test_terms test_healthy test_no_product test_planned_nan test_stray_nan "
        tests += "test_planned_refusal test_stray_refusal test_wrong_is_never_expected Classic"
        told = self.pytest(tests, *options)
        self.assertEqual(len(told), 11)
        wrong = "test_terms[8]", "test_terms[a b/c,*]", "test_wrong_is_never_expected", "test_case"
        strays = {"test_stray_nan": "not-finite-input", "test_stray_refusal": "leading-dimension"}
        self.assertFailed(told, dict.fromkeys(wrong, "dropped-terms") | strays)
        # They share a problem, and each is told its own numbers.
        self.assertIn("the last 8 of k's 64 terms", told[wrong[0]])
        self.assertIn("the last 4 of k's 64 terms", told[wrong[1]])
        self.assertNotIn("notice", told[wrong[0]])

    def test_the_very_tests_fail(self):
        self.check_mixture()

    @unittest.skipUnless(find_spec("xdist"), "pytest-xdist is not installed")
    def test_in_workers_too(self):
        self.check_mixture("-n", "2")

    def test_what_is_expected_passes_the_gate(self):
        tests = "test_planned_nan test_healthy test_planned_refusal"
        self.assertFailed(self.pytest(tests, status=PASSED), {})
        flags = "--verify", "--fail-on=failed,wrong,lossy"
        self.pytest(tests, flags=flags, env=BY_HAND, status=PASSED)
        for more in f"{tests} test_stray_refusal", "test_planned_nan test_stray_nan":
            self.assertFailed(self.pytest(more, flags=flags, env=BY_HAND, status=FOUND), {})

    def test_kinds_and_accepted_findings(self):
        tests = "test_terms[8] test_stray_nan test_stray_refusal"
        told = self.pytest(tests, flags=["--fail-tests=failed"])
        self.assertFailed(told, {"test_stray_refusal": "leading-dimension"})
        told = self.pytest(tests, flags=["--fail-tests=wrong,nan", "--accept=dropped-terms"])
        self.assertFailed(told, {"test_stray_nan": "not-finite-input"})

    def test_fixtures_and_a_tests_own_failure(self):
        told = self.pytest("test_fixture_before test_fixture_after test_own_failure test_misspelt")
        self.assertRegex(told["test_fixture_before"], r"^failure: wrong: .*\[dropped-terms\]")
        self.assertRegex(told["test_fixture_after"], r"^error: wrong: .*\[dropped-terms\]")
        self.assertIn("its own", told["test_own_failure"])
        self.assertRegex(self.done.stdout, r"Captured gemmscope call -+\nwrong: ")
        self.assertIn('takes "nan", "refusal" or both', told["test_misspelt"])

    def test_a_finding_that_no_test_fails_for_fails_the_run(self):
        self.assertFailed(self.pytest("test_child_process", status=FOUND), {})
        self.assertIn("--fail-tests met 1 finding", self.done.stderr)

    def test_it_is_inert_without_the_shim(self):
        tests = "test_terms test_planned_nan test_misspelt"
        self.assertFailed(self.pytest(tests, flags=(), env=BY_HAND, status=PASSED), {})

    def test_it_says_when_it_cannot_work(self):
        self.pytest("test_healthy", before=["env", "-u", "LD_PRELOAD"], status=MISUSED)
        self.assertIn("libgemmscope.so is not in this process", self.done.stderr)
        self.pytest("test_no_product", status=BLIND)
        self.assertIn("--fail-tests cannot pass: no call was seen", self.done.stderr)
        for program, words in ("/missing", "No such file"), ("false", "(status 1)"):
            broken = ["env", f'GEMMSCOPE_PYTEST_REPORT=["{program}"]']
            told = self.pytest("test_terms[8]", before=broken)["test_terms[8]"]
            self.assertIn("could not judge", told)
            self.assertIn(words, told)
