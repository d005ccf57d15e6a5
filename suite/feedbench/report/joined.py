"""Several results in one table, each in its own columns. Their times are never compared."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from rich.console import Group, RenderableType
from rich.text import Text

from feedbench.report import data, pages
from feedbench.report.command import reproducing_command
from feedbench.report.facts import facts
from feedbench.report.output import Report
from feedbench.report.table import NO_FIGURE, Entry, Table, build_table
from feedbench.report.terminal import VERDICT_STYLES, grid, plain
from feedbench.result.model import Result
from feedbench.units import long_size


class RowKey(NamedTuple):
    workload: str
    size: int
    chunk: str
    target: str  # empty where each result has one, since its label may differ among them


@dataclass(frozen=True)
class Remarks:
    """A last column, and what it adds up to."""

    heading: str
    by_row: Mapping[RowKey, str]
    summary: Sequence[str]


class _Row(NamedTuple):
    place: list[str]
    entries: list[Entry | None]
    remark: str


def named_results(results: Sequence[Result]) -> dict[str, Result]:
    """Each result under the first thing that tells them all apart."""
    systems = [result.machine.system for result in results]
    choices = [
        systems,
        [build_table(result).title for result in results],
        [_python(result) for result in results],
        [result.machine.cpu for result in results],
        [f"{system} {number}" for number, system in enumerate(systems, 1)],
    ]
    names = next(names for names in choices if all(names) and len(set(names)) == len(results))
    return dict(zip(names, results, strict=True))


def row_keys(result: Result, among: Iterable[Result]) -> list[RowKey]:
    """In the order of the result's own table."""
    several = any(len(other.candidates) > 1 for other in among)
    labels = [target.label for target in result.candidates or result.targets] if several else [""]
    return [RowKey(c.workload, c.size, c.chunk, label) for c in result.cases for label in labels]


def joined_report(results: Mapping[str, Result], remarks: Remarks | None = None) -> Report:
    values = _page_values(results, remarks)
    documents = {name: data.result_document(result) for name, result in results.items()}
    rows = [
        {"result": name, **row, "partial": document["partial"]}
        for name, document in documents.items()
        for row in document["cases"]
    ]
    about = [
        {"result": name, **{key: value for key, value in document.items() if key != "cases"}}
        for name, document in documents.items()
    ]
    markdown = pages.render("joined.md", **values)
    return Report(_terminal_view(values), markdown, {"results": about, "cases": rows}, rows)


def joined_page(results: Mapping[str, Result], remarks: Remarks | None = None) -> str:
    return pages.render("joined.html", **_page_values(results, remarks))


def write_joined_report(folder: Path, results: Mapping[str, Result]) -> None:
    joined_report(results).write(folder, joined_page(results), [])


def _page_values(results: Mapping[str, Result], remarks: Remarks | None) -> dict[str, Any]:
    tables = {name: build_table(result) for name, result in results.items()}
    notes: list[str] = []
    columns = [
        _column(name, row_keys(results[name], results.values()), table, notes)
        for name, table in tables.items()
    ]
    keys = list(dict.fromkeys(key for column in columns for key in column))
    places = _places(keys)
    rows = [
        _Row(place, [column.get(key) for column in columns], remarks.by_row[key] if remarks else "")
        for key, *place in zip(keys, *places.values(), strict=True)
    ]
    warnings = [f"{name}: {table.warning}" for name, table in tables.items() if table.warning]
    return {
        "title": "; ".join(dict.fromkeys(table.title for table in tables.values())),
        "warnings": warnings + ([] if remarks else _other_sources(results)),
        "caption": "Median milliseconds for one parse, with the change and its interval."
        " Only the changes can be compared across machines. These are the parser's own costs, not"
        " inference throughput.",
        "headings": list(places),
        "tables": tables,
        "rows": rows,
        "notes": notes,
        "remarks": remarks,
        "about": [(name, _own_facts(r), reproducing_command(r)) for name, r in results.items()],
        "no_figure": NO_FIGURE,
    }


def _column(name: str, keys: list[RowKey], table: Table, notes: list[str]) -> dict[RowKey, Entry]:
    """Its notes are added to `notes`, and numbered by their places there."""
    earlier = len(notes)
    notes += [f"{name}: {note}" for note in table.notes]
    return {
        key: replace(entry, notes=[earlier + number for number in entry.notes])
        for key, entry in zip(keys, table.entries, strict=True)
    }


def _places(keys: Sequence[RowKey]) -> dict[str, list[str]]:
    """The columns that say what a row is."""
    places = {
        "Workload": [key.workload for key in keys],
        "Size": [long_size(key.size) for key in keys],
    }
    if len({key[:3] for key in keys}) > len({key[:2] for key in keys}):
        places["Chunks"] = [key.chunk for key in keys]
    if any(key.target for key in keys):
        places["Candidate"] = [key.target for key in keys]
    return places


def _other_sources(results: Mapping[str, Result]) -> list[str]:
    hashes: dict[str, set[str]] = {}
    for result in results.values():
        for label, build in result.builds.items():
            hashes.setdefault(label, set()).add(build.source_hash)
    return [
        f"The source of {label} is not the same in all of these results."
        for label, found in hashes.items()
        if len(found) > 1
    ]


def _own_facts(result: Result) -> list[tuple[str, str]]:
    """Not its scope: the platform that it says is missing may be in the next column."""
    return [(heading, text) for heading, text in facts(result) if heading != "Scope"]


def _python(result: Result) -> str:
    return ", ".join(sorted({build.python for build in result.builds.values()}))


def _terminal_view(values: Mapping[str, Any]) -> RenderableType:
    """A result takes one column, which wraps where the terminal is narrow."""
    remarks: Remarks | None = values["remarks"]
    headings = [*values["headings"], *values["tables"], *([remarks.heading] if remarks else [])]
    rows = [
        [*row.place, *map(_terminal_cell, row.entries), *([row.remark] if remarks else [])]
        for row in values["rows"]
    ]
    return Group(
        plain(values["title"], "bold"),
        *(plain(warning, "bold yellow") for warning in values["warnings"]),
        plain(values["caption"], "dim"),
        grid(headings, rows),
        *(plain(f"({number}) {note}") for number, note in enumerate(values["notes"], 1)),
        *(plain(line, "bold") for line in (remarks.summary if remarks else ())),
    )


def _terminal_cell(entry: Entry | None) -> Text:
    if not entry:
        return plain(NO_FIGURE)
    words = [
        plain(entry.times, "dim"),
        plain(entry.change),
        plain(entry.interval),
        plain(entry.verdict, VERDICT_STYLES.get(entry.verdict, "")),
        *(plain(f"({number})", "dim") for number in entry.notes),
    ]
    return Text(" ").join(filter(None, words))
