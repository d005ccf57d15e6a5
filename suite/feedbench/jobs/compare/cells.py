"""What the cells of a comparison's tables say, however the table is laid out."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from feedbench.analysis.notes import Note
from feedbench.jobs.compare.model import Place, Row
from feedbench.report.document import Column, Span, Text
from feedbench.report.wording import NO_FIGURE, change
from feedbench.result.model import Result
from feedbench.sampling.quantities import QUANTITIES, TIME
from feedbench.units import long_size, milliseconds, rough_size

#: By case and target, the texts of the notes on that cell.
Footnotes = defaultdict[tuple[Place, str], list[str]]


class Unit(NamedTuple):
    """How one quantity is shown."""

    heading: str
    spell: Callable[[float], str]
    words: tuple[str, str] = ("faster", "slower")
    symbol: str = ""  # where `spell` leaves it to the heading

    @property
    def is_time(self) -> bool:
        return self.symbol == "ms"

    def amount(self, value: float) -> str:
        return f"{self.spell(value)} {self.symbol}".rstrip()

    def figures(self, medians: Sequence[float | None]) -> str:
        return " → ".join(NO_FIGURE if each is None else self.spell(each) for each in medians)

    def change(self, row: Row) -> Text:
        if row.lacks_baseline:
            return Span("no baseline", "quiet")
        return change(row.estimate, row.verdict, self.words) if row.verdict else ""


def unit_of(quantity: str) -> Unit:
    if quantity == TIME:
        return Unit("ms", milliseconds, symbol="ms")
    defined = QUANTITIES[quantity]
    if defined.unit == "byte":
        return Unit(defined.heading, lambda size: rough_size(size, "B"), ("smaller", "larger"))
    return Unit(f"{defined.heading}, µs", lambda seconds: f"{seconds * 1e6:,.1f}", symbol="µs")


def footnotes_of(result: Result, notes: Sequence[Note]) -> Footnotes:
    places = {case.name: Place.of(case) for case in result.cases}
    found: Footnotes = defaultdict(list)
    for note in notes:
        for cell in note.cells:
            found[places[cell.case], cell.target].append(note.text)
    return found


class PlaceColumns:
    """The columns that tell these cases apart."""

    def __init__(self, places: Collection[Place], *, sizes: bool = True) -> None:
        self._spellings: dict[str | Column, Callable[[Place], str]] = {}
        if len({place.dialect for place in places}) > 1:
            self._spellings["Dialect"] = lambda place: place.dialect
        self._spellings["Workload"] = lambda place: place.workload
        if len({place[:3] for place in places}) > len({place[:2] for place in places}):
            self._spellings["Chunks"] = lambda place: place.chunk
        if sizes:
            self._spellings[Column("Size", right=True)] = lambda place: long_size(place.size)
        self.columns = list(self._spellings)

    def cells(self, place: Place) -> list[str]:
        return [spell(place) for spell in self._spellings.values()]

    def label(self, place: Place) -> str:
        return ", ".join(self.cells(place))
