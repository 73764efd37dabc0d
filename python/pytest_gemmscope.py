"""A pytest plugin: fails each test that gemmscope has a finding about. See docs/pytest.md."""

from __future__ import annotations

import ctypes
import json
import os
from subprocess import run

import pytest

MARKER = "gemmscope_expect"
FAULTS = ("nan", "refusal")
PASSED, FOUND, INCONCLUSIVE = 0, 3, 4  # the exit statuses of `gemmscope report --fail-on`


class Judge:
    """Asks the shim in this process, and then the command, about each test."""

    def __init__(self, process: ctypes.CDLL, report: list[str] | None) -> None:
        self.expect = process.gemmscope_v1_expect
        self.expect.argtypes, self.expect.restype = [ctypes.c_char_p, ctypes.c_char_p], None
        self.settle = process.gemmscope_v1_settle
        self.settle.argtypes, self.settle.restype = [], ctypes.c_char_p
        self.report = report
        self.environment = dict(os.environ)  # a test may patch it
        self.told = False

    def findings(self, test: str) -> str:
        """The text of those that fail the test, or of why they could not be had."""
        trace = self.report and self.settle()
        if not self.report or not trace:
            return ""
        command = [*self.report, f"--test={test}", "--", os.fsdecode(trace)]
        try:
            done = run(command, env=self.environment, capture_output=True, errors="replace")
        except OSError as error:
            return f"gemmscope could not judge this test: {error}"
        # What is inconclusive is left to the report on the whole run.
        if done.returncode in (PASSED, INCONCLUSIVE):
            return ""
        if done.returncode == FOUND:
            return done.stdout
        return f"gemmscope could not judge this test (status {done.returncode}): {done.stderr}"

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self.told = False
        for marker in item.iter_markers(MARKER):
            if marker.kwargs or not marker.args or any(one not in FAULTS for one in marker.args):
                pytest.fail(f'{MARKER} takes "nan", "refusal" or both', pytrace=False)
            for fault in marker.args:
                self.expect(os.fsencode(item.nodeid), fault.encode())

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        """Runs before pytest's own, which makes the report of `call` as if the test had raised."""
        if call.when == "setup":
            return
        text = self.findings(item.nodeid).strip()
        if not text or (self.told and call.when == "teardown"):
            return
        self.told = True
        if call.excinfo:
            item.add_report_section(call.when, "gemmscope", text)
            return
        try:
            pytest.fail(text, pytrace=False)
        except pytest.fail.Exception:
            call.excinfo = pytest.ExceptionInfo.from_current()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f'{MARKER}(*faults): the test provokes "nan" or a "refusal" of cuBLAS on purpose'
    )
    # The command that judges a test, from `gemmscope run --fail-tests`.
    report = json.loads(os.environ.get("GEMMSCOPE_PYTEST_REPORT", "null"))
    process = ctypes.CDLL(None)
    if hasattr(process, "gemmscope_v1_settle"):
        config.pluginmanager.register(Judge(process, report), "gemmscope-judge")
    elif report:
        raise pytest.UsageError(
            "gemmscope's --fail-tests cannot work: libgemmscope.so is not in this process, or is "
            "of an older release. Did something drop or change LD_PRELOAD?"
        )
