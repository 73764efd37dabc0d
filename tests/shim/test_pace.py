"""What the shim records for the wall time."""

from scenarios import PROGRAMS, ScenarioCase

MILLISECOND = 1_000_000


class Pace(ScenarioCase):
    program = PROGRAMS / "on_gpu"

    def sums(self, *words):
        return self.scenario(*words).trace.records["pace"][-1]

    def test_the_sums_only_grow_and_keep_a_thread_that_has_ended(self):
        trace = self.scenario("steps_in_two_threads").trace
        lines = trace.records["pace"]
        self.assertGreater(len(lines), 1)
        for key in lines[0].keys() - {"record"}:
            values = [line[key] for line in lines]
            self.assertEqual(values, sorted(values), key)
        last = lines[-1]
        self.assertHas(last, {"calls": 90, "problems": 2, "spared": 0, "wait_ns": 0})
        self.assertEqual(last["launches"], 90 + 6 + 1)  # the mock launches before it refuses
        self.assertEqual(last["host_ns"], sum(series.totals["host_ns"] for series in trace.series))
        self.assertTrue(0 < last["first_ns"] < last["host_ns"], last)
        self.assertTrue(0 < last["active"] <= last["time"], last)
        others = sum(line["outside_ns"] for line in trace.records["kernel_totals"])
        self.assertEqual(last["other_ns"], others)

    def test_a_stall_is_work_soon_after_a_new_shape(self):
        stalled = self.sums("gap_after_a_new_shape", 3, "work")
        # What the shim takes off grows on a busy machine.
        not_work = sum(stalled[key] for key in ("host_ns", "launch_ns", "wait_ns"))
        self.assertGreater(stalled["stall_ns"] + not_work, 48 * MILLISECOND)
        self.assertGreaterEqual(stalled["cpu_ns"], stalled["stall_ns"])
        # A slow machine has stalls of its own, but only in the work outside the gap.
        for calls, how, in_gap_ns in (20, "work", 50 * MILLISECOND), (3, "sleep", 0):
            sums = self.sums("gap_after_a_new_shape", calls, how)
            self.assertLessEqual(sums["stall_ns"], sums["cpu_ns"] - in_gap_ns)

    def test_a_calls_lead_is_at_most_a_millisecond(self):
        series = self.scenario("sleeps_before_each_call").trace.one(m=1)
        self.assertIn(series.totals["lead_ns"], range(4 * MILLISECOND, 5 * MILLISECOND + 1))

    def test_calls_that_the_program_times_are_counted(self):
        trace = self.scenario("times_some_calls").trace
        self.assertEqual(sum(series.totals["spared"] for series in trace.products), 7)
        self.assertHas(trace.records["pace"][-1], {"calls": 12, "spared": 7})

    def test_a_copy_is_passed_on_and_is_a_wait(self):
        self.assertGreater(self.sums("copies")["wait_ns"], 0)


class Experts(ScenarioCase):
    program = PROGRAMS / "on_gpu"

    def tokens(self, way):
        trace = self.scenario("weights_and_tokens", way).trace
        return [record["tokens"] for record in trace.records["experts"]]

    def test_a_loop_is_recorded_once_with_the_size_that_counts_tokens(self):
        self.assertEqual(self.tokens("tokens-in-n"), ["n"])
        self.assertEqual(self.tokens("tokens-in-m"), ["m"])

    def test_dense_layers_a_server_of_one_layer_and_calls_far_apart_are_none(self):
        for way in "dense", "one-layer", "far-apart":
            self.assertEqual(self.tokens(way), [], way)
