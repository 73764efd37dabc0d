#!/usr/bin/env python3
"""Holds the share of the step that a report promises against what its fix gives in a whole program.

Each program of advised.py runs once under `gemmscope run`. It is then timed without it in one fresh
process, first as it is, and then with the fix of its top finding. A tuned program must get a short
report with no `slow` finding. It needs transformers, but --score needs only gemmscope.

A further fix has a row of its own, which counts only if it promises much and gives nothing. It is
timed in turns with the unfixed program, on inputs that both have met before. So that row leaves out
the host's cost of new shapes and of loading kernels, whose noise would hide a small gain.
"""

import argparse
import gc
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import mean, median
from unittest import mock

from workers import CORES, figure, in_child, row

HERE = Path(__file__).resolve().parent
TIMES = "times.json"
SHORT_REPORT_LINES = 40
PROMISE, TWO_POINTS = 0.05, 0.02
PROCESS_SECONDS = 40
FURTHER_TURNS = 2
# For the steps' thread, autograd's and gemmscope's own.
PROGRAM_CORES = sorted(CORES)[-4:]


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, default=HERE.parent / "build", help="the build folder")
    add("--only", nargs="+", metavar="PROGRAM")
    add("--keep", type=Path, metavar="FOLDER", help="for each program's trace and times")
    add("--score", type=Path, metavar="FOLDER", help="run nothing, and score what was kept there")
    add("--serve", type=Path, help=argparse.SUPPRESS)
    return parser.parse_args()


def import_programs():
    import torch

    # A process that has asked the driver for its GPUs cannot fork one that uses them.
    with mock.patch.object(torch.cuda, "is_available", lambda: False):
        from advised import PROGRAMS
    warnings.simplefilter("ignore")
    gc.freeze()
    return PROGRAMS


def in_fresh_process(timing, stem):
    """What `timing` returns, or the last words of a broken program."""

    def job():
        signal.alarm(PROCESS_SECONDS)
        os.dup2(2, 1)
        os.sched_setaffinity(0, PROGRAM_CORES)
        return timing()

    _, times, stderr = in_child(job, stem)
    return times or stderr[-2000:]


def time_in_turns(program, fix):
    program.run(fix)  # to meet its shapes
    times = {"unfixed": [], "fixed": []}
    for _ in range(FURTHER_TURNS):
        times["unfixed"] += program.run(None)
        times["fixed"] += program.run(fix)
    return times


def time_fixes(program):
    """The host's speed differs less within a process than between two."""
    times = {"unfixed": program.run(None), "fixed": program.run(program.rule)}
    return times, {rule: time_in_turns(program, rule) for rule in program.further}


def serve(scratch):
    """Under gemmscope: runs each program that is named on stdin, and replies with its times."""
    programs = import_programs()
    print("ready", flush=True)
    for name in map(str.strip, sys.stdin):
        times = in_fresh_process(partial(programs[name].run, None), scratch / f"{name}-traced")
        print(json.dumps(times), flush=True)


def measure(name, program, server, scratch, folder):
    print(name, file=server.stdin, flush=True)
    times = {"traced": json.loads(server.stdout.readline())}
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for trace in scratch.glob("traces/*.jsonl"):
        shutil.move(trace, folder)
    facts = {"rule": program.rule, "varying": program.varying, "steps_ns": times}
    if program.rule:
        timed = in_fresh_process(partial(time_fixes, program), scratch / name)
        top, facts["further"] = ({"fixed": timed}, {}) if isinstance(timed, str) else timed
        times.update(top)
    (folder / TIMES).write_text(json.dumps(facts))


def measured_folders(options, scratch):
    start = time.monotonic()
    os.environ["PATH"] = f"{options.build / 'bench'}:{os.environ['PATH']}"
    command = [options.build / "gemmscope", "run", "-o", scratch / "traces", "--"]
    command += [sys.executable, __file__, "--build", options.build, "--serve", scratch]
    pipe, messages = subprocess.PIPE, scratch / "messages"
    with (
        open(messages, "w") as errors,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=errors, text=True) as server,
    ):
        programs = import_programs()
        if unknown := set(options.only or ()) - programs.keys():
            sys.exit(f"no program is named {', '.join(unknown)}; choose from {', '.join(programs)}")
        if not server.stdout.readline():
            sys.exit(f"the programs did not start under gemmscope: {messages.read_text()}")
        for name in options.only or programs:
            print(f"[{time.monotonic() - start:.0f} s: {name}]", file=sys.stderr, flush=True)
            folder = (options.keep or scratch / "kept") / name
            measure(name, programs[name], server, scratch, folder)
            yield folder


def percent(share):
    return "none" if share is None else f"{share:.1%}"


def promises(findings):
    return [f"{f['rule']} {percent(f.get('step_share'))}" for f in findings]


def compare(finding, rule, step_ns, tally):
    """Whether the fix for `rule` gave what the finding promised, and the cells that say so."""
    predicted, measured = finding.get("step_share"), 1 - step_ns["fixed"] / step_ns["unfixed"]
    is_answered = finding.get("rule") == rule and predicted is not None
    agrees = is_answered and abs(measured - predicted) <= max(predicted / 4, TWO_POINTS)
    is_empty = is_answered and predicted > PROMISE and measured < TWO_POINTS
    tally.update(empty=int(is_empty))
    title = rule if finding.get("rule") == rule else f"{finding.get('rule', 'none')}, not {rule}"
    verdict = "yes" if agrees else "no: it gives nothing" if is_empty else "no"
    return agrees, (title, percent(predicted), percent(measured), verdict)


def score_top_fix(rule, slow, step_ns, tally):
    agrees, cells = compare(slow[0] if slow else {}, rule, step_ns, tally)
    tally.update(fixes=1, agree=int(agrees))
    further = promises(f for f in slow[1:] if (f.get("step_share") or 0) > PROMISE)
    return *cells, ", ".join(further)


def score_further_fix(rule, slow, step_ns, tally):
    _, cells = compare(next((f for f in slow if f["rule"] == rule), {}), rule, step_ns, tally)
    return *cells, ""


def score_tuned(text, slow, tally):
    lines = len(text.splitlines())
    is_quiet = not slow and lines <= SHORT_REPORT_LINES
    tally.update(tuned=1, quiet=int(is_quiet))
    verdict = f"{'yes' if is_quiet else 'no'}: {lines} lines"
    return "tuned", "", "", verdict, ", ".join(promises(slow))


def score(build, folder, tally):
    """The program's rows."""

    def report(form):
        command = build / "gemmscope", "report", f"--format={form}", *folder.glob("*.jsonl")
        return subprocess.check_output(command, text=True)

    facts = json.loads((folder / TIMES).read_text())
    last_words = {times for times in facts["steps_ns"].values() if isinstance(times, str)}
    if last_words or not any(folder.glob("*.jsonl")):
        print(*last_words or [f"{folder.name} left no trace"], file=sys.stderr, flush=True)
        tally["broken"] += 1
        return [(folder.name, "broken")]
    typical = mean if facts["varying"] else median
    slow = [f for f in json.loads(report("json"))["findings"] if f["kind"] == "slow"]

    def scored(title, score_fix, rule, steps_ns):
        step_ns = {run: typical(times) for run, times in steps_ns.items()}
        if rule:
            cells = score_fix(rule, slow, step_ns, tally)
        else:
            cells = score_tuned(report("text"), slow, tally)
        return title, *cells, ", ".join(figure(ns, "ms") for ns in step_ns.values())

    rows = [scored(folder.name, score_top_fix, facts["rule"], facts["steps_ns"])]
    for rule, steps_ns in facts.get("further", {}).items():
        rows.append(scored(f"{folder.name}, a further fix", score_further_fix, rule, steps_ns))
    return rows


def print_table(build, folders):
    """Whether all is well: the advice may miss in one program of six."""
    tally = Counter()
    titles = "Program", "Finding", "Predicted", "Measured", "Agree", "Further promises"
    row(*titles, "Step traced, unfixed, fixed, ms")
    row(*(1 + len(titles)) * ["---"])
    for folder in folders:
        for cells in score(build, folder, tally):
            row(*cells)
    print(f"\nWithin a quarter or 2 points: {tally['agree']} of {tally['fixes']}")
    print(f"Findings that promise over {PROMISE:.0%} and give nothing: {tally['empty']}")
    print(f"Tuned, with a short report and no slow finding: {tally['quiet']} of {tally['tuned']}")
    print(f"Broken programs: {tally['broken']}")
    is_clean = tally["quiet"] == tally["tuned"] and not tally["empty"] and not tally["broken"]
    return is_clean and 6 * tally["agree"] >= 5 * tally["fixes"]


def main():
    options = parse_options()
    options.build = options.build.resolve()
    if options.serve:
        return serve(options.serve)
    if options.score:
        kept = sorted(path.parent for path in options.score.glob(f"*/{TIMES}"))
        chosen = [folder for folder in kept if not options.only or folder.name in options.only]
        return not print_table(options.build, chosen) if chosen else "no such program was kept"
    with tempfile.TemporaryDirectory(prefix="gemmscope-bench-", ignore_cleanup_errors=True) as name:
        return not print_table(options.build, measured_folders(options, Path(name)))


if __name__ == "__main__":
    sys.exit(main())
