"""Puts a result's table, facts and plots together, for the terminal and for its folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from feedbench.analysis.comparison import timings
from feedbench.report import data, pages
from feedbench.report.command import reproducing_command
from feedbench.report.facts import facts
from feedbench.report.output import Report
from feedbench.report.table import Table, build_table
from feedbench.report.terminal import VERDICT_STYLES, grid, plain
from feedbench.result.model import Result
from feedbench.units import milliseconds


def result_report(result: Result) -> Report:
    values, document = _page_values(result), data.result_document(result)
    return Report(
        view=_terminal_view(values["table"]),
        markdown=pages.render("result.md", **values),
        document=document,
        rows=[row | {"partial": document["partial"]} for row in document["cases"]],
    )


def write_result_report(folder: Path, result: Result) -> None:
    from feedbench.report.plots import result_plots  # slow to import, so not before the table

    plots = result_plots(result)
    html = pages.render(
        "result.html",
        plots=plots,
        timings=timings(result).values(),
        milliseconds=milliseconds,
        **_page_values(result),
    )
    result_report(result).write(folder, html, plots)


def _page_values(result: Result) -> dict[str, Any]:
    return {
        "table": build_table(result),
        "facts": facts(result),
        "command": reproducing_command(result),
    }


def _terminal_view(table: Table) -> RenderableType:
    """A row for each case, since sizes side by side would not fit."""
    entries = table.entries
    verdicts = [
        plain(entry.verdict, VERDICT_STYLES.get(entry.verdict, ""))
        + plain("".join(f" ({number})" for number in entry.notes), "dim")
        for entry in entries
    ]
    columns: dict[str, Sequence[str | Text]] = {
        "workload": [entry.workload for entry in entries],
        "size>": [entry.size for entry in entries],
        "candidate": [entry.target for entry in entries if table.names_targets],
        "ms>": [entry.times for entry in entries],
        "change>": [entry.change for entry in entries],
        "interval" if table.compares else "range": [entry.interval for entry in entries],
        "verdict": verdicts,
    }
    for place, heading in enumerate(table.extras):
        columns[f"{heading.lower()}>"] = [entry.extras[place] for entry in entries]
    shown = {heading: cells for heading, cells in columns.items() if any(cells)}
    return Group(
        plain(table.title, "bold"),
        *([plain(table.warning, "bold yellow")] if table.warning else []),
        plain(table.caption, "dim"),
        grid(list(shown), zip(*shown.values(), strict=True)),
        *(plain(f"({number}) {note}") for number, note in enumerate(table.notes, 1)),
    )
