#!/usr/bin/env python3
"""Holds what --fix gains in trainings with odd sizes against what padding them by hand gains.

Each way runs in a process of its own, and the processes take turns. A padded model has the odd
one's weights and zeros round them, and every way has the same batches and dropout. It also times
products whose last terms cuBLAS 13.1 drops. It needs transformers.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from statistics import median

import torch
import transformers
from workers import all_tools, figure, row

HERE = Path(__file__).resolve().parent
DEVICE = "cuda"
TOOLS = {"bare": "none", "padded": "none", "fix": "fix"}
# Each has its class, its odd sizes, its other settings and the shape of a batch.
MODELS = {
    "GPT-2": ("GPT2LMHeadModel", {"vocab_size": 50257}, {}, (12, 1024)),
    "BERT": ("BertForMaskedLM", {"vocab_size": 30522}, {"num_hidden_layers": 4}, (32, 512)),
    "RoBERTa": ("RobertaForMaskedLM", {"vocab_size": 50265}, {}, (32, 256)),
    "Llama": (
        "LlamaForCausalLM",
        {"vocab_size": 32001, "intermediate_size": 2730},
        {"hidden_size": 1024, "num_hidden_layers": 8, "num_attention_heads": 16},
        (8, 1024),
    ),
}
LONG_SUMS = 16648, 43528
WARM_UP, TURNS, STEPS = 3, 6, 5


def build(name, padded):
    title, odd, others, _ = MODELS[name]
    architecture = getattr(transformers, title)

    def make(sizes):
        with torch.device(DEVICE):
            config = architecture.config_class(**sizes, **others, use_cache=False)
            return architecture._from_config(config, dtype=torch.bfloat16).train()

    torch.manual_seed(0)
    model = make(odd)
    if not padded:
        return model
    wider = make({size: value + -value % 8 for size, value in odd.items()})
    for part, whole in zip(model.parameters(), wider.parameters(), strict=True):
        whole.data.zero_()[tuple(map(slice, part.shape))] = part.data
    return wider


class Training:
    def __init__(self, name, padded):
        self.model = build(name, padded)
        self.optimizer = torch.optim.AdamW(self.model.parameters(), lr=3e-4, fused=True)
        _, odd, _, shape = MODELS[name]
        torch.manual_seed(1)
        # Few tokens are common, so that there is something to learn.
        self.batches = iter((torch.rand(100, *shape, device=DEVICE) ** 8 * odd["vocab_size"]).int())
        self.turn(WARM_UP)

    def step(self):
        tokens, start = next(self.batches).long(), time.perf_counter_ns()
        with torch.autocast(DEVICE, torch.bfloat16):  # for a loss in FP32
            loss = self.model(input_ids=tokens, labels=tokens).loss
        loss.backward()
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss.item(), time.perf_counter_ns() - start

    def turn(self, steps=STEPS):
        return [self.step() for _ in range(steps)]


def gpu_ns(work, times):
    """Of the kernels alone, for each time."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        for _ in range(times):
            work()
        torch.cuda.synchronize()
    return 1e3 * sum(event.device_time for event in profiler.events()) / times


def long_sum(terms):
    """Its time, and whether it has every term."""
    ones = torch.ones(64, terms, device=DEVICE, dtype=torch.bfloat16)

    def product():
        return torch.mm(ones, ones.T, out_dtype=torch.float32)

    is_right = bool((product() == terms).all())
    return gpu_ns(product, 200), is_right


def serve(way):
    trainings = {name: Training(name, way == "padded") for name in MODELS}
    answers = {
        "ready": lambda _: True,
        "turn": lambda name: trainings[name].turn(),
        "kernels": lambda name: gpu_ns(trainings[name].step, STEPS),
        "sum": long_sum,
    }
    for what, argument in map(json.loads, sys.stdin):
        print(json.dumps(answers[what](argument)), flush=True)


def print_tables(ask):
    """Whether the targets are met."""
    ask("ready")
    turns = {name: [ask("turn", name) for _ in range(TURNS)] for name in MODELS}
    titles = "Model", "Step bare, padded, --fix, ms", "Share of padding's gain", "GPU time saved"
    row(*titles, "Largest gap to the bare loss: padded, --fix")
    row(*(1 + len(titles)) * ["---"])
    met = []
    for name, taken in turns.items():
        steps = {way: list(chain(*(turn[way] for turn in taken))) for way in TOOLS}
        wall = {way: median(ns for _, ns in steps[way]) for way in TOOLS}
        gap = {
            way: max(abs(a - b) for (a, _), (b, _) in zip(steps[way], steps["bare"], strict=True))
            for way in ("padded", "fix")
        }
        kernels = ask("kernels", name)  # last, since a profiler slows every later launch
        share = (wall["bare"] - wall["fix"]) / (wall["bare"] - wall["padded"])
        saved = 1 - kernels["fix"] / kernels["bare"]
        walls = ", ".join(figure(ns, "ms") for ns in wall.values())
        row(
            name, walls, f"{share:.0%}", f"{saved:.1%}", ", ".join(f"{g:.4f}" for g in gap.values())
        )
        met += [share >= 0.75, gap["fix"] <= gap["padded"], name != "GPT-2" or saved >= 0.22]
    print()
    row("k", "Bare, us", "Right", "--fix, us", "Right")
    row(*5 * ["---"])
    for terms in LONG_SUMS:
        found = ask("sum", terms)
        (bare, was_right), (fixed, is_right) = found["bare"], found["fix"]
        row(str(terms), figure(bare, "us"), str(was_right), figure(fixed, "us"), str(is_right))
        met += [is_right, fixed <= 1.2 * bare]
    return all(met)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parent / "build")
    parser.add_argument("--serve", choices=TOOLS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        return serve(options.serve)
    tools, pipe = all_tools(options.build.resolve()), subprocess.PIPE
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="gemmscope-bench-"))
        servers = {
            way: stack.enter_context(
                subprocess.Popen(
                    [sys.executable, HERE / "fix.py", "--serve", way],
                    env=os.environ | tools[tool].environment,
                    cwd=folder,
                    stdin=pipe,
                    stdout=pipe,
                    text=True,
                )
            )
            for way, tool in TOOLS.items()
        }

        def ask(what, argument=None):
            replies = {}
            for way, server in servers.items():
                print(json.dumps([what, argument]), file=server.stdin, flush=True)
                replies[way] = json.loads(server.stdout.readline() or sys.exit(f"{way} ended"))
            return replies

        return not print_tables(ask)


if __name__ == "__main__":
    sys.exit(main())
