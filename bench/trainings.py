"""Short trainings of small models for first_nan.py, healthy or with one planted fault."""

import random
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import timm
import torch
import torch._dynamo  # noqa: F401 (an optimizer would import it in every process)
import transformers
from timm.models import SwinTransformer, VisionTransformer
from torch import nn
from torch.nn import functional
from transformers import BertForMaskedLM, GPT2LMHeadModel, LlamaForCausalLM
from transformers.pytorch_utils import Conv1D

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/gpu"))
from workloads.oracle import Oracle, paused  # noqa: E402

WIDTH, DEPTH, HEADS, CLASSES, PIXELS = 128, 3, 4, 512, 32
TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
ARCHITECTURES = "llama", "gpt2", "bert", "vit", "swin"
FAULTS = "overflow", "between", "weight", "gradient"
GAIN = 256  # of a weight, so that a product with it can overflow


@dataclass
class Plan:
    seed: int
    architecture: str
    precision: str  # fp16 has a loss scaler
    checkpointing: str | None
    eager_attention: bool
    varying: bool
    updates: int  # before the fault, at least; or in all
    scale_bits: int
    growth_interval: int = 2000
    accumulation: int = 1
    ends_in_overflow: bool = False
    fault: str | None = None
    backward: bool = False  # the pass that the fault shows in
    once: bool = False
    updates_after: int = 0


def _any_plan(draw, architecture, precision, **rest):
    return Plan(
        seed=draw.getrandbits(31),
        architecture=architecture,
        precision=precision,
        checkpointing=draw.choice([None, None, "reentrant", "non-reentrant"]),
        eager_attention=draw.random() < 0.5,
        varying=draw.random() < 0.5,
        **rest,
    )


def faulty_plan(draw):
    """A scaler skips a bad update, so under one only a fault that goes on does lasting harm."""
    fault, precision = draw.choice(FAULTS), draw.choice(list(TYPES))
    scaled = precision == "fp16"
    # Nor does it let a parameter's bad gradient reach any product.
    backward = fault != "weight" and (draw.random() < 0.5 or (fault == "gradient" and scaled))
    return _any_plan(
        draw,
        draw.choice(ARCHITECTURES),
        precision,
        updates=draw.randint(0, 10),
        scale_bits=draw.choice([16, 24, 26]),
        fault=fault,
        backward=backward,
        once=not scaled and draw.random() < 0.5,
        updates_after=draw.randint(10, 14) if scaled else draw.randint(3, 6),
    )


def healthy_plan(draw):
    scale_bits, growth_interval = draw.choice([(16, 2000), (32, 2000), (26, 2), (26, 3)])
    return _any_plan(
        draw,
        draw.choice([*ARCHITECTURES, "masked"]),
        draw.choice(["fp32", "bf16", *6 * ["fp16"]]),
        updates=scale_bits - draw.randint(6, 10),
        scale_bits=scale_bits,
        growth_interval=growth_interval,
        accumulation=draw.choice([1, 1, 2, 3]),
        ends_in_overflow=growth_interval < 10 and draw.random() < 0.5,
    )


class Masked(nn.Module):
    """PyTorch's own attention hands its mask of minus infinity to the product, as C."""

    def __init__(self):
        super().__init__()
        self.embedding, self.head = nn.Embedding(CLASSES, WIDTH), nn.Linear(WIDTH, CLASSES)
        self.blocks = nn.ModuleList(
            nn.MultiheadAttention(WIDTH, HEADS, batch_first=True) for _ in range(DEPTH)
        )

    def forward(self, tokens):
        x = self.embedding(tokens)
        mask = nn.Transformer.generate_square_subsequent_mask(x.shape[1], x.device)
        for block in self.blocks:
            x = x + block(x, x, x, attn_mask=mask)[0]
        return self.head(x)


def _language_model(plan):
    kind, sizes = {
        "llama": (LlamaForCausalLM, {"intermediate_size": 2 * WIDTH, "num_key_value_heads": 2}),
        "gpt2": (GPT2LMHeadModel, {}),
        "bert": (BertForMaskedLM, {"intermediate_size": 2 * WIDTH}),
    }[plan.architecture]
    config = kind.config_class(
        vocab_size=CLASSES,
        hidden_size=WIDTH,
        num_hidden_layers=DEPTH,
        num_attention_heads=HEADS,
        tie_word_embeddings=False,
        use_cache=False,
        attn_implementation="eager" if plan.eager_attention else "sdpa",
        **sizes,
    )
    model = kind(config)
    if plan.checkpointing:
        model.gradient_checkpointing_enable({"use_reentrant": plan.checkpointing == "reentrant"})
    return model


def _vision_model(plan):
    timm.layers.set_fused_attn(not plan.eager_attention, experimental=not plan.eager_attention)
    timm.layers.set_reentrant_ckpt(plan.checkpointing == "reentrant")
    sizes = {"img_size": PIXELS, "patch_size": 4, "num_classes": CLASSES}
    if plan.architecture == "vit":
        model = VisionTransformer(embed_dim=WIDTH, depth=DEPTH, num_heads=HEADS, **sizes)
    else:
        model = SwinTransformer(
            embed_dim=WIDTH // 2, depths=(2, 1), num_heads=(2, 4), window_size=4, **sizes
        )
    model.set_grad_checkpointing(bool(plan.checkpointing))
    return model


def _text(shape, device):
    return torch.randint(CLASSES, shape, device=device)


def _language_loss(model, rows, length, device):
    tokens = _text((rows, length), device)
    kept = torch.arange(length, device=device) < length - torch.arange(rows, device=device)[:, None]
    return model(tokens, attention_mask=kept.long(), labels=tokens.where(kept, -100)).loss


def _vision_loss(model, rows, _length, device):
    images = torch.randn(rows, 3, PIXELS, PIXELS, device=device)
    return functional.cross_entropy(model(images), _text((rows,), device))


def _masked_loss(model, rows, length, device):
    tokens = _text((rows, length), device)
    return functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())


# By architecture: what builds the model, and what gives its loss on a random batch.
KINDS = {
    **dict.fromkeys(["llama", "gpt2", "bert"], (_language_model, _language_loss)),
    **dict.fromkeys(["vit", "swin"], (_vision_model, _vision_loss)),
    "masked": (lambda plan: Masked(), _masked_loss),
}


class Fault:
    """Each is planted so that no other layer's product can meet it before the chosen layer's."""

    def __init__(self, plan, model, draw):
        self.plan, self.hooks = plan, []
        self.name, self.layer = draw.choice(
            [pair for pair in model.named_modules() if isinstance(pair[1], nn.Linear | Conv1D)]
        )
        self.value = torch.nan if plan.fault == "between" else draw.choice([torch.nan, torch.inf])
        self.position = draw.random()
        # The optimizer puts a parameter's bad gradient into the weight, for the next step to meet.
        self.is_late = plan.fault == "gradient" and not plan.backward

    def place(self, step):
        return self.name, "backward" if self.plan.backward else "forward", step + self.is_late

    def _spoiled(self, tensor):
        if self.plan.fault == "overflow":
            largest = torch.finfo(TYPES[self.plan.precision]).max / 2
            return (tensor.float() / tensor.detach().abs().max() * largest).to(tensor.dtype)
        added = tensor.new_zeros(tensor.shape)
        added.view(-1)[int(self.position * added.numel())] = self.value
        return tensor + added

    def _change_input(self, change):
        self.hooks.append(self.layer.register_forward_pre_hook(lambda _, x: change(x[0])))

    def _spoil_gradient(self, _layer, _inputs, output):
        if output.requires_grad:
            output.register_hook(self._spoiled)

    @torch.no_grad()
    def plant(self):
        weight, overflows = self.layer.weight, self.plan.fault == "overflow"
        if overflows:
            weight.mul_(GAIN)
        if self.plan.fault == "weight":
            weight.copy_(self._spoiled(weight))
        elif self.is_late:
            self.hooks.append(weight.register_hook(self._spoiled))
        elif self.plan.backward:
            self.hooks.append(self.layer.register_forward_hook(self._spoil_gradient))
            if overflows:
                self._change_input(lambda x: x / GAIN)
        else:
            self._change_input(self._spoiled)

    def end_step(self):
        while self.plan.once and self.hooks:
            self.hooks.pop().remove()


class Training:
    def __init__(self, plan, device):
        torch.manual_seed(plan.seed)
        self.plan, self.device, self.draw = plan, device, random.Random(plan.seed)
        build, self.loss = KINDS[plan.architecture]
        self.model = build(plan).to(device).train()
        optimizer = self.draw.choice([torch.optim.AdamW, torch.optim.SGD])
        self.optimizer = optimizer(self.model.parameters(), lr=1e-4)
        self.scaler = torch.amp.GradScaler(
            device,
            init_scale=2.0**plan.scale_bits,
            growth_interval=plan.growth_interval,
            enabled=plan.precision == "fp16",
        )
        self.skipped = []  # whether the scaler skipped each update

    def update(self):
        plan, scale = self.plan, self.scaler.get_scale()
        self.optimizer.zero_grad()
        for _ in range(plan.accumulation):
            shape = (
                (self.draw.randint(3, 5), self.draw.randint(16, 48)) if plan.varying else (4, 32)
            )
            with torch.autocast(self.device, TYPES[plan.precision], plan.precision != "fp32"):
                loss = self.loss(self.model, *shape, self.device) / plan.accumulation
            self.scaler.scale(loss).backward()
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.skipped.append(self.scaler.get_scale() < scale)

    def has_finite_weights(self):
        return bool(nn.utils.parameters_to_vector(self.model.parameters()).isfinite().all())

    def run_healthy(self):
        for _ in range(self.plan.updates):
            self.update()
        while self.plan.ends_in_overflow and self.scaler.is_enabled() and not self.skipped[-1]:
            self.update()
        return {"as_planned": self.has_finite_weights() and not all(self.skipped)}

    def run_faulty(self):
        plan, fault = self.plan, Fault(self.plan, self.model, self.draw)
        # Straight after a planned overflow, nobody could say in which step the fault began.
        for step in count(1):
            is_settled = not self.scaler.is_enabled() or self.skipped[-2:] == [False, False]
            if step > plan.updates and is_settled:
                break
            self.update()
        was_healthy = self.has_finite_weights()
        fault.plant()
        for _ in range(plan.updates_after):
            self.update()
            fault.end_step()
        lasted = all(self.skipped[step - 1 :]) or not self.has_finite_weights()
        return {"as_planned": was_healthy and lasted, "truth": fault.place(step)}


def first_lasting(oracle):
    """The first product that was not finite, of those whose place stayed so in every later step."""
    first, lasting = None, oracle.not_finite[oracle.step]
    for step in range(oracle.step, 0, -1):
        if not (lasting := [place for place in oracle.not_finite[step] if place in lasting]):
            break
        first = *lasting[0], step
    return first


def train(plan, device, watched):
    """What is known of the run without gemmscope. A watched run is not recorded."""
    transformers.logging.set_verbosity_error()
    torch.set_num_threads(1)
    # cuDNN's attention builds a plan for every new length.
    torch.backends.cuda.enable_cudnn_sdp(False)
    training = Training(plan, device)
    with ExitStack() as contexts:
        if watched:
            contexts.enter_context(paused())
            oracle = contexts.enter_context(Oracle(training.model))
        facts = training.run_faulty() if plan.fault else training.run_healthy()
    facts["skipped"] = training.skipped
    if watched:
        # cuDNN may use cuBLAS for a convolution, out of the oracle's sight.
        unseen = [
            name for name, one in training.model.named_modules() if isinstance(one, nn.Conv2d)
        ]
        facts |= {"oracle": first_lasting(oracle), "counts": oracle.counts, "unseen": unseen}
    return facts
