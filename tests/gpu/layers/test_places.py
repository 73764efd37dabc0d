"""Each product has its layer, its pass and its region, however the program runs its model."""

import sys
from collections import Counter
from xml.etree import ElementTree

from gpu.on_gpu import SOURCES, calls_by_place, together
from gpu.shim import nsight
from placed import CASES, PlacedTestCase, facts, told
from support import GEMMSCOPE

REGIONS = "by_nvtx", "by_record_function", "by_gemmscope"


class Layers(PlacedTestCase):
    def assertOraclesCounts(self, run):
        ours = {f"{layer} {which}": n for (layer, which), n in calls_by_place(run.trace).items()}
        theirs = facts(run)["counts"]
        pairs = {place: (ours.get(place), theirs.get(place)) for place in ours | theirs}
        unlike = [f"{place}: {a}, not {b}" for place, (a, b) in sorted(pairs.items()) if a != b]
        self.assertFalse(unlike[:20], f"{len(unlike)} of {len(pairs)} differ")

    def check_three_steps(self, run):
        self.assertOraclesCounts(run)
        calls = [call for series in run.trace.products for call in series.lines["call"]]
        by_step = Counter(call.get("step") for call in calls)
        self.assertEqual(by_step, dict.fromkeys([1, 2, 3], len(calls) / 3))

    def test_ddp(self):
        self.check_three_steps(self.run_case("--layers", "three_steps", "ddp"))

    def test_checkpoints(self):
        ways = "plain", "reentrant", "non-reentrant"
        runs = together({w: lambda w=w: self.run_case("--layers", "three_steps", w) for w in ways})
        for way, run in runs.items():
            with self.subTest(way):
                self.check_three_steps(run.result())

    def test_lora_with_checkpoints_a_scaler_and_varying_lengths(self):
        self.need_packages("transformers", "peft")
        run = self.run_case("--verify", "lora")
        skipped = facts(run)["skipped"]
        self.assertTrue(skipped[0] and not all(skipped), skipped)
        with self.subTest("it is healthy, and the scaler's overflows are one notice"):
            self.assertFalse([one["title"] for one in self.harms(run)], told(run))
            rules = Counter(one["rule"] for one in self.report(run)["findings"])
            of_nan = [rules[rule] for rule in ("loss-scaling", "overflow", "not-finite-input")]
            self.assertEqual(of_nan, [1, 0, 0], told(run))
        with self.subTest("each product has its layer"):
            self.assertOraclesCounts(run)

    def test_graph(self):
        run = self.run_case("--verify", "graph")
        with self.subTest("a capture is no step, and each launch is one"):
            self.assertFirstFinding(run, "not-finite-input", "blocks.5.down", "forward", 1 + 6)
        with self.subTest("each launch's products have their layers"):
            self.assertOraclesCounts(run)

    def test_compile_is_not_changed(self):
        self.need_packages("triton")

        def alone():
            return {"TORCHINDUCTOR_CACHE_DIR": self.folder()}

        runs = together(
            {
                "bare": lambda: self.execute(*CASES, "compiled", env=alone()),
                "traced": lambda: self.run_case("--layers", "compiled", env=alone()),
            }
        )
        bare, traced = (run.result() for run in runs.values())
        self.assertEqual([facts(bare)["graphs"], len(facts(bare)["code"])], [1, 2])
        for key, value in facts(bare).items():
            with self.subTest(key):
                self.assertEqual(facts(traced)[key], value)
        by_pass, places = Counter(), calls_by_place(traced.trace)
        for (layer, which), calls in places.items():
            self.assertIn(layer, (None, ""), "compiled code has at most the whole model")
            by_pass[which] += calls
        self.assertEqual(by_pass, {"forward": 3 * 2, "backward": 3 * 3}, places)


class Regions(PlacedTestCase):
    def assertEachHasAWholeStep(self, run):
        calls = Counter()
        for series in run.trace.products:
            calls[series.region] += series.calls * ("Heuristic" not in series.problem["api"])
        self.assertEqual(+calls, dict.fromkeys(REGIONS, facts(run)["calls_in_a_step"]), told(run))

    def test_regions_cover_the_backward_pass(self):
        self.assertEachHasAWholeStep(self.run_case("--layers", "regions"))

    def check_nsight(self, run, events):
        with self.subTest("Nsight Systems gets the program's range, with its kernels"):
            own = [event for event in events if event.domain is None and event.text == "by_nvtx"]
            texts = Counter((event.domain, event.text) for event in events)
            self.assertEqual([bool(event.kernel_ns) for event in own], [True], texts)
        with self.subTest("it is a region too"):
            self.assertEachHasAWholeStep(run)

    def test_nsight_inside(self):
        command = GEMMSCOPE, "run", "--layers", "--", *CASES, "regions"
        self.check_nsight(*nsight.profile(self, self.execute, *command))

    def test_nsight_preloaded(self):
        def with_layers(*command, **options):
            return self.traced(*command, env={"GEMMSCOPE_LAYERS": "on"}, **options)

        self.check_nsight(*nsight.profile(self, with_layers, *CASES, "regions"))


class Pytest(PlacedTestCase):
    def test_pytest_fails_the_tests_with_findings(self):
        self.need_packages("pytest")
        folder = self.folder()
        (folder / "test_ops.py").write_text((SOURCES / "layers/users_tests.py").read_text())
        pytest = sys.executable, "-m", "pytest", "-q", "--junitxml=results.xml"
        command = GEMMSCOPE, "run", "--verify", "--fail-tests", "--", *pytest
        run = self.execute(*command, cwd=folder, status=None)
        self.assertTrue((folder / "results.xml").exists(), told(run))
        cases = ElementTree.parse(folder / "results.xml").findall(".//testcase")
        self.assertEqual(len({case.get("name") for case in cases}), 5, told(run))
        if all(case.find(".//property[@value='True']") is None for case in cases):
            self.skipTest("this cuBLAS drops no terms")
        with self.subTest("only the wrong result and the undeclared NaN fail"):
            failed = [case.get("name") for case in cases if {"failure", "error"} & tags(case)]
            self.assertEqual(failed, ["test_gram[43528]", "test_nan_propagates"], told(run))
            self.assertEqual(run.returncode, 1, told(run))
        with self.subTest("findings name their tests, and the declared NaN is accepted"):
            harms = [one for one in self.harms(run) if not one["accepted"]]
            self.assertEqual(
                [(one["kind"], one["rule"], one["regions"]) for one in harms],
                [
                    ("wrong", "dropped-terms", ["test_ops.py::test_gram[43528]"]),
                    ("lossy", "not-finite-input", ["test_ops.py::test_nan_propagates"]),
                ],
                told(run),
            )


def tags(element):
    return {child.tag for child in element}
