"""Runs the commands of docs/getting-started.md in an installation: as they are with PyTorch on a
GPU, and as far as they go on the stand-ins."""

import os
import re
import shutil
import sys

from gpu.on_gpu import GpuTestCase, together
from support import BUILD, PROGRAMS, SOURCE, TestCase

PAGE = (SOURCE / "docs/getting-started.md").read_text()
SECTIONS = dict(re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)", PAGE, re.M | re.S))
FIRST_LOOK, RUN, VERIFY, REPLAY, UPGRADE, JOB, NSIGHT, PERFETTO = SECTIONS
STAND_IN = f"import os; os.execl('{PROGRAMS}/on_gpu', 'on_gpu', 'steps', '20')"
TRAINING = """import torch
model = torch.nn.Linear(768, 50257, bias=False, device="cuda", dtype=torch.bfloat16)
for _ in range(10):
    model(torch.randn(2048, 768, device="cuda", dtype=torch.bfloat16)).sum().backward()
torch.cuda.synchronize()"""


def blocks(section, language):
    return re.findall(rf"^```{language}\n(.*?)^```", SECTIONS[section], re.M | re.S)


class PageCase(TestCase):
    def install(self):
        prefix = self.folder()
        self.execute("cmake", "--install", BUILD / "packaging", "--prefix", prefix)
        (prefix / "bin/python").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
        (prefix / "bin/python").chmod(0o755)
        self.path = f"{prefix}/bin:{os.environ['PATH']}"

    def follow(self, program, *sections):
        """What these sections' commands print in one shell, and the folder that they ran in."""
        work = self.folder()
        (work / "train.py").write_text(program)
        script = "exec 2>&1\n" + "".join(text for one in sections for text in blocks(one, "sh"))
        return self.execute("sh", "-ec", script, cwd=work, env={"PATH": self.path}).stdout, work


class OnStandIns(PageCase):
    def setUp(self):
        self.install()

    def test_the_first_look_prints_what_the_page_shows(self):
        text, work = self.follow("", FIRST_LOOK)
        (shown,) = blocks(FIRST_LOOK, "text")
        for part in shown.split("  ...\n"):
            self.assertIn(part, text)
        self.assertIn("cublasGemmEx(", (work / "repro.c").read_text())

    def test_a_run_and_its_reports(self):
        text, work = self.follow(STAND_IN, RUN, PERFETTO)
        self.assertEqual(text.count("40 calls, 2 problems"), 2, text)
        self.assertIn("<html", (work / "report.html").read_text())
        self.assertIn("traceEvents", (work / "timeline.json").read_text())

    def test_a_check_that_cannot_run_is_not_called_right(self):
        self.assertIn("[unchecked]", self.follow(STAND_IN, VERIFY)[0])

    def test_an_upgrade(self):
        self.assertIn("In both runs: 2 problems", self.follow(STAND_IN, UPGRADE)[0])


class OnGpu(PageCase, GpuTestCase):
    def test_pytorch(self):
        self.need_packages("torch")
        self.install()
        expected = {
            (RUN, PERFETTO): ["[unaligned-size]", "train.py:4"],
            (VERIFY, REPLAY): ["proved by replay"],
            (UPGRADE,): ["In both runs"],
            (JOB,): ["2 processes", "--rank 1"],
        }
        if shutil.which("nsys"):
            expected[NSIGHT,] = ["timeline.nsys-rep", "gemmscope report"]
        runs = together({one: lambda one=one: self.follow(TRAINING, *one)[0] for one in expected})
        for sections, words in expected.items():
            with self.subTest(sections):
                text = runs[sections].result()
                print(text)
                self.assertEqual([word for word in words if word not in text], [])
                self.assertNotRegex(text, r"(?m)^(failed|wrong):")
