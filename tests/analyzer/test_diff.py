"""gemmscope diff."""

import random

from support.constructed import BLIND, FOUND, REFUSED, Constructed, DiffCase, gemm


def run_of(us=100, count=20, clock="kernel_ns", kernel="k", m=64, verdict=None, **totals):
    trace = Constructed()
    totals |= {clock: [us * 1000 + 20 * i for i in range(count)]} if count else {}
    series = trace.series(gemm(m), kernels=[kernel] if kernel else [], calls=100, **totals)
    if verdict:
        trace.add("verdict", series=series, episode=1, count=1, examined=64, **verdict)
    return trace


def record(trace, kind):
    return next(one for one in trace.records if one["record"] == kind)


def fates(diff, kind):
    return [finding["fate"] for finding in diff["findings"] if finding["kind"] == kind]


class Diff(DiffCase):
    def changes(self, old, new):
        return [change["changes"] for change in self.diff_json(old, new)["changed"]]

    def test_a_run_against_itself(self):
        diff = self.diff_json(run_of(), run_of())
        self.assertEqual(diff["compared"], {"problems": 1, "times": 1, "errors": 0})
        self.assertFalse(
            any(diff[key] for key in ("findings", "changed", "came", "went", "setting"))
        )
        self.assertIn("None changed beyond the noise.", self.words(run_of(), run_of()))

    def test_problems_that_came_and_went(self):
        old, new = run_of(m=8), run_of(m=16)
        diff = self.diff_json(old, new)
        for key, trace in ("went", old), ("came", new):
            problem = self.report_json(trace)["problems"][0]["id"]
            self.assertEqual([one["id"] for one in diff[key]], [problem])
            self.assertIn(f"Problems that {key} (1) {problem}", self.words(old, new))

    def test_the_library_kernels_and_algorithms(self):
        old, new = run_of(kernel="xmma"), run_of(kernel="nvjet\033[2J")
        record(old, "library")["version"] = "12.4.5"
        record(new, "variant")["algo"] = {"id": 6, "splitk_num": 4}
        record(new, "header")["environment"] = {"CUBLAS_WORKSPACE_CONFIG": ":16:8"}
        (changes,) = self.changes(old, new)
        self.assertEqual(changes["kernels"], {"old": ["xmma"], "new": ["nvjet\033[2J"]})
        words = self.words(old, new)
        self.assertIn("cublas: 12.4.5 -> 13.1.0 environment: none -> CUBLAS_WORKSPACE", words)
        self.assertIn(
            "xmma -> nvjet?[2J algorithms: the library's choice -> id=6 splitk_num=4", words
        )
        self.assertEqual(self.changes(run_of(), run_of(kernel=None, count=0)), [])

    def test_times_change_only_beyond_the_noise(self):
        events = {"clock": "event_ns"}
        for old, new, changed in [
            (run_of(100), run_of(115), "gpu_ns"),
            (run_of(100), run_of(80), "gpu_ns"),
            (run_of(100), run_of(107), None),
            (run_of(2), run_of(2, count=40), None),
            (run_of(100), run_of(150, count=4), None),
            (run_of(100), run_of(700, count=4), "gpu_ns"),
            (run_of(100), run_of(700, count=1), None),
            (run_of(100), run_of(700, **events), None),
            (run_of(10, **events), run_of(20, **events), None),
            (run_of(100, **events), run_of(200, **events), "event_ns"),
        ]:
            with self.subTest([record(trace, "totals") for trace in (old, new)]):
                self.assertEqual(
                    [list(c) for c in self.changes(old, new)], [[changed]] * bool(changed)
                )

    def test_noisy_runs_do_not_differ(self):
        chance = random.Random(1)
        runs = Constructed(), Constructed()
        for trace in runs:
            for m in range(1, 301):
                times = [int(1e5 * chance.lognormvariate(0, 0.15)) for _ in range(3 + m % 20)]
                trace.series(gemm(m), calls=100, kernel_ns=times)
        self.assertEqual(self.diff_json(*runs)["changed"], [])

    def test_errors(self):
        def erring(error):
            return run_of(checked_whole=100, verdict={"outcome": "fine", "error": error})

        self.assertEqual(self.changes(erring(1e-7), erring(2e-7)), [])
        self.assertEqual(
            self.changes(erring(3e-4), erring(1e-7)), [{"error": {"old": 3e-4, "new": 1e-7}}]
        )
        self.diff("--fail-on=lossy", erring(3e-4), erring(1e-7))
        self.assertIn(
            "[less-accurate]",
            self.diff("--fail-on=lossy", erring(1e-7), erring(3e-4), status=FOUND).stdout,
        )

    def test_a_wrong_result_is_cured_only_if_it_was_checked_again(self):
        wrong = run_of(checked_whole=100, verdict={"outcome": "wrong"})
        for new, fate, note in [
            (run_of(checked_whole=7), "cured", "checked 7 of 100 calls"),
            (run_of(), "unexamined", "did not check this problem"),
            (run_of(m=8, checked_whole=100), "unexamined", "no successful call of this problem"),
            (wrong, "remaining", "In both runs (1) wrong:"),
        ]:
            with self.subTest(note):
                self.assertEqual(fates(self.diff_json(wrong, new), "wrong"), [fate])
                self.assertIn(note, self.words(wrong, new))
        self.assertIn("The old run did not check this problem.", self.words(run_of(), wrong))

    def test_a_failure_is_cured_only_by_a_success(self):
        failing, mended = run_of(), run_of()
        failing.series(gemm(3), status=REFUSED, calls=1)
        mended.series(gemm(3), calls=1)
        self.assertEqual(fates(self.diff_json(failing, mended), "failed"), ["cured"])
        self.assertEqual(fates(self.diff_json(failing, run_of()), "failed"), ["unexamined"])
        self.assertEqual(fates(self.diff_json(mended, failing), "failed"), ["new"])
        self.diff("--fail-on=failed", failing, failing)
        self.diff("--fail-on=failed", mended, failing, status=FOUND)
        self.diff("--fail-on=failed", "--type=f16", mended, failing, status=BLIND)

    def test_the_gate(self):
        self.diff("--fail-on=slow", run_of(200), run_of(100))
        self.diff("--fail-on=slow", run_of(100), run_of(200), status=FOUND)
        problem = self.diff_json(run_of(100), run_of(200))["changed"][0]["id"]
        self.diff("--fail-on=slow", f"--accept=slower:{problem}", run_of(100), run_of(200))
        self.diff("--fail-on=slow", run_of(count=0), run_of(200), status=BLIND)
        self.diff("--fail-on=wrong", run_of(checked_whole=1), run_of(), status=BLIND)
        self.diff("--fail-on=failed", run_of(), Constructed(), status=BLIND)
        half = run_of()
        record(half, "header").update(rank=0, ranks=2)
        self.diff("--fail-on=failed", half, half, status=BLIND)

    def test_two_runs_of_one_folder(self):
        folder = self.folder()
        for name, trace in ("a", run_of(100)), ("b", run_of(50)):
            record(trace, "header").update(run=name, started_ns=ord(name))
            trace.save(folder / f"{name}.jsonl")
        self.assertIn("times as fast", self.words("--old-run=a", folder, folder))
        self.diff(folder, status=2)
        self.diff(folder, folder / "absent", status=1)
