"""A document as a page that needs no other file. Every value is escaped."""

import base64
import functools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from html import escape
from typing import Any

import jinja2

from feedbench.report.document import (
    Cell,
    Column,
    Document,
    FlameGraph,
    FootnoteNumbers,
    Plot,
    Span,
    Table,
    Text,
    printable,
    shown,
    spans,
)

_MOST_STACKED_COLUMNS = 9  # besides the keys; more do not fit the page


def render(document: Document, svg_of: Callable[[Plot], bytes]) -> str:
    template = _environment().get_template("document.html")
    footnotes = FootnoteNumbers()
    return template.render(
        document=document,
        footnotes=footnotes,
        svg_of=svg_of,
        text=functools.partial(_text, footnotes),
        cells=functools.partial(_cells, footnotes),
    )


def flame_svg(graph: FlameGraph) -> bytes:
    return _environment().get_template("flame.svg").render(block=graph).encode()


def _page_wide_parts(table: Table) -> Iterator[Table]:
    """A matrix with too many columns is split evenly, and each part repeats the keys."""
    keys, values = range(table.keys), range(table.keys, len(table.columns))
    if not table.stacked or len(values) <= _MOST_STACKED_COLUMNS:
        yield table
        return
    step = math.ceil(len(values) / math.ceil(len(values) / _MOST_STACKED_COLUMNS))
    for start in range(0, len(values), step):
        own = [*keys, *values[start : start + step]]
        rows = [[row[n] for n in own] for row in table.rows]
        yield replace(table, columns=[table.columns[n] for n in own], rows=rows)


def _cells(
    footnotes: FootnoteNumbers, columns: Sequence[Column], row: Sequence[Cell], stacked: bool
) -> str:
    """The template is too slow for cells and spans, of which a large site has 100,000."""
    parts = []
    for column, cell in zip(columns, row, strict=True):
        tag = 'td class="right"' if column.right else 'td class="wraps"' if column.wraps else "td"
        if cell.anchor:
            tag += f' id="{_escaped(cell.anchor)}"'
        if cell.heat:
            colour = "255, 146, 43" if cell.heat > 0 else "45, 190, 140"
            tag += f' style="background: rgba({colour}, {0.6 * abs(cell.heat):.2f})"'
        parts.append(f"<{tag}>{_text(footnotes, cell.text, stacked)}</td>")
    return "".join(parts)


def _text(footnotes: FootnoteNumbers, text: Text, stacked: bool = False) -> str:
    parts = []
    for span in spans(text):
        parts.append("<br>" if stacked and span.style == "gap" else _span(span))
        for number in footnotes.numbers(span) if span.footnotes else ():
            parts.append(f' <sup><a href="#note-{number}">{number}</a></sup>')
    return "".join(parts)


def _span(span: Span) -> str:
    html = _escaped(span.text)
    if span.style not in ("plain", "gap"):
        html = f'<span class="{span.style}">{html}</span>'
    if span.link and _is_followable(span.link):
        return f'<a href="{_escaped(span.link)}">{html}</a>'
    return html


@functools.lru_cache(maxsize=4096)
def _escaped(text: str) -> str:
    return escape(printable(text, keep="\n\t"))


def _is_followable(link: str | None) -> bool:
    """Only a web address or a place in this site, so that a link can never run a script."""
    return bool(link and re.fullmatch(r"https?://\S+|[\w.#-][\w.#/%-]*", link))


def _finalized(value: Any) -> Any:
    return printable(value, keep="\n\t") if type(value) is str else value


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("feedbench.report"),
        autoescape=True,
        finalize=_finalized,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(shown=shown, page_wide_parts=_page_wide_parts)
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    environment.tests["followable"] = _is_followable
    return environment
