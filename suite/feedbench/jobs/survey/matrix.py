"""Reads a survey as its two matrices, and as each target's standing against the first."""

import math
from collections.abc import Callable
from typing import NamedTuple

from feedbench.analysis.statistics import Estimate, Judgement, error_rate, estimate, judge
from feedbench.jobs.survey.model import AGENT, SOURCE_FILE, Entry, Survey, Times, asked_size
from feedbench.units import long_size, short_size

WHOLE, SUPERLINEAR, WRONG = "○", "▲", "×"
MARKS = {
    WHOLE: "delivers arguments only whole, which is less work",
    SUPERLINEAR: "cost grows faster than the file",
    WRONG: "wrong output",
}


class Matrix(NamedTuple):
    workload: str
    title: str  # with a place for the size
    figure: Callable[[Times], float]

    def heading(self, survey: Survey) -> str:
        return self.title.format(long_size(asked_size(survey.plan, self.workload)))

    def qualifiers(self, survey: Survey, entry: Entry) -> str:
        """What follows an entry's figure: its size, if it had to be smaller, and its marks."""
        size = entry.times[self.workload].size
        smaller = f"at {short_size(size)}" if size < asked_size(survey.plan, self.workload) else ""
        return f"{smaller} {self._marks(entry)}".strip()

    def _marks(self, entry: Entry) -> str:
        fault = entry.faults.get(self.workload)
        applies = {
            WHOLE: entry.streams is False,
            SUPERLINEAR: self.workload == SOURCE_FILE and entry.growth == "superlinear",
            WRONG: fault and fault.kind == "wrong",
        }
        return "".join(mark for mark in MARKS if applies[mark])


MATRICES = (
    Matrix(
        AGENT,
        "Microseconds a token, on {} of a coding agent's calls",
        lambda times: times.median * 1e6 / times.tokens,
    ),
    Matrix(
        SOURCE_FILE,
        "Milliseconds for one call that writes {} of source code",
        lambda times: times.median * 1e3,
    ),
)


class Contest(NamedTuple):
    """A target against the first, on one case that both read rightly."""

    entry: Entry
    workload: str
    estimate: Estimate  # the first's time over the target's
    verdict: Judgement  # on the first


def contests(survey: Survey) -> list[Contest]:
    paired = [
        (entry, workload, times)
        for entry in survey.entries
        for workload, times in entry.times.items()
        if times.baseline_seconds
    ]
    found = []
    for entry, workload, times in paired:
        rounds = zip(times.baseline_seconds, times.seconds, strict=True)
        rate = error_rate(len(paired), len(times.seconds), fixed_count=True)
        ratio = estimate([math.log(first / own) for first, own in rounds], rate)
        found.append(Contest(entry, workload, ratio, judge(ratio, survey.plan.margin)))
    return found


def grid(survey: Survey) -> dict[str, list[Entry | None]]:
    """By dialect, an entry for each target. None where it does not read that dialect."""
    entries = {(entry.dialect, entry.target): entry for entry in survey.entries}
    return {
        dialect: [entries.get((dialect, target.label)) for target in survey.targets]
        for dialect in survey.plan.dialects
    }


def version_of(survey: Survey, label: str) -> str:
    target = next(each for each in survey.targets if each.label == label)
    if target.kind == "built-in":
        return survey.feedbench
    if target.commit:
        return target.commit[:9]
    return survey.builds[label].version if label in survey.builds else ""


def two_digits(figure: float) -> str:
    """A machine drifts by more than a third digit would show. Whole numbers keep theirs."""
    return f"{figure:,.0f}" if figure >= 9.95 else f"{figure:#.2g}"
