"""Measures how many real refusals get a cause from the trace alone, and a proved fix from replay.

    python3 bench/refusals.py --seed 7 [--count 20000] [--replays 500] [--keep FOLDER]

It needs a GPU and a build with tests. The calls go through the shim, as a program's do.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"
REPLAYED_SHARDS = 4


def gemmscope(*arguments):
    command = [BUILD / "gemmscope", *arguments]
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=True
    ).stdout


def survey(seed, indices, folder):
    """The configurations' outcomes as (index, id, status), and the report from their traces."""
    folder.mkdir(parents=True)
    outcomes = folder / "outcomes.txt"
    program = BUILD / "tests/analyzer/refusals/survey", seed, indices.start, len(indices), outcomes
    gemmscope("run", "-o", folder, "--timing=off", "--", *program)
    rows = [line.split()[:3] for line in outcomes.read_text().splitlines()]
    return rows, json.loads(gemmscope("report", "--format", "json", folder))


def grade(finding):
    if finding is None or finding["rule"] == "refused" or "breaks no rule" in finding["message"]:
        return "no cause"
    return "likely cause" if "Likely cause" in finding["message"] else "cause"


def score(rows, report):
    refused = {name for _, name, status in rows if status not in ("0", "fault")}
    about = [
        one for one in report["findings"] if one["kind"] == "failed" or one["rule"] == "recovered"
    ]
    findings = {one["problem"]: one for one in about}
    counts = Counter(
        "accepted"
        if status == "0"
        else "faulted"
        if status == "fault"
        else grade(findings.get(name))
        for _, name, status in rows
    )
    counts["accepted, reported as failed"] = len(findings.keys() - refused)
    return counts


def replay(folder):
    gemmscope("replay", "--faults", "--limit=none", folder)
    lines = (line for path in sorted(folder.glob("*.jsonl")) for line in path.open())
    return [json.loads(line) for line in lines if line.startswith('{"record":"replay"')]


def measure(options, folder):
    # About two configurations in five are refused.
    first = min(3 * options.replays, options.count)
    others = max(os.cpu_count() - REPLAYED_SHARDS, 1)
    edges = [first * i // REPLAYED_SHARDS for i in range(REPLAYED_SHARDS)]
    edges += [first + (options.count - first) * i // others for i in range(others + 1)]
    shards = [range(*pair) for pair in zip(edges, edges[1:], strict=False) if pair[0] < pair[1]]
    folders = [folder / f"{shard.start:06}" for shard in shards]

    def work(shard, place):
        counts = score(*survey(options.seed, shard, place))
        return counts, replay(place) if shard.start < first else []

    with ThreadPoolExecutor(len(shards)) as pool:
        results = list(pool.map(work, shards, folders))
    counts = Counter()
    for shard_counts, _ in results:
        counts.update(shard_counts)
    refusals = counts["cause"] + counts["likely cause"] + counts["no cause"]
    for name, count in sorted(counts.items()):
        share = f" ({count / refusals:.2%} of {refusals} refusals)" if "cause" in name else ""
        print(f"{name}: {count}{share}")

    replays = [record for _, records in results for record in records][: options.replays]
    proved = [record for record in replays if record["proved"]]
    print(f"replayed: {len(replays)}, reproduced: {sum(one['reproduced'] for one in replays)}")
    outputs = Counter(record["changed"] for record in proved)
    print(f"proved: {len(proved)}; the changed calls' outputs: {dict(outputs)}")
    print(f"median seconds each: {statistics.median(one['seconds'] for one in replays):.4f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, default=20000)
    parser.add_argument("--replays", type=int, default=500)
    parser.add_argument("--keep", type=Path, help="a new folder for the traces and outcomes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(options, options.keep or Path(scratch))


if __name__ == "__main__":
    main()
