"""Times the steps of the tests' models for the benchmarks; workers.py has the protocol."""

import argparse
import gc
import importlib
import os
import sys
import time
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/gpu"))
import workloads  # noqa: E402


def ns_per_step(step, wait, count, waits_each):
    # The untimed step shares the others' line: a call site of its own would be sampled more.
    for left in reversed(range(count + 1)):
        outputs = step()
        if waits_each or left in (0, count):
            wait(outputs)
        if left == count:
            start = time.perf_counter_ns()
    return (time.perf_counter_ns() - start) / count


def start_profiler():
    profiler = torch.profiler.profile(record_shapes=True)
    profiler.start()
    return profiler


def serve(requests, replies, profiled):
    loaded = module = step = profiler = None
    for request in requests:
        wanted, count = request.split()
        name = wanted.removesuffix("-waiting")
        if name != loaded:
            # A profiler stops collecting when its buffers are full, so each model gets a new one.
            if profiler:
                profiler.stop()
            step = profiler = None
            gc.collect()
            loaded, (module, step) = name, workloads.load(name, repeatable=False)
            profiler = start_profiler() if profiled else None
        ns = ns_per_step(step, module.wait, int(count), waits_each=name != wanted)
        # Every process's activations would not fit on the GPU at once.
        torch.cuda.empty_cache()
        print(ns, file=replies, flush=True)
    if profiler:
        # Digesting the last profile would take seconds, and nobody reads it.
        os._exit(0)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--profile", action="store_true", help="run under torch.profiler")
parser.add_argument("requests")
parser.add_argument("replies")
options = parser.parse_args()
with open(options.requests) as requests, open(options.replies, "w") as replies:
    # The slow part of starting, which every process does at the same time.
    models = importlib.import_module("workloads.models")
    for config in models.GPT2, models.LLAMA:
        importlib.import_module(type(config).__module__.replace("configuration_", "modeling_"))
    torch.cuda.synchronize()
    print(os.getpid(), file=replies, flush=True)
    serve(requests, replies, options.profile)
