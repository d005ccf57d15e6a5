"""A result's table, worded once. The terminal, Markdown and HTML add only their syntax."""

from collections.abc import Iterator
from dataclasses import dataclass

from feedbench.analysis.comparison import Timing, comparisons, timings
from feedbench.analysis.notes import Note, notes
from feedbench.analysis.statistics import Estimate
from feedbench.result.model import Result
from feedbench.sampling.records import Case, Column
from feedbench.units import count, long_size, milliseconds

NO_FIGURE = "–"
_EXTRA_HEADINGS = {"memory": "Peak memory", "worst-feed": "Worst feed, µs"}
_WIDEST_INTERVAL = 100  # high over low; two samples can give digits that say nothing


@dataclass(frozen=True)
class Entry:
    """One candidate on one case, or with no candidates the only target."""

    workload: str
    size: str
    target: str
    times: str
    change: str
    interval: str
    verdict: str
    samples: int
    notes: list[int]
    extras: list[str]  # under the table's `extras`


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    warning: str
    compares: bool
    extras: list[str]  # the headings of the optional columns
    entries: list[Entry]
    notes: list[str]  # numbered from 1

    @property
    def sizes(self) -> list[str]:
        return list(dict.fromkeys(entry.size for entry in self.entries))

    @property
    def names_targets(self) -> bool:
        return len({entry.target for entry in self.entries}) > 1

    @property
    def rows(self) -> dict[tuple[str, str], dict[str, Entry]]:
        """For each workload and target, its entries by size."""
        rows: dict[tuple[str, str], dict[str, Entry]] = {}
        for entry in self.entries:
            rows.setdefault((entry.workload, entry.target), {})[entry.size] = entry
        return rows


def build_table(result: Result) -> Table:
    found = notes(result)
    clock = "CPU" if result.clock == "cpu" else "elapsed"
    caption = f"Median {clock} milliseconds for one parse"
    if result.candidates:
        candidates = ", ".join(target.label for target in result.candidates)
        title = f"{result.baseline.label} → {candidates}"
        caption += ", before → after, with the change and its interval"
    else:
        title = result.baseline.label
        caption += ", with the range of the samples"
    warning = f"Partial result: the run stopped after {count(result.rounds, 'round')}."
    return Table(
        title=title,
        caption=f"{caption}.",
        warning="" if result.complete else warning,
        compares=bool(result.candidates),
        extras=[_EXTRA_HEADINGS[column] for column in result.plan.columns],
        entries=list(_entries(result, found)),
        notes=[note.text for note in found],
    )


def workload_label(case: Case, result: Result) -> str:
    """With its chunking, where the table has several."""
    several = len(result.plan.chunks) > 1
    return f"{case.workload} (chunks: {case.chunk})" if several else case.workload


def change_text(estimate: Estimate | None, verdict: str) -> tuple[str, str]:
    """The change and its interval: in percent, or as a factor where it is twofold or more."""
    if not estimate:
        return "", ""
    ratio, low, high = estimate
    ends = [low, high] if low and high and high / low <= _WIDEST_INTERVAL else []
    spell, unit = _percent, "%"
    if verdict == "slower" and ratio >= 2:
        spell, unit = _factor, "×"
    elif verdict == "faster" and ratio <= 0.5:
        spell, unit = _factor, "×"
        ratio, ends = 1 / ratio, [1 / end for end in reversed(ends)]
    return spell(ratio) + unit, f"[{', '.join(map(spell, ends))}]" if ends else ""


def range_text(timing: Timing) -> str:
    times = timing.by_round.values()
    return f"{milliseconds(min(times))} to {milliseconds(max(times))}" if times else ""


def _entries(result: Result, found: list[Note]) -> Iterator[Entry]:
    def entry(sides: list[Timing], figures: tuple[str, str], verdict: str, samples: int) -> Entry:
        own, cells = sides[-1], {side.cell for side in sides}
        return Entry(
            workload=workload_label(own.case, result),
            size=long_size(own.case.size),
            target=own.target,
            times=" → ".join(map(_median, sides)),
            change=figures[0],
            interval=figures[1],
            verdict=verdict,
            samples=samples,
            notes=[number for number, note in enumerate(found, 1) if note.cells & cells],
            extras=[" → ".join(_extra(c, side) for side in sides) for c in result.plan.columns],
        )

    for each in comparisons(result):
        figures = change_text(each.estimate, each.verdict)
        yield entry([each.before, each.after], figures, each.verdict, len(each.log_ratios))
    for only in () if result.candidates else timings(result).values():
        verdict = only.problem.kind if only.problem else ""
        yield entry([only], ("", range_text(only)), verdict, len(only.by_round))


def _extra(column: Column, timing: Timing) -> str:
    return NO_FIGURE


def _median(timing: Timing) -> str:
    return NO_FIGURE if timing.median is None else milliseconds(timing.median)


def _percent(ratio: float) -> str:
    return f"{(ratio - 1) * 100:+z,.1f}".replace("-", "−")


def _factor(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 99.5 else f"{ratio:.1f}"
