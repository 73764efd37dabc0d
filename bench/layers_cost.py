#!/usr/bin/env python3
"""Measures what --layers adds to eager decoding, and what finding the first NaN adds to training.

Processes take short turns on one core, as in overhead.py. Two processes differ by more than
--layers may add, so each also takes every turn unseen, with recording paused and its modules called
past gemmscope's hook, and is held against itself. What gemmscope costs even then is only in the
coarser figure against other processes. It needs an idle GPU, PyTorch and transformers.
"""

import argparse
import random
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median

from overhead import HERE, flattened, shares
from workers import CORES, Worker, all_tools, each, figure, row

# How many processes each tool has.
TRAINING = {"none": 2, "verify": 1, "budget": 1, "anomaly": 1}
DECODING = {"none": 3, "default": 3, "layers": 4}
STEPS_IN_A_TURN = 3
TRAINING_ROUNDS = 7


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, default=HERE.parent / "build", help="the build folder")
    add("--seconds", type=float, default=35, help="for the turns of decoding")
    add("--core", type=int, default=max(CORES), choices=sorted(CORES))
    return parser.parse_args()


def warm_up(workload, workers, steps, at_once=None):
    each(lambda worker: worker.ask(workload, steps, CORES), workers, at_once)


def take_turns(requests, core, goes_on):
    """`requests` has each worker's workloads. Gives each turn's nanoseconds by both."""
    turns, order, rounds = defaultdict(list), random.Random(0), 0
    while goes_on(rounds):
        for worker in order.sample(list(requests), len(requests)):
            for workload in order.sample(requests[worker], len(requests[worker])):
                turns[worker, workload].append(worker.ask(workload, STEPS_IN_A_TURN, {core}))
                if worker.problem:
                    sys.exit(worker.problem)
        rounds += 1
    return turns


def percent(middle, low, high):
    return f"{middle:+.2%} ({low:+.2%} to {high:+.2%})"


def trimmed_mean(processes, draw):
    """Without each process's lowest and highest fifth, which the host's other work disturbs."""
    cut = len(processes[0]) // 5
    return fmean(flattened(sorted(draw(turns))[cut : len(turns) - cut] for turns in processes))


def with_interval(statistic):
    """Its value, and its 95% interval from drawing each process's turns anew."""
    choices = random.Random(0).choices
    drawn = sorted(statistic(lambda these: choices(these, k=len(these))) for _ in range(1000))
    return percent(statistic(list), drawn[25], drawn[-25])


def measure_training(team, options):
    workers = flattened(team.values())
    warm_up("gpt2", workers, 12, at_once=3)
    requests = dict.fromkeys(workers, ["gpt2"])
    turns = take_turns(requests, options.core, lambda rounds: rounds < TRAINING_ROUNDS)
    times = {tool: [turns[worker, "gpt2"] for worker in team[tool]] for tool in team}
    added = {tool: list(shares(times[tool], times["none"])) for tool in team}
    row("GPT-2 training step", "ms", "Added (95% interval)", "Of what detect_anomaly adds")
    row(*4 * ["---"])
    for tool, (worker, *_) in team.items():
        costs = percent(*added[tool]), f"{added[tool][0] / added['anomaly'][0]:.1%}"
        milliseconds = figure(median(flattened(times[tool])), "ms")
        row(worker.tool.title, milliseconds, *(("", "") if tool == "none" else costs))
    print(flush=True)


def measure_decoding(team, options):
    workers, both = flattened(team.values()), ["llama-seen", "llama-unseen"]
    warm_up("llama", workers, 80)
    # With no tool the two are the same, so that row shows the method's own error.
    end = time.monotonic() + options.seconds
    turns = take_turns(dict.fromkeys(workers, both), options.core, lambda _: time.monotonic() < end)
    times = {tool: [turns[worker, both[0]] for worker in team[tool]] for tool in team}
    own = {
        tool: [
            [on / off - 1 for on, off in zip(*(turns[worker, w] for w in both), strict=True)]
            for worker in team[tool]
        ]
        for tool in team
    }
    row("Llama decoding step", "ms in each process", "Against itself, unseen", "Against no tool")
    row(*4 * ["---"])
    for tool, (worker, *_) in team.items():
        row(
            worker.tool.title,
            ", ".join(figure(median(values), "ms") for values in times[tool]),
            with_interval(lambda draw, tool=tool: trimmed_mean(own[tool], draw)),
            "" if tool == "none" else percent(*shares(times[tool], times["none"])),
        )
    beyond = with_interval(
        lambda draw: trimmed_mean(own["layers"], draw) - trimmed_mean(own["default"], draw)
    )
    print(f"\n--layers adds {beyond} to the default, in {len(own['none'][0])} rounds.", flush=True)


def main():
    options = parse_options()
    tools, program = all_tools(options.build.resolve()), [sys.executable, HERE / "model_steps.py"]
    with tempfile.TemporaryDirectory(prefix="gemmscope-bench-") as folder:
        started = {
            tool: [Worker(tools[tool], program, Path(folder, f"{tool}-{i}")) for i in range(copies)]
            for tool, copies in (TRAINING | DECODING).items()
        }
        workers = flattened(started.values())
        try:
            each(Worker.wait_until_ready, workers)
            for measure, team in (measure_training, TRAINING), (measure_decoding, DECODING):
                measure({tool: started[tool][:copies] for tool, copies in team.items()}, options)
            each(Worker.finish, workers)
        finally:
            each(Worker.kill, workers)
    problems = [worker.problem for worker in workers if worker.problem]
    return "\n".join(problems) or 0


if __name__ == "__main__":
    sys.exit(main())
