"""Runs training.py with each PyTorch at hand."""

import importlib.util
import sys

from scenarios import SOURCES
from support import BUILD, EMULATOR, SANITIZE, TestCase, listed_paths


class PytorchCase(TestCase):
    def setUp(self):
        self.pythons = listed_paths("GEMMSCOPE_TEST_TORCH_PYTHONS")
        self.pythons += [sys.executable] * bool(importlib.util.find_spec("torch"))
        if not self.pythons or EMULATOR or SANITIZE:
            self.skipTest("no PyTorch that can run this build: see GEMMSCOPE_TEST_TORCH_PYTHONS")

    def train(self, env, python=None, status=0, **settings):
        words = [f"{name}={value!r}" for name, value in settings.items()]
        env = {"GEMMSCOPE_TIMING": "off", "GEMMSCOPE_VERIFY_MEMORY": 8} | env
        python = python or self.pythons[0]
        return self.python(
            SOURCES / "training.py", BUILD, *words, python=python, env=env, status=status
        )
