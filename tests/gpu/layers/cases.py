"""PyTorch programs whose products have known layers and steps: cases.py CASE [WORD...].

Each prints what it knows without gemmscope, as JSON after the word "facts".
"""

import ctypes
import hashlib
import json
import os
import random
import sys
import time
from contextlib import contextmanager
from itertools import count, takewhile
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from workloads.in_torch import DEVICE, captured, configure, to_bytes  # noqa: E402
from workloads.oracle import Oracle, paused  # noqa: E402

WIDTH, WORDS = 128, 512
FAULTY_STEP = 26
PATIENCE_SECONDS = 20


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.mix = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.activation = functional.gelu

    def forward(self, x):
        queries, keys, values = self.mix(self.norm(x)).chunk(3, -1)
        x = x + (queries @ keys.mT / WIDTH).softmax(-1) @ values
        return x + self.down(self.activation(self.up(self.norm(x))))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding, self.head = nn.Embedding(WORDS, WIDTH), nn.Linear(WIDTH, WORDS)
        self.blocks = nn.ModuleList(Block() for _ in range(8))
        self.reentrant = None  # or whether its checkpoints are

    def forward(self, tokens):
        x = self.embedding(tokens)
        for block in self.blocks:
            if self.reentrant is None:
                x = block(x)
            else:
                x = checkpoint(block, x, use_reentrant=self.reentrant)
        return self.head(x)


def text(length=64):
    return torch.randint(WORDS, (4, length), device=DEVICE)


def loss_of(model, dtype=torch.bfloat16):
    tokens = text()
    with torch.autocast(DEVICE, dtype):
        return functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())


def steps(how_many):
    """From 1. An endless program gives up in the end, if nothing stops it."""
    if how_many != "endless":
        return range(1, int(how_many) + 1)
    end = time.monotonic() + PATIENCE_SECONDS
    return takewhile(lambda step: step <= FAULTY_STEP or time.monotonic() < end, count(1))


def update(scaler, optimizer, loss):
    """Whether the scaler skipped it."""
    scale = scaler.get_scale()
    scaler.scale(loss).backward()
    scaler.step(optimizer)
    scaler.update()
    optimizer.zero_grad()
    return scaler.get_scale() < scale


def first_nan(fault, how_many=40):
    model, dtype = Net().to(DEVICE), torch.float16 if fault == "overflow" else torch.bfloat16
    optimizer, block = torch.optim.AdamW(model.parameters(), 1e-4), model.blocks[5]
    scaler = torch.amp.GradScaler(DEVICE, init_scale=2.0**30, enabled=fault == "overflow")
    skipped = []
    for step in steps(how_many):
        if step == FAULTY_STEP and fault == "overflow":
            block.down.weight.data.mul_(1e6)  # each weight still fits FP16
        elif step == FAULTY_STEP:
            block.activation = {
                "forward": torch.log,
                "backward": lambda x: (x * (x > 0)).sqrt(),  # whose slope at 0 is infinite
            }[fault]
        if update(scaler, optimizer, loss_of(model, dtype)):
            skipped.append(step)
    return {"skipped": skipped}


def weight_gradient(how_many=3):
    """From the third step on, the gradient is a sum of which cuBLAS 13.1 drops the last terms."""
    model = nn.Sequential()
    model.add_module("adapter", nn.Linear(64, 64, bias=False))
    model.to(DEVICE, torch.bfloat16)
    for step in steps(how_many):
        inputs, gradient = torch.randn(2, 1024 if step < 3 else 43528, 64, device=DEVICE).bfloat16()
        model.zero_grad()
        model(inputs).backward(gradient)
        if step == 3:
            exact = gradient.cpu().double().T @ inputs.cpu().double()
            error = (model.adapter.weight.grad.cpu() - exact).norm() / exact.norm()
    return {"drops_terms": bool(error > 2**-7)}


def counted(model, run):
    """Runs twice: for gemmscope, and then for the oracle."""
    facts = run() or {}
    with paused(), Oracle(model) as oracle:
        run()
    return facts | {"counts": oracle.counts}


def lora():
    from peft import LoraConfig, get_peft_model
    from transformers import LlamaConfig, LlamaForCausalLM

    sizes = {"hidden_size": 256, "intermediate_size": 704, "num_attention_heads": 4}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=WORDS + 1, num_hidden_layers=2, **sizes))
    model.gradient_checkpointing_enable({"use_reentrant": False})
    adapters = LoraConfig(r=12, target_modules=["q_proj", "down_proj"], task_type="CAUSAL_LM")
    model = get_peft_model(model, adapters).to(DEVICE).train()
    optimizer = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], 1e-4)
    scaler = torch.amp.GradScaler(DEVICE, init_scale=2.0**28)

    def run():
        skipped = []
        for length in random.Random(0).sample(range(70, 140), 16):
            tokens = text(length)
            with torch.autocast(DEVICE, torch.float16):
                loss = model(input_ids=tokens, labels=tokens, use_cache=False).loss
            skipped.append(update(scaler, optimizer, loss))
        return {"skipped": skipped}

    return counted(model, run)


def three_steps(way):
    model = outermost = Net().to(DEVICE)
    model.reentrant = {"reentrant": True, "non-reentrant": False}.get(way)
    if way == "ddp":
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        store = torch.distributed.HashStore()
        torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
        outermost = nn.parallel.DistributedDataParallel(model)

    def run():
        for _ in range(3):
            loss_of(outermost).backward()

    facts = counted(model, run)
    if way == "ddp":
        torch.distributed.destroy_process_group()
    return facts


@contextmanager
def own_region(name):
    process = ctypes.CDLL(None)
    process.gemmscope_v1_region_begin(name.encode())
    yield
    process.gemmscope_v1_region_end()


def regions():
    model = Net().to(DEVICE)
    ways = {
        "by_nvtx": torch.cuda.nvtx.range,
        "by_record_function": torch.profiler.record_function,
        "by_gemmscope": own_region,
    }
    for name, region in ways.items():
        with region(name):
            loss_of(model).backward()
    with paused(), Oracle(model) as oracle:
        loss_of(model).backward()
    return {"calls_in_a_step": oracle.counts.total()}


@torch.no_grad()
def graph():
    """One eager step, a capture and 20 launches, of which the sixth meets a bad weight."""
    model, tokens = Net().to(DEVICE), text()
    replay = captured(lambda: model(tokens))
    for launch in steps(20):
        if launch == 6:
            model.blocks[5].down.weight[3, 3] = torch.nan
        replay()
    with paused(), Oracle(model) as oracle:
        model(tokens)
    return {"counts": {place: 21 * calls for place, calls in oracle.counts.items()}}


def compiled():
    from torch._dynamo.utils import counters
    from torch._inductor.utils import run_and_get_code

    # With no reduction and no padding, nothing is left that Inductor would choose by timing it.
    layers = [nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(2)]
    model = nn.Sequential(layers[0], nn.GELU(), layers[1]).to(DEVICE)
    fast = torch.compile(model, options={"compile_threads": 1, "shape_padding": False})

    def run():
        for _ in range(3):
            outputs = fast(torch.randn(256, WIDTH, device=DEVICE))
            outputs.backward(torch.ones_like(outputs))
        return b"".join(map(to_bytes, [outputs, *(layer.weight.grad for layer in layers)]))

    bits, sources = run_and_get_code(run)
    return {
        "bits": hashlib.sha256(bits).hexdigest(),
        "graphs": counters["stats"]["unique_graphs"],
        "breaks": sum(counters["graph_break"].values()),
        "code": [source.replace(os.environ["TORCHINDUCTOR_CACHE_DIR"], "") for source in sources],
    }


def dropped_output_scale():
    """PyTorch takes a scale for the result, and does not hand it to cuBLAS."""
    a, b = (4 * torch.randn(2, 256, 1024, device=DEVICE)).to(torch.float8_e4m3fn)
    one = torch.ones((), device=DEVICE)
    result = torch._scaled_mm(a, b.T, one, one, scale_result=one / 16, out_dtype=a.dtype)
    return {"largest": result.float().abs().max().item()}


if __name__ == "__main__":
    configure(repeatable=False)
    torch.set_num_threads(1)
    print("facts", json.dumps(globals()[sys.argv[1]](*sys.argv[2:])), flush=True)
    torch.cuda.synchronize()
