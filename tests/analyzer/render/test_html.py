"""The page: what it holds, and what Chromium makes of it."""

import json
import math
import re
import unittest

from support import SOURCE
from support.browser import CHROMIUM, Browser
from support.constructed import H200, REFUSED, Constructed, ReportCase, gemm

CALL = '{"record":"call","series":%d,"thread":7,"call":1,"start":%d,"host_ns":900}\n'
ZERO_BETA = {"beta_is_zero": True}


def job():
    trace = Constructed(gpu=H200, program="/usr/bin/python3", script="train.py")
    site = {"python": [{"file": "train.py", "line": 4, "function": "step", "user": True}]}
    large = gemm(4096, 4096, 4096, modes=ZERO_BETA)
    series = trace.series(large, site=site, kernels=["big"], calls=9, kernel_ns=[200_000])
    trace.add("gpu_time", series=series, call=1, start=50_000, gpu_ns=200_000, clock="cupti")
    thin = gemm(4096, 16, 2048, modes=ZERO_BETA)
    trace.series(thin, region="decode", calls=100, kernel_ns=[10_000])
    trace.series(gemm(7), status=REFUSED, site=site, calls=20)
    return trace


class PageCase(ReportCase):
    def page(self, *arguments):
        path = self.folder() / "report.html"
        path.write_text(self.report("--format", "html", *arguments).stdout)
        return path


class Contents(PageCase):
    def data(self, *arguments):
        page = self.page(*arguments)
        self.assertLess(page.stat().st_size, 5 * 2**20)
        return json.loads(re.search(r'application/json">(.*?)</script>', page.read_text())[1])

    def test_it_holds_the_json_report_and_every_line_of_a_small_trace(self):
        data = self.data(job())
        self.assertEqual((data["report"], data["left_out"]), (self.report_json(job()), {}))
        self.assertEqual(data["gpu"]["events"], [[50_000, 200_000, 0, 0, -1, 0]])
        self.assertEqual(
            [event[2:5] for event in data["host"]["events"]][1:], [[0, 1, 0], [1, 2, -1]]
        )
        self.assertEqual(len(self.data("--region", "decode", job())["host"]["events"]), 1)

    def test_many_calls_are_sampled_evenly_over_time_and_over_a_repeating_pattern(self):
        lines = "".join(CALL % (1 + call % 2, call) for call in range(400_000))
        host = self.data(job().text() + lines)["host"]
        self.assertEqual(host["lines"], 400_003)
        for part in (lambda event: event[0] < 200_000, lambda event: event[3] == 0):
            drawn = sum(map(part, host["events"]))
            self.assertAlmostEqual(drawn * host["one_in"] / 200_000, 1, delta=0.05)

    def test_many_problems_leave_the_costliest_and_those_of_findings(self):
        trace = Constructed()
        for size in range(1, 6001):
            trace.series(gemm(n=size), region=f"r{size}", calls=1, kernel_ns=[1000 * size])
        trace.series(gemm(7), status=REFUSED, calls=1)
        data = self.data(trace)
        report, problems = data["report"], data["report"]["problems"]
        self.assertEqual((problems[0]["n"], report["calls"]), (6000, 6001))
        self.assertEqual(problems[-1]["id"], self.finding(report, kind="failed")["problem"])
        self.assertEqual(len(problems) + data["left_out"]["problems"], 6001)
        self.assertEqual(len(report["regions"]) + data["left_out"]["regions"], 6000)
        self.assertEqual(report["families"][0]["problems"][-1], {"more": 5980})

    def test_long_names_that_grow_when_escaped_do_not_swell_it(self):
        trace = Constructed(program="\u5c42" * 500_000)
        for size in range(1, 600):
            name = f"{size}" + "<" * 3000
            trace.series(gemm(size), REFUSED if size % 2 else 0, None, name, [name], calls=1)
        self.assertRegex(self.data(trace)["report"]["processes"][0]["program"], r"^\u5c42+\.\.\.$")


@unittest.skipUnless(CHROMIUM, "chromium is not installed")
class InChromium(PageCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def open(self, *arguments, **options):
        self.browser.open(self.page(*arguments), **options)
        return self.browser

    def test_a_finding_has_its_place_and_the_layers_have_a_tree(self):
        trace = Constructed()
        places = [trace.where(f"h.{block}.<b>up", "backward", 3) for block in range(4)]
        trace.parts(gemm(7), places, status=REFUSED, calls=1)
        page = self.open(trace)
        self.assertIn("in 4 layers: h.{0-3}.<b>up, backward pass", page.texts(".finding .place")[0])
        self.assertEqual(page.texts("#layers td.fill"), ["Net", "h.{0-3}", "<b>up"])

    def test_routines_have_the_rows_of_the_text(self):
        trace = Constructed()
        site = {"routine": "cusolverDnXsyevd", "python": [{"file": "solve.py", "line": 4}]}
        for size in range(1, 31):  # more than a row's list keeps
            trace.series(gemm(size), site=site, calls=2, kernel_ns=[1000])
        self.assertIn("cusolverDnXsyevd, 30 problems 60 60.1 us 100.0%", self.report_words(trace))
        cells = [cell.strip() for cell in self.open(trace).texts("#routines td")]
        self.assertEqual(
            (cells[0], cells[2:6]), ("cusolverDnXsyevd", ["30", "60", "60.1 \u00b5s", "100.0%"])
        )
        self.assertIn("solve.py:4", cells[1])

    def tearDown(self):
        self.assertEqual(self.browser.errors, [])
        self.assertEqual(len(self.browser.heard("Network.requestWillBeSent")), 1)
        text = self.browser.value("document.body.innerText")
        self.assertNotRegex(
            text, r"NaN|undefined|(?<!is )null(?!.pointer)|Infinity|\[object|\bfalse\b"
        )

    def test_it_shows_the_findings_and_the_costliest_problems(self):
        browser, report = self.open(job()), self.report_json(job())
        self.assertEqual(browser.texts("#programs"), ["python3 train.py"])
        self.assertEqual(browser.texts(".figure")[1:], ["129", "2.80 ms", "\u2013", "None"])
        finding = self.finding(report, kind="failed")
        (shown,) = browser.texts("#findings .failed[open]")
        for part in (finding["title"], finding["fix"], finding["problem"], "train.py:4 in step"):
            self.assertIn(part, shown)
        shares = [f"{problem['share']:.1%}" for problem in report["problems"][:2]]
        self.assertEqual(browser.texts(".bars .number:not(.dim)")[:2], shares)

    def test_points_lie_under_their_roofs_by_their_share(self):
        browser, problems = self.open(job()), self.report_json(job())["problems"]
        thin, large = browser.value(
            "[...document.querySelectorAll('.point')]"
            ".map((point) => [point.cx.baseVal.value, point.cy.baseVal.value])"
        )
        slope = browser.value("document.querySelector('.roof').getAttribute('d')")
        foot_x, foot_y, ridge_x, ridge_y = map(float, re.findall(r"[\d.]+", slope))
        decade = (thin[1] - large[1]) / math.log10(problems[0]["tflops"] / problems[1]["tflops"])
        above_thin = foot_y + (thin[0] - foot_x) * (ridge_y - foot_y) / (ridge_x - foot_x)
        for problem, point, roof in zip(
            problems, (large, thin), (ridge_y, above_thin), strict=False
        ):
            self.assertAlmostEqual(10 ** ((roof - point[1]) / decade), problem["roofline_share"], 3)

    def test_numbered_points_do_not_hide_each_other(self):
        trace = Constructed(gpu=H200)
        for ops in ("NN", "NT", "TN"):
            trace.series(gemm(ops=ops), calls=1, kernel_ns=[5000])
        places = "[...document.querySelectorAll('.rank')].map((rank) => +rank.getAttribute('x'))"
        third, second, first = self.open(trace).value(places)
        self.assertGreater(min(first - second, second - third), 14)

    def test_the_keyboard_sorts_and_filters(self):
        browser, calls = self.open(job()), "#problems td:nth-child(4)"
        browser.focus("#problems th:nth-child(4) button")
        for expected in (["100", "20", "9"], ["9", "20", "100"]):
            browser.press("Enter")
            self.assertEqual(browser.texts(calls), expected)
        browser.press("Tab", "Tab", "Enter", "Enter")
        self.assertEqual(browser.texts("#problems [aria-sort=ascending]"), ["Median"])
        self.assertEqual(browser.texts(calls), ["100", "9", "20"])
        browser.focus("#problems input")
        browser.press(*"Decode 16")
        self.assertEqual(browser.texts(calls), ["100"])

    def test_the_rate_of_integer_products_is_not_in_flops(self):
        trace = Constructed(gpu=H200)
        trace.series(gemm(dtype="R_8I"), calls=1, kernel_ns=[2000])
        browser = self.open(trace)
        browser.focus("#problems td button")
        browser.press("Enter")
        shown = " ".join(browser.texts("section, dialog[open]"))
        self.assertIn("TOP/s (int8)", shown)
        self.assertNotIn("FLOP", shown)

    def test_the_keyboard_opens_and_closes_a_problem(self):
        browser = self.open(job())
        for opener in ("#problems td button", ".bars button", ".point:last-of-type"):
            browser.focus(opener)
            browser.press("Enter")
            (shown,) = browser.texts("dialog[open]")
            for part in ("4096x4096x4096", "train.py:4 in step", "big", "989 TFLOP/s"):
                self.assertIn(part, shown)
            browser.press("Escape")
            self.assertEqual(browser.texts("dialog[open]"), [])
            self.assertTrue(browser.value(f"document.activeElement.matches('{opener}')"))

    def test_the_keyboard_moves_through_the_timeline(self):
        browser, marks = self.open(job()), ".lanes .number"
        picture = "document.querySelector('canvas').toDataURL()"
        whole = browser.value(picture)
        self.assertEqual(browser.texts(marks), ["2", "1", "1"])
        browser.focus("canvas")
        browser.press("+", "ArrowRight")
        self.assertEqual(browser.texts(marks), ["1", "0", "0"])
        self.assertNotEqual(browser.value(picture), whole)
        browser.press("0")
        self.assertEqual(browser.value(picture), whole)
        browser.focus("#timeline select")
        browser.press(*"by r")
        self.assertEqual(browser.texts(".lanes .clip"), ["decode", "all others"])

    def test_a_drag_zooms_and_a_click_opens_the_problem(self):
        browser = self.open(job())
        browser.drag("canvas", 0.4, 0.6)
        self.assertEqual(browser.texts(".lanes .number"), ["1", "0", "0"])
        browser.drag("canvas", 0.5, 0.5)
        self.assertIn("4096x4096x4096", browser.texts("dialog[open] h2")[0])

    def test_users_text_stays_text(self):
        name = "</script><!--<img src=x onerror='alert(1)'>&amp;\"/*SCRIPT*/\u2028."
        trace = Constructed(program=name, host=name, gpu={"name": name})
        site = {"python": [{"file": name, "line": 1, "function": name, "user": True}]}
        trace.series(gemm(), site=site, region=name, kernels=[name], calls=1, kernel_ns=[9])
        trace.add("notice", topic="timing", message=name).kernel(name, outside_ns=5)
        browser = self.open("--by", "region", trace)
        browser.focus("#problems td button")
        browser.press("Enter")
        for part in ("#platform", "#findings", "#regions", "#groups", "#processes", "dialog"):
            self.assertIn(name[:50], browser.texts(part)[0])
        self.assertEqual(browser.value("[document.images.length, document.scripts.length]"), [0, 2])

    def test_it_says_what_it_lacks(self):
        untimed, many = Constructed(), Constructed()
        untimed.series(gemm(), calls=1)
        for size in range(1, 81):
            many.series(gemm(size), status=REFUSED, calls=1)
        many.series(gemm(99), calls=1, event_ns=[5000])
        for trace, part, words in [
            (Constructed(), "#findings", "no-calls"),
            (untimed, "#roofline", "No product was timed"),
            (many, "#roofline", "No peak is known for 1 problem"),
            (many, "#problems", "~5.00 \u00b5s"),
            (many, "#left-out:not([hidden])", "30 of 8"),
        ]:
            self.assertIn(words, self.open(trace).texts(part)[0])
            self.tearDown()

    def test_a_log_has_no_pid_or_exit(self):
        cells = self.open(SOURCE / "tests/analyzer/fuzz/cases/lt.log").texts("#processes td")
        self.assertEqual((cells[3], cells[-1]), ("\u2013", "not recorded"))

    def test_it_fits_the_window_in_light_and_dark(self):
        backgrounds = set()
        for scheme, width in (("light", 1280), ("dark", 1280), ("light", 400)):
            browser = self.open(job(), scheme=scheme, width=width)
            self.assertEqual(browser.value("document.documentElement.scrollWidth"), width)
            backgrounds.add(browser.value("getComputedStyle(document.body).backgroundColor"))
        self.assertEqual(len(backgrounds), 2)
