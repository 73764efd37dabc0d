#!/usr/bin/env python3
"""Holds the default's times against those of --timing=all, and its shares against Nsight Systems.

It needs an idle GPU, and nsys on the PATH.
"""

import json
import sqlite3
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import median

from workers import CORES, Worker, all_tools, each, row

HERE = Path(__file__).resolve().parent
BUILD = Path(sys.argv[1] if sys.argv[1:] else HERE.parent / "build").resolve()
# Its steps, and how far a median may be off.
WORKLOADS = {"gpt2": (40, 0.05), "llama": (100, 0.05), "llama-graph": (300, 0.15)}
FEW_SAMPLES, CLOSE_NS = 5, 300


def report_of(worker):
    command = BUILD / "gemmscope", "report", "--format", "json", worker.folder / "gemmscope-traces"
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def compare_medians(workload, sampled, whole):
    ours, truth = ({p["id"]: p for p in run["problems"] if p["calls"]} for run in (sampled, whole))
    times = {
        key: (problem["gpu_ns"], truth[key]["gpu_ns"])
        for key, problem in ours.items()
        if problem["gpu_ns"]
    }
    for key in times:
        shape = "{m} x {n} x {k}, {timed} of {calls} calls".format_map(ours[key])
        print(workload, shape, *times[key], file=sys.stderr)
    times = {key: times[key] for key in times if ours[key]["timed"] >= FEW_SAMPLES}
    errors = {key: abs(ns / true_ns - 1) for key, (ns, true_ns) in times.items()}
    tolerance = WORKLOADS[workload][1]
    close = [
        k for k in times if errors[k] <= tolerance or abs(times[k][0] - times[k][1]) <= CLOSE_NS
    ]
    worst = max(errors, key=errors.get)
    counts = [{key: problem["calls"] for key, problem in run.items()} for run in (ours, truth)]
    return (
        "equal" if counts[0] == counts[1] else "DIFFERENT",
        f"{len(close)} of {len(times)}, of {len(ours)} in all",
        f"{median(errors.values()):.1%}",
        f"{errors[worst]:.1%}, of {times[worst][1] / 1000:.1f} us",
    )


def nsight_times(worker):
    """Nanoseconds by kernel; graphs that were timed whole are under None."""
    (profile,) = worker.folder.glob("*.nsys-rep")
    export = worker.folder / "export.sqlite"
    command = "nsys", "export", "--type=sqlite", f"--output={export}", profile
    subprocess.run(command, capture_output=True, check=True)
    with closing(sqlite3.connect(export)) as database:
        times = dict(
            database.execute("""
                SELECT value, sum(end - start) FROM CUPTI_ACTIVITY_KIND_KERNEL
                JOIN StringIds ON id = mangledName GROUP BY value""")
        )
        graphs = "CUPTI_ACTIVITY_KIND_GRAPH_TRACE"
        if database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [graphs]).fetchone():
            (times[None],) = database.execute(f"SELECT sum(end - start) FROM {graphs}").fetchone()
    return times


def compare_shares(sampled, whole, by_node, by_graph):
    """Nsight Systems slows the host, so its GPU time is set against our run's wall time."""
    names = {name for problem in whole["problems"] for name in problem["kernels"]}
    products = sum(ns for name, ns in by_node.items() if name in names)
    total = sum(by_graph.values())
    shares = (
        sampled["seen_share"],
        products / total,
        sampled["gpu_busy"],
        total / sampled["wall_ns"],
    )
    return ("unknown" if share is None else f"{share:.1%}" for share in shares)


with tempfile.TemporaryDirectory(prefix="gemmscope-bench-") as folder, ThreadPoolExecutor() as pool:
    tools, program = all_tools(BUILD), [sys.executable, HERE / "model_steps.py"]
    workers = {
        (workload, name): Worker(tools[name], program, Path(folder, f"{workload}-{name}"))
        for name in ("nsys-nodes", "nsys", "all", "default")
        for workload in WORKLOADS
        if name != "nsys-nodes" or "graph" in workload
    }
    each(Worker.wait_until_ready, workers.values())

    def result_of(name, worker):
        worker.finish()
        if worker.problem:
            sys.exit(worker.problem)
        return nsight_times(worker) if "nsys" in name else report_of(worker)

    futures = {}
    for (workload, name), worker in workers.items():
        worker.ask(workload, WORKLOADS[workload][0], CORES)
        futures[workload, name] = pool.submit(result_of, name, worker)
    results = {key: future.result() for key, future in futures.items()}

row("Against --timing=all", "Counts", "Problems within the target", "Median difference", "Largest")
row(*5 * ["---"])
for workload in WORKLOADS:
    row(
        workload, *compare_medians(workload, results[workload, "default"], results[workload, "all"])
    )
print()
row("Shares", "In products", "by Nsight Systems", "GPU busy", "by Nsight Systems")
row(*5 * ["---"])
for workload in WORKLOADS:
    sampled, whole, by_graph = (results[workload, name] for name in ("default", "all", "nsys"))
    by_node = results.get((workload, "nsys-nodes"), by_graph)
    row(workload, *compare_shares(sampled, whole, by_node, by_graph))
