"""A document as a page that needs no other file. The templates escape every value."""

import base64
import functools
import re
from collections.abc import Callable
from typing import Any

import jinja2

from feedbench.report.document import (
    Document,
    FlameGraph,
    Footnotes,
    Plot,
    printable,
    shown,
    spans,
)


def render(document: Document, svg_of: Callable[[Plot], bytes]) -> str:
    template = _environment().get_template("document.html")
    return template.render(document=document, footnotes=Footnotes(), svg_of=svg_of)


def flame_svg(graph: FlameGraph) -> bytes:
    return _environment().get_template("flame.svg").render(block=graph).encode()


def _is_followable(link: str | None) -> bool:
    """The web, or this site; never a script."""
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
    environment.globals.update(spans=spans, shown=shown)
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    environment.tests["followable"] = _is_followable
    return environment
