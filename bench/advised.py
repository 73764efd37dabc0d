"""Whole programs for advice.py, each with one fault and its fix by hand, or already tuned.

To add one, write a function that takes `fix`, sets the program up and returns its step, and put
`@program` above it. `fix` is the rule whose advice to follow, or None. Import what it needs at the
top, unless that touches the GPU.
"""

import random
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, count, pairwise
from pathlib import Path

import torch
import torch._dynamo  # noqa: F401 (an optimizer would import it in every process)
from torch import nn
from torch.nn import functional
from transformers import (
    BertConfig,
    BertModel,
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
from workloads.in_torch import DEVICE, captured, configure, wait  # noqa: E402
from workloads.models import llama_decoding, llama_graph_decoding  # noqa: E402

PROGRAMS = {}


@dataclass
class Program:
    run: Callable  # takes `fix`, and gives the nanoseconds of each step after the warm-up
    rule: str | None  # that the fix answers; a tuned program has neither
    varying: bool = False  # in its shapes, so that no two steps are alike
    further: tuple[str, ...] = ()  # the rules of its other fixes


def program(rule, steps, warm_up=3, varying=False, further=()):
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

        PROGRAMS[set_up.__name__] = Program(run, rule, varying, further)
        return set_up

    return add


def executable(name, rule):
    """A program of this folder that takes --fix, and prints its steps' nanoseconds."""

    def run(fix):
        command = [name, "--fix"] if fix else [name]
        return [int(ns) for ns in subprocess.check_output(command).split()]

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


def round_up(size, multiple):
    return size + -size % multiple


def serving(answer, shortest, longest, fix):
    """A step that calls `answer(length, padded_length)`, with ever new lengths."""
    multiple = {None: 1, "unaligned-size": 8, "new-shapes": 64}[fix]
    if fix == "new-shapes":
        for length in range(round_up(longest, multiple), shortest - 1, -multiple):
            answer(length, length)
    # As in a server, the longest comes first, so that the allocator has its memory.
    draw = random.Random(0)
    lengths = chain([longest], (draw.randint(shortest, longest) for _ in count()))

    def step():
        length = next(lengths)
        return answer(length, round_up(length, multiple))

    return step


@program("new-shapes", steps=36, warm_up=6, varying=True, further=("unaligned-size",))
def prefill(fix):
    config = LlamaConfig(
        hidden_size=2048,
        intermediate_size=5632,
        num_hidden_layers=8,
        num_attention_heads=16,
        num_key_value_heads=4,
        max_position_embeddings=4096,
    )
    model = build(LlamaForCausalLM, config, attn_implementation="eager").eval()

    @torch.no_grad()
    def first_token(length, padded_length):
        prompt = torch.randint(config.vocab_size, (1, padded_length), device=DEVICE)
        last = torch.tensor([length - 1], device=DEVICE)
        return model(prompt, logits_to_keep=last).logits.argmax(-1)

    return serving(first_token, 500, 4000, fix)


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


# The next six were chosen after the rules were written. Fit no rule to them.


class GatedBlock(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.up, self.down = nn.Linear(width, 6 * width), nn.Linear(3 * width, width)

    def forward(self, state):
        gate, value = self.up(self.norm(state)).chunk(2, -1)
        return state + self.down(functional.silu(gate) * value)


@program("no-tensor-cores", steps=40)
def compiled(fix):
    """A denoiser whose blocks share one compilation."""
    torch.set_float32_matmul_precision("high" if fix else "highest")
    width = 768
    with torch.device(DEVICE):
        model = nn.Sequential(*(GatedBlock(width) for _ in range(10))).eval()
        noisy = torch.randn(8192, width)
    for block in model:
        block.compile(options={"compile_threads": 1})
    return torch.no_grad()(lambda: model(noisy))


@program("no-tensor-cores", steps=50)
def solver(fix):
    """Newton's method for logistic regression, which converges with an inexact Hessian too."""
    torch.set_float32_matmul_precision("high" if fix else "highest")
    features, samples, ridge = 4096, 16384, 1.0
    with torch.device(DEVICE):
        data = torch.randn(features, samples) / features**0.5
        labels, weights = torch.rand(samples).round(), torch.zeros(features)

    def step():
        chances = torch.sigmoid(weights @ data)
        gradient = data @ (chances - labels) + ridge * weights
        hessian = (data * (chances * (1 - chances))) @ data.T
        hessian.diagonal().add_(ridge)
        factor = torch.linalg.cholesky(hessian)
        return weights.sub_(torch.cholesky_solve(gradient[:, None], factor)[:, 0])

    return step


@program("new-shapes", steps=48, varying=True)
def encoder(fix):
    """BERT embeds batches of texts, each padded to its longest."""
    torch.backends.cuda.enable_cudnn_sdp(True)  # PyTorch's default
    config, batch = BertConfig(), 64
    model = build(BertModel, config).eval()

    @torch.no_grad()
    def embed(length, padded_length):
        texts = torch.randint(config.vocab_size, (batch, padded_length), device=DEVICE)
        lengths = torch.linspace(length // 2, length, batch, device=DEVICE)
        mask = torch.arange(padded_length, device=DEVICE) < lengths[:, None]
        return model(texts, attention_mask=mask).pooler_output

    return serving(embed, 130, config.max_position_embeddings, fix)


@program("host-bound", steps=100)
def recurrent(fix):
    """An LSTM that forecasts from its own forecasts."""
    series, channels, width, horizon = 128, 32, 512, 168
    kind = {"device": DEVICE, "dtype": torch.float16}
    cell, head = nn.LSTMCell(channels, width, **kind), nn.Linear(width, channels, **kind)
    latest = torch.randn(series, channels, **kind)

    @torch.no_grad()
    def step():
        values, state = [latest], None
        for _ in range(horizon):
            state = cell(values[-1], state)
            values.append(head(state[0]))
        return torch.stack(values)

    return captured(step) if fix else step


@program("tiny-products", steps=120)
def points(fix):
    """Moves a cloud of Gaussians, each by its own 3 x 3 matrix, and bounds each one."""
    with torch.device(DEVICE):
        moves, axes = torch.randn(2, 3_000_000, 3, 3)
        centres, velocities = torch.randn(2, len(moves), 3)

    def product(left, right):
        return (left[..., None] * right[:, None]).sum(2) if fix else left @ right

    def step():
        centres.add_(velocities, alpha=0.01)
        moved = product(moves, axes)
        covariances = product(moved, moved.mT)
        reach = 3 * covariances.diagonal(dim1=1, dim2=2).sqrt()
        return centres - reach, centres + reach

    return step


@program("slow-layout", steps=50)
def quantized(fix):
    """An INT8 perceptron whose weights are stored with a row for each input."""
    batch, widths = 4096, 6 * [2048, 8192] + [2048]
    kind = {"device": DEVICE, "dtype": torch.int8}
    inputs = torch.randint(-127, 128, (batch, widths[0]), **kind)
    layers = [torch.randint(-127, 128, shape, **kind) for shape in pairwise(widths)]
    if fix:
        layers = [weights.T.contiguous().T for weights in layers]

    def step():
        state = inputs
        for weights in layers:
            sums = torch._int_mm(state, weights)
            state = (sums >> 12).clamp_(0, 127).to(torch.int8)
        return state

    return step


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
