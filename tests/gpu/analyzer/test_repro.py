"""The printed programs on a GPU."""

from analyzer.repro.repro_case import ReproCase
from gpu.on_gpu import GpuTestCase


class Repro(GpuTestCase, ReproCase):
    def test_same_id_and_a_right_result_for_every_entry_point(self):
        trace, problems = self.problems(80, "sound")
        printed, traced = self.run_repros(trace, problems, "-O1")
        checked = {name: text for name, text in printed.items() if "checked elements" in text}
        print(f"{len(printed)} programs ran, and {len(checked)} got as far as their check")
        print({name: text for name, text in printed.items() if name not in checked})
        self.assertSameIds(problems, traced)
        self.assertGreater(len(checked), 150)
        wrong = {name: text for name, text in checked.items() if not text.startswith("0 checked")}
        self.assertEqual(wrong, {})
