"""From calls to where two runs part, on a GPU."""

import json
import sys

from gpu.on_gpu import SOURCES, GpuTestCase, together
from support import BUILD, GEMMSCOPE
from verify.partings import Partings


class OnGpu(Partings, GpuTestCase):
    program = BUILD / "tests/gpu/verify/diverging"


class InPytorch(GpuTestCase):
    def diff(self, old, new):
        self.need_packages("torch")
        program = sys.executable, SOURCES / "verify/torch_diverging.py"
        record = GEMMSCOPE, "run", "--fingerprint", "--", *program
        runs = together(
            {"old": lambda: self.execute(*record, old), "new": lambda: self.execute(*record, new)}
        )
        traces = [run.result().out for run in runs.values()]
        return json.loads(self.execute(GEMMSCOPE, "diff", "--format=json", *traces).stdout)

    def assertParts(self, diff, **wanted):
        self.assertTrue(diff["divergence"], diff["fingerprints"])
        self.assertEqual({key: diff["divergence"][key] for key in wanted}, wanted)

    def test_two_training_runs(self):
        diff = self.diff("train", "train")
        counts = {key for key, count in diff["fingerprints"].items() if count}
        self.assertEqual((counts, diff["divergence"]), ({"compared"}, None))

    def test_a_weight(self):
        diff = self.diff("plain", "weight")
        self.assertParts(diff, layer="blocks.2.up", cause="input", operands=["a"], rounding=False)

    def test_tf32(self):
        diff = self.diff("plain", "tf32")
        self.assertParts(diff, layer="blocks.0.up", cause="precision", rounding=True)
        self.assertIsNone(diff["real_change"])

    def test_another_batch_size(self):
        diff = self.diff("plain", "small")
        self.assertParts(diff, rounding=True)
        self.assertIn("in batches of 1,024 and 2", diff["divergence"]["message"])
        self.assertEqual(diff["fingerprints"]["first_rows"], diff["fingerprints"]["compared"])
