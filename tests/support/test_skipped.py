"""CTest shows the skipped cases of a test that passes."""

import shutil

from support import BUILD, TestCase

CASES = """import unittest
class Some(unittest.TestCase):
    def test_runs(self): pass
    def test_lacks(self): self.skipTest("no tool")
    def test_lacks_twice(self):
        for part in range(2):
            with self.subTest(part): self.skipTest("no tool")
"""
SAMPLE = BUILD / "tests/support/skips"


class Skipped(TestCase):
    def test_python_and_cmocka_cases_are_counted_by_reason(self):
        folder = self.folder()
        (folder / "test_some.py").write_text(CASES)
        (folder / "CTestTestfile.cmake").write_text(
            "add_test(python python3 -m support test_some.py)\n"
            f"add_test(one {SAMPLE})\n"
            f"add_test(all {SAMPLE} in-set-up)\n"
            "set_tests_properties(all PROPERTIES SKIP_RETURN_CODE 77)\n"
        )
        shutil.copy(BUILD / "CTestCustom.cmake", folder)
        self.assertIn(
            "Skipped cases: 6\n"
            "     3  no tool: python\n"
            "     2  no device: all\n"
            "     1  no room: one\n",
            self.execute("ctest", cwd=folder).stdout,
        )
