"""Gates that know of tests: --test, --only-failing, `nan`, and what a test expects."""

from support import GEMMSCOPE
from support.constructed import BLIND, FOUND, PASSED, REFUSED, Constructed, ReportCase, gemm

FIRST, SECOND = "a.py::test[1]", "a.py::test1"


def call(trace, test, **keys):
    series = trace.series(gemm(), region=test, calls=1, **keys)
    region = next(one for one in reversed(trace.records) if one["record"] == "region")
    region["test"] = test
    return series


def checked(trace, test, outcome, cause):
    series = call(trace, test, checked_whole=1)
    numbers = {"episode": series, "count": 1, "first_check": 1, "got": 2, "error": 0.5}
    trace.add("verdict", series=series, outcome=outcome, cause=cause, **numbers)
    return trace


class Tests(ReportCase):
    def test_a_refusal_is_accepted_only_if_every_test_expects_it(self):
        trace = Constructed()
        call(trace, FIRST, status=REFUSED)
        call(trace, SECOND, status=REFUSED)
        trace.add("expected", test=FIRST, fault="refusal").add("expected", test=SECOND, fault="nan")
        self.report(trace, "--fail-on=failed", status=FOUND)
        self.report(trace, "--fail-on=failed", "--test", FIRST, status=PASSED)
        self.report(trace, "--fail-on=failed", "--test", SECOND, status=FOUND)
        trace.add("expected", test=SECOND, fault="refusal")
        self.report(trace, "--fail-on=failed", status=PASSED)
        trace.series(gemm(), status=REFUSED, calls=1)
        self.report(trace, "--fail-on=failed", status=FOUND)

    def test_nan_is_a_kind_of_its_own(self):
        rounded = checked(Constructed(frameworks=["jax"]), FIRST, "imprecise", "rounded_inputs")
        self.report(rounded, "--fail-on=lossy", status=FOUND)
        self.report(rounded, "--fail-on=nan", status=PASSED)
        trace = checked(Constructed(), FIRST, "overflow", "output_range")
        self.report(trace, "--fail-on=nan", status=FOUND)
        trace.add("expected", test=FIRST, fault="nan")
        self.report(trace, "--fail-on=wrong,lossy,nan", status=PASSED)
        unchecked = Constructed()
        call(unchecked, FIRST)
        self.report(unchecked, "--fail-on=nan", status=BLIND)

    def test_only_what_fails_is_printed(self):
        trace = checked(Constructed(), FIRST, "wrong", "bias_ignored")
        call(trace, SECOND, status=REFUSED)
        text = self.report(trace.text(ended=False), "--fail-on=wrong", "--only-failing", status=3)
        heads = [line[:6] for line in text.stdout.splitlines() if line[:1].strip()]
        self.assertEqual(heads, ["wrong:"])
        self.report(trace, "--only-failing", status=2)

    def test_an_unknown_test_cannot_pass(self):
        trace = checked(Constructed(), FIRST, "wrong", "bias_ignored")
        run = self.report(trace, "--fail-on=wrong", "--test", "a.py::*", status=BLIND)
        self.assertIn("no call was made in the test a.py::*", run.stderr)

    def test_the_option_turns_the_checks_on_and_keeps_the_users_variables(self):
        names = "GEMMSCOPE_VERIFY", "PYTEST_PLUGINS", "PYTHONPATH"
        env = {"PYTEST_PLUGINS": "own", "PYTHONPATH": "/own", "ASAN_OPTIONS": "detect_leaks=0"}
        for flags, verify in ((), "on"), (("--verify=full",), "full"):
            words = GEMMSCOPE, "run", "--fail-tests", *flags, "printenv", *names
            run = self.execute(*words, env=env, status=BLIND)
            self.assertRegex(run.stdout, rf"^{verify}\nown,pytest_gemmscope\n/own:.*-python\n$")
        self.execute(GEMMSCOPE, "run", "--fail-tests", "--verify=off", "true", status=2)
