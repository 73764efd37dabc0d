"""Holds the findings about speed against what the fixes really give. Needs a GPU.

Traces go into a folder, and a part whose traces are there already is only judged again.
"""

import argparse
import fcntl
import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(SOURCE / "tests/gpu"), str(SOURCE / "tests/analyzer/speed")]

from judging import score, without_replays  # noqa: E402


@contextmanager
def gpu_alone():
    """The parts start together, since Python takes longer to start than they take to run."""
    with (options.folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def output(*command, **variables):
    run = subprocess.run(
        list(map(str, command)), env=os.environ | variables, capture_output=True, text=True
    )
    if run.returncode:
        sys.exit(f"{command} ended with {run.returncode}:\n{run.stderr[-2000:]}")
    return run.stdout


def gemmscope(*arguments, **variables):
    return output(options.build / "gemmscope", *arguments, **variables)


def report(trace):
    return json.loads(gemmscope("report", "--format", "json", trace))


def replay(trace):
    start = time.monotonic()
    gemmscope("replay", "--limit=none", trace)
    trace.with_suffix(".seconds").write_text(f"{time.monotonic() - start:.1f}")


def slow(found):
    return [finding for finding in found["findings"] if finding["kind"] == "slow"]


def cases():
    trace, times = options.folder / "cases", options.folder / "cases.times"
    program = options.build / "tests/gpu/programs/slow"
    if not trace.exists():
        with gpu_alone():
            gemmscope("run", "-o", trace, "--", program, "run")
            replay(trace)
            fixes = [f["fix"] for f in report(trace)["findings"] if "poor_tile" in f["regions"]]
            rank = re.findall(r"use number (\d+)", str(fixes)) or [1]
            times.write_text(output(program, "time", rank[0]))
    lines = ["case           rule               predicted  in the program   off"]
    findings = report(trace)["findings"]
    for name, before, after in map(str.split, times.read_text().splitlines()):
        real = float(before) / float(after)
        finding = next((f for f in findings if name in f["regions"] and f["speedup"]), {})
        rule, predicted = finding.get("rule", "none"), finding.get("speedup", 1)
        lines.append(
            f"{name:14} {rule:18} {predicted:9.2f} {real:15.2f} {predicted / real - 1:+6.1%}"
        )
    return lines


def records(trace):
    return [json.loads(line) for path in trace.iterdir() for line in path.open() if line.strip()]


def model(name, workload, **variables):
    trace = options.folder / name
    if not trace.exists():
        steps = sys.executable, __file__, options.folder, "--steps-of", workload
        gemmscope("run", "-o", trace, "--", *steps, **variables)
        with gpu_alone():
            replay(trace)
    bare = trace.with_suffix(".jsonl")
    bare.write_text(without_replays(records(trace)))
    return report(bare), report(trace), trace.with_suffix(".seconds").read_text()


def models():
    with ThreadPoolExecutor() as pool:
        plain = pool.submit(model, "gpt2", "gpt2")
        padded = pool.submit(model, "gpt2-padded", "gpt2", GPT2_VOCABULARY="50264")
        llama = pool.submit(model, "llama", "llama")
    (estimated, measured, seconds), padded, llama = plain.result(), padded.result(), llama.result()
    real = measured["total_ns"] - padded[1]["total_ns"]
    lines = [f"GPT-2: padding saves {real / 1e6:.1f} ms of GEMM time; replay took {seconds} s"]
    for name, found in ("trace alone", estimated), ("replay", measured):
        first = found["findings"][0]
        lines.append(
            f"  {name}: {len(slow(found))} slow; first {first['fix'].split('.')[0]!r} in"
            f" {len(first['problems'])} problems, {first['saved_ns'] / 1e6:.1f} ms,"
            f" {first['saved_ns'] / real - 1:+.1%}"
        )
    for name, (before, after, _) in ("padded GPT-2", padded), ("Llama", llama):
        lines.append(f"{name}: {len(slow(before))} slow, and {len(slow(after))} after replay")
    return lines


def survey():
    trace = options.folder / f"survey-{options.seed}"
    if not trace.exists():
        with gpu_alone():
            program = options.build / "tests/analyzer/speed/survey", options.seed, 0, options.count
            gemmscope("run", "-o", trace, "--", *program)
            replay(trace)
    bare = trace.with_suffix(".jsonl")
    bare.write_text(without_replays(records(trace)))
    return [f"survey of seed {options.seed}: {score(records(trace), report(bare))}"]


def run_steps(workload):
    import torch
    import workloads.models

    with gpu_alone():
        _, step = workloads.load(workload, repeatable=False)
        for _ in range(10):
            step()
        torch.cuda.synchronize()


PARTS = {"cases": cases, "models": models, "survey": survey}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--part", action="append", choices=PARTS, help="default: all")
parser.add_argument("--build", type=Path, default=SOURCE / "build")
parser.add_argument("--seed", type=int, default=9103, help="of the survey")
parser.add_argument("--count", type=int, default=300, help="of the survey's problems")
parser.add_argument("--steps-of", help=argparse.SUPPRESS)
options = parser.parse_args()
options.folder.mkdir(parents=True, exist_ok=True)
if options.steps_of:
    run_steps(options.steps_of)
else:
    # The cases are paced in part by the host, so they wait until nothing else keeps it busy.
    names = options.part or PARTS
    with ThreadPoolExecutor() as pool:
        for part in [pool.submit(PARTS[name]) for name in names if name != "cases"]:
            print(*part.result(), sep="\n", flush=True)
    if "cases" in names:
        print(*cases(), sep="\n")
