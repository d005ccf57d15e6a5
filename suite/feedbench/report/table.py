"""A result's table, worded once. The terminal, Markdown and HTML add only their syntax."""

from collections.abc import Iterator
from dataclasses import dataclass

from feedbench.analysis.comparison import Comparison, Timing, comparisons, timings
from feedbench.analysis.notes import Note, notes
from feedbench.result.model import Result
from feedbench.sampling.records import Case, Cell
from feedbench.units import count, long_size, milliseconds

NO_FIGURE = "–"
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


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    warning: str
    compares: bool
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
        entries=list(_entries(result, found)),
        notes=[note.text for note in found],
    )


def workload_label(case: Case, result: Result) -> str:
    """With its chunking, where the table has several."""
    several = len(result.plan.chunks) > 1
    return f"{case.workload} (chunks: {case.chunk})" if several else case.workload


def change_text(comparison: Comparison) -> tuple[str, str]:
    """The change and its interval: in percent, or as a factor where it is twofold or more."""
    if not comparison.estimate:
        return "", ""
    ratio, low, high = comparison.estimate
    if low is None or high is None or high / low > _WIDEST_INTERVAL:
        return f"{_percent(ratio)}%", ""
    if comparison.verdict == "slower" and ratio >= 2:
        return f"{_factor(ratio)}×", f"[{_factor(low)}, {_factor(high)}]"
    if comparison.verdict == "faster" and ratio <= 0.5:
        return f"{_factor(1 / ratio)}×", f"[{_factor(1 / high)}, {_factor(1 / low)}]"
    return f"{_percent(ratio)}%", f"[{_percent(low)}, {_percent(high)}]"


def range_text(timing: Timing) -> str:
    times = timing.by_round.values()
    return f"{milliseconds(min(times))} to {milliseconds(max(times))}" if times else ""


def _entries(result: Result, found: list[Note]) -> Iterator[Entry]:
    def place(timing: Timing) -> tuple[str, str, str]:
        return workload_label(timing.case, result), long_size(timing.case.size), timing.target

    def marks(*cells: Cell) -> list[int]:
        return [n for n, note in enumerate(found, 1) if not note.cells.isdisjoint(cells)]

    for each in comparisons(result):
        before, after = each.before, each.after
        times, samples = f"{_median(before)} → {_median(after)}", len(each.log_ratios)
        notes = marks(before.cell, after.cell)
        yield Entry(*place(after), times, *change_text(each), each.verdict, samples, notes)
    for only in () if result.candidates else timings(result).values():
        verdict, samples = only.problem.kind if only.problem else "", len(only.by_round)
        notes = marks(only.cell)
        yield Entry(*place(only), _median(only), "", range_text(only), verdict, samples, notes)


def _median(timing: Timing) -> str:
    return NO_FIGURE if timing.median is None else milliseconds(timing.median)


def _percent(ratio: float) -> str:
    return f"{(ratio - 1) * 100:+z,.1f}".replace("-", "−")


def _factor(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 99.5 else f"{ratio:.1f}"
