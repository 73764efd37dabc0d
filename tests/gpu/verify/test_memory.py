"""--verify takes no memory that the program has counted on."""

from checked import VERIFY, CheckedTestCase, counts
from gpu.on_gpu import PROGRAMS


class CheckedMemory(CheckedTestCase):
    def runs_of(self, scenario):
        """One after the other, since each fills the GPU."""
        bare = self.execute(PROGRAMS / "memory_plans", scenario)
        run = self.traced(PROGRAMS / "memory_plans", scenario, env=VERIFY)
        self.assertSameOutput(bare, run)
        self.assertEqual(self.wrong(run), [])
        return bare, run

    def test_free_memory_does_not_shrink_after_a_warm_up(self):
        bare, run = self.runs_of("after-warm-up")
        self.assertEqual(run.stdout, bare.stdout)
        self.assertCounts(run, calls=4, checked=4)

    def test_scratch_is_given_back_and_later_taken_again(self):
        for scenario in "plainly", "from-pool", "to-map", "in-capture":
            with self.subTest(scenario):
                found = counts(self.runs_of(scenario)[1])
                self.assertEqual(found["checked"] + found["no_memory"], 105, found)
                self.assertGreater(found["checked"], 30, found)

    def test_giving_it_back_in_a_capture_does_not_wait_for_a_kernel_that_waits(self):
        found = counts(self.runs_of("while-held")[1])
        self.assertEqual(found["checked"] + found["no_memory"], 105, found)

    def test_scratch_stays_if_giving_it_back_does_not_help(self):
        self.assertCounts(self.runs_of("too-much")[1], calls=3, checked=3)

    def test_a_nearly_full_gpu_keeps_most_of_its_room(self):
        self.assertCounts(self.runs_of("nearly-full")[1], calls=3, checked=3)
