"""Processes that stay alive under one tool each, and run a workload when asked.

A worker's last two arguments are named pipes, since tools take over its standard streams. Once it
is ready it writes its process id to the second. To each line "WORKLOAD COUNT" on the first it
replies with the nanoseconds of one call or step, over COUNT of them after a warm-up.
"""

import ctypes
import json
import os
import select
import signal
import subprocess
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import quantiles

CORES = os.sched_getaffinity(0)
NANOSECONDS = {"us": 1e3, "ms": 1e6}
PATIENCE_SECONDS = 120


@dataclass
class Tool:
    title: str
    prefix: tuple = ()  # of the command
    environment: dict = field(default_factory=dict)
    arguments: tuple = ()  # that only model_steps.py takes
    output: str | None = None  # a pattern for the files that show that the tool was at work


def all_tools(build):
    def gemmscope(title, **options):
        environment = {f"GEMMSCOPE_{name.upper()}": value for name, value in options.items()}
        environment["LD_PRELOAD"] = str(build / "libgemmscope.so")
        return Tool(title, environment=environment, output="gemmscope-traces/*.jsonl")

    nsys = "nsys", "profile", "--trace=cuda,cublas,nvtx", "--sample=none", "--cpuctxsw=none"
    log = {"CUBLASLT_LOG_LEVEL": "2", "CUBLASLT_LOG_FILE": "cublaslt.log"}
    return {
        "none": Tool("no tool"),
        "default": gemmscope("gemmscope"),
        "off": gemmscope("gemmscope --timing=off", timing="off"),
        "all": gemmscope("gemmscope --timing=all", timing="all"),
        "layers": gemmscope("gemmscope --layers", layers="on"),
        "verify": gemmscope("gemmscope --verify", verify="on"),
        "budget": gemmscope("gemmscope --verify-budget=1", verify_budget="1"),
        "fingerprint": gemmscope("gemmscope --fingerprint", fingerprint="on"),
        "fix": gemmscope("gemmscope --fix", fix="defects,speed,refusals"),
        "invariant": gemmscope("gemmscope --fix=batch-invariance", fix="batch-invariance"),
        "nsys": Tool("Nsight Systems", prefix=nsys, output="*.nsys-rep"),
        "nsys-nodes": Tool(
            "Nsight Systems, by node",
            prefix=(*nsys, "--cuda-graph-trace=node"),
            output="*.nsys-rep",
        ),
        "log": Tool("cuBLASLt log", environment=log, output="cublaslt.log"),
        "profiler": Tool("torch.profiler", arguments=("--profile",)),
        "anomaly": Tool("detect_anomaly", arguments=("--detect-anomaly",)),
    }


class Worker:
    def __init__(self, tool, program, folder):
        self.tool, self.folder, self.pid = tool, folder, None
        self.problem = None
        folder.mkdir()
        pipes = folder / "requests", folder / "replies"
        for pipe in pipes:
            os.mkfifo(pipe)
        # Opening both ends does not wait for the worker.
        self.requests, self.replies = (os.open(pipe, os.O_RDWR) for pipe in pipes)
        ours = {k: v for k, v in os.environ.items() if not k.startswith("GEMMSCOPE_")}
        with open(folder / "messages", "w") as messages:
            self.process = subprocess.Popen(
                [*tool.prefix, *program, *tool.arguments, *pipes],
                cwd=folder,
                env=ours | tool.environment,
                stdin=subprocess.DEVNULL,
                stdout=messages,
                stderr=messages,
                start_new_session=True,
            )

    def wait_until_ready(self):
        self.pid = self._reply(int)

    def ask(self, workload, count, cores):
        """None if the worker has failed."""
        if self.problem:
            return None
        self._pin(cores)
        os.write(self.requests, f"{workload} {count}\n".encode())
        return self._reply(float)

    def finish(self):
        os.close(self.requests)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(0 if self.problem else PATIENCE_SECONDS)
        if self.process.returncode != 0:
            self._fail(f"ended with status {self.process.returncode}")
        elif self.tool.output and not any(
            path.stat().st_size for path in self.folder.glob(self.tool.output)
        ):
            self._fail(f"wrote no {self.tool.output}")
        for path in self.folder.glob("gemmscope-traces/*.jsonl"):
            with open(path) as trace:
                for notice in (line for line in trace if line.startswith('{"record":"notice"')):
                    print(self.folder.name, notice, end="", file=sys.stderr)

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def _pin(self, cores):
        """Only the threads that do the steps: a tool's own stay free."""
        for task in Path(f"/proc/{self.pid}/task").glob("*"):
            with suppress(ProcessLookupError, FileNotFoundError):
                if int(task.name) == self.pid or "autograd" in (task / "comm").read_text():
                    os.sched_setaffinity(int(task.name), cores)

    def _reply(self, convert):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not select.select([self.replies], [], [], 0.5)[0]:
            if self.process.poll() is not None or time.monotonic() > deadline:
                self._fail(f"gave no reply (status {self.process.returncode})")
                return None
        return convert(os.read(self.replies, 4096))

    def _fail(self, what):
        messages = (self.folder / "messages").read_text(errors="replace")[-2000:]
        self.problem = self.problem or f"{self.folder.name} {what}:\n{messages}"


def in_child(job, stem):
    """The job's process id, its result or None, and its stderr."""
    result, messages = stem.with_suffix(".json"), stem.with_suffix(".stderr")
    if not (pid := os.fork()):
        try:
            signal.alarm(PATIENCE_SECONDS)
            os.dup2(os.open(messages, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
            result.write_text(json.dumps(job()))
        except BaseException:
            traceback.print_exc()
        finally:
            # Only the C library's exit finishes the trace, and Python's would go on in the pool.
            ctypes.CDLL(None).exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    stderr = messages.read_text(errors="replace") + (f"status {status}" if status else "")
    return pid, json.loads(result.read_text()) if result.exists() else None, stderr


def each(function, workers, at_once=None):
    with ThreadPoolExecutor(at_once or len(workers)) as pool:
        list(pool.map(function, workers))


def row(*cells, file=None):
    print("|", " | ".join(cells), "|", file=file, flush=True)


def figure(ns, unit, sign=""):
    return f"{ns / NANOSECONDS[unit]:{sign}.2f}"


def spread(values, unit, sign=""):
    low, middle, high = (figure(q, unit, sign) for q in quantiles(values, method="inclusive"))
    return f"{middle} ({low} to {high})"
