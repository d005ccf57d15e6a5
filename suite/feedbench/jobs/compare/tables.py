"""A result's rows as tables: by size for one candidate, and as a matrix for several."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from feedbench.jobs.compare.cells import Footnotes, PlaceColumns, Unit
from feedbench.jobs.compare.model import Place, Row
from feedbench.report.document import (
    GAP,
    Block,
    Cell,
    Column,
    Folded,
    Heading,
    Only,
    Span,
    Table,
    Text,
    marked,
)
from feedbench.report.wording import NO_FIGURE, clipped, listed
from feedbench.units import count, long_size

_SIZES_ABREAST = 2
_ROWS_UNFOLDED = 24
_LEAST_HEAT = 0.12


@dataclass(frozen=True)
class Tables:
    baseline: str
    unit: Unit
    footnotes: Footnotes
    ranges: Mapping[Place, Sequence[str]]  # shown where there is one target, and so no change

    def blocks(self, rows: Sequence[Row]) -> list[Block]:
        dialects: dict[str, list[Row]] = {}
        for row in rows:
            dialects.setdefault(row.place.dialect, []).append(row)
        return [
            Only(["terminal"], list(self._narrow(dialects))),
            Only(["markdown", "html"], list(self._wide(rows, dialects))),
        ]

    def _narrow(self, dialects: dict[str, list[Row]]) -> Iterator[Block]:
        """A table for each dialect, and a line for each case."""
        for dialect, rows in dialects.items():
            if len(dialects) > 1:
                yield Heading(dialect)
            yield (
                self._matrix(rows, figures=not self.unit.is_time)
                if _several_candidates(rows)
                else self._by_case(rows)
            )

    def _wide(self, rows: Sequence[Row], dialects: dict[str, list[Row]]) -> Iterator[Block]:
        """In a long table, the dialects in which nothing changed are folded away."""
        calm = [name for name, own in dialects.items() if all(r.verdict == "same" for r in own)]
        if len(rows) <= _ROWS_UNFOLDED:
            calm = []
        elif len(calm) == len(dialects):
            del calm[0]  # so that there is a table to see
        places = [row.place for row in rows]
        yield self._laid_out([row for row in rows if row.place.dialect not in calm], places)
        if calm:
            table = self._laid_out([row for row in rows if row.place.dialect in calm], places)
            yield Folded(f"The same in {count(len(calm), 'dialect')}: {listed(calm)}", [table])

    def _laid_out(self, rows: Sequence[Row], among: Sequence[Place]) -> Table:
        """`among` are all the result's cases, which decide what columns name a row."""
        if _several_candidates(rows):
            return self._matrix(rows, among)
        sizes = sorted({row.place.size for row in rows})
        even = len(rows) == len(sizes) * len({row.place[:3] for row in rows})
        if even and 1 < len(sizes) <= _SIZES_ABREAST:
            return self._sizes_abreast(rows, among, sizes)
        return self._by_case(rows, among)

    def _by_case(self, rows: Sequence[Row], among: Sequence[Place] = ()) -> Table:
        keys = PlaceColumns(among or [row.place for row in rows])
        columns = [*keys.columns, Column(self.unit.heading, right=True), _change_heading(rows)]
        lines = [[*keys.cells(row.place), *self._pair(row)] for row in rows]
        return Table(columns, lines, keys=len(keys.columns))

    def _sizes_abreast(
        self, rows: Sequence[Row], among: Sequence[Place], sizes: Sequence[int]
    ) -> Table:
        keys = PlaceColumns(among, sizes=False)
        lines: dict[Place, list[Text]] = {}
        for row in sorted(rows, key=lambda row: row.place.size):
            line = lines.setdefault(row.place._replace(size=1), [*keys.cells(row.place)])
            line += self._pair(row)
        columns = list(keys.columns)
        for size in sizes:
            figures = Column(f"{self.unit.heading} at {long_size(size)}", right=True)
            columns += [figures, _change_heading(rows)]
        return Table(columns, list(lines.values()))

    def _pair(self, row: Row) -> list[Text]:
        notes = self.footnotes[row.place, self.baseline] + self.footnotes[row.place, row.target]
        alone = self.ranges.get(row.place, [""])[0] if len(row.medians) == 1 else ""
        return [self.unit.figures(row.medians), [self.unit.change(row) or alone, marked(notes)]]

    def _matrix(
        self, rows: Sequence[Row], among: Sequence[Place] = (), figures: bool = True
    ) -> Table:
        by_place: dict[Place, list[Row]] = {}
        for row in rows:
            by_place.setdefault(row.place, []).append(row)
        keys = PlaceColumns(among or by_place)
        lines: list[list[Text | Cell]] = []
        furthest = max(abs(row.log_ratio) for row in rows)
        for place, own in by_place.items():
            first = self.footnotes[place, self.baseline]
            shared = [text for text in first if all(text in self._notes(row) for row in own)]
            baseline: Text = [self._with_unit(own[0].medians[0]), marked(first)]
            cells = [Cell(self._stack(row, shared, figures), _heat(row, furthest)) for row in own]
            lines.append([*keys.cells(place), Cell(baseline), *cells])
        heading = clipped(self.baseline, 24)
        if not self.unit.is_time:
            heading = f"{self.unit.heading}: {heading}"
        labels = [clipped(label, 24) for label in dict.fromkeys(row.target for row in rows)]
        columns = [*keys.columns, Column(heading, right=True), *labels]
        return Table(columns, lines, keys=len(keys.columns), stacked=True)

    def _stack(self, row: Row, shared: Sequence[str], figure: bool) -> Text:
        """A note on the whole row is marked once, at the baseline."""
        own_notes = [text for text in self._notes(row) if text not in shared]
        text: list[Text] = [self.unit.change(row), marked(own_notes)]
        if row.medians[-1] is not None and (figure or not row.estimate):
            text += [GAP if row.verdict else "", Span(self._with_unit(row.medians[-1]), "quiet")]
        return text

    def _notes(self, row: Row) -> list[str]:
        return self.footnotes[row.place, row.target]

    def _with_unit(self, median: float | None) -> str:
        return NO_FIGURE if median is None else self.unit.amount(median)


def _heat(row: Row, furthest: float) -> float:
    """The table's largest change gets the deepest colour, if it is at least twofold."""
    if row.verdict not in ("faster", "slower"):
        return 0
    depth = abs(row.log_ratio) / max(furthest, math.log(2))
    return math.copysign(max(depth, _LEAST_HEAT), row.log_ratio)


def _several_candidates(rows: Sequence[Row]) -> bool:
    return len({row.target for row in rows}) > 1


def _change_heading(rows: Sequence[Row]) -> str:
    return "Change" if any(len(row.medians) > 1 for row in rows) else "Range"
