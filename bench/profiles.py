"""Where the workers' threads spend their time, by perf's samples.

A library's share of the samples varies far less on a busy host than a step's time does.
"""

import re
import signal
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path

from workers import row

RECORD = "perf", "record", "--quiet", "--all-cpus", "--no-buildid", "-ecpu-clock:I", "-F5000"
SAMPLE = re.compile(r" *(?P<thread>.*?) +(?P<pid>\d+) +\w+ (?P<function>.*) \((?P<file>.*)\)")
SHIM = "libgemmscope.so"


def read_samples(data, titles):
    """By title of the tool: the samples of each library, and of each of the shim's functions."""
    libraries, functions = defaultdict(Counter), defaultdict(Counter)
    script = ["perf", "script", "-i", data, "-F", "comm,pid,ip,sym,dso"]
    for line in subprocess.check_output(script, text=True, errors="replace").splitlines():
        sample = SAMPLE.fullmatch(line)
        title = sample and titles.get(int(sample["pid"]))
        if title and not sample["thread"].startswith("gemmscope-"):
            library = Path(sample["file"]).name
            libraries[title][library] += 1
            if library == SHIM:
                functions[title][sample["function"]] += 1
    return libraries, functions


def print_table(heading, counts, totals, file):
    row(heading, *counts, file=file)
    row(*(len(counts) + 1) * ["---"], file=file)
    for name, _ in sum(counts.values(), Counter()).most_common():
        row(name, *(f"{counts[tool][name] / totals[tool]:.2%}" for tool in counts), file=file)
    row("samples", *(str(counts[tool].total()) for tool in counts), file=file)
    print(file=file)


@contextmanager
def profiled(workers, path):
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "perf.data"
        with subprocess.Popen([*RECORD, "--output", data]) as perf:
            time.sleep(1)  # while it lists the processes
            if perf.poll() is not None:
                raise SystemExit("perf cannot record")
            try:
                yield
            finally:
                perf.send_signal(signal.SIGINT)
        libraries, functions = read_samples(data, {one.pid: one.tool.title for one in workers})
    totals = {tool: counts.total() for tool, counts in libraries.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "w") as file:
        print_table("Library", libraries, totals, file)
        print_table("The shim's function", functions, totals, file)
