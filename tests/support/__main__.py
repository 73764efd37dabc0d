"""Runs one file of unittest cases: python3 -m support FILE [unittest's arguments].

Prints a line for each skipped case, which skipped.py counts, and exits 77 if all were skipped.
"""

import sys
import unittest
from pathlib import Path


class CountingResult(unittest.TextTestResult):
    passed = 0

    def addSuccess(self, test):
        super().addSuccess(test)
        self.passed += 1

    def addSubTest(self, test, subtest, error):
        super().addSubTest(test, subtest, error)
        self.passed += error is None


class Runner(unittest.TextTestRunner):
    resultclass = CountingResult


file = Path(sys.argv[1]).resolve()
sys.path.insert(0, str(file.parent))
result = unittest.main(
    file.stem, argv=sys.argv[1:], testRunner=Runner, verbosity=2, exit=False
).result
for _, reason in result.skipped:
    print("skipped:", reason)
if not result.wasSuccessful():
    sys.exit(1)
if not result.passed:
    sys.exit(77 if result.skipped else "no test ran")
