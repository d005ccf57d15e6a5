"""A document on standard output, and as a folder's files."""

import csv
import functools
import io
import json
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from feedbench.report import markdown
from feedbench.report.document import Document, Plot, printable
from feedbench.result.folder import write_inside


def print_document(document: Document, format_: str) -> None:
    try:
        if format_ == "table":
            from feedbench.report.console import show

            show(document)
        else:
            sys.stdout.write(_text(document, format_))
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def write_document(folder: Path, document: Document, *, keep_reports: bool = False) -> None:
    """The main page comes last, so that its presence says that the rest is there.

    With `keep_reports`, the Markdown, JSON and CSV are written only where they are missing.
    """
    from feedbench.report import html

    svgs: dict[str, bytes] = {}

    def svg_of(plot: Plot) -> bytes:
        if plot.name not in svgs:
            from feedbench.report.drawing import images  # Matplotlib is slow to import

            drawn = images(plot)
            svgs[plot.name] = drawn["svg"]
            for suffix, image in drawn.items():
                write_inside(folder, f"{plot.name}.{suffix}", image)
        return svgs[plot.name]

    for suffix, format_ in (("md", "markdown"), ("json", "json"), ("csv", "csv")):
        if not (keep_reports and (folder / f"report.{suffix}").exists()):
            write_inside(folder, f"report.{suffix}", _text(document, format_).encode())
    for path, content in document.files().items():
        write_inside(folder, path, content)
    for page in (*document.pages(), document):
        write_inside(folder, page.page, html.render(page, svg_of).encode())


def _text(document: Document, format_: str) -> str:
    if format_ == "json":
        return json.dumps(document.data, indent=2, allow_nan=False) + "\n"
    return csv_text(document.rows) if format_ == "csv" else markdown.render(document)


def csv_text(rows: Sequence[Mapping[str, Any]]) -> str:
    text, names = io.StringIO(), list(dict.fromkeys(name for row in rows for name in row))
    lines = [names, *(map(row.get, names) for row in rows)] if rows else []
    csv.writer(text, lineterminator="\n").writerows(
        [_inert(value) if isinstance(value, str) else value for value in line] for line in lines
    )
    return text.getvalue()


@functools.lru_cache(maxsize=4096)  # hashes and names recur in every row
def _inert(value: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = printable(value, keep="\n\t")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
