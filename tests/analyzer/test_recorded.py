"""From a program through the shim to the report, on the mock for cuBLAS."""

import json

from support import GEMMSCOPE, PROGRAMS, SOURCE, preload
from support.constructed import ReportCase

PROGRAM = PROGRAMS / "on_host"


class Recorded(ReportCase):
    def record(self, scenario, **options):
        run = self.execute(
            GEMMSCOPE, "run", PROGRAM, scenario, env={"LD_PRELOAD": preload()}, **options
        )
        return run, self.report_json(run.out)

    def test_the_caller_at_fault_is_named_with_its_line(self):
        run, report = self.record("second_caller_fails")
        lines = (SOURCE / "tests/shim/programs/sites.c").read_text().splitlines()
        number = {line.split("/* ")[-1]: index + 1 for index, line in enumerate(lines)}
        self.assertHas(report, {"calls": 200, "failed": 100})
        (finding,) = [one for one in report["findings"] if one["problem"]]
        (site,) = finding["sites"]
        expected = (
            f"sites.c:{number['wrapper */']} in wrapper, from sites.c:{number['at fault */']}"
        )
        self.assertIn(expected, site["text"])
        self.assertIn(expected, run.stderr)

    def test_ids_are_those_of_the_trace(self):
        run, report = self.record("lt")
        (path,) = run.out.iterdir()
        records = [json.loads(line) for line in path.read_text().splitlines()]
        written = {(one["id"], one["m"]) for one in records if one["record"] == "problem"}
        self.assertTrue(report["problems"])
        self.assertLessEqual({(one["id"], one["m"]) for one in report["problems"]}, written)

    def test_a_crash_inside_a_call_is_reported_and_passed_on(self):
        run, report = self.record("dies_in_first_call", status=None)
        bare = self.execute(PROGRAM, "dies_in_first_call", status=None)
        self.assertEqual(run.returncode, bare.returncode)
        self.assertRegex(run.stderr, r"\[in-flight\]\n  cublasSgemm_v2 NN 2x2x3")
        self.finding(report, rule="no-end")
