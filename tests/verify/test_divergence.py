"""From calls to where two runs part, on the mocks that compute."""

from partings import CALLS, Partings
from support import BUILD, GEMMSCOPE, TestCase
from support.constructed import BLIND

PLAIN = {"MOCK_HOPPER": 1, "GEMMSCOPE_TIMING": "off", "GEMMSCOPE_VERIFY_MEMORY": 16}


class OnHost(Partings, TestCase):
    program = BUILD / "tests/verify/diverging"
    environment = PLAIN | {"MOCK_SPLITS_SMALL_BATCHES": 1}

    def test_a_library_that_sums_alike_in_any_batch(self):
        self.environment = PLAIN
        self.assertIdentical(self.against_plain("small"), first_rows=CALLS)
        self.assertEqual(self.command("report", self.recorded("also-small"))["findings"], [])

    def test_the_same_settings_give_another_result(self):
        diff = self.against_plain(MOCK_WRONG_ALGORITHM="*")
        self.assertHas(diff["divergence"], cause="nondeterminism", call=1, rounding=False)

    def test_the_first_steps_are_kept_whole(self):
        whole, cut = self.recorded("long"), self.recorded("long", GEMMSCOPE_MAX_SIZE=4)
        diff = self.command("diff", whole, cut)
        counts = diff["fingerprints"]
        self.assertEqual(counts["compared"] + counts["lacking_new"], 6000)
        self.assertEqual((counts["different"], counts["only_new"]), (0, 0))
        (notice,) = (one for one in diff["findings"] if one["rule"] == "fingerprints")
        step = counts["compared"] // 6 + 1
        self.assertIn(f"in step {step} after {counts['compared']} calls", notice["message"])
        for pair in (whole, cut), (cut, whole):
            self.execute(GEMMSCOPE, "diff", "--fail-on=divergence", *pair, status=BLIND)
        self.execute(GEMMSCOPE, "diff", "--fail-on=divergence", whole, whole)

    def test_without_memory_nothing_passes_for_identical(self):
        none = self.recorded(MOCK_NO_SCRATCH=1, GEMMSCOPE_VERIFY_MEMORY=256)
        text = self.execute(GEMMSCOPE, "diff", "--fail-on=divergence", none, none, status=BLIND)
        self.assertIn("no calls could be compared", text.stdout)
