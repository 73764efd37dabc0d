"""Descriptors of the real cuBLASLt: the trace must say what the library's own getters say."""

import json
import struct
from pathlib import Path

from scenarios import MOCKS, SOURCES, ScenarioCase
from support import newest_cublas, real_cublas
from support.tables import constants

NUMBERS = dict(constants().values())


def as_number(name, value):
    if name == "max_waves_count":
        return struct.unpack("I", struct.pack("f", value))[0]
    return NUMBERS[value] if isinstance(value, str) else value


def as_recorded(name, number):
    if name.endswith("_pointer") or name == "emulation_descriptor":
        return number != 0
    return number - (1 << 64) if number >> 63 == 1 else number


class Descriptors(ScenarioCase):
    def check(self, scenario, majors=(11, 12, 13), folders=None):
        """With all the majors in one process."""
        folders = folders or real_cublas()
        libraries = [folders[m] / f"libcublasLt.so.{m}" for m in majors if m in folders]
        if libraries:
            run = self.python(SOURCES / "descriptors.py", scenario, *libraries)
            calls = [json.loads(line) for line in run.stdout.splitlines()]
            self.assertCounts(run.trace, {call["m"]: 1 for call in calls})
            self.assertEqual(run.trace.notices("recording"), [])
            self.assertGreaterEqual(len(calls), len(libraries))
            for call in calls:
                self.check_call(call, run.trace.one(m=call["m"]))
        for major in majors:
            with self.subTest(major=major):
                if major not in folders:
                    self.skipTest(f"no cuBLAS {major} at hand")

    def check_call(self, call, series):
        self.assertTrue(Path(call["path"]).samefile(series.library["path"]))
        self.assertEqual(as_number("status", series.status), call["status"])
        for key, values in call["values"].items():
            recorded = (series.problem | series.variant)[key]
            self.assertHas(
                {call["m"]: {key: {n: as_number(n, value) for n, value in recorded.items()}}},
                {call["m"]: {key: {n: as_recorded(n, value) for n, value in values.items()}}},
            )
        if series.problem["api"] == "cublasLtMatmul":
            for name, address in call["values"]["desc"].items():
                if name.endswith("_pointer") and address:
                    alignment = series.variant["alignment"][name.removesuffix("_pointer")]
                    self.assertEqual(alignment, min(address & -address, 256), name)

    def test_every_attribute(self):
        self.check("every_attribute")

    def test_the_newest_release(self):
        folder = newest_cublas() or self.skipTest("the newest cuBLAS is not at hand")
        for scenario in "every_attribute", "grouped_layouts":
            self.check(scenario, majors=[13], folders={13: folder})

    def test_an_emulation_descriptor_that_changes_after_it_is_attached(self):
        folder = real_cublas().get(13) or self.skipTest("no cuBLAS 13 at hand")
        if "EmulationDesc" not in self.execute("nm", "-D", folder / "libcublasLt.so.13").stdout:
            self.skipTest("this cuBLAS has no emulation descriptors")
        self.check("emulation", majors=[13])

    def test_in_the_callers_memory_and_copied(self):
        self.check("in_callers_memory")

    def test_at_a_reused_address(self):
        self.check("reused_addresses")

    def test_a_refused_setting_changes_nothing(self):
        self.check("refused_settings")

    def test_more_descriptors_than_are_shadowed(self):
        self.check("more_than_are_shadowed", majors=[13])

    def test_this_comparison_notices_a_stale_shadow(self):
        library = MOCKS / "13/libcublasLt.so.13"
        run = self.python(SOURCES / "descriptors.py", "changed_unseen", library)
        with self.assertRaisesRegex(AssertionError, "'rows': 7"):
            self.check_call(json.loads(run.stdout), run.trace.one())
