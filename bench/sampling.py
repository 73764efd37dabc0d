#!/usr/bin/env python3
"""Holds the default's counts and median times against those of --timing=all, for each problem.

A second process under --timing=all shows how far two runs differ anyway. It needs an idle GPU.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from workers import CORES, Worker, all_tools, each, row

HERE = Path(__file__).resolve().parent
BUILD = Path(sys.argv[1] if sys.argv[1:] else HERE.parent / "build").resolve()
STEPS = {"gpt2": 30, "llama": 80, "llama-graph": 200}


def problems_of(worker):
    command = BUILD / "gemmscope", "report", "--format", "json", worker.folder / "gemmscope-traces"
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return {problem["id"]: problem for problem in report["problems"] if problem["calls"]}


def compare(title, ours, truth):
    timed = [key for key in truth if truth[key]["gpu_ns"]]
    errors = [abs((ours[key]["gpu_ns"] or 0) / truth[key]["gpu_ns"] - 1) for key in timed]
    worst = truth[timed[errors.index(max(errors))]]
    counts = [{key: problem["calls"] for key, problem in run.items()} for run in (ours, truth)]
    row(
        title,
        "equal" if counts[0] == counts[1] else "DIFFERENT",
        f"{sum(error <= 0.05 for error in errors)} of {len(errors)}",
        f"{median(errors):.1%}",
        f"{max(errors):.1%}",
        "{m} x {n} x {k}, {calls} calls".format_map(worst),
    )


with tempfile.TemporaryDirectory(prefix="gemmscope-bench-") as folder:
    tools, program = all_tools(BUILD), [sys.executable, HERE / "model_steps.py"]
    teams = {
        workload: [
            Worker(tools[name], program, Path(folder, f"{workload}-{place}"))
            for place, name in enumerate(["default", "all", "all"])
        ]
        for workload in STEPS
    }
    workers = [worker for team in teams.values() for worker in team]
    each(Worker.wait_until_ready, workers)
    for workload, team in teams.items():
        for worker in team:
            worker.ask(workload, STEPS[workload], CORES)
    each(Worker.finish, workers)
    row("Against --timing=all", "Counts", "Within 5%", "Median difference", "Largest", "For")
    row(*6 * ["---"])
    for workload, team in teams.items():
        sampled, truth, again = map(problems_of, team)
        compare(f"{workload}, default", sampled, truth)
        compare(f"{workload}, --timing=all", again, truth)
