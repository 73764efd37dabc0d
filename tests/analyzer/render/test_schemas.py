"""The schemas against the code and the docs. Other tests check the output that they read."""

import json
import re
import unittest

from support import GEMMSCOPE, PROGRAMS, SOURCE, preload, schemas
from support.constructed import H200, REFUSED, Constructed, ReportCase, gemm
from support.tables import rows

TRACE, REPORT = schemas.schema("trace"), schemas.schema("report")
KINDS = [part["$ref"].split("/")[-1] for part in TRACE["oneOf"]]


def names(table):
    return {row[0] for row in rows(table)}


def keys(schema, part):
    return set(schema["$defs"][part]["properties"])


def documented(*pages):
    text = "".join((SOURCE / "docs" / page).read_text() for page in pages)
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", text))))


class Tables(unittest.TestCase):
    def test_the_trace_schema_has_every_record_field_and_counter(self):
        self.assertEqual(set(KINDS), names("GS_RECORDS"), schemas.ADVICE)
        for part in ("desc", "layout", "modes", "emulation", "group", "preference", "algo"):
            table = f"GS_{part.removesuffix('s').upper()}_FIELDS"
            self.assertEqual(keys(TRACE, part), names(table), schemas.ADVICE)
        self.assertEqual(keys(TRACE, "alignment"), names("GS_POINTERS"))
        for kind in ("totals", "checkpoint"):
            self.assertLessEqual(names("GS_COUNTERS"), keys(TRACE, kind), schemas.ADVICE)

    def test_the_docs_name_every_key(self):
        pages = [page.name for page in (SOURCE / "docs").glob("*.md")]
        for kind in KINDS:
            self.assertEqual(
                {kind, *keys(TRACE, kind)} - documented("trace-format.md"), set(), kind
            )
        for part in [REPORT, *REPORT["$defs"].values()]:
            self.assertEqual(set(part.get("properties", ())) - documented(*pages), set())


@unittest.skipUnless(schemas.AVAILABLE, "jsonschema is not installed")
class Output(ReportCase):
    def test_the_schemas_are_valid(self):
        for name in ("trace", "report", "diff"):
            schemas.validator(name).check_schema(schemas.schema(name))

    def test_every_line_of_the_shim_and_the_reports_on_them(self):
        seen = set()
        for program, *scenario in [
            ("on_host", "lt"),
            ("on_host", "scalars"),
            ("on_host", "regions"),
            ("on_host", "second_caller_fails"),
            ("on_gpu", "steps", 3),
        ]:
            command = [GEMMSCOPE, "run", "--timing=all", PROGRAMS / program, *scenario]
            run = self.execute(*command, env={"LD_PRELOAD": preload(), "RANK": 0, "WORLD_SIZE": 1})
            for line in run.trace.path.read_text().splitlines():
                schemas.check(json.loads(line), "trace")
            schemas.check(self.report_json("--by", "site", run.out), "report")
            seen |= run.trace.records.keys()
        self.assertLessEqual({"call", "gpu_time", "region", "failure", "kernel_totals"}, seen)

    def test_what_is_not_described_fails(self):
        trace = Constructed(gpu=H200)
        trace.series(gemm(), calls=1, kernel_ns=[900])
        trace.series(gemm(7), status=REFUSED, calls=1)
        report, end = self.report_json(trace), {"record": "end", "time": 1}
        for name, good, changes in [
            ("trace", end, [{"new": 1}, {"record": "new"}, {"time": "1"}]),
            ("report", report, [{"new": 1}, {"calls": None}]),
            (
                "report",
                report,
                [{k: [report[k][0] | {"new": 1}]} for k in ("findings", "problems")],
            ),
        ]:
            schemas.check(good, name)
            for change in changes:
                self.assertRaises(AssertionError, schemas.check, good | change, name)
