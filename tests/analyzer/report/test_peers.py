"""A GPU that is slower than its peers, or alone in being wrong."""

import random

from support import GEMMSCOPE
from support.constructed import Constructed, ReportCase, gemm

US = 1000


def rank(
    number, times=(), clock="kernel_ns", gpu=None, kernel="k", wrong=0, problem=None, **totals
):
    card = {"uuid": f"GPU-{number}", "ordinal": number} | (gpu or {})
    trace = Constructed(gpu=card, rank=number)
    totals |= {clock: list(times)} if times else {}
    series = trace.series(problem or gemm(), kernels=[kernel], calls=1000, **totals)
    if wrong:
        trace.add("verdict", series=series, episode=1, outcome="wrong", count=wrong)
    return trace


def steady(us, count=20):
    return [us * US + 50 * i for i in range(count)]


class Peers(ReportCase):
    def found(self, rule, *traces):
        report = self.report_json("".join(trace.text() for trace in traces))
        return [finding for finding in report["findings"] if finding["rule"] == rule]

    def test_slow_gpus_are_named(self):
        for speeds, slow in [
            ([100, 100, 140, 101], [2]),
            ([100, 130], [1]),
            ([100, 150, 99, 100, 200, 100, 102, 150], [1, 4, 7]),
            ([60, 100, 100, 100], []),
            ([60, 100, 100], []),
            ([100, 104, 110, 97], []),
        ]:
            with self.subTest(speeds):
                found = self.found(
                    "slow-gpu", *(rank(i, steady(us)) for i, us in enumerate(speeds))
                )
                self.assertCountEqual([f["ranks"] for f in found], [[i] for i in slow])
        (finding,) = self.found("slow-gpu", rank(0, steady(100)), rank(1, steady(200)))
        self.assertEqual(finding["kind"], "slow")
        self.assertRegex(
            finding["message"], r"GPU 1 of node .* (1\.9|2\.0)\d times as long.* GPU-1"
        )

    def test_products_whose_sizes_are_on_the_device_are_not_compared(self):
        layout = {"rows": 0, "cols": 0, "ld": 0, "batch_mode": "CUBLASLT_BATCH_MODE_GROUPED"}
        grouped = gemm(api="cublasLtMatmul", **dict.fromkeys("abcd", layout))
        light, heavy = (rank(i, steady(us), problem=grouped) for i, us in enumerate((100, 200)))
        self.assertEqual(self.found("slow-gpu", light, heavy), [])
        paths = [self.folder() / "trace.jsonl" for _ in range(2)]
        light.save(paths[0])
        heavy.save(paths[1])
        self.assertIn("0 with times to compare", self.execute(GEMMSCOPE, "diff", *paths).stdout)

    def test_only_like_is_compared_with_like(self):
        slow = steady(200)
        aligned, older, same_gpu = (
            rank(1, slow),
            rank(1, slow),
            rank(1, slow, gpu={"uuid": "GPU-0"}),
        )
        next(r for r in aligned.records if r["record"] == "variant")["alignment"] = {"a": 2}
        next(r for r in older.records if r["record"] == "library")["version"] = "12.4.5"
        for name, other in {
            "model": rank(1, slow, gpu={"name": "NVIDIA A100"}),
            "partition": rank(1, slow, gpu={"sm_count": 60}),
            "frequency": rank(1, slow, gpu={"clock_khz": 1000}),
            "clock": rank(1, slow, clock="event_ns"),
            "kernel": rank(1, slow, kernel="other"),
            "few times": rank(1, steady(200, 7)),
            "variant": aligned,
            "library": older,
            "one GPU": same_gpu,
        }.items():
            with self.subTest(name):
                self.assertEqual(self.found("slow-gpu", rank(0, steady(100)), other), [])

    def test_launch_gaps_and_trifles_are_no_finding(self):
        events = [rank(i, steady(us), clock="event_ns") for i, us in enumerate([10, 20])]
        self.assertEqual(self.found("slow-gpu", *events), [])
        pair = [rank(i, steady(us)) for i, us in enumerate([10, 20])]
        for trace in pair:
            trace.series(gemm(4096), calls=1000, kernel_ns=steady(5000))
        self.assertEqual(self.found("slow-gpu", *pair), [])

    def test_noise_raises_no_alarm_in_a_large_job(self):
        chance = random.Random(1)
        for count in 8, 40:
            # A kernel that overlaps a collective a quarter of the time.
            def time():
                return int(100 * US * chance.lognormvariate(0, 0.1) * chance.choice([1, 1, 1, 2]))

            ranks = [rank(i, [time() for _ in range(count)]) for i in range(512)]
            self.assertEqual(self.found("slow-gpu", *ranks), [])

    def test_a_gpu_alone_in_being_wrong(self):
        def job(*wrong, checked=100):
            return [
                rank(i, wrong=n, checked_whole=100 if n else checked) for i, n in enumerate(wrong)
            ]

        (finding,) = self.found("lone-gpu", *job(0, 0, 5, 0))
        self.assertEqual((finding["kind"], finding["ranks"]), ("wrong", [2]))
        self.assertIn("5 of 100 checked calls wrong. On 3 other GPUs", finding["message"])
        self.assertEqual(self.found("lone-gpu", *job(5, 0, 5, 0)), [])
        self.assertEqual(self.found("lone-gpu", *job(0, 5, checked=0)), [])
        self.assertEqual(self.found("lone-gpu", *job(0, 5, checked=2)), [])
        other_model = rank(1, checked_whole=100, gpu={"name": "NVIDIA A100"})
        self.assertEqual(self.found("lone-gpu", *job(50), other_model), [])
