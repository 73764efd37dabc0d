"""GPT-2 training and Llama decoding in BF16, with random weights."""

import os

import torch
from transformers import AutoModelForCausalLM, GPT2Config, LlamaConfig, StaticCache

from workloads.in_torch import DEVICE, captured, configure, to_bytes, wait

__all__ = ["configure", "to_bytes", "wait"]

GPT2, GPT2_TOKENS = GPT2Config(), (8, 1024)
LLAMA = LlamaConfig(
    num_hidden_layers=16,
    hidden_size=2048,
    intermediate_size=8192,
    num_attention_heads=32,
    num_key_value_heads=8,
)
LLAMA_BATCH, PROMPT_LENGTH, CONTEXT_LENGTH = 4, 128, 256


def build(config):
    with torch.device(DEVICE):
        return AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)


def gpt2_training(shape=GPT2_TOKENS):
    """GPT2_VOCABULARY pads the model's vocabulary."""
    vocabulary = int(os.environ.get("GPT2_VOCABULARY", GPT2.vocab_size))
    model = build(GPT2Config.from_dict(GPT2.to_dict() | {"vocab_size": vocabulary})).train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    tokens = torch.randint(GPT2.vocab_size, shape, device=DEVICE)
    # These weights' gradients have passed through every layer.
    first_layer = list(model.transformer.h[0].parameters())

    def step():
        loss = model(tokens, labels=tokens, use_cache=False).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return [loss.detach(), *first_layer]

    return step


def gpt2_short_training():
    """The same calls with so little work that any host sets the pace."""
    return gpt2_training((1, 128))


@torch.no_grad()
def prompted_llama(cache=None):
    """The model, its cache after a prompt, and the next tokens."""
    model = build(LLAMA).eval()
    prompt = torch.randint(LLAMA.vocab_size, (LLAMA_BATCH, PROMPT_LENGTH), device=DEVICE)
    output = model(prompt, past_key_values=cache, use_cache=True)
    return model, output.past_key_values, output.logits[:, -1:].argmax(-1)


def llama_decoding():
    model, cache, tokens = prompted_llama()

    @torch.no_grad()
    def step():
        if cache.get_seq_length() == CONTEXT_LENGTH:
            cache.crop(PROMPT_LENGTH - CONTEXT_LENGTH)
        logits = model(tokens, past_key_values=cache, use_cache=True).logits
        tokens.copy_(logits.argmax(-1))
        return [logits]

    return step


def llama_graph_decoding():
    model, cache, tokens = prompted_llama(StaticCache(config=LLAMA, max_cache_len=CONTEXT_LENGTH))
    lengths = [layer.cumulative_length for layer in cache.layers]
    slots = torch.arange(CONTEXT_LENGTH, device=DEVICE)

    # With its mask and position given, the model reads nothing back from the GPU.
    @torch.no_grad()
    def step():
        position = lengths[0].reshape(1, 1).clone()
        mask = (slots <= position).expand(LLAMA_BATCH, 1, 1, CONTEXT_LENGTH)
        logits = model(
            tokens, attention_mask=mask, position_ids=position, past_key_values=cache
        ).logits
        tokens.copy_(logits.argmax(-1))
        return [logits]

    replay, length = captured(step), int(lengths[0])

    def decode():
        nonlocal length
        if length == CONTEXT_LENGTH:
            length = PROMPT_LENGTH
            for layer_length in lengths:
                layer_length.fill_(length)
        length += 1
        return replay()

    return decode
