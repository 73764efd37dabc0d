"""Framework programs for the tests and benchmarks, on random data.

A workload is a function that sets itself up and returns its step. A step returns its output arrays
without waiting for the GPU. Each module has `configure(repeatable)`, `to_bytes(array)` and
`wait(outputs)`.
"""

import importlib

# name: module, function, the packages that it needs
WORKLOADS = {
    "gpt2": ("models", "gpt2_training", ("torch", "transformers")),
    "gpt2-short": ("models", "gpt2_short_training", ("torch", "transformers")),
    "llama": ("models", "llama_decoding", ("torch", "transformers")),
    "llama-graph": ("models", "llama_graph_decoding", ("torch", "transformers")),
    "torch-eager": ("in_torch", "eager", ("torch",)),
    "torch-compiled": ("in_torch", "compiled", ("torch", "triton")),
    "torch-graph": ("in_torch", "graph", ("torch",)),
    "convolutional": ("varied", "convolutional", ("torch", "torchvision")),
    "experts": ("varied", "experts", ("torch",)),
    "double": ("varied", "double_and_complex", ("torch",)),
    "fp8": ("varied", "eight_bit", ("torch",)),
    "tiny": ("varied", "tiny_and_skinny", ("torch",)),
    "jax": ("in_jax", "products", ("jax",)),
    "cupy": ("in_cupy", "products", ("cupy",)),
}


def load(name, repeatable):
    """The workload's module and step. Repeatable runs agree bit for bit, and may be slower."""
    module_name, function, _ = WORKLOADS[name]
    module = importlib.import_module(f"{__name__}.{module_name}")
    module.configure(repeatable)
    return module, getattr(module, function)()
