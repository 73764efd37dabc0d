#!/usr/bin/env python3
"""Plants one fault in each of many trainings, and scores the place in the report's first finding.

Healthy trainings are searched for false alarms, and all traces for products with no layer. The
truth is the first product that makes or meets a value that is not finite, from which the run does
not recover. It follows from how the fault is planted; --oracle holds that against PyTorch's own
view of every product, and needs no GPU with `--device cpu`. It needs transformers and timm.
"""

import argparse
import gc
import json
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from unittest import mock

from workers import CORES, all_tools, in_child, row

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tests"))
from gpu.on_gpu import calls_by_place  # noqa: E402
from support.trace import Trace  # noqa: E402

PASSES = "forward", "backward"


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, default=HERE.parent / "build", help="the build folder")
    add("--seed", type=int, default=0)
    add("--runs", type=int, default=200, help="with a fault")
    add("--healthy", type=int, default=50, help="further runs without one")
    add("--counted", type=int, default=12, help="runs whose products the oracle counts too")
    add("--only", type=int, nargs="+", help="of all these runs, make only those with these numbers")
    add("--at-once", type=int, default=len(CORES))
    add("--seconds", type=float, help="sum up after so long, with the runs that have ended")
    add("--keep", type=Path, help="a folder for the traces of the runs that went wrong")
    add("--oracle", action="store_true", help="check the truths, and not gemmscope")
    add("--device", default="cuda", choices=["cuda", "cpu"])
    return parser.parse_args()


def described(finding):
    keys = "kind", "rule", "layer", "pass", "step", "title", "message"
    return " ".join(str(finding.get(key)) for key in keys).replace("\n", " ")[:500]


class Trial:
    """One run: `tally` has its share of the figures, and `faults` says what went wrong."""

    def __init__(self, options, train, folder, numbered_plan):
        self.number, self.plan = numbered_plan
        self.tally, self.faults, self.trace = Counter(), [], None
        run = partial(self._run, partial(train, self.plan, options.device), folder)
        try:
            if options.oracle:
                self._check_truth(run(watched=True)[1])
            else:
                self._score(options, run, folder)
        except Exception as error:
            self.tally["broken"] += 1
            self.faults.append(f"broken: {error!r}".replace("\\n", "\n"))
        if self.trace and self.faults and options.keep:
            shutil.move(self.trace, options.keep / f"{self.number}.jsonl")

    def _run(self, train, folder, watched):
        pid, facts, stderr = in_child(partial(train, watched), folder / f"{self.number}-{watched}")
        if not facts or not facts["as_planned"]:
            raise RuntimeError(f"the run did not go as planned: {facts} {stderr[-1200:]}")
        return pid, facts, stderr

    def _count(self, what, is_right, fault):
        self.tally[what, "all"] += 1
        self.tally[what, "right"] += is_right
        if not is_right:
            self.faults.append(fault)

    def _check_truth(self, facts):
        if self.plan.fault:
            truth, seen = facts["truth"], facts["oracle"]
            self._count("truths", truth == seen, f"planted {truth}, but the oracle saw {seen}")
        self._count_overflows(facts)

    def _count_overflows(self, facts):
        if not self.plan.fault:
            self.tally["overflowed"] += any(facts["skipped"])
            self.tally["ended so"] += facts["skipped"][-1]

    def _score(self, options, run, folder):
        pid, facts, stderr = run(watched=False)
        (self.trace,) = folder.glob(f"gemmscope-traces/*-{pid}-????????.jsonl")
        command = options.build / "gemmscope", "report", "--format=json", self.trace
        report = json.loads(subprocess.check_output(command))
        self.tally.update(calls=report["calls"], checked=report["checked"])
        if self.plan.fault:
            self._score_place(report["findings"], facts["truth"], run)
        else:
            alarms = [described(f) for f in report["findings"] if f["kind"] in ("wrong", "lossy")]
            self._count("healthy", not alarms, "\n  ".join(["false alarms:", *alarms[:3]]))
            self._count("quiet", "gemmscope" not in stderr, f"stderr: {stderr[:600]}")
            self._count_overflows(facts)
        counts = calls_by_place(Trace(self.trace, call_lines=False))
        for (layer, which), calls in counts.items():
            self.tally[which, "all"] += calls
            self.tally[which, "right"] += calls * (layer is not None)
        if unnamed := {which: calls for (layer, which), calls in counts.items() if layer is None}:
            self.faults.append(f"products with no layer: {unnamed}")
        if self.number < options.counted:
            self._compare_counts(counts, run(watched=True)[1])

    def _score_place(self, findings, truth, run):
        first = findings[0] if findings else {}
        is_right = [first.get(key) for key in ("kind", "layer", "pass", "step")] == [
            "wrong",
            *truth,
        ]
        seen = None if is_right else run(watched=True)[1]["oracle"]
        self._count("placed", is_right, f"truth {truth}, oracle {seen}; got {described(first)}")
        self.tally[self.plan.fault, self.plan.architecture, "all"] += 1
        self.tally[self.plan.fault, self.plan.architecture, "right"] += is_right

    def _compare_counts(self, counts, facts):
        ours = {f"{k[0]} {k[1]}": n for k, n in counts.items() if k[0] not in facts["unseen"]}
        pairs = {key: (ours.get(key), facts["counts"].get(key)) for key in ours | facts["counts"]}
        unlike = [f"{key}: {a}, not {b}" for key, (a, b) in sorted(pairs.items()) if a != b]
        self._count("counted", not unlike, f"{len(unlike)} counts differ: {unlike[:6]}")


def print_figures(tally, faults, architectures):
    def share(*key):
        right, whole = tally[(*key, "right")], tally[(*key, "all")]
        return f"{right} of {whole}" + (f" ({right / whole:.2%})" if whole and not key[1:] else "")

    if tally["placed", "all"]:
        row("Fault", *architectures)
        row(*(1 + len(architectures)) * ["---"])
        for fault in faults:
            row(fault, *(share(fault, architecture) for architecture in architectures))
        print()
    titles = {
        "truths": "Truths that the oracle confirms",
        "placed": "First findings with the right kind, layer, pass and step",
        "healthy": "Healthy runs with no wrong or lossy finding",
        "quiet": "Healthy runs with no line on stderr",
        **{which: f"Products of the {which} pass that have a layer" for which in PASSES},
        None: "Products of no known pass that have a layer",
        "counted": "Runs in which each layer has the oracle's counts",
    }
    for key, title in titles.items():
        if tally[key, "all"]:
            print(f"{title}: {share(key)}")
    print(f"Healthy runs with overflows: {tally['overflowed']}; ending in one: {tally['ended so']}")
    print(f"Calls checked: {tally['checked']} of {tally['calls']}; broken runs: {tally['broken']}")


def run_all(options, folder, start):
    import torch

    # A process that has asked the driver for its GPUs cannot fork one that uses them.
    with mock.patch.object(torch.cuda, "is_available", lambda: False):
        import trainings
    warnings.simplefilter("ignore")
    draw, tally, faulty = random.Random(options.seed), Counter(), 0
    plans = [trainings.faulty_plan(draw) for _ in range(options.runs)]
    plans += [trainings.healthy_plan(draw) for _ in range(options.healthy)]
    draw.shuffle(plans)
    chosen = [(number, plans[number]) for number in options.only or range(len(plans))]
    gc.freeze()
    with multiprocessing.get_context("fork").Pool(options.at_once) as pool:
        trials = pool.imap_unordered(partial(Trial, options, trainings.train, folder), chosen)
        with suppress(multiprocessing.TimeoutError):
            for done in range(1, len(chosen) + 1):
                trial = trials.next(options.seconds and start + options.seconds - time.monotonic())
                tally.update(trial.tally)
                if trial.faults:
                    faulty += 1
                    plan = " ".join(f"{k}={v}" for k, v in asdict(trial.plan).items() if v)
                    print(f"run {trial.number}: {plan}", *trial.faults, sep="\n  ", flush=True)
                if done == 1 or done % 25 == 0:
                    seconds = time.monotonic() - start
                    print(f"[{seconds:.0f} s: {done} runs, {faulty} with remarks]", flush=True)
    print_figures(tally, trainings.FAULTS, trainings.ARCHITECTURES)
    return bool(faulty)


def main():
    options, start = parse_options(), time.monotonic()
    options.build = options.build.resolve()
    recording = all_tools(options.build)["verify"].environment
    if not options.oracle and not recording.items() <= os.environ.items():
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | recording)
    os.environ.pop("LD_PRELOAD", None)
    if options.keep:
        options.keep = options.keep.resolve()
        options.keep.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="gemmscope-bench-", ignore_cleanup_errors=True) as name:
        os.chdir(name)
        return run_all(options, Path(name), start)


if __name__ == "__main__":
    sys.exit(main())
