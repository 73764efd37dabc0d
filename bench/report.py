"""Times the analyzer: python3 bench/report.py [PART]... It needs GNU time and PyPI's duckdb.

The shim writes the traces, from calls to the tests' mocks for cuBLAS, the driver and CUPTI.
"""

import functools
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import BUILD, GEMMSCOPE, SHIM, environment

REPEATS = 5
UNTHINNED_MIB = 16384
SCRATCH = tempfile.TemporaryDirectory(prefix="gemmscope-bench-")

# What a report's `problems` hold, from the same lines.
TOTALS = """
    WITH lines AS MATERIALIZED (
        FROM read_ndjson(?, columns = {record: 'VARCHAR', series: 'INTEGER', id: 'VARCHAR',
            calls: 'BIGINT', host_ns: 'BIGINT', kernel_ns: 'STRUCT(sum BIGINT)'})
        WHERE record IN ('series', 'totals'))
    SELECT s.id, sum(t.calls), sum(t.host_ns), sum(t.kernel_ns.sum)
    FROM lines s JOIN lines t USING (series)
    WHERE s.record = 'series' AND t.record = 'totals' GROUP BY s.id
"""


@functools.cache
def recorded(calls, problems=100, max_size=UNTHINNED_MIB):
    folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    settings = environment(
        LD_PRELOAD=SHIM,
        GEMMSCOPE_OUT=folder,
        GEMMSCOPE_MAX_SIZE=max_size,
    )
    subprocess.run(
        [BUILD / "bench/many_calls", str(calls), str(problems)], env=settings, check=True
    )
    (path,) = folder.iterdir()
    return path


@functools.cache
def job(ranks):
    """Copies of one process's trace, each with a rank and a GPU of its own."""
    folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    header, rest = recorded(10_000).read_text().split("\n", 1)
    for rank in range(ranks):
        first = json.dumps(json.loads(header) | {"rank": rank, "ranks": ranks})
        own = re.sub('"uuid":"[^"]*"', f'"uuid":"GPU-{rank}"', rest, count=1)
        (folder / f"{rank}.jsonl").write_text(f"{first}\n{own}")
    return folder


@functools.cache
def logged(calls):
    path = Path(SCRATCH.name, f"{calls}.log")
    layouts = " ".join(
        f"{name}=0X7F0000{i}000 {name}desc=[type=R_16BF rows=64 cols={'{n}' if i else 64} ld=64]"
        for i, name in enumerate("ABCD")
    )
    line = (
        f"[2025-01-31 12:00:00][cublasLt][7][Trace][cublasLtMatmul] {layouts}"
        " computeDesc=[computeType=COMPUTE_32F scaleType=R_32F transa=OP_T] algo=[algoId=66"
        " tile=MATMUL_TILE_256x192 stages=MATMUL_STAGES_64xAUTO clusterShape=CLUSTER_SHAPE_2x1x1]"
        " workSpace=0X0 workSpaceSizeInBytes=0 beta=0 outOfPlace=0 stream=0X0\n"
    )
    path.write_text("".join(line.format(n=8 * n) for n in range(1, 101)) * (calls // 100))
    return path


def mib(path):
    return sum(one.stat().st_size for one in (path.iterdir() if path.is_dir() else [path])) / 2**20


def measure(*words, repeats=REPEATS):
    """Medians of seconds, processor seconds and peak MiB, by GNU time: a child of ours would
    inherit our own peak."""
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        command = ["time", "-f", "%U %S %M", GEMMSCOPE, *words]
        done = subprocess.run(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
        )
        user, system, kib = map(float, done.stderr.split()[-3:])
        runs.append((time.perf_counter() - start, user + system, kib / 1024))
    return [statistics.median(column) for column in zip(*runs, strict=True)]


def row(*cells):
    print(
        "|",
        " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def scaling():
    heading("Input", "MiB on disk", "Seconds", "Processor seconds", "Peak MiB")
    for name, make, counts in [
        ("calls", recorded, (10**6, 10**7)),
        ("calls, default size limit", lambda calls: recorded(calls, max_size=256), (10**7,)),
        ("calls of 5,000 problems", lambda calls: recorded(calls, 5000), (10**7,)),
        ("problems", lambda problems: recorded(3 * problems, problems), (6_000, 60_000)),
        ("ranks", job, (102, 1024)),
        ("calls in cuBLASLt's log", logged, (10**4, 10**5)),
    ]:
        for count in counts:
            path = make(count)
            row(f"{count:,} {name}", round(mib(path)), *measure("report", path))


def beside_duckdb():
    import duckdb

    heading("10 million calls", "gemmscope, s", f"DuckDB {duckdb.__version__}, s", "Ratio")
    for name, path in [
        ("unthinned", recorded(10**7)),
        ("default size limit", recorded(10**7, max_size=256)),
        ("5,000 problems", recorded(10**7, 5000)),
    ]:
        ours, theirs = [], []
        for _ in range(REPEATS):
            start = time.perf_counter()
            report = subprocess.check_output([GEMMSCOPE, "report", "--format=json", path])
            middle = time.perf_counter()
            rows = duckdb.connect().execute(TOTALS, [str(path)]).fetchall()
            ours.append(middle - start)
            theirs.append(time.perf_counter() - middle)
        totals = {(p["id"], p["calls"], p["total_host_ns"]) for p in json.loads(report)["problems"]}
        assert totals == {one[:3] for one in rows if one[1] > 1}, "the totals differ"
        ours, theirs = statistics.median(ours), statistics.median(theirs)
        row(name, ours, theirs, ours / theirs)


def fingerprinted(calls, parts_at):
    """The lines of the first calls of a run, again and again with random hashes."""
    folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    command = [GEMMSCOPE, "run", "--fingerprint", "--timing=off", "-o", folder, "--"]
    subprocess.run([*command, BUILD / "tests/verify/diverging"], capture_output=True, check=True)
    (path,) = folder.iterdir()
    lines = path.read_text().splitlines(keepends=True)
    call = next(line for line in lines if line.startswith('{"record":"call"'))
    sample = next(line for line in lines if line.startswith('{"record":"fingerprint"'))
    form = re.sub(r'"[0-9a-f]{16}"', '"%016x"', sample).replace('"step":1', '"step":%d')
    draw = random.Random(0)
    with open(path, "a") as trace:
        for number in range(calls):
            if number == parts_at:
                draw.seed(1)
            hashes = (draw.getrandbits(64) for _ in range(form.count("%016x")))
            trace.write(call + form % (number // 200 + 1, *hashes))
    return path


def fingerprints():
    calls = 10**6
    old = fingerprinted(calls, None)
    heading(
        "`diff` of a million calls", "MiB on disk, each", "Seconds", "Processor seconds", "Peak MiB"
    )
    for name, parts_at in ("identical", None), ("parting at once", 0):
        row(name, round(mib(old)), *measure("diff", old, fingerprinted(calls, parts_at)))


def commands():
    paths = {
        "1,000 calls": recorded(1000),
        "10 million, default size limit": recorded(10**7, max_size=256),
        "10 million, unthinned": recorded(10**7),
        "1,024 ranks": job(1024),
    }
    report = subprocess.check_output([GEMMSCOPE, "report", "--format=json", recorded(1000)])
    problem = json.loads(report)["problems"][0]["id"]
    heading("Seconds (peak MiB)", *paths)
    for command in [
        *(f"report --format {style} TRACE" for style in ("text", "json", "csv", "html")),
        "report --time 1: --by site TRACE",
        "diff TRACE TRACE",
        "show TRACE ID",
        "repro TRACE ID",
        "export TRACE",
    ]:
        cells = []
        for path in paths.values():
            words = [{"TRACE": path, "ID": problem}.get(word, word) for word in command.split()]
            seconds, _, peak = measure(*words, repeats=1 if "export" in command else 3)
            cells.append(f"{seconds:.2f} ({peak:.0f})")
        row(f"`{command}`", *cells)


PARTS = {
    "scaling": scaling,
    "duckdb": beside_duckdb,
    "commands": commands,
    "fingerprints": fingerprints,
}

if __name__ == "__main__":
    with SCRATCH:
        for part in sys.argv[1:] or PARTS:
            PARTS[part]()
