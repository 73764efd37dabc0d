"""What a trace says of a call, on the mock cuBLAS."""

import socket
import time

from scenarios import MOCKS, SUCCESS, ScenarioCase


class Calls(ScenarioCase):
    def test_header_and_libraries(self):
        before = time.time_ns()
        trace = self.scenario("plain", 1, 1, env={"GEMMSCOPE_RUN": "tuesday"}).trace
        self.assertHas(trace.header, {"format": 1, "host": socket.gethostname(), "run": "tuesday"})
        self.assertHas(trace.header, {"options": {"verify": "off", "timing": "sampled"}})
        self.assertRegex(trace.header["program"], "on_host$")
        self.assertTrue(before <= trace.header["started_ns"] <= time.time_ns())
        library = trace.one().library
        self.assertHas(library, {"name": "cublas", "version": "13.2.3"})
        self.assertTrue((MOCKS / "13/libcublas.so.13").samefile(library["path"]))
        (lt,) = (r for r in trace.records["library"] if r["library"] == library["lt_library"])
        self.assertHas(lt, {"name": "cublasLt", "version": "13.2.3"})
        self.assertEqual(len(trace.records["end"]), 1)

    def test_one_record_for_one_call_though_cublas_reenters(self):
        run = self.scenario("plain", 1, 3, 2, 5)
        self.assertEqual(run.stdout, "8 products\n")
        self.assertCounts(run.trace, {1: 3, 2: 5})
        self.assertEqual([s.problem["api"] for s in run.trace.products], ["cublasSgemm_v2"] * 2)
        self.assertEqual(len(run.trace.one(m=2).lines["call"]), 5)

    def test_a_product_inside_another_routine_is_not_the_programs(self):
        self.assertEqual(self.scenario("triangular_solve").trace.products, [])

    def test_a_problem_has_the_same_id_in_every_process(self):
        first = self.scenario("plain", 1, 1, 2, 1).trace
        second = self.scenario("plain", 2, 1).trace
        self.assertEqual(first.one(m=2).problem["id"], second.one().record["id"])
        self.assertNotEqual(first.one(m=1).problem["id"], second.one().record["id"])

    def test_status_thread_stream_and_times(self):
        run = self.scenario("call_facts")
        lines = [line for series in run.trace.products for line in series.lines["call"]]
        quick, slow, failed = sorted(lines, key=lambda line: line["call"])
        self.assertHas(quick, {"status": 0, "thread": int(run.stdout), "stream": 0x5000})
        self.assertAlmostEqual(slow["alpha"], 0.1, places=7)
        self.assertGreaterEqual(slow["host_ns"], 20e6)
        self.assertLessEqual(quick["start"] + quick["host_ns"], slow["start"])
        self.assertLessEqual(slow["start"] + slow["host_ns"], failed["start"])
        self.assertEqual(failed["status"], 15)
        self.assertEqual(
            [(series.status, series.calls) for series in run.trace.products],
            [(SUCCESS, 1), (SUCCESS, 1), ("CUBLAS_STATUS_NOT_SUPPORTED", 1)],
        )
        total = sum(series.totals["host_ns"] for series in run.trace.products)
        self.assertEqual(total, sum(line["host_ns"] for line in lines))

    def test_the_handle_settings_in_force(self):
        trace = self.scenario("handle_settings").trace
        plain = {"beta_is_zero": True, "in_place": True}
        changed = plain | {
            "math_mode": "CUBLAS_TF32_TENSOR_OP_MATH",
            "disallow_reduced_precision_reduction": True,
            "atomics_mode": "CUBLAS_ATOMICS_ALLOWED",
        }
        self.assertEqual(
            [
                (
                    s.problem["modes"],
                    s.problem["desc"].get("sm_count_target"),
                    s.variant["workspace_bytes"],
                )
                for s in trace.products
            ],
            [(plain, None, -1), *[(changed, 7, 4096)] * 2, (changed, 7, -1), (plain, None, -1)],
        )
        self.assertEqual(trace.notices("recording"), [])

    def test_scalars_that_are_odd_unreadable_or_on_the_device(self):
        trace = self.scenario("scalars").trace
        expected = [("nan", "-inf"), (4, 0), (None, None), (None, 1), (None, None)]
        for lines in ([s.record for s in trace.products], trace.records["call"][-5:]):
            self.assertEqual([(line["alpha"], line["beta"]) for line in lines], expected)
        zero = [s.problem["modes"].get("beta_is_zero", False) for s in trace.products]
        self.assertEqual(zero, [False, True, False, False, False])
        mode = trace.one(m=5).problem["desc"]["pointer_mode"]
        self.assertEqual(mode, "CUBLASLT_POINTER_MODE_DEVICE")

    def test_groups_that_cannot_be_read(self):
        trace = self.scenario("bad_groups").trace
        self.assertEqual(trace.calls(api="cublasSgemmGroupedBatched"), 3)
        self.assertEqual({s.status for s in trace.products}, {"CUBLAS_STATUS_INVALID_VALUE"})

    def test_a_legacy_error_is_recorded_and_left_for_the_program(self):
        trace = self.scenario("legacy").trace
        self.assertHas(trace.one(m=4).problem, {"desc": {"transb": "CUBLAS_OP_T"}})
        self.assertHas(trace.one(m=4).lines["call"][0], {"status": 0, "stream": 0x5000})
        self.assertEqual([line["status"] for s in trace.find(m=5) for line in s.lines["call"]], [7])

    def test_a_handle_that_cannot_be_made(self):
        trace = self.scenario("no_handle", env={"MOCK_NO_HANDLES": 1}).trace
        self.assertEqual(
            [(s.problem["api"], s.status) for s in trace.series if s.calls],
            [("cublasCreate_v2", "CUBLAS_STATUS_ALLOC_FAILED")],
        )

    def test_heuristics_that_refuse_or_find_nothing(self):
        queries = self.scenario("lt").trace.find(api="cublasLtMatmulAlgoGetHeuristic")
        self.assertEqual(
            {series.problem["m"]: series.status for series in queries},
            {13: -1, 9: "CUBLAS_STATUS_NOT_SUPPORTED", 8: SUCCESS},
        )

    def test_heuristics_for_a_stream(self):
        queries = [s for s in self.scenario("queries_for_a_stream").trace.series if s.calls]
        name = "cublasLtMatmulAlgoGetHeuristicForStream"
        self.assertEqual(
            [
                (s.problem["api"], s.problem["m"], s.status, s.lines["call"][0]["stream"])
                for s in queries
                if "Heuristic" in s.problem["api"]
            ],
            [(name, 12, SUCCESS, 0x5000), (name, 13, -1, 0x5000)],
        )

    def test_a_matmul_with_its_algorithm_workspace_and_alignments(self):
        trace = self.scenario("lt").trace
        series = trace.one(api="cublasLtMatmul", m=8)
        self.assertHas(series.variant, {"workspace_bytes": 1 << 32, "algo": {"id": 21}})
        alignment = {"a": 2, "b": 4, "c": 8, "d": 16, "workspace": 32}
        self.assertEqual(series.variant["alignment"], alignment)
        self.assertNotIn("modes", series.problem)
        self.assertEqual(series.lines["call"][0]["stream"], 0x5000)
        self.assertNotIn("algo", trace.one(m=7).variant)

    def test_an_attribute_newer_than_we_are(self):
        problem = self.scenario("lt").trace.one(m=7).problem
        self.assertEqual(problem["desc"]["unknown_attributes"], 1 << 62)

    def test_a_newer_attribute_is_not_lost_when_its_descriptor_is_copied(self):
        for words in (), ("after",):
            problem = self.scenario("new_attribute_in_a_copy", *words).trace.one(m=7).problem
            self.assertEqual(problem["desc"]["unknown_attributes"], 1 << 62)

    def test_a_bad_option_is_named_and_left_at_its_default(self):
        run = self.scenario("plain", 1, 1, env={"GEMMSCOPE_TIMING": "often"}, quiet=False)
        self.assertOneLine(run, "GEMMSCOPE_TIMING")
        self.assertEqual(len(run.trace.notices("option")), 1)
        self.assertEqual(run.trace.header["options"]["timing"], "sampled")
        self.assertCounts(run.trace, {1: 1})


class Regions(ScenarioCase):
    def test_regions_nest_and_belong_to_their_thread(self):
        trace = self.scenario("regions").trace
        self.assertCountEqual(
            [(series.region, series.problem["m"], series.calls) for series in trace.products],
            [*[("outer", 1, 1)] * 2, ('outer/say "é"\n', 2, 1), (None, 3, 1), (None, 1, 4)],
        )

    def test_odd_names_and_deep_nesting(self):
        trace = self.scenario("odd_regions").trace
        self.assertCounts(trace, {1: 1000, 2: 1})
        self.assertIsNone(trace.one(m=2).region)

    def test_pauses_nest_cover_every_thread_and_are_noted(self):
        trace = self.scenario("pauses").trace
        self.assertCounts(trace, {1: 1, 4: 1})
        self.assertHas(trace.one(m=4).problem, {"modes": {"math_mode": "CUBLAS_PEDANTIC_MATH"}})
        self.assertEqual(len(trace.notices("paused")), 1)

    def test_the_header_needs_no_shim(self):
        for scenario in ("regions", "pauses"):
            self.assertFalse(self.execute(self.program, scenario).out.exists())
