"""Long reading shows its progress on a terminal, and nowhere else."""

import contextlib
import os
import pty
import subprocess
import time

from support import GEMMSCOPE, TestCase
from support.constructed import Constructed

PADDING = b"\n" * (1 << 20)  # more than a pipe holds, so writing it waits for the reader


class Progress(TestCase):
    def read_slowly(self, stderr):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": stderr}
        with subprocess.Popen([GEMMSCOPE, "report", "-"], **pipes) as report:
            report.stdin.write(Constructed().text().encode() + PADDING)
            time.sleep(0.6)  # its half second of quiet began with its first read, so is over
            return report.communicate(PADDING)[1]

    def test_a_terminal_gets_a_line_that_is_wiped(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.read_slowly(theirs)
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # how a terminal ends
            while piece := os.read(ours, 1 << 16):
                shown += piece
        self.assertRegex(shown, rb"(?s)^Read \d MiB, now -.*\r +\r$")

    def test_a_pipe_gets_none(self):
        self.assertEqual(self.read_slowly(subprocess.PIPE), b"")
