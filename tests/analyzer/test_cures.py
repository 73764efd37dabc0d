"""Dropped terms that no check saw, and what the report says of --fix."""

from support.constructed import H200, REFUSED, Constructed, ReportCase, gemm

LONG_K = gemm(k=16648, ops="TN")
LOSING = {"id": 66, "splitk_num": 13, "stages_id": 35}
SPLIT = "nvjet_sm90_tss_64x16_64x16_4x1_v_bz_splitK_TNT"
ADDING = "_ZN8cublasLt19splitKreduce_kernelILi32ELi16EiffffLb0EfffLb1ELb0ELb0ELb0EEEv"


def last(trace, kind):
    return [one for one in trace.records if one["record"] == kind][-1]


def picked(algo=LOSING, trace=None, **keys):
    trace = trace or Constructed()
    return trace.add("picked", series=trace.series(LONG_K, calls=3, **keys), algo=algo)


class DroppedTerms(ReportCase):
    def wrong(self, trace):
        findings = self.report_json(trace)["findings"]
        return [one["rule"] for one in findings if one["kind"] == "wrong"]

    def test_the_pick_is_believed_unless_the_kernels_are_others(self):
        for kernels in (), (SPLIT, ADDING):
            self.assertEqual(self.wrong(picked(kernels=kernels)), ["dropped-terms"])
        unsplit = SPLIT.replace("_splitK", "")
        for kernels in (unsplit,), ("cutlass_80_tensorop_s16816gemm_bf16_64x64_32x6_tn", ADDING):
            self.assertEqual(self.wrong(picked(kernels=kernels)), [], kernels)

    def test_an_algorithm_that_the_call_names_needs_no_pick(self):
        trace = Constructed()
        trace.series(LONG_K | {"api": "cublasLtMatmul"}, calls=3)
        self.assertEqual(self.wrong(trace), [])
        last(trace, "variant")["algo"] = LOSING
        self.assertEqual(self.wrong(trace), ["dropped-terms"])

    def test_other_algorithms_splits_and_stages_lose_nothing(self):
        for other in {"id": 21}, {"splitk_num": 8}, {"splitk_num": 12}, {"splitk_num": -1}:
            self.assertEqual(self.wrong(picked(LOSING | other)), [], other)
        # A fifth of k is whole stages of 256 terms, and a twentieth only of 64.
        for splits, rules in (5, ["dropped-terms"]), (20, []):
            algo = LOSING | {"splitk_num": splits, "stages_id": 37}
            trace = Constructed()
            trace.add("picked", series=trace.series(gemm(k=16643, ops="TN"), calls=3), algo=algo)
            self.assertEqual(self.wrong(trace), rules)

    def test_other_gpus_and_releases_lose_nothing(self):
        self.assertEqual(self.wrong(picked(trace=Constructed(compute_capability=80))), [])
        for version in "12.6.1", "13.8.0":
            trace = picked()
            last(trace, "library")["version"] = version
            self.assertEqual(self.wrong(trace), [], version)

    def test_a_right_result_a_refusal_or_a_change_outranks_the_pick(self):
        changed = picked()
        last(changed, "series")["fix"] = {"purpose": "defect", "defect": "split-k-remainder"}
        for trace in picked(checked_whole=1), picked(status=REFUSED), changed:
            self.assertEqual(self.wrong(trace), [])


class Saving(ReportCase):
    def message(self, unfixed_ns, gpu=H200, compute_capability=90, **times):
        trace = Constructed(compute_capability, gpu)
        trace.series(gemm(4095, 4096, 4096), calls=10, **times)
        fix = {"purpose": "speed", "changes": ["align"], "unfixed_ns": unfixed_ns}
        last(trace, "series")["fix"] = fix
        return self.finding(self.report_json(trace), rule="cured")["message"]

    def test_it_is_the_estimate_less_the_time_of_all_calls(self):
        message = self.message(1_000_000, kernel_ns=[300_000] * 2)  # its bucket has 301 us
        self.assertRegex(message, r"they took 3\.01 ms; .* saved 6\.99 ms\.")

    def test_a_loss_is_no_saving(self):
        message = self.message(200_000, kernel_ns=[300_000] * 2)
        self.assertIn("may be no gain", message)
        self.assertNotIn("saved", message)

    def test_there_is_none_without_kernel_times_or_on_another_gpu(self):
        for keys in (
            {},
            {"event_ns": [300_000] * 2},
            {"kernel_ns": [300_000] * 2, "gpu": {"name": "NVIDIA A100"}, "compute_capability": 80},
        ):
            self.assertIn("no estimate of the saving", self.message(1_000_000, **keys), keys)
