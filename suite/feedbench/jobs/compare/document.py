"""A result as a document: the outcome, the table and the command, with the rest folded away."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from feedbench.analysis.comparison import Timing, timings
from feedbench.analysis.notes import notes
from feedbench.jobs.compare.cells import Footnotes, PlaceColumns, footnotes_of, unit_of
from feedbench.jobs.compare.data import csv_rows, result_data
from feedbench.jobs.compare.method import method_entries
from feedbench.jobs.compare.model import Place, Row, record_of, rows_of
from feedbench.jobs.compare.outcome import outcome
from feedbench.jobs.compare.paste import folded_record
from feedbench.jobs.compare.plots import result_plots
from feedbench.jobs.compare.tables import Tables
from feedbench.report.command import reproducing_command, setup_commands
from feedbench.report.document import (
    Block,
    Code,
    Column,
    Document,
    Folded,
    Notes,
    Only,
    Paragraph,
    Span,
    Table,
    marked,
)
from feedbench.report.markdown import words_to_spare
from feedbench.report.reach import reach_blocks
from feedbench.report.wording import how_measured, listed
from feedbench.result.model import Result
from feedbench.sampling.quantities import QUANTITIES, TIME, asked_for
from feedbench.units import count, milliseconds


def document(result: Result) -> Document:
    record, found, times = record_of(result), notes(result), timings(result).values()
    footnotes, absent = footnotes_of(result, found), _unavailable(record.rows)
    rows = [row for row in record.rows if row.place not in absent]
    others = {each.name: _other_rows(result, each.name) for each in asked_for(result.plan.columns)}
    conditions = [note.text for note in found if not note.cells]
    blocks: list[Block] = [Paragraph(outcome(result, rows, others)), *partial_warning(result)]
    ranges = _ranges(times)
    blocks += Tables(result.baseline.label, unit_of(TIME), footnotes, ranges).blocks(rows)
    blocks += _unavailable_line(result, absent, footnotes)
    for name, own in others.items():
        blocks += Tables(result.baseline.label, unit_of(name), _floored(name, own), {}).blocks(own)
    blocks += [*reach_blocks(result.plan), Only(["terminal"], [Notes(conditions)])]
    caption = Paragraph(Span(_caption(result), "quiet"))
    entries = [*method_entries(result), ("Figures", caption.text)]
    folds = [
        how_measured([*entries, *(("Conditions", each) for each in conditions)]),
        *_samples(result, times, ranges),
        Only(["markdown"], [folded_record(record)]),
    ]
    command = commands(result)
    # A paste with too many words first drops its caption, then folds footnotes, then its command.
    spare = words_to_spare([*blocks, command, *folds])
    wanted = sum(len(note.text.split()) + 1 for note in found if note.cells)
    pasted: list[Block] = [caption] if spare >= wanted + len(_caption(result).split()) else []
    blocks += [
        Only(["terminal"], [caption]),
        Only(["markdown"], [*pasted, command if spare >= 0 else Folded("Command", [command])]),
        Only(["html"], [caption, command, *result_plots(result, rows)]),
        *folds,
    ]
    data = result_data(result, found)
    return Document(title(result), blocks, data, csv_rows(data["cases"], data["partial"]))


def title(result: Result) -> str:
    candidates = ", ".join(target.label for target in result.candidates)
    return f"{result.baseline.label} → {candidates}" if candidates else result.baseline.label


def commands(result: Result) -> Code:
    return Code("\n".join([*setup_commands(result.targets), reproducing_command(result)]))


def partial_warning(result: Result, name: str = "the run") -> list[Block]:
    text = f"Partial result: {name} stopped after {count(result.rounds, 'round')}."
    return [] if result.complete else [Paragraph(text, warning=True)]


def _other_rows(result: Result, quantity: str) -> list[Row]:
    """The cases that have a figure. One sample, as format 1 took, is not judged."""
    rows = rows_of(result, quantity)
    places = {row.place for row in rows if row.medians[-1] is not None}
    return [
        replace(row, verdict=None, estimate=None) if row.samples == 1 else row
        for row in rows
        if row.place in places
    ]


def _floored(quantity: str, rows: Iterable[Row]) -> Footnotes:
    """Marks the rows whose change is not the ratio of the figures beside it."""
    floor, footnotes = QUANTITIES[quantity].floor, Footnotes(list)
    text = f"The change counts anything below {unit_of(quantity).amount(floor)} as that much."
    for row in rows:
        if row.estimate and row.estimate[0] != 1 and min(m or 0 for m in row.medians) < floor:
            footnotes[row.place, row.target].append(text)
    return footnotes


def _unavailable(rows: Sequence[Row]) -> Collection[Place]:
    """The cases that no target can run, in the table's order."""
    some_can = {row.place for row in rows if not row.unavailable}
    return dict.fromkeys(row.place for row in rows if row.place not in some_can)


def _unavailable_line(
    result: Result, absent: Collection[Place], footnotes: Footnotes
) -> list[Block]:
    if not absent:
        return []
    who = "Neither side" if len(result.targets) == 2 else "No target"
    names = listed(place.workload for place in absent)
    why = (text for place in absent for t in result.targets for text in footnotes[place, t.label])
    return [Paragraph([f"{who} can run {count(len(absent), 'case')} of {names}.", marked(why)])]


def _caption(result: Result) -> str:
    clock = "CPU" if result.clock == "cpu" else "elapsed"
    inputs = "recorded output" if result.plan.corpus else "synthetic input"
    return f"Median {clock} time per parse of {inputs}; not inference throughput."


def _ranges(times: Iterable[Timing]) -> dict[Place, list[str]]:
    """For each case, the least and the greatest sample of each target."""
    ranges: dict[Place, list[str]] = {}
    for timing in times:
        seconds = timing.by_round.values()
        ends = map(milliseconds, (min(seconds), max(seconds))) if seconds else ()
        ranges.setdefault(Place.of(timing.case), []).append(" to ".join(ends))
    return ranges


def _samples(
    result: Result, times: Iterable[Timing], ranges: Mapping[Place, list[str]]
) -> Iterator[Block]:
    keys = PlaceColumns(ranges)
    samples = [
        [*keys.cells(Place.of(t.case)), t.target, " ".join(map(milliseconds, t.by_round.values()))]
        for t in times
        if t.by_round
    ]
    if samples and result.candidates:
        columns = [*keys.columns, *(Column(f"{t.label}, ms", right=True) for t in result.targets)]
        table = Table(
            columns, [[*keys.cells(place), *own] for place, own in ranges.items() if any(own)]
        )
        yield Folded("Ranges", [table])
    if samples:
        table = Table([*keys.columns, "Target", Column("ms", wraps=True)], samples)
        yield Only(["html"], [Folded("Every sample", [table])])
