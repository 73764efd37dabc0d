"""What a replay takes on and in what order, on the mocks."""

import json

from support import BUILD, GEMMSCOPE
from support.constructed import REFUSED, Constructed, ReportCase, gemm

MOCKS = {"LD_LIBRARY_PATH": f"{BUILD}/tests/mocks/computing_driver:{BUILD}/tests/mocks/13"}
MEMBERS = 61


class Schedule(ReportCase):
    def setUp(self):
        self.trace = Constructed()
        for n in range(1, MEMBERS + 1):
            self.add(gemm(8, n, 8), 1100 if n == 20 else 1000)

    def add(self, problem, ns, **keys):
        self.trace.series(problem, calls=1, kernel_ns=[ns], **keys)

    def replay(self, path, *flags):
        """The n of each call that it replayed, in order, and its messages."""
        before = len(path.read_text().splitlines())
        run = self.execute(GEMMSCOPE, "replay", *flags, path, env=MOCKS)
        added = [json.loads(line) for line in path.read_text().splitlines()[before:] if line]
        sizes = {one["id"]: one["n"] for one in self.report_json(path)["problems"]}
        return [sizes[one["id"]] for one in added if one["record"] == "replay"], run.stderr

    def test_faults_come_first_and_a_family_weighs_as_a_whole(self):
        self.add(gemm(16, 100, 24, ops="TN"), 25_000)
        self.add(gemm(16, 200, 24, ops="NT"), 500_000)
        self.add(gemm(16, 300, 24, ops="TT"), 10)
        self.trace.series(gemm(32, 400, 8, a={"ld": 1}), REFUSED, calls=1)
        order, _ = self.replay(self.saved(self.trace))
        self.assertEqual(order, [400, 200, 20, 31, 100, 1, MEMBERS, 300])

    def test_a_second_replay_goes_on_and_a_third_starts_over(self):
        path = self.saved(self.trace)
        first, messages = self.replay(path)
        self.assertIn("left out 57 in families that are sampled, with 93.3% of the GEMM", messages)
        second, messages = self.replay(path)
        self.assertCountEqual(first + second, range(1, MEMBERS + 1))
        self.assertNotIn("left out", messages)
        self.assertEqual(self.replay(path)[0], first)

    def test_results_from_another_gpu_do_not_count(self):
        path = self.saved(self.trace)
        first, _ = self.replay(path)
        path.write_text(path.read_text().replace('"gpu_name":"Mock', '"gpu_name":"Other'))
        self.assertEqual(self.replay(path)[0], first)

    def test_without_a_limit_all_are_replayed(self):
        order, _ = self.replay(self.saved(self.trace), "--limit", "none")
        self.assertEqual(len(order), MEMBERS)

    def test_an_autotuners_trials_are_not_replayed(self):
        self.trace = Constructed()
        self.add(gemm(8, 1, 8), 1000)
        self.add(gemm(8, 2, 8), 9000, site={"tuner": "XLA"})
        self.trace.series(gemm(8, 3, 8), REFUSED, site={"tuner": "XLA"}, calls=1)
        self.assertEqual(self.replay(self.saved(self.trace))[0], [1])

    def test_a_limit_is_a_positive_number(self):
        for limit in "0", "-5", "1m", "nan", "":
            run = self.execute(GEMMSCOPE, "replay", f"--limit={limit}", "none.jsonl", status=2)
            self.assertIn("--limit", run.stderr)
