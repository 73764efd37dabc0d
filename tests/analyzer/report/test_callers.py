"""Calls that autotuners and other libraries make."""

import re

from support.constructed import H200, REFUSED, Constructed, ReportCase, gemm

UNALIGNED = gemm(4095, 4095, 4095)
TIMES = {"calls": 50, "kernel_ns": [2_000_000] * 10}


def site(line=24, **facts):
    inner = {"file": "/site-packages/cupy/linalg/_eigenvalue.py", "line": 70, "function": "_syevd"}
    own = {"file": "/work/solvers.py", "line": line, "function": "<module>", "user": True}
    return {"python": [inner, own]} | facts


def kinds(report):
    return [finding["kind"] for finding in report["findings"]]


class Autotuners(ReportCase):
    def test_trials_are_in_no_share_and_get_no_advice(self):
        trace = Constructed(gpu=H200)
        trace.series(UNALIGNED, site=site(tuner="Inductor"), **TIMES)
        trace.series(gemm(4096, 4096, 4096), site=site(tuner="Inductor"), **TIMES)
        trace.series(gemm(4096, 4096, 4096), site=site(), calls=5, kernel_ns=[200_000] * 5)
        report = self.report_json(trace)
        self.assertEqual(kinds(report), [])
        self.assertEqual(
            (report["calls"], report["autotuner_calls"], report["total_ns"]), (5, 100, 1_000_000)
        )
        self.assertEqual([problem["share"] for problem in report["problems"]], [1])
        self.assertIn(
            "Set apart: 100 more calls from autotuning by Inductor.", self.report_words(trace)
        )

    def test_the_same_calls_from_the_user_get_advice(self):
        trace = Constructed(gpu=H200)
        trace.series(UNALIGNED, site=site(), **TIMES)
        self.finding(self.report_json(trace), kind="slow", rule="unaligned-size")

    def test_a_refusal_is_no_failure_but_a_fault_is(self):
        trace = Constructed()
        trace.series(gemm(), REFUSED, site=site(tuner="XLA"), calls=3)
        self.assertEqual(kinds(self.report_json(trace)), [])
        self.assertIn("by XLA, 3 of them refused.", self.report_words(trace))
        trace.series(gemm(), "CUBLAS_STATUS_EXECUTION_FAILED", site=site(tuner="XLA"), calls=1)
        self.assertEqual(kinds(self.report_json(trace)), ["failed"])

    def test_a_wrong_result_is_still_wrong(self):
        trace = Constructed()
        series = trace.series(gemm(), site=site(tuner="XLA"), calls=3, checked_whole=3)
        trace.add("verdict", series=series, call=1, outcome="wrong", got=1, expected=2)
        report = self.report_json(trace)
        wrong = self.finding(report, kind="wrong")
        self.assertEqual([problem["id"] for problem in report["problems"]], [wrong["problem"]])

    def test_cudnns_search_is_told_by_its_routine(self):
        trace = Constructed()
        for routine in "cudnnFindConvolutionForwardAlgorithm", "cudnnConvolutionForward":
            trace.series(gemm(), site=site(routine=routine), calls=4)
        self.assertIn("Set apart: 4 more calls from autotuning by cuDNN.", self.report_words(trace))

    def test_tunableop_is_told_by_pytorchs_symbols_and_a_users_benchmark_is_not(self):
        symbols = {
            "tuner": "_ZN2at4cuda7tunable9TunableOpIfE11FindFastestEPKf",
            "plain": "_ZN2at4cuda7tunable9TunableOpIfEclEPKf",
        }
        source, library = self.folder() / "torch.c", self.folder() / "libtorch_cuda.so"
        source.write_text("".join(f"void {name}(void) {{}}\n" for name in symbols.values()))
        self.execute("cc", "-shared", "-Wl,--build-id=0x1234", "-o", library, source)
        table = self.execute("nm", library).stdout
        trace = Constructed()
        for calls, name in enumerate(symbols.values(), start=2):
            address = int(re.search(rf"(\w+) T {name}", table)[1], 16)
            frame = {"module": str(library), "build_id": "1234", "address": address}
            trace.series(gemm(), site=site(native=[frame]), calls=calls, spared=calls)
        report = self.report_json(trace)
        self.assertEqual((report["autotuner_calls"], report["calls"]), (2, 3))


class Routines(ReportCase):
    def solver(self):
        trace = Constructed(gpu=H200)
        for size in range(4095, 3795, -1):
            trace.series(gemm(size, size, size), site=site(routine="cusolverDnXsyevd"), **TIMES)
        return trace

    def test_a_routine_has_one_row_and_no_advice_on_its_shapes(self):
        report = self.report_json(self.solver())
        self.assertEqual((kinds(report), len(report["problems"])), ([], 300))
        self.assertEqual(report["problems"][0]["sites"][0]["routine"], "cusolverDnXsyevd")
        words = self.report_words(self.solver())
        self.assertRegex(
            words,
            r"routine cusolverDnXsyevd, 300 problems 15,000 30.\d s 100.0% \S+ "
            r"in cusolverDnXsyevd, from solvers.py:24 Types",
        )
        self.assertIn("4095x4095x4095", self.report_words("--all", self.solver()))

    def test_two_routines_that_share_a_shape_each_have_their_own_calls(self):
        trace = Constructed()
        for line, name in enumerate(("cusolverDnDgeqrf", "cusolverDnDorgqr"), start=1):
            trace.series(gemm(), site=site(line, routine=name), calls=10 * line)
        words = self.report_words(trace)
        self.assertIn("Dgeqrf, 1 problem 10 - - - in cusolverDnDgeqrf, from solvers.py:1", words)
        self.assertIn("Dorgqr, 1 problem 20 - - - in cusolverDnDorgqr, from solvers.py:2", words)

    def test_json_has_the_rows_of_the_text(self):
        trace, shared, users = Constructed(), gemm(), gemm(n=7)
        geqrf, orgqr = site(1, routine="cusolverDnDgeqrf"), site(2, routine="cusolverDnDorgqr")
        trace.series(shared, site=geqrf, calls=10, kernel_ns=[1000])
        trace.series(gemm(32), REFUSED, site=geqrf, calls=3)
        trace.series(shared, site=orgqr, calls=20, kernel_ns=[1000])
        trace.series(users, site=orgqr, calls=4, kernel_ns=[1000])
        trace.series(users, site=site(3), calls=6, kernel_ns=[1000])
        report, words = self.report_json(trace), self.report_words(trace)
        ids = [problem["id"] for problem in report["problems"]]
        first, second = report["routines"]
        self.assertHas(first, {"name": "cusolverDnDorgqr", "calls": 20, "problems": ids[:1]})
        self.assertHas(second, {"name": "cusolverDnDgeqrf", "calls": 13, "problems": ids[::2]})
        self.assertEqual((first["failed"], second["failed"]), (0, 3))
        for row, line, counts in (first, 2, "1 problem 20"), (second, 1, "2 problems, 3 failed 13"):
            time = f"{row['total_ns'] / 1000:.1f} us {row['share']:.1%}"
            self.assertIn(f"routine {row['name']}, {counts} {time}", words)
            self.assertEqual(
                [(s["line"], s["calls"]) for s in row["sites"]], [(line, row["calls"])]
            )
        self.assertEqual(report["families"], [])

    def test_a_shape_that_the_user_shares_gets_advice_for_the_users_calls(self):
        trace = Constructed(gpu=H200)
        trace.series(UNALIGNED, site=site(routine="cusolverDnXsyevd"), **TIMES)
        trace.series(UNALIGNED, site=site(30), **TIMES)
        finding = self.finding(self.report_json(trace), kind="slow")
        self.assertEqual([one["line"] for one in finding["sites"]], [30])

    def test_a_refusal_inside_says_who_can_change_the_call(self):
        trace = Constructed()
        short = gemm(a={"ld": 8})
        trace.series(short, "CUBLAS_STATUS_INVALID_VALUE", site(routine="cudssExecute"), calls=1)
        words = self.report_words(trace)
        self.assertIn(") in cudssExecute, from solvers.py:24", words)
        self.assertIn("The call is made inside cudssExecute: if its arguments must change", words)
