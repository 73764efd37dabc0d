"""cuBLASLt's own log as input."""

import gzip
import re
from pathlib import Path

from support import GEMMSCOPE, newest_cublas, real_cublas
from support.constructed import Constructed, ReportCase, gemm

QUERY = "cublasLtMatmulAlgoGetHeuristic"
ALGO = "algoId=6 tile=MATMUL_TILE_128x128 stages=MATMUL_STAGES_64x3 numSplitsK=4"


def line(level, function, message, thread=7, second=0):
    return f"[2025-01-31 12:00:{second:02}][cublasLt][{thread}][{level}][{function}] {message}\n"


def layouts(m=64, dtype="R_16BF", addresses=("", "", "", "")):
    shapes = {"A": (m, 64), "B": (64, 64), "C": (m, 64), "D": (m, 64)}
    return " ".join(
        f"{address and f'{name}={address} '}{name}desc=[type={dtype} rows={r} cols={c} ld={r}]"
        for address, (name, (r, c)) in zip(addresses, shapes.items(), strict=True)
    )


def product(m=64, desc="", algo=ALGO, beta="0", d="0X4000", function="cublasLtMatmul", **where):
    message = (
        f"{layouts(m, addresses=('0X1000', '0X2010', '0X3000', d))}"
        f" computeDesc=[computeType=COMPUTE_32F scaleType=R_32F{desc}] algo=[{algo}]"
        f" workSpace=0X8000 workSpaceSizeInBytes=4096 beta={beta} outOfPlace=1 stream=0X0"
    )
    return line("Trace", function, message, **where)


def announcement(**where):
    return line("Api", "cublasLtMatmul", "A=0X1000 Adesc=0X55 computeDesc=0X66 stream=0X0", **where)


def query(m=64, dtype="R_16BF", compute="COMPUTE_32F", **where):
    rest = f"preference=[maxWavesCount=0.0] computeDesc=[computeType={compute} scaleType=R_32F]"
    return line("Api", QUERY, f"{layouts(m, dtype)} {rest}", **where)


def counts(report):
    return {p["id"]: (p["calls"], p["failed"]) for p in report["problems"]}


class Logs(ReportCase):
    def test_a_logged_product_has_the_id_of_a_traced_one(self):
        cases = [
            (product(), {"modes": {"beta_is_zero": True}}),
            (product(beta="1", d="0X3000"), {"modes": {"in_place": True}}),
            (product(beta="(0,2)"), {}),
            (product(function="cublasLtTSTMatmul", beta="-0.5"), {}),
            (
                product(beta="?", desc=" pointerMode=MODE_DEVICE biasPointer=0x7f10"),
                {"desc": {"pointer_mode": "CUBLASLT_POINTER_MODE_DEVICE", "bias_pointer": True}},
            ),
            (
                product(beta="1", desc=" emulationDesc=[strategy=STRATEGY_EAGER] smCountTarget=3"),
                {
                    "desc": {"emulation_descriptor": True, "sm_count_target": 3},
                    "emulation": {"strategy": "CUBLAS_EMULATION_STRATEGY_EAGER"},
                },
            ),
        ]
        for log, sections in cases:
            with self.subTest(log):
                trace = Constructed()
                trace.series(gemm(api="cublasLtMatmul", **sections), calls=1)
                self.assertEqual(counts(self.report_json(log)), counts(self.report_json(trace)))

    def test_every_level_and_any_company_give_the_same_calls(self):
        plain = product(8) + product(8) + product(16)
        other = line("Api", "cublasLtMatmulDescDestroy", "matmulDesc=0X66")
        full = query(8) + line("Info", QUERY, "heuristicResults=[6]") + other
        full += announcement() + announcement(thread=8) + product(8) + product(8, thread=8)
        full += line("Hints", "cublasLtMatmul", "Pad it.") + announcement() + product(16)
        mixed = '{"step": 1}\nloss=[3\n' + plain.replace("[2025", "[rank0]: 50%|##| [2025")
        wanted = counts(self.report_json(plain))
        self.assertCountEqual(wanted.values(), [(2, 0), (1, 0)])
        for name, log in {
            "level 5": full,
            "mixed": mixed,
            "CRLF and a mark": "\ufeff" + plain.replace("\n", "\r\n\r\n"),
            "gzip": gzip.compress(plain.encode()),
            "no last newline": plain.rstrip(),
            "cut": plain + product(8)[:-70],
        }.items():
            with self.subTest(name):
                report = self.report_json(log)
                self.assertEqual(counts(report), wanted)
                self.assertEqual([f["rule"] for f in report["findings"]], ["from-log"])

    def test_what_it_does_not_say_is_unknown_until_given(self):
        words = self.report_words(product())
        self.assertIn("Rules that need the GPU or the cuBLAS version were not applied", words)
        self.assertIn("No call was timed", words)
        self.report("--fail-on=failed", product(), status=4)
        self.report("--fail-on=failed", "--accept=from-log", product())
        created = line("Info", "cublasLtCreate", "cuBLASLt v12.4 device #0: multiProcessorCount=9")
        self.assertIn("cuBLAS 12.4 ", self.report_words(created + product()))
        words = self.report_words("--log-gpu=8.9", "--log-cublas=12.4.5", created + product())
        self.assertIn("on compute capability 8.9, cuBLAS 12.4.5", words)
        self.assertNotIn("not applied", words)
        for flag in "--log-gpu=H100", "--log-gpu=90", "--log-cublas=new":
            self.report(flag, product(), status=2)

    def test_a_failed_query_gets_the_rules(self):
        log = query(dtype="R_8F_E4M3") + query(8, thread=8) + line("Error", QUERY, "No kernel.")
        finding = self.finding(self.report_json(log), kind="failed")
        self.assertIn("cuBLAS returned an error", finding["message"])
        self.assertIn("cuBLAS logged: No kernel.", finding["message"])
        self.assertNotEqual(finding["rule"], "refused")
        on_ampere = self.finding(self.report_json("--log-gpu=8.0", log), kind="failed")
        self.assertIn("8.9", on_ampere["message"] + on_ampere["fix"])
        none = self.report_json(query() + line("Info", QUERY, "heuristicResults=[]"))
        self.finding(none, kind="failed", title="the heuristics found no algorithm")

    def test_an_unknown_gpu_may_lack_the_type(self):
        log = query(dtype="R_16BF") + line("Error", QUERY, "No kernel.")
        doubt = "If it is below compute capability 8.0 (Ampere), the cause is that it has no BF16."
        self.assertIn(doubt, self.report_words(log))
        self.assertNotIn("not known", self.report_words("--log-gpu=9.0", log))

    def test_a_query_with_no_results_was_refused(self):
        created = line("Info", "cublasLtCreate", "cuBLASLt v13.1 device #0:")
        later = line("Api", "cublasLtMatmulDescDestroy", "matmulDesc=0X66")
        results = line("Info", QUERY, " heuristicResults=[54]")
        for log, failed in [
            (created + query() + later, 1),
            (created + query() + results + later, 0),
            (created + query(), 0),
            (query() + later, 0),
        ]:
            self.assertEqual(self.report_json("--log-cublas=13.1", log)["failed"], failed)

    def test_an_error_is_not_pinned_on_the_call_before_it(self):
        error = line("Error", "cublasLtMatmul", "A is null.")
        for log in product() + error * 2, announcement() + product() + (announcement() + error) * 2:
            report = self.report_json(log)
            self.assertEqual(list(counts(report).values()), [(1, 0)])
            finding = self.finding(report, kind="failed", rule="logged-error", problem=None)
            self.assertIn("A is null.\nLogged 2 times", finding["message"])
        self.assertEqual(self.report_json(announcement() + product() + error)["failed"], 1)
        probing = self.report_json(product() + line("Error", "cublasLtMatmulAlgoCheck", "No."))
        self.finding(probing, kind="notice", rule="logged-error")

    def test_a_line_that_cannot_be_read_is_named(self):
        for bad, key in (product().replace("R_16BF", "R_3F"), "type"), (product()[:230], "Ddesc"):
            run = self.report(product() + bad.rstrip() + "\n" + product())
            self.assertIn(f":2: bad '{key}'", run.stderr)
            self.assertIn("2 calls", run.stdout)

    def test_a_timeline_names_no_host_or_process(self):
        self.assertNotIn(", pid", self.execute(GEMMSCOPE, "export", self.saved(product())).stdout)

    def test_time_filter(self):
        log = product(8, second=10) + product(16, second=12) + product(16, second=13)
        self.assertEqual(self.report_json("--time=2:", log)["calls"], 2)

    def test_repro_has_the_logged_algorithm(self):
        log = self.saved(product())
        (problem,) = counts(self.report_json(log))
        program = self.execute(GEMMSCOPE, "repro", "--log-cublas=12.4.5", log, problem).stdout
        self.assertIn("cuBLAS 12.4.5", program)
        for attribute, value in ("TILE_ID", 20), ("STAGES_ID", 15), ("SPLITK_NUM", 4):
            self.assertRegex(program, rf"ALGO_CONFIG_{attribute},[^;]*\b{value}\b")

    def test_real_libraries_log_what_the_shim_records(self):
        releases = [(major, real_cublas().get(major)) for major in (11, 12, 13)]
        for major, folder in [*releases, (13, newest_cublas())]:
            with self.subTest(major=major, folder=folder):
                if not folder:
                    self.skipTest(f"no cuBLAS {major}")
                program = Path(__file__).with_name("logged_calls.py")
                library = folder / f"libcublasLt.so.{major}"
                env = {"CUBLASLT_LOG_LEVEL": 5, "GEMMSCOPE_TIMING": "off"}
                run = self.python(program, "described", library, env=env)
                # A report lists a query only if it failed, and most of these fail in silence.
                log = re.sub(
                    rf"(.*)\[Api\]\[{QUERY}\].*\n", rf"\g<0>\1[Error][{QUERY}] No.\n", run.stdout
                )
                read, traced = self.report_json(log), self.report_json(run.out)
                self.assertGreater(len(traced["problems"]), 70)
                self.assertEqual(
                    *({p["id"]: p["label"] for p in r["problems"]} for r in (read, traced))
                )
