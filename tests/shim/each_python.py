"""The shim reads each CPython by its own layout, so some checks run under every one."""

import sys

from support import listed_paths


class EachPython:
    """For a test case that has `check(python)`."""

    def test_this_python(self):
        self.check(sys.executable)

    def test_other_pythons(self):
        pythons = listed_paths("GEMMSCOPE_TEST_PYTHONS")
        for python in pythons or self.skipTest("GEMMSCOPE_TEST_PYTHONS names none"):
            with self.subTest(str(python)):
                self.check(python)
