"""Runs the code blocks of docs/recipes.md on the shim's traces, one of which is cut."""

import csv
import importlib.util
import json
import os
import re
import shutil
import sys
import unittest
from collections import Counter, defaultdict
from statistics import median

from support import GEMMSCOPE, PROGRAMS, SHIM, SOURCE, preload
from support.constructed import ReportCase
from support.trace import load_traces


def recipes(tool):
    page = (SOURCE / "docs/recipes.md").read_text()
    section = page.split(f"\n## {tool}\n")[1].split("\n## ")[0]
    return re.findall(r"^```\w+\n(.*?)^```", section, re.DOTALL | re.MULTILINE)


def needs(module):
    return unittest.skipUnless(importlib.util.find_spec(module), f"{module} is not installed")


class Recipes(ReportCase):
    def setUp(self):
        self.cwd = self.folder()
        env = {"LD_PRELOAD": preload(SHIM), "GEMMSCOPE_RUN": "one", "GEMMSCOPE_TIMING": "all"}
        for program, *scenario in (
            ("on_gpu", "steps", 9),
            ("on_gpu", "two_gpus"),
            ("on_host", "lt"),
        ):
            run = self.execute(PROGRAMS / program, *scenario, env=env, cwd=self.cwd)
        self.traces = load_traces(run.out)
        with self.traces[0].path.open("a") as file:
            file.write('{"record":"gpu_time","series":2,"thr')
        self.problems = self.report_json(run.out)["problems"]
        self.times = defaultdict(list)
        for series in (series for trace in self.traces for series in trace.series):
            for line in series.lines["gpu_time"]:
                self.times[series.record["id"]].append(line["gpu_ns"])
        self.assertGreater(len(self.times), 1)

    def output(self, *command):
        env = {"PATH": f"{GEMMSCOPE.parent}:{os.environ['PATH']}"}
        return self.execute(*command, env=env, cwd=self.cwd).stdout.strip().splitlines()

    @unittest.skipUnless(shutil.which("jq"), "jq is not installed")
    def test_jq(self):
        costliest, longest = (self.output("sh", "-ec", text) for text in recipes("jq"))
        self.assertEqual([line[:8] for line in costliest], [one["id"] for one in self.problems[:3]])
        self.assertCountEqual(
            [json.loads(line)["host_ns"] for line in longest],
            [max(call["host_ns"] for call in trace.records["call"]) for trace in self.traces],
        )

    @needs("pandas")
    def test_pandas(self):
        by_api, spread = (
            csv.DictReader(self.output(sys.executable, "-c", text)) for text in recipes("pandas")
        )
        calls = Counter()
        for problem in self.problems:
            calls[problem["api"]] += problem["calls"]
        self.assertEqual({row["api"]: int(row["calls"]) for row in by_api}, calls)
        self.assertEqual(
            {row["id"]: (int(row["count"]), float(row["median"])) for row in spread},
            {id_: (len(times), median(times)) for id_, times in self.times.items()},
        )

    @needs("duckdb")
    def test_duckdb(self):
        script = "import duckdb, json, sys; print(json.dumps(duckdb.sql(sys.argv[1]).fetchall()))"
        (query,) = recipes("DuckDB")
        rows = json.loads(*self.output(sys.executable, "-c", script, query))
        self.assertEqual(
            {id_: calls for id_, _, calls, _ in rows},
            {one["id"]: one["calls"] for one in self.problems if "Heuristic" not in one["api"]},
        )
        self.assertEqual(
            {id_: mean for id_, _, _, mean in rows if mean},
            {id_: sum(times) / len(times) for id_, times in self.times.items()},
        )
