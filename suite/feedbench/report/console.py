"""A document in the terminal."""

import shutil
from collections.abc import Iterator, Sequence

import rich.box
import rich.table
import rich.text
from rich.cells import cell_len
from rich.console import Console, RenderableType

from feedbench.report.document import (
    GAP,
    Block,
    Code,
    Column,
    Document,
    FootnoteNumbers,
    Heading,
    Notes,
    Paragraph,
    Table,
    Text,
    printable,
    shown,
    spans,
)

_STYLES = {
    "strong": "bold",
    "quiet": "dim",
    "good": "bold green",
    "bad": "bold red",
    "fault": "bold magenta",
    "doubt": "yellow",
}
_SPACING = 2
_NARROWEST_PROSE = 16


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit with 1, as a gate does


def show(document: Document) -> None:
    """As wide as COLUMNS says, or else as the terminal. A pipe or a file gets 80 columns."""
    console, footnotes = _Console(width=shutil.get_terminal_size().columns), FootnoteNumbers()
    for place, block in enumerate(shown(document.blocks, "terminal")):
        parts = list(_parts(block, footnotes, console.width))
        for number, part in enumerate(parts):
            if place or number:
                console.line()
            console.print(part, soft_wrap=isinstance(block, Code))  # a command is copied whole
        if notes := footnotes.unstated():
            console.line()
            console.print(_list([(f"({n})", _text(text, footnotes)) for n, text in notes]))


def _parts(block: Block, footnotes: FootnoteNumbers, width: int) -> Iterator[RenderableType]:
    match block:
        case Heading():
            yield _text(block.text, footnotes, "bold")
        case Paragraph():
            yield _text(block.text, footnotes, "bold yellow" if block.warning else "")
        case Notes():
            yield _list([("-", _text(item, footnotes)) for item in block.items])
        case Code():
            yield rich.text.Text(printable(block.text, keep="\n\t"))
        case Table():
            yield from _tables(block, footnotes, width)


def _text(
    text: Text, footnotes: FootnoteNumbers, style: str = "", gap: str = " "
) -> rich.text.Text:
    line = rich.text.Text(style=style, overflow="fold")
    for span in spans(text):
        line.append(gap if span == GAP else printable(span.text), _STYLES.get(span.style))
        if numbers := footnotes.numbers(span):
            line.append(f" ({','.join(map(str, numbers))})", "dim")
    return line


def _list(items: Sequence[tuple[str, rich.text.Text]]) -> rich.table.Table:
    grid = rich.table.Table.grid(padding=(0, 1))
    for item in items:
        grid.add_row(*item)
    return grid


def _tables(table: Table, footnotes: FootnoteNumbers, width: int) -> Iterator[rich.table.Table]:
    """If it is too wide, cells break at their gaps; then columns go on in another table."""
    columns, cells = table.filled()
    for gap in (" ", "\n"):
        rows = [[_text(cell.text, footnotes, gap=gap) for cell in row] for row in cells]
        widths = [_least_width(each, [row[n] for row in rows]) for n, each in enumerate(columns)]
        if _needed(widths) <= width:
            break
    keys = list(range(min(table.keys, len(columns))))
    groups = [keys.copy()]
    for place in range(len(keys), len(columns)):
        if _needed([widths[n] for n in (*groups[-1], place)]) > width and groups[-1] != keys:
            groups.append(keys.copy())
        groups[-1].append(place)
    for group in groups:
        fits = _needed([widths[n] for n in group]) <= width
        grid = rich.table.Table(
            box=rich.box.SIMPLE_HEAD,
            show_edge=False,
            show_header=not table.listing,
            padding=(0, _SPACING - 1, 0, 0),
            pad_edge=False,
        )
        for n in group:
            grid.add_column(
                _text(columns[n].heading, footnotes),
                justify="right" if columns[n].right else "left",
                no_wrap=fits and not columns[n].wraps,
                overflow="fold",
            )
        for row in rows:
            grid.add_row(*(row[n] for n in group))
        yield grid


def _needed(widths: Sequence[int]) -> int:
    return sum(widths) + _SPACING * (len(widths) - 1)


def _least_width(column: Column, cells: Sequence[rich.text.Text]) -> int:
    lines = [printable(column.heading), *(line for c in cells for line in c.plain.split("\n"))]
    widest = max(map(cell_len, lines))
    return min(widest, _NARROWEST_PROSE) if column.wraps else widest
