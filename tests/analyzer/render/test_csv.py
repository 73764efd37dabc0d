"""The report as CSV."""

import csv
import io

from support.constructed import H200, REFUSED, Constructed, ReportCase, gemm


def job():
    trace = Constructed(gpu=H200, rank=3, ranks=4)
    site = {"python": [{"file": "train.py", "line": 4, "function": "step", "user": True}]}
    trace.series(gemm(512), site=site, region="a", kernels=["one", "two"], calls=9, kernel_ns=[50])
    trace.series(gemm(512), region="b", calls=1)
    trace.series(gemm(7), status=REFUSED, calls=2)
    return trace


class Csv(ReportCase):
    def rows(self, *arguments, **options):
        text = self.report("--format", "csv", *arguments, **options).stdout
        return list(csv.DictReader(io.StringIO(text), strict=True))

    def test_each_cell_is_the_json_reports_value(self):
        rows, problems = self.rows(job()), self.report_json(job())["problems"]
        self.assertEqual(len(rows), 2)
        for row, problem in zip(rows, problems, strict=True):
            for key in row.keys() - {"findings"}:
                value = problem[key]
                if isinstance(value, int | float):
                    self.assertEqual(float(row[key]), value, key)
                elif not isinstance(value, list):
                    self.assertEqual(row[key], value or "", key)
        lists = {"regions": "a | b", "kernels": "one | two", "sites": "train.py:4 in step"}
        self.assertHas(rows[0], lists | {"ranks": "3", "findings": ""})
        self.assertRegex(rows[1]["findings"], r"^failed:[a-z-]+$")

    def test_groups_take_the_place_of_problems(self):
        rows = self.rows("--by", "region", job())
        self.assertHas({row["name"]: row["calls"] for row in rows}, {"a": "9", "b": "1"})

    def test_no_calls_leave_the_header_and_a_gate_still_decides(self):
        run = self.report("--format", "csv", "--fail-on", "failed", Constructed(), status=4)
        self.assertRegex(run.stdout, r"\Aid,api,m,n,k,[a-z_,]+\n\Z")
        self.assertIn("[no-calls]", run.stderr)

    def test_users_text_stays_one_cell_of_text(self):
        for name, cell in [
            ("=1+1", "'=1+1"),
            ("+1", "'+1"),
            ("-1", "'-1"),
            ("@SUM(A1)", "'@SUM(A1)"),
            ("  =1", "'  =1"),
            ("\t=1", "?=1"),
            ("a;=1", "a;'=1"),
            ('a;"=1', "a;'\"=1"),
            ('a",=1', 'a",=1'),
            ("a\r\n=1\x1b[2J", "a??=1?[2J"),
            ("q-proj/\u5c42", "q-proj/\u5c42"),
        ]:
            with self.subTest(name):
                trace = Constructed()
                trace.series(gemm(), region=name, kernels=[name], calls=1)
                (row,) = self.rows(trace)
                self.assertHas(row, {"regions": cell, "kernels": cell})
                self.assertEqual(self.rows("--by", "region", trace)[0]["name"], cell)
