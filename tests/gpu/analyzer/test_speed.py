"""Slow products are found, and healthy ones are left alone. bench/speed.py has the figures."""

import json

from gpu.on_gpu import PROGRAMS, GpuTestCase
from support import BUILD, GEMMSCOPE

# The gains of the later cases are those of Hopper's kernels.
RULES = {
    "vocabulary": "unaligned-size",
    "attention": "unaligned-size",
    "host_operand": "distant-memory",
    "tiny_loop": "small-call-loop",
    "no_workspace": "small-workspace",
    "int8_layout": "slow-layout",
}
BY_REPLAY_ON_HOPPER = {"awkward_size": "awkward-size", "poor_tile": "slow-algorithm"}


class Speed(GpuTestCase):
    def slow(self, run):
        return [finding for finding in self.report(run)["findings"] if finding["kind"] == "slow"]

    def without_steps(self, run):
        """The cases follow one another, so the earlier ones could be taken for a warm-up."""
        lines = run.trace.path.read_text().splitlines(keepends=True)
        run.trace.path.write_text("".join(line for line in lines if '"record":"pace"' not in line))
        return run

    def replayed(self, run):
        self.execute(GEMMSCOPE, "replay", "--limit=none", run.out)
        return run

    def test_each_case_is_one_finding(self):
        run = self.traced(PROGRAMS / "slow", "run")
        named = {(*f["regions"], f["rule"]) for f in self.report(run)["findings"]}
        self.assertLessEqual(set(RULES.items()), named)
        found = self.slow(self.without_steps(run))
        self.assertCountEqual([(*f["regions"], f["rule"]) for f in found], RULES.items())
        self.assertEqual({finding["speedup"] for finding in found}, {None})

        found = self.report(self.replayed(run))["findings"]
        proved = {(*f["regions"], f["rule"]) for f in found if f["proved"] and f["speedup"] > 1}
        self.assertLessEqual(set(RULES.items()), proved, json.dumps(found))
        if run.trace.records["gpu"][0]["compute_capability"] == 90:
            self.assertLessEqual(set(BY_REPLAY_ON_HOPPER.items()), proved, json.dumps(found))

    def test_the_example_and_its_fix(self):
        example = BUILD / "examples/odd_vocabulary"
        (finding,) = self.slow(self.replayed(self.traced(example)))
        self.assertIn("Pad 50257 to 50264.", finding["fix"])
        self.assertIn("odd_vocabulary.c", finding["sites"][0]["text"])
        self.assertEqual(self.slow(self.replayed(self.traced(example, "--fix"))), [])

    def test_the_tour_is_healthy(self):
        run = self.traced(BUILD / "examples/tour")
        self.assertEqual(self.slow(run), [])
        self.assertEqual(self.slow(self.replayed(run)), [])

    def test_a_handle_for_each_call_is_slow_and_settled_managed_memory_is_not(self):
        run = self.traced(PROGRAMS / "slow", "habits")
        self.assertEqual(run.trace.records["placement"][0]["a"], "managed")
        # On a slow host the handles keep the GPU waiting for long enough to be host-bound too.
        rules = [finding["rule"] for finding in self.slow(run)]
        self.assertIn(rules, (["handle-per-call"], ["handle-per-call", "host-bound"]))
