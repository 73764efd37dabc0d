"""What a profiler that listens to NVTX is told."""

from collections import namedtuple

from scenarios import PROGRAMS, ScenarioCase
from support import EMULATOR, SANITIZE

Event = namedtuple("Event", "kind domain colour message")
TOOL = {"NVTX_INJECTION64_PATH": PROGRAMS / "nvtx_tool.so"}


class Nvtx(ScenarioCase):
    def listen(self, *words, **env):
        run = self.scenario(*words, env=TOOL | env)
        events = [Event(*line.split("|", 3)) for line in run.stdout.splitlines() if "|" in line]
        self.assertEqual({event.domain for event in events}, {"gemmscope"})
        depth = 0
        for event in events:
            depth += {"push": 1, "pop": -1}.get(event.kind, 0)
            self.assertGreaterEqual(depth, 0)
        self.assertEqual(depth, 0)
        return run.trace, [event for event in events if "gemm" in event.message]

    def test_each_call_is_a_range_with_its_label_and_id(self):
        trace, events = self.listen("plain", 4, 2, 5, 1, 4, 1)
        ranges = [event.message for event in events if event.kind == "push"]
        self.assertEqual(len(ranges), 4)
        for m, message in zip((4, 4, 5, 4), ranges, strict=True):
            self.assertIn(f"cublasSgemm_v2 NN {m}x2x3 f32 -> f32", message)
            self.assertIn(trace.one(m=m).problem["id"], message)

    def test_a_label_is_registered_once(self):
        _, events = self.listen("plain", 4, 50)
        self.assertEqual(sum(event.kind == "register" for event in events), 1)

    def test_a_tool_that_registers_no_strings_gets_the_text(self):
        _, events = self.listen("plain", 4, 2, TOOL_REGISTERS_NOTHING=1)
        self.assertEqual([event.kind for event in events], ["push", "push"])

    def test_without_a_domain_nothing_joins_the_programs_own_ranges(self):
        run = self.scenario("plain", 4, 2, env=TOOL | {"TOOL_HAS_NO_DOMAINS": 1})
        self.assertNotIn("|", run.stdout)
        self.assertCounts(run.trace, {4: 2})

    def test_a_child_forked_while_the_tool_starts_does_not_wait_for_it(self):
        if SANITIZE or EMULATOR:
            self.skipTest("neither a sanitizer nor QEMU takes a fork among threads")
        run = self.scenario("forks_while_a_tool_starts", env=TOOL | {"TOOL_STOPS_AT_START": 1})
        self.assertEqual([trace.calls() for trace in run.traces], [1, 1])

    def test_failed_calls_stand_out_by_colour(self):
        _, events = self.listen("second_caller_fails")
        colours = [event.colour for event in events if event.kind != "register"]
        self.assertEqual(len(set(colours[:100])), 1)
        self.assertGreaterEqual(sum(colour != colours[0] for colour in colours[100:]), 100)


class Ranges(ScenarioCase):
    def places(self, **env):
        run = self.scenario("ranges", env=env)
        found = [(s.shape[0], s.region, s.record.get("step")) for s in run.trace.products]
        return found, run.stdout

    def test_they_become_regions_and_steps_while_no_profiler_seems_to_listen(self):
        found, has_domain = self.places(GEMMSCOPE_LAYERS="on")
        sweeps = [(1, f"sweep {8 + step}/kept", step) for step in (1, 2, 3)]
        self.assertEqual(found, [*sweeps, (2, "wide/plain", 1), (3, None, None)])
        self.assertEqual(has_domain, "0\n")

    def test_another_tool_hears_all_that_it_did(self):
        alone, heard = self.places(**TOOL)
        self.assertEqual({region for _, region, _ in alone}, {None})
        found, heard_too = self.places(GEMMSCOPE_LAYERS="on", **TOOL)
        self.assertEqual(found, self.places(GEMMSCOPE_LAYERS="on")[0])
        self.assertIn("push|solver|0|kept", heard)
        self.assertEqual(set(heard_too.splitlines()), set(heard.splitlines()))
        self.assertEqual(heard_too.count("push|"), heard.count("push|"))

    def test_a_test_is_the_outermost_region(self):
        test = "tests/test_a.py::test_b[1 2]"
        trace = self.scenario("plain", 4, 1, env={"PYTEST_CURRENT_TEST": f"{test} (call)"}).trace
        self.assertHas(trace.records["region"][0], {"name": test, "test": test})
        self.assertEqual(trace.one(m=4).region, test)
