"""Counts the cases that CTest's last run in this folder skipped, by reason.

CTest itself shows only tests that were skipped whole. Each skipped case prints `skipped: REASON`.
"""

import re
import textwrap
from collections import Counter, defaultdict
from pathlib import Path


def reasons(output):
    found = re.findall(r"^skipped: (.*)", output, re.M)
    # A cmocka program that ends in its set-up skips all the cases that it announced.
    announced = re.search(r"Running (\d+) test\(s\)", output)
    return found * int(announced[1]) if announced and "test(s) run" not in output else found


def summary(log):
    outputs = dict(re.findall(r"^\d+/\d+ Test: (\S+)\n(.*?)^<end of output>", log, re.M | re.S))
    by_reason = defaultdict(Counter)
    for test, output in sorted(outputs.items()):
        for reason in reasons(output):
            by_reason[reason][test] += 1
    lines = [f"Skipped cases: {sum(tests.total() for tests in by_reason.values())}"]
    for reason, tests in sorted(by_reason.items(), key=lambda item: -item[1].total()):
        places = textwrap.shorten(", ".join(tests), 60, placeholder=f" ... ({len(tests)} tests)")
        lines.append(f"{tests.total():6}  {reason}: {places}")
    return "\n".join(lines) if outputs else ""


if __name__ == "__main__":
    # While CTest runs, its log has a temporary name.
    logs = Path().glob("Testing/Temporary/LastTest[._]*")
    print(summary(max(logs, key=lambda log: log.stat().st_mtime).read_text(errors="replace")))
