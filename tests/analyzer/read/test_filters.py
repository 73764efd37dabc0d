"""--rank, --region, --time, --type, --api and --by."""

from support.constructed import BLIND, FOUND, REFUSED, Constructed, ReportCase, gemm, histogram

SECOND = 10**9


def at(line):
    return {"python": [{"file": "model.py", "line": line, "function": "f", "user": True}]}


def rank(number, ranks=4):
    trace = Constructed(rank=number, ranks=ranks)
    timed = {"kernel_ns": [100], "checked_whole": 1}
    trace.series(gemm(8), region="step/attention", site=at(1), kernels=["a"], calls=1, **timed)
    trace.series(gemm(16), region="step/mlp/up", site=at(1), kernels=["a", "b"], calls=10, **timed)
    tf32 = {"compute_type": "CUBLAS_COMPUTE_32F_FAST_TF32"}
    trace.series(gemm(api="cublasLtMatmul", dtype="R_32F", desc=tf32), site=at(2), calls=100)
    if number in (1, 2):
        trace.series(gemm(3, dtype="R_16F"), status=REFUSED, region="a,b[0]", calls=1000)
    return trace


class Filters(ReportCase):
    def setUp(self):
        self.job = self.folder()
        for number in range(4):
            rank(number).save(self.job / f"{number}.jsonl")

    def test_a_type_that_matches_nothing_gets_the_names(self):
        self.assertIn("such as f16, bf16", self.report_words("--type=fp16", self.job))

    def test_each_filter_keeps_its_calls(self):
        cases = {
            "": 2444,
            "--rank=0": 111,
            "--rank=0,2-3": 1333,
            "--rank=0 --rank=1": 1222,
            "--region=step": 44,
            "--region=mlp": 40,
            "--region=step/mlp/up": 40,
            "--region=att*": 4,
            "--region=attention --region=up": 44,
            "--region=a,b[0]": 2000,
            "--region=ml": 0,
            "--type=bf16": 44,
            "--type=F16,CUDA_R_32F": 2400,
            "--type=tf32": 400,
            "--api=cublasLtMatmul": 400,
            "--api=*gemm*": 2044,
            "--api=*gemm* --rank=3 --region=mlp": 10,
        }
        for flags, calls in cases.items():
            with self.subTest(flags):
                report = self.report_json(*flags.split(), self.job)
                self.assertEqual(report["calls"], calls)
                self.assertEqual(sum(problem["calls"] for problem in report["problems"]), calls)
                self.assertEqual(report["filter"], flags.replace("=", " ") or None)

    def test_a_finding_comes_once_with_the_ranks_that_have_it(self):
        self.assertEqual(self.finding(self.report_json(self.job), kind="failed")["ranks"], [1, 2])
        some = self.report_json("--rank=2-3", self.job)
        self.assertEqual(self.finding(some, kind="failed")["ranks"], [2])
        self.assertEqual([process["rank"] for process in some["processes"]], [2, 3])
        self.assertEqual(self.report_json("--rank=0,3", self.job)["findings"], [])
        self.assertIn("match --rank 0,3.", self.report_words("--rank=0,3", self.job))

    def test_a_filter_does_not_make_a_gate_pass_blind(self):
        self.report("--fail-on=failed", "--type=f16", self.job, status=FOUND)
        self.report("--fail-on=failed,wrong", "--type=bf16", self.job)
        for flag in ("--type=bf61", "--type=bf16,f61", "--rank=0,9", "--region=none", "--api=x"):
            with self.subTest(flag):
                self.report("--fail-on=failed", flag, self.job, status=BLIND)
        self.report("--fail-on=wrong", "--type=f32", self.job, status=BLIND)
        (self.job / "1.jsonl").unlink()
        self.report("--fail-on=failed", "--type=bf16", self.job, status=BLIND)

    def test_calls_counted_together_may_be_of_any_type(self):
        trace = rank(0, 1)
        trace.series({"api": "cublasGemmEx", "modes": {"folded": True}}, calls=5)
        self.report("--fail-on=failed", "--type=bf16", trace, status=BLIND)
        self.report("--fail-on=failed", "--api=cublasLtMatmul", trace)
        crowded = rank(0, 1).add("notice", topic="folded", message="too many regions")
        self.report("--fail-on=failed", "--region=mlp", crowded, status=BLIND)

    def test_bad_values_are_refused(self):
        for flag in ("rank=x", "rank=3-1", "rank=1,", "time=5", "time=5:2", "time=a:", "by=gpu"):
            with self.subTest(flag):
                run = self.report(f"--{flag}", self.job, status=2)
                self.assertIn(f"--{flag.split('=')[0]} takes", run.stderr)

    def test_every_call_is_in_one_group(self):
        cases = {
            "site": {"model.py:1 in f": 44, "model.py:2 in f": 400, "(no site)": 2000},
            "region": {"step/attention": 4, "step/mlp/up": 40, "a,b[0]": 2000, "(no region)": 400},
            "kernel": {"a": 4, "a + b": 40, "(no kernel seen)": 2400},
        }
        for by, wanted in cases.items():
            with self.subTest(by):
                groups = self.report_json("--by", by, self.job)["groups"]
                self.assertEqual({group["name"]: group["calls"] for group in groups}, wanted)
                self.assertAlmostEqual(sum(group["share"] or 0 for group in groups), 1, places=4)
                words = self.report_words("--by", by, self.job)
                for name, calls in wanted.items():
                    self.assertIn(f"{name} {calls:,}", words)


class Time(ReportCase):
    def test_an_interval_has_its_own_counts_times_and_findings(self):
        trace = Constructed()
        good, bad = trace.series(gemm()), trace.series(gemm(3), status=REFUSED)
        for second, ns in enumerate([120, 50, 50, 70]):
            times = histogram([ns])
            trace.add(
                "totals", series=good, calls=10**second, kernel_ns=times, time=second * SECOND
            )
        trace.add("totals", series=bad, calls=1, time=3 * SECOND)
        for interval, calls, ns in [(":1", 1, 120), ("1:3", 110, 50), ("2.5:", 1001, 70)]:
            with self.subTest(interval):
                report = self.report_json("--time", interval, trace)
                self.assertEqual((report["calls"], report["problems"][0]["gpu_ns"]), (calls, ns))
                self.assertEqual(len(report["findings"]), interval == "2.5:")
        self.report("--fail-on=failed", "--time=:3", trace)
        self.report("--fail-on=failed", "--time=9:", trace, status=BLIND)

    def merged(self, starts):
        trace = Constructed()
        series = trace.series(gemm())
        for start in starts:
            trace.add("call", series=series, start=start * SECOND)
        times = histogram([50] * 10)
        trace.add("totals", series=series, calls=1000, kernel_ns=times, since=0, time=100 * SECOND)
        return trace.add("totals", series=series, calls=7, time=101 * SECOND)

    def test_merged_totals_are_shared_out_and_said_to_be(self):
        bursts = self.merged([0] * 9 + [100])
        for trace, interval, calls in [(bursts, "50:", 107), (self.merged([]), "50:", 507)]:
            report = self.report_json("--time", interval, trace)
            self.assertEqual((report["calls"], report["problems"][0]["gpu_ns"]), (calls, 50))
            self.finding(report, rule="filter-estimated")
            self.report("--fail-on=failed", "--time", interval, trace, status=BLIND)
        for interval, calls in [(":100.5", 1000), ("100.5:", 7)]:
            report = self.report_json("--time", interval, bursts)
            self.assertEqual((report["calls"], report["findings"]), (calls, []))
