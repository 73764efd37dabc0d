"""report --by layer."""

import csv
import random

from support.constructed import Constructed, ReportCase, gemm


def add(trace, names, size=64, direction="forward", model="Net", **totals):
    places = [trace.where(name, direction, 1, model=model) for name in names]
    return trace.parts(gemm(size), places, **totals)


def named(pattern, numbers):
    return [pattern.format(number) for number in numbers]


def transformer():
    """Its times are the middles of their buckets."""
    trace = Constructed()
    add(trace, named("body.blocks.{}.attn.qkv", range(8)), 1, samples=[30], calls=10)
    add(trace, named("body.blocks.{}.attn", range(8)), 2, samples=[10], calls=10)
    add(trace, named("body.blocks.{}.mlp.up", range(8)), 3, samples=[20], calls=10)
    add(trace, named("body.blocks.{}.mlp.up", range(8)), 4, "backward", samples=[40], calls=10)
    add(trace, ["head"], 5, samples=[100], calls=10)
    add(trace, [None], 6, None, samples=[100], calls=10)
    return trace


class Tree(ReportCase):
    def rows(self, trace, *keys):
        rows = self.report_json("--by", "layer", trace)["layers"]
        return [tuple(row[key] for key in keys) if keys else row["name"] for row in rows]

    def test_repeated_blocks_are_one_row_with_both_passes(self):
        self.assertEqual(
            self.rows(
                transformer(), "depth", "name", "calls", "forward_ns", "backward_ns", "share"
            ),
            [
                (0, "Net", 330, 5800, 3200, 0.9),
                (1, "body.blocks.{0-7}", 320, 4800, 3200, 0.8),
                (2, "mlp.up", 160, 1600, 3200, 0.48),
                (2, "attn", 160, 3200, None, 0.32),
                (3, "qkv", 80, 2400, None, 0.24),
                (3, "(its own products)", 80, 800, None, 0.08),
                (1, "head", 10, 1000, None, 0.1),
                (0, "(outside any module)", 10, None, None, 0.1),
            ],
        )

    def test_every_format_has_it(self):
        words = self.report_words("--by", "layer", transformer())
        self.assertIn("Layer calls forward backward GPU time share Net 330", words)
        self.assertIn("mlp.up 160 1.60 us 3.20 us 4.80 us 48.0%", words)
        text = self.report("--by=layer", "--format=csv", transformer()).stdout
        row = list(csv.DictReader(text.splitlines()))[2]
        self.assertEqual((row["path"], row["backward_ns"]), ("body.blocks.{0-7}.mlp.up", "3200"))
        groups = self.report_json("--by=layer", transformer())["groups"]
        self.assertEqual((len(groups), sum(group["calls"] for group in groups)), (26, 340))

    def test_the_usual_report_has_the_costliest_layers(self):
        self.assertIn(
            "48.0% body.blocks.{0-7}.mlp.up 24.0% body.blocks.{0-7}.attn.qkv 10.0% head "
            "`gemmscope report --by layer`",
            self.report_words(transformer()),
        )

    def test_without_layers_it_says_how_to_get_them(self):
        trace = Constructed()
        trace.series(gemm(), calls=1)
        self.assertIn("`gemmscope run --layers`", self.report_words("--by=layer", trace))
        self.assertIn("run --layers", self.report("--by=layer", "--format=csv", trace).stderr)
        self.assertEqual(self.rows(trace), [])
        self.assertNotIn("layer", self.report_words(trace).lower())

    def test_noise_makes_no_block_stand_out(self):
        generator = random.Random(1)
        for calls, samples in ((1000, 5), (1000, 40), (1000, 400), (1, 32), (50, 1600)):
            times = [500_000] + [int(generator.gauss(20_000, 2000)) for _ in range(samples - 1)]
            trace = Constructed()
            add(trace, named("h.{}", range(32)), samples=times, calls=calls)
            self.assertEqual(self.rows(trace), ["Net", "h.{0-31}"])

    def test_layers_share_their_samples_unless_all_calls_were_timed(self):
        for calls, times in ((2, [400, 400]), (1, [300, 100])):
            trace = Constructed()
            add(trace, ["up", "down"], samples=[300, 100], calls=calls)
            groups = self.report_json("--by=layer", trace)["groups"]
            self.assertEqual(groups[0]["total_ns"] / groups[1]["total_ns"], times[0] / times[1])

    def test_a_block_that_is_clearly_slower_stands_out(self):
        for calls in (10, 1000):
            trace = Constructed()
            times = [40_000 if block == 5 else 20_000 for block in range(8)] * 10
            add(trace, named("h.{}.up", range(8)), samples=times, calls=calls)
            rows = self.rows(trace, "name", "repeats", "ratio", "total_ns")
            self.assertEqual([row[:2] for row in rows[1::2]], [("h.{0-4,6-7}", 7), ("h.5", 1)])
            self.assertAlmostEqual(rows[3][2], 2, delta=0.05)
            self.assertAlmostEqual(rows[3][3] / calls / 40_000, 1, delta=0.02)
            self.assertRegex(self.report_words("--by=layer", trace), r"h\.5 \(\S+x the usual\)")

    def test_blocks_of_another_structure_stay_apart(self):
        trace = Constructed()
        add(trace, named("h.{}.mlp", range(6)) + named("h.{}.moe", (6, 7)), calls=10)
        add(trace, named("h.{}.mlp", (4, 5)), direction="backward", calls=0)
        self.assertEqual(self.rows(trace), ["Net", "h.{0-5}", "mlp", "h.{6-7}", "moe"])
        add(trace, named("h.{}.mlp", (4, 5)), direction="backward", calls=1)
        self.assertEqual(self.rows(trace)[1::2], ["h.{0-3}", "h.{4-5}", "h.{6-7}"])

    def test_models_stay_apart(self):
        trace = Constructed()
        add(trace, ["h.0", "h.1"], model="Student", calls=5)
        add(trace, ["h.0", "h.1", "h.2"], model="Teacher", calls=1)
        self.assertEqual(self.rows(trace), ["Student", "h.{0-1}", "Teacher", "h.{0-2}"])

    def test_experts_fold_within_blocks_however_their_loads_vary(self):
        trace, generator = Constructed(), random.Random(2)
        for expert in range(128):
            called = [block for block in range(60) if generator.random() < 0.95]
            names = named(f"h.{{}}.mlp.experts.{expert}.up", called)
            add(
                trace,
                names,
                samples=[9000],
                calls=400 if expert == 9 else generator.randint(50, 150),
            )
        self.assertEqual(
            self.rows(trace),
            ["Net", "h.{0-59}", "mlp.experts.{0-8,10-127}", "up", "mlp.experts.9", "up"],
        )

    def test_the_text_keeps_the_largest_rows(self):
        trace = Constructed()
        for size in range(1, 100):
            add(trace, [f"part{size}"], size, samples=[size], calls=1)
        words = self.report_words("--by=layer", trace)
        self.assertRegex(words, r"part61 [^p]* 60 smaller rows left out")
        self.assertIn("part1 ", self.report_words("--by=layer", "--all", trace))

    def test_odd_names_lose_no_call(self):
        trace = Constructed()
        names = ["", ".", "a..b", "a.", "007", "9" * 30, "1." * 50_000, "2." * 50_000]
        add(trace, names, calls=1)
        rows = self.rows(trace, "depth", "calls")
        self.assertEqual(sum(calls for depth, calls in rows if depth == 1), len(names))
