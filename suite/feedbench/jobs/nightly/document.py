"""One night's report, for the terminal, the job summary and the site."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec

from feedbench.jobs.bisect.model import Change
from feedbench.jobs.bisect.wording import (
    case_label,
    change_text,
    commit_text,
    figures_text,
    workload_label,
)
from feedbench.jobs.nightly.concerns import (
    QUANTITY_NAMES,
    concern_blocks,
    concerns,
    gains,
    usual_chunk,
)
from feedbench.jobs.nightly.model import Night, Quantity, Row
from feedbench.report import wording
from feedbench.report.document import (
    Block,
    Column,
    Document,
    Folded,
    Notes,
    Paragraph,
    Span,
    Table,
    Text,
    marked,
)
from feedbench.result import store
from feedbench.units import count

_MOST_ROWS = 24  # beyond that, cases in which nothing changed are folded away
_MEMORY: tuple[Quantity, ...] = ("memory", "retained")
_CHANGE_FIELDS = ("since", "verdict", "ratio", "low", "high")
_FIGURE_FIELDS = ("before", "after")
_MEMORY_FIELDS = (*_CHANGE_FIELDS[1:], *_FIGURE_FIELDS)

Entry = tuple[Row, Quantity]


def document(night: Night) -> Document:
    rows = case_records(night)
    data = {"format": store.FORMAT} | msgspec.to_builtins(night)
    del data["rows"]
    return replace(
        night_report(night), data=data | {"state": night.state, "cases": rows}, rows=rows
    )


def night_report(night: Night) -> Document:
    """Without the JSON and CSV, which a site with a thousand of these pages does not need."""
    url = night.repository_url
    commits = [
        ("Tonight", commit_text(night.commit, url)),
        ("Anchor", commit_text(night.anchor, url)),
    ]
    blocks = [
        Paragraph(_outcome(night), warning=not night.complete),
        *concern_blocks([*concerns(night), *gains(night, night.rows)], url),
        *_tables(night),
        Notes([*(wording.labelled(*entry) for entry in commits), *dict.fromkeys(night.notes)]),
        wording.how_measured([*night.setting, ("Exponents", _exponents(night))]),
    ]
    title = f"{night.date} on {job_label(night.platform, night.share)}: {night.state}"
    return Document(title, blocks)


def job_label(platform: str, share: tuple[int, int]) -> str:
    return f"{platform}, shard {share[0]}/{share[1]}" if share[1] > 1 else platform


def case_records(night: Night) -> list[dict[str, Any]]:
    """For JSON and CSV. Fields with no prefix compare the time with the anchor's."""
    return [
        {
            "workload": row.case.workload,
            "size": row.case.size,
            "chunk": row.case.chunk,
            **_fields("", row.drift),
            **_fields("step_", row.step),
            "regression": row.regressions[-1].kind if row.regressions else None,
            "suspects": " ".join(
                dict.fromkeys(c.hash for each in row.regressions for c in each.suspects)
            ),
            "dialect": row.case.dialect,
            "measured_size": (row.drift and row.drift.size) or row.case.size,
            **_fields("", row.drift, _FIGURE_FIELDS),
            **_fields("memory_", row.changes("memory").drift, _MEMORY_FIELDS),
            **_fields("retained_", row.changes("retained").drift, _MEMORY_FIELDS),
        }
        for row in night.rows
    ]


def _fields(
    prefix: str, change: Change | None, names: Sequence[str] = _CHANGE_FIELDS
) -> dict[str, Any]:
    return {prefix + name: getattr(change, name, None) for name in names}


def _outcome(night: Night) -> Text:
    opening = f"The night of {night.date} on {job_label(night.platform, night.share)} "
    slower = sum(bool(row.regressions) for row in night.rows)
    counts = {
        "with a fault or a lost feature": (sum(len(f.workloads) for f in night.faults), "workload"),
        "with an open regression": (slower, "case"),
        "superlinear": (sum(each.regressed for each in night.growth), "workload"),
    }
    found = [f"{count(*amount)} {what}" for what, amount in counts.items() if amount[0]]
    timed = sum(any(c and c.ratio for c in row.changes("time")) for row in night.rows)
    detail = ", ".join(found) or f"no regression in {count(timed, 'case')}"
    ending = "" if night.complete else " It did not finish its checks, and is not in the history."
    return [opening, wording.verdict(night.state), f": {detail}.{ending}"]


def _tables(night: Night) -> list[Block]:
    """Cases that no commit can run have a note, and no row."""
    rows = [row for row in night.rows if not row.never_runs]
    times: list[Entry] = [(row, "time") for row in rows]
    memory = [(row, name) for row in rows for name in _MEMORY if any(row.changes(name))]
    many = len(rows) > _MOST_ROWS
    shown = [entry for entry in times if not many or _has_changed(*entry)]
    shown += [entry for entry in memory if _has_changed(*entry)]
    rest = [entry for entry in times if many and not _has_changed(*entry)]
    folded: list[Block] = [
        Folded(summary, [_table(night, entries)])
        for summary, entries in (("Cases with no change", rest), ("Memory", memory))
        if entries
    ]
    return [_table(night, shown), *folded]


def _has_changed(row: Row, quantity: Quantity) -> bool:
    verdicts = {change.verdict for change in row.changes(quantity) if change}
    return bool(verdicts - {"same", "unsure", "unsupported"})


def _table(night: Night, entries: Sequence[Entry]) -> Table:
    columns: list[str | Column] = [
        Column("Case", wraps=True),
        Column("Anchor → tonight", right=True),
        "Since last night",
        "Since the anchor",
    ]
    usual = usual_chunk(night)
    return Table(columns, [_cells(row, quantity, usual) for row, quantity in entries])


def _cells(row: Row, quantity: Quantity, usual: str) -> list[Text]:
    step, drift = row.changes(quantity)
    label: list[Text] = [case_label(row.case, usual)]
    if quantity != "time":
        label.append(Span(f", {QUANTITY_NAMES[quantity]}", "quiet"))
    elif drift and drift.fault and drift.ratio:
        label.append(
            marked(["The anchor gives the same output, which is not the workload's answer."])
        )
    return [
        label,
        figures_text(drift, quantity),
        *(change_text(c, quantity) for c in (step, drift)),
    ]


def _exponents(night: Night) -> str:
    return ", ".join(
        f"{workload_label(each.workload, each.dialect)} {each.exponent:.2f} {each.verdict}"
        for each in night.growth
    )
