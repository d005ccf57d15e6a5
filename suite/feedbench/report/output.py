"""Any command's findings, in the four formats of standard output and as files."""

import csv
import io
import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import RenderableType

from feedbench.report import terminal
from feedbench.result.folder import write_whole

if TYPE_CHECKING:
    from feedbench.report.drawing import Plot


@dataclass(frozen=True)
class Report:
    view: RenderableType
    markdown: str
    document: Mapping[str, Any]
    rows: Sequence[Mapping[str, Any]]

    def print(self, format_: str) -> None:
        texts: dict[str, Callable[[], str]] = {
            "markdown": lambda: self.markdown,
            "json": lambda: json_text(self.document),
            "csv": lambda: csv_text(self.rows),
        }
        if format_ in texts:
            sys.stdout.write(texts[format_]())
        else:
            terminal.show(self.view)
        sys.stdout.flush()

    def write(self, folder: Path, html: str, plots: Iterable["Plot"]) -> None:
        files = {
            "report.md": self.markdown.encode(),
            "report.json": json_text(self.document).encode(),
            "report.csv": csv_text(self.rows).encode(),
            "report.html": html.encode(),
        }
        for plot in plots:
            files |= {f"{plot.name}.svg": plot.svg, f"{plot.name}.png": plot.png}
        for name, content in files.items():
            write_whole(folder / name, content)


def json_text(document: Mapping[str, Any]) -> str:
    return json.dumps(document, indent=2, allow_nan=False) + "\n"


def csv_text(rows: Sequence[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(rows[:1])
    writer.writerows(map(_inert, row.values()) for row in rows)
    return text.getvalue()


def _inert(value: Any) -> Any:
    """A spreadsheet would run a cell that starts like a formula."""
    formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if formula else value
