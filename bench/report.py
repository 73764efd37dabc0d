"""Times `gemmscope report` on large constructed traces: python3 bench/report.py [CASE]..."""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import GEMMSCOPE
from support.constructed import Constructed, gemm

REPEATS = 3
CALL = (
    '{"record":"call","series":1,"call":1234567,"status":0,"thread":41234,"stream":0,'
    '"start":12345678901,"host_ns":9876,"alpha":1,"beta":0}\n'
)


def model(problems, calls, **header):
    trace = Constructed(**header)
    for size in range(1, problems + 1):
        site = {"python": [{"file": "model.py", "line": size % 50, "user": True}]}
        times = [5000 + size + 200 * sample + header.get("rank", 0) for sample in range(4)]
        problem = gemm(4096, size, 1024, ops="TN")
        trace.series(problem, site=site, kernels=["gemm"], calls=calls, kernel_ns=times)
    return trace


def write_calls(folder, count):
    """A hundred problems, whose totals come again after each 10,000 calls."""
    trace = model(100, 0)
    totals = [record | {"calls": 100} for record in trace.records if record["record"] == "totals"]
    stretch = CALL * 10_000 + "".join(json.dumps(record) + "\n" for record in totals)
    with open(folder / "calls.jsonl", "w") as file:
        file.write(trace.text())
        for _ in range(count // 10_000):
            file.write(stretch)


def write_problems(folder, count):
    model(count, 1).save(folder / "problems.jsonl")


def write_ranks(folder, count):
    for rank in range(count):
        model(100, 1000, rank=rank, ranks=count).save(folder / f"{rank}.jsonl")


CASES = {
    "calls": (write_calls, [1_000_000, 10_000_000]),
    "problems": (write_problems, [10_000, 100_000]),
    "ranks": (write_ranks, [128, 1024]),
}


def measure(folder, style):
    """Seconds and peak MiB. A fresh interpreter starts it, since a child inherits the peak."""
    script = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(time.perf_counter() - start,"
        "resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    command = [sys.executable, "-S", "-c", script, GEMMSCOPE, "report", "--format", style, folder]
    return [float(word) for word in subprocess.check_output(command).split()]


def main():
    print("| Trace | MiB on disk | Format | Seconds | Peak MiB |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or CASES:
        write, counts = CASES[name]
        for count in counts:
            with tempfile.TemporaryDirectory() as place:
                folder = Path(place)
                write(folder, count)
                size = sum(path.stat().st_size for path in folder.iterdir()) / 2**20
                for style in ("text", "json"):
                    runs = [measure(folder, style) for _ in range(REPEATS)]
                    seconds, peak = map(statistics.median, zip(*runs, strict=True))
                    print(
                        f"| {count:,} {name} | {size:.0f} | {style} | {seconds:.2f} | {peak:.0f} |"
                    )


if __name__ == "__main__":
    main()
