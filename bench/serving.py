#!/usr/bin/env python3
"""What the default adds to a server's slow requests while new shapes arrive. It needs an idle GPU.

Runs with and without the shim take turns, and each row pools the requests of its runs.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median, quantiles

from workers import all_tools, row

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
parser.add_argument("--rounds", type=int, default=5)
parser.add_argument("--seconds", default="2")
parser.add_argument("--tools", nargs="+", default=["none", "default"])
parser.add_argument("--background", nargs="+", default=["0", "200"], help="milliseconds queued")
options = parser.parse_args()
tools = all_tools(options.build.resolve())


def requests(tool, background):
    """Each one's microseconds, and whether it was a new shape's first."""
    with tempfile.TemporaryDirectory(prefix="gemmscope-bench-") as folder:
        command = *tool.prefix, options.build.resolve() / "bench/serving", options.seconds
        done = subprocess.run(
            [*command, background],
            cwd=folder,
            env=os.environ | tool.environment,
            capture_output=True,
            check=True,
        )
    return [(int(ns) / 1000, new == b"1") for ns, new in map(bytes.split, done.stdout.splitlines())]


row("Background, ms", "Tool", "Requests", "Median, us", "p99", "p99.9", "New shape", "Slowest")
row(*8 * ["---"])
for background in options.background:
    pooled = {name: [] for name in options.tools}
    for turn in range(options.rounds):
        for name in options.tools[:: 1 if turn % 2 else -1]:
            pooled[name] += requests(tools[name], background)
    for name, served in pooled.items():
        times = [us for us, _ in served]
        marks = quantiles(times, n=1000)
        first = median(us for us, new in served if new)
        figures = median(times), marks[989], marks[998], first, max(times)
        row(background, tools[name].title, f"{len(times):,}", *(f"{us:,.0f}" for us in figures))
