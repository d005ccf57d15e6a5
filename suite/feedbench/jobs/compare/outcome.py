"""The sentence that a report opens with."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from feedbench.jobs.compare.cells import unit_of
from feedbench.jobs.compare.model import Row
from feedbench.report.document import Span, Text
from feedbench.report.wording import clipped, factor, listed
from feedbench.result.model import Result
from feedbench.sampling.quantities import QUANTITIES
from feedbench.units import count, milliseconds

_NOT_COMPARED = "not compared"
# The worst news first.
_PHRASES = {
    "wrong": "wrong",
    "failed": "failing",
    "lost": "missing a feature",
    "slower": "slower",
    "delayed": "faster but later with its text",
    "fixed": "fixed",
    "faster": "faster",
    "same": "the same",
    "unsure": "undecided",
    "unsupported": "unable to run",
    _NOT_COMPARED: _NOT_COMPARED,
}


def outcome(result: Result, rows: Sequence[Row], others: Mapping[str, Sequence[Row]]) -> Text:
    """`rows` are those that some target can run. `others` are the other quantities'."""
    baseline = Span(clipped(result.baseline.label), "strong")
    if not rows:
        return "Nothing was compared, since no target can run any of these cases."
    if not result.candidates:
        return [baseline, f" {_alone(rows)}."]
    if len(result.candidates) == 1:
        subject: Text = [Span(clipped(result.candidates[0].label), "strong"), " is"]
    else:
        subject = f"the {len(result.candidates)} candidates are"
    noun = "case" if len(result.candidates) == 1 else "comparison"
    tally = listed(_tally(rows, noun), most=len(_PHRASES))
    remarks = "".join(f"; {remark}" for remark in _other_changes(others))
    return ["Against ", baseline, ", ", subject, f" {tally}{remarks}."]


def _alone(rows: Sequence[Row]) -> str:
    times = sorted(row.medians[0] for row in rows if row.medians[0])
    troubles = Counter(row.verdict for row in rows if row.verdict)
    parts = [f"is {_PHRASES[kind]} in {count(number, 'case')}" for kind, number in troubles.items()]
    if times:
        reach = " to ".join(dict.fromkeys(map(milliseconds, (times[0], times[-1]))))
        parts.insert(0, f"takes {reach} ms a parse in {count(len(times), 'case')}")
    return listed(parts) or "has no samples"


def _tally(rows: Sequence[Row], noun: str) -> Iterator[str]:
    groups: dict[str, list[Row]] = {verdict: [] for verdict in _PHRASES}
    for row in rows:
        groups[_NOT_COMPARED if row.lacks_baseline else str(row.verdict)].append(row)
    present = {verdict: own for verdict, own in groups.items() if own}
    for number, (verdict, own) in enumerate(present.items()):
        share = f"{len(own):,}"
        if len(own) == len(rows):
            share = f"all {count(len(rows), noun)}" if len(rows) > 1 else count(1, noun)
        elif number == 0:
            share += f" of {count(len(rows), noun)}"
        yield f"{_PHRASES[verdict]} in {share}{_largest_change(verdict, own)}"


def _largest_change(verdict: str, rows: Sequence[Row]) -> str:
    if verdict not in ("faster", "slower"):
        return ""
    ratios = [row.estimate[0] for row in rows if row.estimate]
    largest = min(ratios) if verdict == "faster" else max(ratios)
    return f" ({'up to ' if len(rows) > 1 else ''}{factor(largest)})"


def _other_changes(others: Mapping[str, Sequence[Row]]) -> Iterator[str]:
    for name, rows in others.items():
        tally, words = Counter(row.verdict for row in rows), unit_of(name).words
        changes = zip((tally["slower"], tally["faster"]), words[::-1], strict=True)
        if said := listed(f"{word} in {number:,}" for number, word in changes if number):
            yield f"{QUANTITIES[name].heading.lower()}: {said}"
