"""Whole programs for advice.py, each with one fault and its fix by hand, or already tuned.

To add one, write a function that takes `fix`, sets the program up and returns its step, and put
`@program` above it. Import what it needs at the top, unless that touches the GPU.
"""

import random
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

import torch
import torch._dynamo  # noqa: F401 (an optimizer would import it in every process)
from torch.nn import functional
from transformers import (
    GPT2Config,
    GPT2LMHeadModel,
    LlamaConfig,
    LlamaForCausalLM,
    MixtralConfig,
    MixtralForCausalLM,
    ViTConfig,
    ViTForImageClassification,
)

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/gpu"))
from workloads.in_torch import DEVICE, configure, wait  # noqa: E402
from workloads.models import llama_decoding, llama_graph_decoding  # noqa: E402

PROGRAMS = {}


@dataclass
class Program:
    run: Callable  # takes `fix`, and gives the nanoseconds of each step after the warm-up
    rule: str | None  # that the fix answers; a tuned program has neither
    varying: bool = False  # in its shapes, so that no two steps are alike


def program(rule, steps, warm_up=3, varying=False):
    """Choose `steps` to take about 0.7 s without the fix."""

    def add(set_up):
        def run(fix):
            configure(repeatable=False)
            step, times = set_up(fix), []
            for _ in range(warm_up + steps):
                start = time.perf_counter_ns()
                wait(step())
                times.append(time.perf_counter_ns() - start)
            return times[warm_up:]

        PROGRAMS[set_up.__name__] = Program(run, rule, varying)
        return set_up

    return add


def executable(name, rule):
    """A program of this folder that takes --fix, and prints its steps' nanoseconds."""

    def run(fix):
        return [int(ns) for ns in subprocess.check_output([name, *fix * ["--fix"]]).split()]

    PROGRAMS[name] = Program(run, rule)


def build(architecture, config, dtype=torch.bfloat16, **implementations):
    with torch.device(DEVICE):
        return architecture._from_config(config, dtype=dtype, **implementations)


def training(model, **batch):
    optimizer = torch.optim.AdamW(model.train().parameters(), lr=1e-4, fused=True)

    def step():
        model(**batch).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def gpt2_training(vocabulary):
    model = build(GPT2LMHeadModel, GPT2Config(vocab_size=vocabulary, use_cache=False))
    tokens = torch.randint(50257, (12, 1024), device=DEVICE)
    return training(model, input_ids=tokens, labels=tokens)


@program("unaligned-size", steps=10)
def gpt2(fix):
    return gpt2_training(50264 if fix else 50257)


@program("unaligned-size", steps=36, warm_up=6, varying=True)
def prefill(fix):
    shortest, longest = 500, 4000
    config = LlamaConfig(
        hidden_size=2048,
        intermediate_size=5632,
        num_hidden_layers=8,
        num_attention_heads=16,
        num_key_value_heads=4,
        max_position_embeddings=longest,
    )
    model = build(LlamaForCausalLM, config, attn_implementation="eager").eval()
    # As in a server, the longest prompt comes first, so that the allocator has its memory.
    draw = random.Random(0)
    lengths = chain([longest], (draw.randint(shortest, longest) for _ in count()))

    @torch.no_grad()
    def step():
        length = next(lengths)
        prompt = torch.randint(config.vocab_size, (1, length), device=DEVICE)
        last = torch.tensor([length - 1], device=DEVICE)
        if fix:
            prompt = functional.pad(prompt, (0, -length % 8))
        return model(prompt, logits_to_keep=last).logits.argmax(-1)

    return step


@program("host-bound", steps=70)
def decoding(fix):
    return llama_graph_decoding() if fix else llama_decoding()


@program("expert-loop", steps=20, varying=True)
def experts(fix):
    config = MixtralConfig(
        hidden_size=1024,
        intermediate_size=3584,
        num_hidden_layers=6,
        num_attention_heads=8,
        num_key_value_heads=4,
        num_local_experts=16,
        use_cache=False,
    )
    implementation = "grouped_mm" if fix else "eager"
    model = build(MixtralForCausalLM, config, experts_implementation=implementation).eval()

    @torch.no_grad()
    def step():
        texts = torch.randint(config.vocab_size, (8, 512), device=DEVICE)
        return model(texts, labels=texts).loss

    return step


@program("no-tensor-cores", steps=8)
def vision(fix):
    torch.set_float32_matmul_precision("high" if fix else "highest")
    config, batch = ViTConfig(num_labels=1000), 32
    images = torch.randn(batch, 3, config.image_size, config.image_size, device=DEVICE)
    labels = torch.randint(config.num_labels, (batch,), device=DEVICE)
    model = build(ViTForImageClassification, config, torch.float32)
    return training(model, pixel_values=images, labels=labels)


executable("power_iteration", "small-call-loop")


@program(None, steps=14)
def tuned_training(_):
    return gpt2_training(50304)


@program(None, steps=12, warm_up=1)
def tuned_server(_):
    decode, draw = llama_graph_decoding(), random.Random(0)

    def serve_request():
        time.sleep(draw.uniform(0.01, 0.06))
        return [decode()[0].argmax(-1).tolist() for _ in range(draw.randint(8, 24))]

    return serve_request
