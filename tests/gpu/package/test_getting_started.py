"""The commands of docs/getting-started.md as they are, with PyTorch."""

import shutil

from gpu.on_gpu import GpuTestCase, together
from package.getting_started import JOB, NSIGHT, PERFETTO, REPLAY, RUN, UPGRADE, VERIFY, PageCase

TRAINING = """import torch
model = torch.nn.Linear(768, 50257, bias=False, device="cuda", dtype=torch.bfloat16)
for _ in range(10):
    model(torch.randn(2048, 768, device="cuda", dtype=torch.bfloat16)).sum().backward()
torch.cuda.synchronize()"""


class OnGpu(PageCase, GpuTestCase):
    def test_recording(self):
        expected = {
            (RUN, PERFETTO): ["[unaligned-size]", "train.py:4"],
            (UPGRADE,): ["In both runs"],
            (JOB,): ["2 processes", "--rank 1"],
        }
        if shutil.which("nsys"):
            expected[NSIGHT,] = ["timeline.nsys-rep", "gemmscope report"]
        self.check(expected)

    def test_replay(self):
        """Replay times its changes, so it needs the GPU to itself."""
        self.check({(VERIFY, REPLAY): ["proved by replay"]})

    def check(self, expected):
        self.need_packages("torch")
        self.install()
        runs = together({one: lambda one=one: self.follow(TRAINING, *one)[0] for one in expected})
        for sections, words in expected.items():
            with self.subTest(sections):
                text = runs[sections].result()
                print(text)
                self.assertEqual([word for word in words if word not in text], [])
                self.assertNotRegex(text, r"(?m)^(failed|wrong):")
