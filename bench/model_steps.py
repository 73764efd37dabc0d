"""Times the steps of the tests' models for the benchmarks; workers.py has the protocol."""

import argparse
import gc
import importlib
import os
import re
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from types import FunctionType

import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/gpu"))
import workloads  # noqa: E402
from workloads.oracle import paused  # noqa: E402

# gemmscope follows modules through this function object, even in a pause, and not through a copy.
CALL_MODULE = torch.nn.Module._call_impl
UNSEEN_CALL_MODULE = FunctionType(CALL_MODULE.__code__, CALL_MODULE.__globals__)


def in_sight(workload):
    """NAME-unseen runs out of gemmscope's sight. NAME-seen disturbs Python's caches as much."""
    is_unseen = workload.endswith("-unseen")
    if is_unseen or workload.endswith("-seen"):
        torch.nn.Module._call_impl = UNSEEN_CALL_MODULE if is_unseen else CALL_MODULE
    return paused() if is_unseen else nullcontext()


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
        name = re.sub("-(waiting|seen|unseen)$", "", wanted)
        if name != loaded:
            # A profiler stops collecting when its buffers are full, so each model gets a new one.
            if profiler:
                profiler.stop()
            step = profiler = None
            gc.collect()
            loaded, (module, step) = name, workloads.load(name, repeatable=False)
            profiler = start_profiler() if profiled else None
        with in_sight(wanted):
            ns = ns_per_step(step, module.wait, int(count), wanted.endswith("-waiting"))
        # Every process's activations would not fit on the GPU at once.
        torch.cuda.empty_cache()
        print(ns, file=replies, flush=True)
    if profiler:
        # Digesting the last profile would take seconds, and nobody reads it.
        os._exit(0)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--profile", action="store_true", help="run under torch.profiler")
parser.add_argument("--detect-anomaly", action="store_true", help="have autograd look for NaN")
parser.add_argument("requests")
parser.add_argument("replies")
options = parser.parse_args()
torch.autograd.set_detect_anomaly(options.detect_anomaly)
with open(options.requests) as requests, open(options.replies, "w") as replies:
    # The slow part of starting, which every process does at the same time.
    models = importlib.import_module("workloads.models")
    for config in models.GPT2, models.LLAMA:
        importlib.import_module(type(config).__module__.replace("configuration_", "modeling_"))
    torch.cuda.synchronize()
    print(os.getpid(), file=replies, flush=True)
    serve(requests, replies, options.profile)
