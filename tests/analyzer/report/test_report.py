"""The figures and findings of `gemmscope report`."""

from support.constructed import REFUSED, Constructed, ReportCase, gemm

QUERY = "cublasLtMatmulAlgoGetHeuristic"


class Totals(ReportCase):
    def test_a_problem_has_its_shape_counts_and_median(self):
        trace = Constructed()
        series = trace.series(gemm(100, 32, 12800, ops="TN"), calls=1000, kernel_ns=[100, 110])
        trace.add("totals", series=series, calls=200, checked_whole=5, checked_sampled=2)
        trace.add("totals", series=series, kernel_ns={"sum": 9000, "buckets": [[9000, 1]]})
        report = self.report_json(trace)
        self.assertHas(report, {"calls": 1200, "checked": 7, "timed": 3, "findings": []})
        (problem,) = report["problems"]
        self.assertHas(problem, {"api": "cublasGemmEx", "m": 100, "n": 32, "k": 12800})
        self.assertHas(problem, {"calls": 1200, "failed": 0, "checked": 7, "gpu_ns": 110})
        self.assertEqual(problem["total_ns"], 100 + 110 + 9000 + 1197 * 110)
        self.assertAlmostEqual(problem["tflops"], 2 * 100 * 32 * 12800 / 110e3, places=2)

    def test_a_problem_has_its_row_major_reading(self):
        trace = Constructed()
        trace.series(gemm(100, 32, 64, ops="TN"), calls=3)
        trace.series(gemm(100, 32, 64, ops="NT"), calls=2)
        trace.series(gemm(d={"order": "CUBLASLT_ORDER_ROW"}), calls=1)
        readings = [problem["row_major"] for problem in self.report_json(trace)["problems"]]
        self.assertEqual(
            readings,
            ["D[32x100] = B[32x64] A[100x64]^T", "D[32x100] = B[64x32]^T A[64x100]", None],
        )
        self.assertIn(readings[0], self.report_words(trace))

    def test_problems_are_ranked_by_estimated_time_not_by_samples(self):
        trace = Constructed()
        trace.series(gemm(1, 1, 1), calls=10, kernel_ns=[100] * 10)
        trace.series(gemm(2, 2, 2), calls=300, kernel_ns=[10])
        trace.series(gemm(3, 3, 3), calls=5000)
        problems = self.report_json(trace)["problems"]
        self.assertEqual(
            [(problem["m"], problem["share"]) for problem in problems],
            [(2, 0.75), (1, 0.25), (3, None)],
        )
        self.assertIn("Not timed, and left out of the shares: 1 problem", self.report_words(trace))

    def test_an_untimed_series_takes_its_problems_median(self):
        trace = Constructed()
        trace.series(gemm(), calls=10, kernel_ns=[100], region="timed")
        trace.series(gemm(), calls=30, region="untimed")
        regions = self.report_json(trace)["regions"]
        self.assertEqual(
            [(region["name"], region["total_ns"]) for region in regions],
            [("untimed", 3000), ("timed", 1000)],
        )

    def test_event_times_are_never_given_as_kernel_times(self):
        trace = Constructed()
        trace.series(gemm(), calls=2, event_ns=[120])
        (problem,) = self.report_json(trace)["problems"]
        self.assertHas(problem, {"gpu_ns": None, "event_ns": 120, "clock": "events"})
        self.assertIn("~120 ns", self.report_words(trace))
        self.assertIn("~ marks times from CUDA events", self.report_words(trace))

    def test_queries_and_handles_count_only_when_they_fail(self):
        trace = Constructed()
        trace.series({"api": "cublasCreate_v2"}, calls=1)
        trace.series(gemm(api=QUERY), calls=50)
        trace.series(gemm(api="cublasLtMatmul"), calls=7)
        trace.series(gemm(api="cublasLtMatrixTransform"), calls=2)
        self.assertEqual(len(self.report_json(trace)["problems"]), 2)
        trace.series(gemm(api=QUERY), status=-1, calls=3)
        report = self.report_json(trace)
        self.assertEqual(
            {one["api"]: (one["calls"], one["failed"]) for one in report["problems"]},
            {"cublasLtMatmul": (7, 0), "cublasLtMatrixTransform": (2, 0), QUERY: (3, 3)},
        )
        self.assertHas(report, {"calls": 12, "failed": 3})

    def test_processes_merge_by_value_and_a_finding_names_its_ranks(self):
        traces = [Constructed(rank=rank, ranks=4) for rank in range(4)]
        for rank, trace in enumerate(traces):
            for _ in range(rank):
                trace.series(gemm(8, 8, 8), calls=1)
            trace.series(gemm(16, 16, 16) | {"id": "00000000"}, calls=10)
            if rank != 1:
                trace.series(gemm(3, 3, 3) | {"id": "00000000"}, status=REFUSED, calls=1)
        report = self.report_json(*reversed(traces))
        self.assertEqual({p["m"]: p["calls"] for p in report["problems"]}, {16: 40, 8: 6, 3: 3})
        self.assertEqual(self.finding(report, kind="failed")["ranks"], [0, 2, 3])
        self.assertIn("on ranks 0, 2-3", self.report_words(*traces))

    def test_the_share_of_gpu_time_seen_is_given_or_said_to_be_unknown(self):
        trace = Constructed()
        trace.series(gemm(), calls=1, kernel_ns=[100])
        self.assertIsNone(self.report_json(trace)["seen_share"])
        self.assertIn("that lay in these calls is unknown", self.report_words(trace))
        trace.kernel("nvjet_tst", inside_ns=100)
        trace.kernel("triton_mm", outside_ns=600)
        trace.kernel("_ZN2at6native12_GLOBAL__N_16reduceILi4EEEvv", outside_ns=200)
        trace.kernel("_ZN2at6native12_GLOBAL__N_16reduceILi8EEEvv", outside_ns=100)
        self.assertEqual(self.report_json(trace)["seen_share"], 0.1)
        self.assertIn("60.0% triton_mm 30.0% at::native::reduce", self.report_words(trace))


class Families(ReportCase):
    def families(self, *problems):
        trace = Constructed()
        for problem in problems:
            trace.series(problem, calls=1)
        return sorted(
            (family["varies"], family["least"], family["most"], len(family["problems"]))
            for family in self.report_json(trace)["families"]
        )

    def test_each_size_makes_a_family_in_every_layout(self):
        for size in ("m", "n", "k", "batch"):
            for ops in ("NN", "TN", "NT", "TT"):
                with self.subTest(size=size, ops=ops):
                    problems = [gemm(ops=ops, **{"batch": 3, size: value}) for value in (2, 9, 70)]
                    self.assertEqual(self.families(*problems), [(size, 2, 70, 3)])

    def test_a_row_major_leading_dimension_follows_the_columns(self):
        rows = [{"order": "CUBLASLT_ORDER_ROW", "ld": n} for n in (5, 6)]
        problems = [gemm(n=row["ld"], b=row, c=row, d=row) for row in rows]
        self.assertEqual(self.families(*problems), [("n", 5, 6, 2)])

    def test_other_differences_make_none(self):
        for other in (gemm(9, 9), gemm(n=9, dtype="R_16F"), gemm(n=9, a={"ld": 128})):
            self.assertEqual(self.families(gemm(), other), [])

    def test_a_problem_joins_its_largest_family(self):
        grid = [gemm(m, n) for m in (128, 256) for n in range(1, 6)]
        self.assertEqual(self.families(*grid), [("n", 1, 5, 5)] * 2)

    def sizes(self, *problems):
        trace = Constructed()
        for problem in problems:
            trace.series(problem, calls=1)
        return [family["sizes"] for family in self.report_json(trace)["families"]]

    def test_two_sizes_that_vary_in_step_make_a_family(self):
        scores = [gemm(length, length, 128, ops="TN", batch=16) for length in (21, 300, 777)]
        self.assertEqual(self.sizes(*scores), [{"m": [21, 777], "n": [21, 777]}])

    def test_two_sizes_that_each_take_many_values_make_a_family(self):
        grid = [gemm(m, n) for m in range(20, 40) for n in range(50, 70)]
        self.assertEqual(self.sizes(*grid), [{"m": [20, 39], "n": [50, 69]}])

    def test_problems_that_differ_in_strides_alone_make_none(self):
        strided = [gemm(ops="TN", k=128, a={"ld": ld}) for ld in (128, 2048)]
        self.assertEqual(self.sizes(*strided), [])

    def test_grouped_calls_with_ever_new_groups_are_one_family(self):
        calls = [
            gemm(0, 0, 0, api="cublasGemmGroupedBatchedEx")
            | {"groups": [{"m": 8, "n": n, "k": 8, "size": 1}] * 2}
            for n in (1, 2, 3)
        ]
        self.assertEqual(self.families(*calls), [("groups", 2, 2, 3)])


class Precision(ReportCase):
    def test_the_precision_is_the_one_that_ran(self):
        tf32 = {"math_mode": "CUBLAS_TF32_TENSOR_OP_MATH"}
        off, emulate = {"NVIDIA_TF32_OVERRIDE": "0"}, {"CUBLAS_EMULATE_SINGLE_PRECISION": "1"}
        two = {"NVIDIA_TF32_OVERRIDE": "2"}
        tensor, plain = "sm90_xmma_gemm_f32f32_tf32f32_f32_nn", "cutlass_80_simt_sgemm_128x64"
        for modes, header, kernels, suffix, evidence in [
            ({}, {}, [], "", None),
            (tf32, {}, [], " (tf32)", None),
            (tf32, {}, [tensor], " (tf32)", None),
            (tf32, {}, ["unknown_kernel"], " (tf32)", None),
            (tf32, {}, [plain], "", "its kernels' names"),
            ({}, {}, ["splitKreduce_kernel", tensor], " (tf32)", "its kernels' names"),
            (tf32, {"environment": off}, [plain], "", "NVIDIA_TF32_OVERRIDE=0"),
            (tf32, {"compute_capability": 70}, [], "", "a GPU without TF32"),
            ({}, {"environment": emulate}, [], " (bf16x9 allowed)", f"{next(iter(emulate))}=1"),
            ({}, {"environment": emulate}, [plain], "", None),
            (
                {"gemm_algo": "CUBLAS_GEMM_DEFAULT_TENSOR_OP"},
                {},
                [],
                " (f16 inputs allowed)",
                "its *_TENSOR_OP algorithm",
            ),
            ({}, {"environment": two}, [], " (tf32 allowed)", "NVIDIA_TF32_OVERRIDE"),
            ({}, {"environment": two}, [tensor], " (tf32)", "NVIDIA_TF32_OVERRIDE"),
        ]:
            with self.subTest(modes=modes, header=header, kernels=kernels):
                trace = Constructed(**header)
                trace.series(gemm(dtype="R_32F", modes=modes), kernels=kernels, calls=1)
                report = self.report_json(trace)
                types = "f32 -> f32" + suffix
                self.assertHas(
                    report["problems"][0], {"types": types, "precision_evidence": evidence}
                )
                self.assertEqual([one["name"] for one in report["types"]], [types])


class Limits(ReportCase):
    def test_the_call_in_flight_is_named(self):
        trace = Constructed()
        returned, fatal = trace.series(gemm(1, 1, 1), calls=1), trace.series(gemm(7, 7, 7))
        trace.add("entered", series=returned, thread=1).add("entered", series=fatal, thread=2)
        trace.add("returned", series=returned, thread=1)
        report = self.report_json(trace.text(ended=False))
        (problem,) = [one for one in report["problems"] if one["m"] == 7]
        self.assertEqual(self.finding(report, rule="in-flight")["problem"], problem["id"])
        self.finding(report, rule="no-end", kind="notice")

    def test_thinning_folding_and_notices_are_said_once(self):
        traces = [Constructed(rank=rank, ranks=2) for rank in (0, 1)]
        for trace in traces:
            trace.series({"api": "cublasGemmEx", "modes": {"folded": True}}, calls=9, unlisted=4)
            trace.add("thinned", one_in=2).add("thinned", one_in=8)
            trace.add("notice", topic="folded", message="More than 100,000 series.")
        report = self.report_json(*traces)
        self.assertRegex(self.finding(report, rule="thinned")["message"], "call in 8.* 8 calls")
        self.assertIn("100,000 series", self.finding(report, rule="folded")["message"])
        self.assertIn("other shapes", self.report_words(*traces))

    def test_captures_that_never_ran_are_not_counted_as_calls(self):
        trace = Constructed()
        trace.series(gemm(1, 1, 1), captured=1, calls=6, replayed=6)
        trace.series(gemm(2, 2, 2), captured=3)
        report = self.report_json(trace)
        finding = self.finding(report, rule="never-launched")
        self.assertEqual(report["calls"], 6)
        self.assertIn("3 calls captured", finding["message"])
        self.assertEqual(finding["problems"], [report["problems"][1]["id"]])

    def test_missing_ranks_are_listed(self):
        traces = [Constructed(rank=rank, ranks=8) for rank in (1, 1, 4)]
        finding = self.finding(self.report_json(*traces), rule="missing-ranks")
        self.assertRegex(finding["message"], "6 of 8 ranks.* 0, 2-3, 5-7")
