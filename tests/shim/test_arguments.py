"""Faulty arguments that one GPU cannot show, on the mock driver."""

import json
import re

from scenarios import PROGRAMS, SOURCES, ScenarioCase
from support import GEMMSCOPE


class Arguments(ScenarioCase):
    program = PROGRAMS / "on_gpu"

    def findings(self, *words):
        # With GPU times, whether a run is host-bound would depend on the speed of this machine.
        run = self.scenario(*words, quiet=False, env={"GEMMSCOPE_TIMING": "off"})
        report = self.execute(GEMMSCOPE, "report", "--format", "json", run.out)
        found = json.loads(report.stdout)["findings"]
        found = [finding for finding in found if finding["rule"] != "thinned"]
        self.messages = json.dumps(found)
        self.assertEqual("gemmscope: wrong" in run.stderr, any(f["kind"] == "wrong" for f in found))
        return {(finding["kind"], finding["rule"]) for finding in found}

    def test_memory_of_another_gpu(self):
        self.assertEqual(self.findings("memory_of_another_gpu", "-"), {("wrong", "foreign-memory")})
        self.assertIn("A is on GPU 1, and the call runs on GPU 0", self.messages)

    def test_memory_of_a_peer_is_legal(self):
        self.assertEqual(self.findings("memory_of_another_gpu", "peer"), set())

    def test_a_handle_of_another_gpu(self):
        self.assertEqual(self.findings("handle_of_another_gpu"), {("wrong", "foreign-handle")})
        self.assertIn("cudaSetDevice(1)", self.messages)

    def test_a_stream_of_another_gpu(self):
        self.assertEqual(self.findings("stream_of_another_gpu"), {("wrong", "foreign-stream")})

    def test_pageable_memory_is_legal_where_the_gpu_reads_it(self):
        self.assertEqual(self.findings("pageable_memory"), set())

    def test_a_fault_that_begins_late_is_sampled(self):
        self.assertEqual(self.findings("goes_astray", 100), {("wrong", "out-of-bounds")})
        self.assertIn(
            "A needs 48 bytes from its pointer on, and its allocation has 16", self.messages
        )

    def test_only_a_sample_counts_as_checked(self):
        totals = self.scenario("goes_astray", 10000).trace.one(m=4).totals
        self.assertTrue(16 < totals["inspected"] < 100, totals)

    def test_verify_checks_every_call(self):
        run = self.scenario("goes_astray", 9999, env={"GEMMSCOPE_VERIFY": "on"}, quiet=False)
        self.assertEqual([line["rule"] for line in run.trace.records["misuse"]], ["out-of-bounds"])

    def test_a_budget_also_limits_inspections_that_find_a_fault(self):
        env = {"GEMMSCOPE_VERIFY_BUDGET": 0.01}
        run = self.scenario("goes_astray", 0, env=env, quiet=False)
        self.assertEqual([line["rule"] for line in run.trace.records["misuse"]], ["out-of-bounds"])
        self.assertLess(sum(series.totals["inspected"] for series in run.trace.products), 100)

    def test_a_c_that_only_stands_in_for_none_is_legal(self):
        for verify in ("off", "on"):
            with self.subTest(verify):
                env = {"GEMMSCOPE_VERIFY": verify}
                trace = self.scenario("c_stands_in", 0, env=env, quiet=False).trace
                self.assertEqual(trace.records["misuse"], [])
                self.assertEqual(sum(s.totals["inspected_in_part"] for s in trace.products), 2)

    def test_verify_finds_that_such_a_c_is_read(self):
        run = self.scenario("c_stands_in", 1, env={"GEMMSCOPE_VERIFY": "on"}, quiet=False)
        rules = [line["rule"] for line in run.trace.records["misuse"]]
        self.assertEqual(rules, ["overlap", "out-of-bounds"])

    def test_only_a_first_call_waits_behind_its_stream_to_read_the_device(self):
        for busy, expected in (None, (3, 0)), (1, (1, 2)):
            env = {"GEMMSCOPE_VERIFY": "on", "MOCK_BUSY_STREAMS": busy}
            totals = (
                self.scenario("scalars_on_the_device", env=env, quiet=False).trace.one(m=4).totals
            )
            self.assertEqual((totals["inspected"], totals["inspected_in_part"]), expected)

    def test_a_vector_of_scalars_is_not_read_and_so_is_checked_in_part(self):
        totals = self.scenario("alpha_is_a_vector").trace.one(m=4).totals
        self.assertEqual((totals["inspected"], totals["inspected_in_part"]), (0, 1))

    def test_the_caller_at_fault_is_named_behind_deep_wrappers(self):
        self.assertEqual(self.findings("second_caller_goes_astray"), {("wrong", "out-of-bounds")})
        trace = self.scenario("second_caller_goes_astray", quiet=False).trace
        (misuse,) = trace.records["misuse"]
        (series,) = [s for s in trace.series if s.record["series"] == misuse["series"]]
        addresses = [hex(frame["address"]) for frame in series.site["native"][:16]]
        places = self.execute("addr2line", "-e", self.program, *addresses).stdout
        lines = (SOURCES / "arguments.c").read_text().splitlines()
        named = [lines[int(number) - 1] for number in re.findall(r"arguments\.c:(\d+)", places)]
        self.assertIn("at fault", named[-1])
        self.assertEqual(trace.calls(m=4), 2)

    def test_a_stream_that_cannot_be_read_is_left_to_the_library(self):
        trace = self.scenario(
            "refused_on_no_stream", env={"GEMMSCOPE_VERIFY": "on"}, quiet=False
        ).trace
        self.assertEqual(trace.calls(m=2), 1)

    def test_threads_that_share_a_handle(self):
        wrong, notice = {("wrong", "shared-handle")}, {("notice", "shared-handle")}
        expected = {"workspace": wrong, "setting": wrong, "plain": notice, "in-turn": set()}
        for how, findings in expected.items():
            with self.subTest(how):
                self.assertEqual(self.findings("shares_a_handle", how), findings)
