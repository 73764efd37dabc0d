"""The findings about speed, on constructed traces."""

from speed_case import ALIGNED, INT8, PLAIN, SITE, SpeedCase, Trace, one
from support.constructed import H200


class Causes(SpeedCase):
    big = 4096, 4096, 4096

    def test_lost_alignment(self):
        self.assertFix(one(1200, 4096, 4096, 4095), "unaligned-size", "Pad 4095 to 4096.")
        self.assertFix(one(1200, *self.big, a={"ld": 4097}), "unaligned-stride", "4097 to 4104")
        slice_of = {"alignment": ALIGNED | {"b": 2}}
        self.assertFix(one(1200, *self.big, variant=slice_of), "unaligned-pointer", "Start B")

    def test_an_odd_size_that_is_contiguous_nowhere_is_no_cause(self):
        self.assertEqual(self.slow(one(1200, 4096, 4095, 4096)), [])

    def test_a_vector_is_not_padded_on_the_traces_word(self):
        self.assertEqual(self.slow(one(40, 1, 4096, 4096)), [])

    def test_a_cause_that_costs_nothing_is_no_finding(self):
        self.assertEqual(self.slow(one(3, 33, 33, 33)), [])
        self.assertEqual(self.slow(one(190, 4096, 4096, 4095)), [])

    def test_fp32_gets_its_reason_its_cost_and_the_users_switch(self):
        finding = self.assertFix(
            one(2700, *self.big, dtype="R_32F"), "no-tensor-cores", "FAST_TF32"
        )
        self.assertIn("costs accuracy", finding["fix"])
        for header, words in (
            ({"frameworks": ["pytorch"]}, "set_float32_matmul_precision"),
            ({"environment": {"NVIDIA_TF32_OVERRIDE": "0"}}, "unset NVIDIA_TF32_OVERRIDE"),
        ):
            trace = one(2700, *self.big, dtype="R_32F", trace=Trace(**header))
            self.assertFix(trace, "no-tensor-cores", words)

    def test_fp32_that_may_use_tensor_cores_is_not_told_that_it_may_not(self):
        modes = PLAIN["modes"] | {"gemm_algo": "CUBLAS_GEMM_DEFAULT_TENSOR_OP"}
        forced = Trace(environment={"NVIDIA_TF32_OVERRIDE": "2"})
        self.assertEqual(self.slow(one(2700, *self.big, dtype="R_32F", modes=modes)), [])
        self.assertEqual(self.slow(one(2700, *self.big, dtype="R_32F", trace=forced)), [])

    def test_what_an_algorithm_only_allows_is_judged_by_the_kernels(self):
        modes = PLAIN["modes"] | {"gemm_algo": "CUBLAS_GEMM_DEFAULT_TENSOR_OP"}
        plain = one(2700, *self.big, dtype="R_32F", modes=modes, kernels=["sm80_xmma_ffma_nn"])
        (finding,) = self.slow(plain)
        self.assertEqual(finding["rule"], "no-tensor-cores")
        self.assertIn("cuBLAS did not take up", finding["message"])
        fast = one(399, *self.big, ops="NN", dtype="R_32F", modes=modes, kernels=["sm90_xmma_tf32"])
        self.assertEqual(self.slow(fast), [])

    def test_a_pedantic_math_mode_outranks_what_is_only_allowed(self):
        pedantic = PLAIN["modes"] | {"math_mode": "CUBLAS_PEDANTIC_MATH"}
        for modes, environment in (
            (pedantic, {"NVIDIA_TF32_OVERRIDE": "1"}),
            (pedantic | {"gemm_algo": "CUBLAS_GEMM_DEFAULT_TENSOR_OP"}, {}),
        ):
            trace = Trace(environment=environment)
            (finding,) = self.slow(one(2700, *self.big, dtype="R_32F", modes=modes, trace=trace))
            self.assertEqual(finding["rule"], "no-tensor-cores")
            self.assertIn("settings do not allow", finding["message"])

    def test_pedantic_arithmetic(self):
        trace = one(3000, *self.big, desc={"compute_type": "CUBLAS_COMPUTE_32F_PEDANTIC"})
        self.assertFix(trace, "no-tensor-cores", "Use the compute type CUBLAS_COMPUTE_32F.")

    def test_bf16_on_a_gpu_whose_tensor_cores_lack_it(self):
        t4 = H200 | {"name": "Tesla T4", "sm_count": 40, "clock_khz": 1590000}
        for dtype, rules in ("R_16BF", ["no-tensor-cores"]), ("R_16F", []):
            trace = one(50000, *self.big, dtype=dtype, trace=Trace(gpu=t4, compute_capability=75))
            self.assertEqual([finding["rule"] for finding in self.slow(trace)], rules)

    def test_int8_layout(self):
        self.assertFix(one(1100, *self.big, ops="NN", **INT8), "slow-layout", "Store A transposed")

    def test_the_layout_names_the_operands_that_are_not_along_k(self):
        for ops, words in ("NN", "; A is not."), ("TT", "; B is not."), ("NT", "; neither is."):
            (finding,) = self.slow(one(1100, *self.big, ops=ops, **INT8))
            self.assertIn(words, finding["message"])

    def test_workspace(self):
        lt = {"api": "cublasLtMatmul", "variant": {"workspace_bytes": 0}}
        self.assertFix(one(90, 128, 128, 65536, **lt), "small-workspace", "32 MiB")
        starved = Trace(environment={"CUBLAS_WORKSPACE_CONFIG": ":16:8"})
        self.assertFix(one(90, 128, 128, 65536, trace=starved), "small-workspace", "CONFIG=")

    def test_a_decode_product_at_memory_speed_is_healthy(self):
        lt = {"api": "cublasLtMatmul", "variant": {"workspace_bytes": 1 << 20}}
        for shape, us in ((4096, 4, 4096), 14), ((2048, 1, 8192), 13), ((50257, 1, 768), 24):
            self.assertEqual(self.slow(one(us, *shape, **lt)), [])

    def test_the_last_wave(self):
        kernels = ["ampere_bf16_s16816gemm_bf16_256x128_ldg8_f2f_tn"]
        trace = one(230, 3072, 1416, 8192, kernels=kernels)
        self.assertFix(trace, "last-wave", "make it 1408 and not 1416")
        self.assertEqual(self.slow(one(115, 3072, 1408, 8192, kernels=kernels)), [])

    def test_memory(self):
        for place, us, k, rule in (
            ("pinned", 1700, 2048, "distant-memory"),
            ("peer", 200, 2048, "distant-memory"),
            ("managed", 2000, 2048, "distant-memory"),
            ("managed", 150, 2047, "unaligned-size"),
            ("managed", 26, 2048, None),
        ):
            trace = Trace()
            trace.add("placement", series=trace.product(us, 2048, 2048, k), a=place)
            self.assertEqual([found["rule"] for found in self.slow(trace)], [rule] if rule else [])

    def test_a_loop_needs_the_shims_evidence(self):
        trace = Trace()
        series = trace.product(3, 32, 32, 32, calls=5000)
        self.assertEqual(self.slow(trace), [])
        steps = {"a": 0, "b": 2048, "c": 4096, "d": 4096}
        trace.add("walk", series=series, calls=500, ended=True, steps=steps)
        fix = "cublasGemmStridedBatchedEx once, with strides of 0 for A, 1024 for B and 2048 for C"
        self.assertIn(
            "500 calls in a row", self.assertFix(trace, "small-call-loop", fix)["message"]
        )

    def test_without_peaks_or_times_there_is_no_estimate(self):
        for us, trace in (1200, Trace(gpu={"name": "New"}, compute_capability=130)), (0, Trace()):
            finding = self.assertFix(
                one(us, 4096, 4096, 4095, trace=trace), "unaligned-size", "Pad"
            )
            self.assertIsNone(finding["saved_ns"])


class Overheads(SpeedCase):
    def rules(self, api, calls, later_us, product_us=10, **header):
        trace = one(product_us, 512, 512, 512, calls=1000, trace=Trace(**header))
        return [found["rule"] for found in self.slow(trace.host_calls(api, calls, 90000, later_us))]

    def test_handles(self):
        self.assertEqual(self.rules("cublasCreate_v2", 1000, 300), ["handle-per-call"])
        self.assertEqual(self.rules("cublasCreate_v2", 16, 300), [])

    def test_heuristics_count_only_where_they_cost_and_can_be_kept(self):
        query = "cublasLtMatmulAlgoGetHeuristic"
        self.assertEqual(self.rules(query, 1000, 8), ["heuristics-per-call"])
        self.assertEqual(self.rules(query, 1000, 8, product_us=500), [])
        self.assertEqual(self.rules(query, 1000, 8, frameworks=["pytorch"]), [])

    def test_transforms(self):
        for us, rules in (100, ["transform-time"]), (5, []):
            trace = one(us, 4096, 4096, 4096, api="cublasLtMatrixTransform")
            found = self.slow(one(180, 4096, 4096, 4096, trace=trace))
            self.assertEqual([finding["rule"] for finding in found], rules)


class Ranking(SpeedCase):
    def test_one_cause_is_one_finding_and_the_largest_comes_first(self):
        trace = one(1200, 4096, 4096, 4095)
        trace.product(3300, 50257, 4096, 768)
        trace.product(2200, 768, 4096, 50257, ops="NN")
        trace.product(2200, 768, 50257, 4096, ops="NT")
        report = self.report_json(trace)
        first, second = report["findings"]
        self.assertEqual((len(first["problems"]), len(second["problems"])), (3, 1))
        self.assertEqual(first["fix"].count("Pad 50257 to 50264."), 1)
        self.assertAlmostEqual(report["saved_ns"], first["saved_ns"] + second["saved_ns"], delta=2)
        self.assertRegex(self.report_words(trace)[:200], "fixes would save an estimated [0-9]+ ms")

    def test_a_size_that_varies_at_one_site_is_one_finding(self):
        trace = Trace()
        for tokens in range(2001, 2401, 2):
            trace.product(600, 4096, 4096, tokens, site=SITE)
        finding = self.assertFix(trace, "unaligned-size", "up to a multiple of 8")
        self.assertEqual(len(finding["problems"]), 200)

    def test_a_saving_below_the_cost_of_a_call_counts_only_when_it_adds_up(self):
        for calls, kind in (3, "notice"), (3000, "slow"):
            trace = one(8.3, 256, 256, 256, dtype="R_32F", calls=calls)
            self.finding(self.report_json(trace), kind=kind, rule="no-tensor-cores")
        self.assertFix(one(30, 1024, 1024, 1023, calls=1), "unaligned-size", "Pad 1023")

    def test_a_gain_below_one_percent_stays_out_of_the_way(self):
        trace = one(1200, 4096, 4096, 4095, calls=1)
        trace.product(180, 4096, 4096, 4096, calls=1000)
        self.assertTrue(self.finding(self.report_json(trace), kind="notice")["minor"])
        words = self.report_words("--fail-on", "slow,notice", trace)
        self.assertIn("No findings.", words)
        self.assertNotIn("Pad 4095", words)
        self.assertIn("Pad 4095", self.report_words("--all", trace))
