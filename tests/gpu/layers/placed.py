"""What the tests of layers and steps share."""

import json
import re
import sys

from gpu.on_gpu import SOURCES, GpuTestCase
from support import GEMMSCOPE

CASES = sys.executable, SOURCES / "layers/cases.py"


def facts(run):
    """What cases.py knew without gemmscope; None if it did not reach its end."""
    found = re.search(r"^facts (.*)", run.stdout, re.MULTILINE)
    return found and json.loads(found[1])


def told(run):
    """`gemmscope run` prints its report on stderr, after the program's own lines."""
    return f"\nstdout: {run.stdout[-1000:]}\nstderr: {run.stderr[:5000]}"


class PlacedTestCase(GpuTestCase):
    def setUp(self):
        super().setUp()
        self.need_packages("torch")

    def run_case(self, flags, *case, status=0, **options):
        command = GEMMSCOPE, "run", *flags.split(), "--", *CASES, *case
        return self.execute(*command, status=status, **options)

    def harms(self, run):
        return [one for one in self.report(run)["findings"] if one["kind"] in ("wrong", "lossy")]

    def assertFirstFinding(self, run, rule, layer, which_pass, step):
        first = next(iter(self.report(run)["findings"]), {})
        self.assertEqual(
            [first.get(key) for key in ("kind", "rule", "layer", "pass", "step")],
            ["wrong", rule, layer, which_pass, step],
            told(run),
        )
        return first
