"""Random sequences of graph, stream, event and context operations give the bare run's results."""

from checked import VERIFY, CheckedTestCase, counts
from gpu.on_gpu import PROGRAMS, together

SEEDS, PER_PROCESS = 200, 100
MODES = {"default": {}, "all": {"GEMMSCOPE_TIMING": "all"}, "verify": VERIFY}


class Sequences(CheckedTestCase):
    def start(self, mode, first):
        command = PROGRAMS / "sequences", first, PER_PROCESS
        return self.traced(*command, env=MODES[mode]) if mode else self.execute(*command)

    def test_every_mode(self):
        runs = together(
            {
                (mode, first): lambda mode=mode, first=first: self.start(mode, first)
                for mode in (None, *MODES)
                for first in range(0, SEEDS, PER_PROCESS)
            }
        )
        for mode, first in (key for key in runs if key[0]):
            with self.subTest(mode, first=first):
                bare = runs[None, first].result().stdout.splitlines()
                run = runs[mode, first].result()
                self.assertEqual(len(bare), PER_PROCESS)
                self.assertEqual(run.stdout.splitlines(), bare)
                self.assertEqual(self.wrong(run), [])
                if mode == "verify":
                    found = counts(run)
                    print(found)
                    self.assertLess(0.75 * found["calls"], found["checked"], found)
                    for series in run.trace.products:
                        checked = series.totals["checked_whole"] + series.totals["checked_sampled"]
                        self.assertLessEqual(checked, series.calls)
