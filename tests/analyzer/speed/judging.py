"""Holds what a trace alone says about speed against what replay measured."""

import json
import math
from dataclasses import dataclass

LARGE_GAIN = 1.5


@dataclass
class Score:
    problems: int
    flagged: int
    slow: int
    both: int

    @property
    def precision(self):
        return self.both / max(self.flagged, 1)

    @property
    def recall(self):
        return self.both / max(self.slow, 1)

    def __str__(self):
        return (
            f"{self.problems} problems, {self.slow} slow, {self.flagged} flagged, {self.both} both:"
            f" precision {self.precision:.1%}, recall {self.recall:.1%}"
        )


def without_replays(records):
    """The trace's text as it was before replay."""
    kept = (record for record in records if record["record"] not in ("replay", "speed"))
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in kept)


def measured_gains(records):
    """By problem id, the speed-up of all the changes that replay kept."""
    gains = {}
    for record in records:
        if record["record"] == "speed":
            gain = math.prod(step["before_ns"] / step["after_ns"] for step in record["gains"])
            gains[record["id"]] = max(gain, gains.get(record["id"], 1))
    return gains


def flagged_problems(report):
    """A gain that is minor in a run of hundreds of problems counts too."""
    found = [one for one in report["findings"] if one["kind"] == "slow" or one["minor"]]
    return {problem for one in found if one["problem"] for problem in one["problems"]}


def score(records, report):
    """`report` is of the records without their replays."""
    gains = measured_gains(records)
    slow = {problem for problem, gain in gains.items() if gain >= LARGE_GAIN}
    flagged = flagged_problems(report) & gains.keys()
    return Score(len(gains), len(flagged), len(slow), len(flagged & slow))
