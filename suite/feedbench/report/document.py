"""What a job has to say, as blocks of plain text. Only the renderers know any syntax."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Medium = Literal["terminal", "markdown", "html"]
Style = Literal["plain", "strong", "quiet", "code", "good", "bad", "fault", "doubt", "gap"]


class Span(NamedTuple):
    text: str
    style: Style = "plain"
    link: str | None = None  # a web address; in HTML also `#anchor`, or a path from the page
    footnotes: Sequence[str] = ()  # their texts; each is numbered and stated once, under its block


Text = str | Span | list["Text"]
#: A space at which a cell may break into a new line.
GAP = Span(" ", "gap")


@dataclass(frozen=True)
class Heading:
    text: Text
    level: Literal[1, 2] = 1  # below the document's title
    anchor: str | None = None


@dataclass(frozen=True)
class Paragraph:
    text: Text
    warning: bool = False


@dataclass(frozen=True)
class Column:
    heading: str
    right: bool = False
    wraps: bool = False  # prose, which may take several lines


@dataclass(frozen=True)
class Cell:
    """Text with what only HTML can show."""

    text: Text
    heat: float = 0.0  # from -1, deep green, to 1, deep orange
    anchor: str | None = None


@dataclass(frozen=True)
class Table:
    """One with no rows is left out, and so is a column with nothing in it."""

    columns: Sequence[str | Column]
    rows: Sequence[Sequence[Text | Cell]]
    keys: int = 1  # how many columns name a row; they are repeated where a table has to be split
    stacked: bool = False  # cells always break at each GAP, and not only in a narrow terminal
    listing: bool = False  # source code: no headings or rules, and spaces are kept

    def filled(self) -> tuple[list[Column], list[list[Cell]]]:
        """The columns that hold anything, and each row's cells in them."""
        columns = [Column(each) if isinstance(each, str) else each for each in self.columns]
        rows = [[c if isinstance(c, Cell) else Cell(c) for c in row] for row in self.rows]
        kept = [n for n in range(len(columns)) if any(spans(row[n].text) for row in rows)]
        return [columns[n] for n in kept], [[row[n] for n in kept] for row in rows]


@dataclass(frozen=True)
class Notes:
    """A list. `wording.labelled` makes an item with a heading."""

    items: Sequence[Text]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Plot:
    """HTML only. `draw` is called in the shared style, and only when files are written."""

    name: str  # its files' path from the folder's top, without a suffix; drawn once for each name
    description: str
    draw: Callable[[], "Figure"]
    png: bool = True
    link: str | None = None
    inline: bool = False  # as part of the page, so that links inside it can be followed


class FlameBox(NamedTuple):
    left: float  # these two are shares of the whole
    width: float
    depth: int
    label: str
    tooltip: str
    colour: str
    link: str | None = None


@dataclass(frozen=True)
class FlameGraph:
    """HTML only. `html.flame_svg` gives it as a file."""

    boxes: Sequence[FlameBox]


@dataclass(frozen=True)
class Folded:
    """A click away in Markdown and HTML. The terminal leaves it out."""

    summary: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Only:
    media: Sequence[Medium]
    blocks: Sequence["Block"]


Block = Heading | Paragraph | Table | Notes | Code | Plot | FlameGraph | Folded | Only


@dataclass(frozen=True)
class Document:
    """The title heads the page. Markdown and the terminal open with the outcome, a block."""

    title: str
    blocks: Sequence[Block]
    data: Mapping[str, Any] = field(default_factory=dict)  # as JSON
    rows: Sequence[Mapping[str, Any]] = ()  # as CSV
    page: str = "report.html"
    pages: Callable[[], Iterable["Document"]] = tuple  # more HTML, each at its own `page`
    files: Callable[[], Mapping[str, bytes]] = dict  # more files, by their paths
    navigation: Text = ""  # above the title, in HTML


def spans(text: Text) -> list[Span]:
    if isinstance(text, list):
        return [span for part in text for span in spans(part)]
    span = Span(text) if isinstance(text, str) else text
    return [span] if span.text or span.footnotes else []


def plain(text: Text) -> str:
    return "".join(span.text for span in spans(text))


def marked(footnotes: Iterable[str]) -> Span:
    """The marks of these footnotes, to put after other text."""
    return Span("", footnotes=list(footnotes))


def shown(blocks: Iterable[Block], medium: Medium) -> Iterator[Block]:
    for block in blocks:
        match block:
            case Only():
                yield from shown(block.blocks, medium) if medium in block.media else ()
            case Plot() | FlameGraph() if medium != "html":
                pass
            case Folded() if medium == "terminal":
                pass
            case Table(rows=[]) | Notes([]) | FlameGraph([]) | Folded(blocks=[]) | Paragraph(""):
                pass
            case _:
                yield block


def printable(text: str, keep: str = "") -> str:
    """Spell out control characters and lone surrogates, which could drive a terminal or hide text.

    Whitespace that is not in `keep` becomes a space.
    """
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() or c in keep else " " if c.isspace() else ascii(c)[1:-1] for c in text
    )


class FootnoteNumbers:
    """Numbers footnotes as a renderer meets them."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._stated = 0

    def numbers(self, span: Span) -> list[int]:
        known = self._numbers
        return sorted({known.setdefault(text, len(known) + 1) for text in span.footnotes})

    def unstated(self) -> list[tuple[int, str]]:
        """The footnotes that have been met since the last call."""
        new = list(enumerate(self._numbers, 1))[self._stated :]
        self._stated += len(new)
        return new
