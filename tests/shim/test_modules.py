"""Each product's layer, pass and step."""

import sys
from collections import Counter

from each_python import EachPython
from pytorch_case import PytorchCase
from scenarios import MOCKS, SOURCES, ScenarioCase

LAYERS = {"GEMMSCOPE_LAYERS": "on"}
LINEARS = [f"blocks.{block}.{name}" for block in range(3) for name in ("up", "down")]


def steps(series):
    return [line.get("step") for line in series.lines["call"]]


class Modules(EachPython, ScenarioCase):
    def run_modules(self, python, env):
        env = env | {"PYTHONPATH": f"{SOURCES / 'site-packages'}:{SOURCES / 'mock_torch'}"}
        words = SOURCES / "python_modules.py", MOCKS / "13/libcublas.so.13"
        return self.python(*words, python=python, env=env).trace

    def check(self, python):
        trace = self.run_modules(python, LAYERS)

        def layers(m):
            return [(s.layer["model"], s.layer["name"], steps(s)) for s in trace.find(m=m)]

        names = "blocks.a.up", "blocks.b.up", "head"
        for m, count in (1, 100), (2, 3), (6, 1):
            self.assertEqual(layers(m), [("Net", name, [*range(1, count + 1)]) for name in names])
        self.assertEqual(layers(3), 2 * [("Chain", "odd", [1])])
        self.assertEqual(layers(4), [("Chain", name, [1]) for name in "abc"])
        self.assertEqual(layers(5), [("Chain", "old", [1, 2]), ("Chain", "new é", [2])])
        self.assertEqual(layers(9), [("Sliced", "layers.second", [1, 2])])
        self.assertEqual({s.place[1] for m in range(1, 7) for s in trace.find(m=m)}, {"forward"})
        for m, region in (7, "outer/inner"), (8, None):
            series = trace.one(m=m)
            self.assertEqual((series.region, series.place), (region, (None, None)))

    def test_only_on_request(self):
        verify = {"GEMMSCOPE_VERIFY": "on"}
        for env, named in (
            ({}, False),
            (verify, True),
            (verify | {"GEMMSCOPE_LAYERS": "off"}, False),
        ):
            records = self.run_modules(sys.executable, env).records
            self.assertEqual((bool(records["layer"]), bool(records["region"])), (named, named))

    def test_layers_add_no_first_calls(self):
        plain, named = (self.run_modules(sys.executable, env) for env in ({}, LAYERS))
        self.assertEqual(len(named.records["entered"]), len(plain.records["entered"]))


class Autograd(PytorchCase):
    def counts(self, trace):
        return Counter((*s.place, step) for s in trace.products for step in steps(s))

    def expected(self, backward):
        per_step = {"forward": 1, "backward": backward}
        return {(n, p, s): per_step[p] for n in LINEARS for p in per_step for s in (1, 2, 3)}

    def test_a_backward_product_has_its_forward_ones_place_and_the_callers_region(self):
        for python in self.pythons:
            with self.subTest(str(python)):
                trace = self.train(LAYERS, python, other_thread=True, region=True, half=True).trace
                self.assertEqual(self.counts(trace), self.expected(2))
                self.assertEqual({series.region for series in trace.products}, {"training"})

    def test_checkpointing_counts_as_backward_and_is_no_step(self):
        trace = self.train(LAYERS, other_thread=True, region=True, reentrant=True).trace
        self.assertEqual(self.counts(trace), self.expected(3))
        self.assertEqual({series.region for series in trace.products}, {"training"})
        # This kind stops as soon as it has all that the backward pass needs.
        expected = self.expected(3)
        expected |= {key: 2 for key in expected if key[0].endswith("down") and "backward" in key}
        self.assertEqual(self.counts(self.train(LAYERS, reentrant=False).trace), expected)

    def test_gradients_of_gradients(self):
        counts = self.counts(self.train(LAYERS, second_order=True).trace)
        self.assertEqual(counts, self.expected(1 + 2 + 2))
