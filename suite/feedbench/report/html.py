"""A document as a page that needs no other file. The templates escape every value."""

import base64
import functools
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import jinja2

from feedbench.report.document import (
    Document,
    FlameGraph,
    FootnoteNumbers,
    Plot,
    Table,
    printable,
    shown,
    spans,
)

_MOST_STACKED_COLUMNS = 9  # besides the keys; more do not fit the page


def render(document: Document, svg_of: Callable[[Plot], bytes]) -> str:
    template = _environment().get_template("document.html")
    return template.render(document=document, footnotes=FootnoteNumbers(), svg_of=svg_of)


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
    environment.globals.update(spans=spans, shown=shown, page_wide_parts=_page_wide_parts)
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    environment.tests["followable"] = _is_followable
    return environment
