"""Where the programs of these tests are, and how one is run."""

import re
from pathlib import Path

from support import BUILD, PROGRAMS, TestCase

SOURCES = Path(__file__).parent / "programs"
MOCKS = BUILD / "tests/mocks"
SUCCESS = "CUBLAS_STATUS_SUCCESS"


class ScenarioCase(TestCase):
    program = PROGRAMS / "on_host"

    def scenario(self, *words, quiet=True, **options):
        """Runs a scenario under the shim, which by default has nothing to say."""
        run = self.traced(self.program, *words, **options)
        if quiet:
            # In a forked child, the leak checker remarks on the parent's threads.
            self.assertEqual(re.sub(r"==\d+==Running thread .*\n", "", run.stderr), "")
        return run

    def assertCounts(self, trace, expected):
        """The calls of each m, and no others."""
        sizes = {series.problem["m"] for series in trace.products}
        self.assertEqual({m: trace.calls(m=m) for m in sizes}, expected)

    def assertOneLine(self, run, pattern=""):
        self.assertRegex(run.stderr, rf"\Agemmscope: .*{pattern}.*\n\Z")
