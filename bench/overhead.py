#!/usr/bin/env python3
"""Measures what gemmscope and other tools add to a program, and prints a Markdown table.

Each tool has processes of its own, which all stay alive and take turns on one core, in a new order
each round. A turn gives the mean of its calls or steps. A small GEMM's figure is host time alone;
a model's includes waiting for the GPU. "Added" compares turns of the same round. It needs an idle
GPU, with about 60 GB for `gpt2`, and PyTorch and transformers for the models.
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median

from profiles import profiled
from workers import CORES, Worker, all_tools, each, figure, row, spread

HERE = Path(__file__).resolve().parent


@dataclass
class Workload:
    title: str
    program: str
    count: int  # in a turn
    unit: str
    at_once: int = 64  # how many processes may warm up together


WORKLOADS = {
    "classic": Workload("cublasGemmEx", "small", 2000, "us"),
    "lt": Workload("cublasLtMatmul", "small", 2000, "us"),
    "lt-anew": Workload("cublasLtMatmul, described anew", "small", 1400, "us"),
    "gpt2": Workload("GPT-2 training step", "model", 3, "ms", at_once=3),
    "gpt2-short": Workload("GPT-2 on 128 tokens", "model", 3, "ms"),
    "llama": Workload("Llama decoding step", "model", 6, "ms"),
    "llama-graph": Workload("Llama decoding step, CUDA graph", "model", 12, "ms"),
    "llama-graph-waiting": Workload("The same, waiting for each step", "model", 12, "ms"),
    "jax": Workload("JAX, five products", "model", 500, "us"),
    "cupy": Workload("CuPy, six products", "model", 200, "us"),
    "double": Workload("FP64 and complex", "model", 300, "us"),
    "fp8": Workload("FP8", "model", 500, "us"),
    "tiny": Workload("Tiny batches and skinny shapes", "model", 250, "us"),
    "convolutional": Workload("ResNet-18 training step", "model", 6, "ms"),
    "experts": Workload("Experts with ever new shapes", "model", 6, "ms"),
}
WARM_UP_TURNS = 4  # enough to pass gemmscope's first, dense samples
PROFILED_ROUNDS = 4

# The others add so much that the noise between processes does not matter.
CLOSE_TO_NOISE = "none", "default", "off", "layers", "budget", "fix"


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add, tools = parser.add_argument, list(all_tools(HERE))
    add("--build", type=Path, default=HERE.parent / "build", help="the build folder")
    add("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    add("--tools", nargs="+", choices=tools, default=tools)
    add("--rounds", type=int, default=7)
    add("--processes", type=int, default=1, help=f"for each of {CLOSE_TO_NOISE}")
    add("--core", type=int, default=max(CORES), choices=sorted(CORES))
    add("--json", type=Path, help="write every turn's nanoseconds here")
    add("--profile", type=Path, help="a folder for perf's profiles of further rounds; needs root")
    options = parser.parse_args()
    if options.rounds < 2 or options.processes < 1:
        parser.error("it takes two rounds and one process at least")
    if options.profile and not shutil.which("perf"):
        parser.error("--profile needs perf on PATH")
    if not shutil.which("nsys") and any(tool.startswith("nsys") for tool in options.tools):
        print("Nsight Systems is left out: nsys is not on PATH", file=sys.stderr)
        options.tools = [tool for tool in options.tools if not tool.startswith("nsys")]
    return options


def start_workers(options, folder):
    """By program, then by tool: a list of workers."""
    build = options.build.resolve()
    tools = all_tools(build)
    commands = {
        "small": [build / "bench/small_gemm"],
        "model": [sys.executable, HERE / "model_steps.py"],
    }
    return {
        program: {
            name: [
                Worker(tools[name], commands[program], folder / f"{program}-{name}-{copy}")
                for copy in range(options.processes if name in CLOSE_TO_NOISE else 1)
            ]
            for name in dict.fromkeys(["none", *options.tools])
            if program == "model" or not tools[name].arguments
        }
        for program in {WORKLOADS[name].program for name in options.workloads}
    }


def flattened(lists):
    return [item for items in lists for item in items]


def take_turns(name, workers, rounds, core):
    turns, order = {worker: [] for worker in workers}, random.Random(0)
    for _ in range(rounds):
        for worker in order.sample(workers, len(workers)):
            turns[worker].append(worker.ask(name, WORKLOADS[name].count, {core}))
    return turns


def measure(name, team, options):
    """By title of the tool, then by process: each round's nanoseconds."""
    workload, workers = WORKLOADS[name], flattened(team.values())
    each(
        lambda worker: worker.ask(name, WARM_UP_TURNS * workload.count, CORES),
        workers,
        workload.at_once,
    )
    turns = take_turns(name, workers, options.rounds, options.core)
    return {
        copies[0].tool.title: [turns[worker] for worker in copies]
        for copies in team.values()
        if not any(worker.problem for worker in copies)
    }


def added(processes, bare, rounds):
    return [turns[i] - median(base[i] for base in bare) for i in rounds for turns in processes]


def shares(processes, bare):
    """The median share added, and its 95% interval, from drawing rounds and processes anew.

    Drawing both counts a turn's noise more than once, so the interval errs on the wide side.
    """
    choices, rounds = random.Random(0).choices, range(len(bare[0]))
    drawn = sorted(
        median(added(*(choices(these, k=len(these)) for these in (processes, bare, rounds))))
        for _ in range(1000)
    )
    figures = median(added(processes, bare, rounds)), drawn[25], drawn[-25]
    return (ns / median(flattened(bare)) for ns in figures)


def print_rows(workload, results):
    unit = workload.unit
    if "no tool" not in results:
        return
    bare = results["no tool"]
    for title, processes in results.items():
        differences = added(processes, bare, range(len(bare[0])))
        costs = (
            spread(differences, unit, "+"),
            "{:+.2%} ({:+.2%} to {:+.2%})".format(*shares(processes, bare)),
            figure(fmean(flattened(processes)) - fmean(flattened(bare)), unit, "+"),
        )
        row(
            f"{workload.title}, {workload.unit}",
            title,
            spread(flattened(processes), unit),
            *(("", "", "") if title == "no tool" else costs),
            ", ".join(figure(median(turns), unit) for turns in processes),
        )


def run(options, teams, workers):
    start, results = time.monotonic(), {}

    def progress(what):
        print(f"[{time.monotonic() - start:.0f} s: {what}]", file=sys.stderr)

    each(Worker.wait_until_ready, workers)
    progress("started")
    row(
        "Workload",
        "Tool",
        "Median (quartiles)",
        "Added",
        "Share (95% interval)",
        "Mean added",
        "Each process",
    )
    row(*7 * ["---"])
    for name in options.workloads:
        team = teams[WORKLOADS[name].program]
        results[name] = measure(name, team, options)
        print_rows(WORKLOADS[name], results[name])
        progress(name)
        if options.json:
            options.json.write_text(json.dumps(results))
        if options.profile:
            with profiled(workers, options.profile / f"{name}.md"):
                take_turns(name, flattened(team.values()), PROFILED_ROUNDS, options.core)
    each(Worker.finish, workers)
    progress("finished")


def main():
    options = parse_options()
    with tempfile.TemporaryDirectory(prefix="gemmscope-bench-") as folder:
        teams = start_workers(options, Path(folder))
        workers = flattened(copies for team in teams.values() for copies in team.values())
        try:
            run(options, teams, workers)
        finally:
            each(Worker.kill, workers)
            problems = [worker.problem for worker in workers if worker.problem]
            print(*problems, sep="\n", file=sys.stderr)
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
