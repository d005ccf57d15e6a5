"""Tables for the terminal."""

import sys
from collections.abc import Iterable, Sequence

import rich.box
import rich.table
from rich.console import Console, RenderableType
from rich.text import Text

VERDICT_STYLES = {
    "faster": "bold green",
    "slower": "bold red",
    "wrong": "bold magenta",
    "failed": "bold magenta",
    "unsure": "yellow",
    "unsupported": "dim",
}


def show(*parts: RenderableType) -> None:
    # A pipe has no width, and a row that is wrapped or cut there is lost to grep.
    console = Console(width=None if sys.stdout.isatty() else 10_000, markup=False, highlight=False)
    for part in parts:
        console.print(part, emoji=False)


def plain(text: str, style: str = "") -> Text:
    """Users' text, which can neither carry markup nor drive the terminal."""
    return Text("".join(c if c.isprintable() else " " for c in text), style)


def grid(headings: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> rich.table.Table:
    """A heading that ends in `>` is aligned to the right."""
    table = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
    for heading in headings:
        right = heading.endswith(">")
        text = plain(heading.removesuffix(">"))
        table.add_column(text, justify="right" if right else "left", overflow="fold")
    for row in rows:
        table.add_row(*(plain(cell) if isinstance(cell, str) else cell for cell in row))
    return table
