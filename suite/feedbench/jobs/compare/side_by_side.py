"""Several results in one table, each in its own column. Their times are never compared."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from feedbench.analysis.notes import Note, notes
from feedbench.jobs.compare.cells import Footnotes, PlaceColumns, footnotes_of, unit_of
from feedbench.jobs.compare.data import csv_rows, result_data
from feedbench.jobs.compare.document import commands, partial_warning, title
from feedbench.jobs.compare.method import method_entries
from feedbench.jobs.compare.model import Place, Record, Row, record_of
from feedbench.jobs.compare.paste import folded_record
from feedbench.report.document import (
    GAP,
    Block,
    Document,
    Folded,
    Heading,
    Notes,
    Only,
    Paragraph,
    Span,
    Table,
    Text,
    marked,
)
from feedbench.report.wording import NO_FIGURE, labelled, listed
from feedbench.result.model import Result
from feedbench.sampling.quantities import TIME
from feedbench.units import count

CAPTION = Span(
    "Median ms for one parse; only the changes can be compared across machines.", "quiet"
)


class Side(NamedTuple):
    record: Record
    footnotes: Footnotes
    notes: Sequence[Note] = ()


def named_results(results: Sequence[Result]) -> dict[str, Result]:
    """Name the results by the first of these that differs in all of them."""
    systems = [result.machine.system for result in results]
    choices = [
        systems,
        list(map(title, results)),
        [", ".join(sorted({b.runtime or b.python for b in r.builds.values()})) for r in results],
        [result.machine.cpu for result in results],
        [f"{system} {number}" for number, system in enumerate(systems, 1)],
    ]
    names = next(names for names in choices if all(names) and len(set(names)) == len(results))
    return dict(zip(names, results, strict=True))


def side_by_side(results: Mapping[str, Result]) -> Document:
    sides = {name: side_of(result) for name, result in results.items()}
    data = {name: result_data(result, sides[name].notes) for name, result in results.items()}
    rows = [
        {"result": name, **row}
        for name, own in data.items()
        for row in csv_rows(own.pop("cases"), own["partial"])
    ]
    blocks = [
        Paragraph("; ".join(f"{name}: {_tally(side)}" for name, side in sides.items()) + "."),
        *(block for name, result in results.items() for block in partial_warning(result, name)),
        *_other_sources(results),
        *side_table(sides),
        Paragraph(CAPTION),
        *(about(name, result, sides[name]) for name, result in results.items()),
        Only(["markdown"], [folded_record(side.record) for side in sides.values()]),
    ]
    heading = "; ".join(dict.fromkeys(map(title, results.values())))
    summary = [{"result": name, **own} for name, own in data.items()]
    return Document(heading, blocks, {"results": summary, "cases": rows}, rows)


def side_of(result: Result) -> Side:
    found = notes(result)
    return Side(record_of(result), footnotes_of(result, found), found)


def side_table(
    sides: Mapping[str, Side], claims: Mapping[tuple[Place, str], Text] | None = None
) -> list[Block]:
    """`claims`, by case and candidate, make a last column."""
    # Where each result has one candidate, its label may differ among them.
    several = any(len(side.record.targets) > 2 for side in sides.values())
    lines: dict[tuple[Place, str], dict[str, Row]] = {}
    for name, side in sides.items():
        for row in side.record.rows:
            lines.setdefault((row.place, row.target if several else ""), {})[name] = row
    empty = [key for key, own in lines.items() if all(row.no_side_runs for row in own.values())]
    for key in empty:
        del lines[key]

    def table(dialects: Collection[str]) -> Table:
        chosen = {key: own for key, own in lines.items() if key[0].dialect in dialects}
        keys = PlaceColumns([place for place, _ in chosen])
        rows: list[list[Text]] = [
            [
                *keys.cells(place),
                target,
                *(_cell(own.get(name), side) for name, side in sides.items()),
                claims[place, next(iter(own.values())).target] if claims else "",
            ]
            for (place, target), own in chosen.items()
        ]
        columns = [*keys.columns, "Candidate", *sides, "Claim"]
        return Table(columns, rows, keys=len(keys.columns) + int(several))

    dialects = list(dict.fromkeys(place.dialect for place, _ in lines))
    narrow: list[Block] = []
    for dialect in dialects:
        narrow += [Heading(dialect), table([dialect])] if len(dialects) > 1 else [table(dialects)]
    names = listed(place.workload for place, _ in empty)
    return [
        Only(["terminal"], narrow),
        Only(["markdown", "html"], [table(dialects)]),
        Paragraph(names and f"Neither side can run {count(len(empty), 'row')} of {names}."),
    ]


def about(name: str, result: Result, side: Side) -> Folded:
    conditions = [("Conditions", note.text) for note in side.notes if not note.cells]
    entries = [labelled(*entry) for entry in (*method_entries(result), *conditions)]
    return Folded(f"{name}: how it was measured", [Notes(entries), commands(result)])


def _cell(row: Row | None, side: Side) -> Text:
    if not row:
        return NO_FIGURE
    unit, labels = unit_of(TIME), (side.record.targets[0].label, row.target)
    marks = marked(text for label in labels for text in side.footnotes[row.place, label])
    verdict: Text = [",", GAP, unit.change(row)] if row.verdict else ""
    return [unit.figures(row.medians), verdict, marks]


def _tally(side: Side) -> str:
    verdicts = Counter(row.verdict or "timed" for row in side.record.rows).most_common()
    tally = listed((f"{number:,} {verdict}" for verdict, number in verdicts), len(verdicts))
    return f"{tally} of {count(len(side.record.rows), 'row')}"


def _other_sources(results: Mapping[str, Result]) -> Iterator[Block]:
    hashes: dict[str, set[str]] = {}
    for result in results.values():
        for label, build in result.builds.items():
            hashes.setdefault(label, set()).add(build.import_hash)
    if labels := listed(label for label, found in hashes.items() if len(found) > 1):
        yield Paragraph(f"The source of {labels} is not the same in all of these.", warning=True)
