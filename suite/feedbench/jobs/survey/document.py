"""A stored survey as a document."""

import pkgutil
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from feedbench.jobs.scale import growth
from feedbench.jobs.survey.matrix import (
    MARKS,
    MATRICES,
    Contest,
    Matrix,
    contests,
    grid,
    two_digits,
    version_of,
)
from feedbench.jobs.survey.model import USUAL_PLAN, Entry, Survey
from feedbench.report import wording
from feedbench.report.command import repeating_command, setup_commands
from feedbench.report.document import (
    Block,
    Code,
    Column,
    Document,
    Heading,
    Only,
    Paragraph,
    Plot,
    Span,
    Table,
    Text,
    marked,
)
from feedbench.units import count, rough_size

_METHOD = (
    "Each figure is the median {clock} time of {samples}, each from a fresh process, on text that"
    " the process had not seen, fed {tokens}. Every output was checked against the workload's"
    " answer. Each parser took turns with {baseline}, and the factors come from those pairs; their"
    " verdicts hold together at 95%. Growth is judged as by feedbench scale, on the source file."
)
_WAITED = "In elapsed time, not CPU time, because a parser slept or blocked in this case."
_FAIRNESS = (
    "Each parser runs unmodified, is driven as its server drives it, and returns its own kind of"
    " event, so some build more objects than others. The figures are the parser's own cost on these"
    " two workloads, and not a server's throughput."
)


def document(survey: Survey) -> Document:
    found = contests(survey)
    commands = [*setup_commands(survey.targets), repeating_command("survey", survey, USUAL_PLAN)]
    drawing = "feedbench.jobs.survey.plot:survey_figure"  # Matplotlib is slow to import
    picture = Plot("survey", "Both matrices", lambda: pkgutil.resolve_name(drawing)(survey))
    blocks: list[Block] = [
        Paragraph(_outcome(survey)),
        wording.partial_warning(survey.complete),
        picture,
        *(block for matrix in MATRICES for block in _matrix(survey, matrix)),
        Paragraph(Span("; ".join(map(" ".join, MARKS.items())) + ".", "quiet")),
        *_standings(survey, found),
        *_superlinear(survey),
        Only(["markdown", "html"], [Heading("To reproduce"), Code("\n".join(commands))]),
        wording.how_measured([*wording.setting(survey, _method(survey)), ("Limits", _FAIRNESS)]),
    ]
    rows, stopped = list(_rows(survey, found)), {"partial": not survey.complete}
    return Document("Parser survey", blocks, stopped | {"cases": rows}, [r | stopped for r in rows])


def _outcome(survey: Survey) -> str:
    entries = survey.entries
    steep = sum(entry.growth == "superlinear" for entry in entries)
    whole = sum(entry.streams is False for entry in entries)
    faulty = sum(any(not f.is_old_limit for f in entry.faults.values()) for entry in entries)
    return (
        f"{count(len(survey.targets), 'parser')} in {count(len(survey.plan.dialects), 'dialect')}"
        f" gave {count(len(entries), 'cell')}: {steep} superlinear, {whole} without streamed"
        f" arguments, and {faulty} wrong or failed."
    )


def _method(survey: Survey) -> str:
    tokenizer = survey.plan.tokenizer
    return _METHOD.format(
        clock="CPU" if survey.clock == "cpu" else "elapsed",
        samples=count(survey.plan.samples or 0, "sample"),
        tokens=f"a token of {tokenizer} at a time" if tokenizer else "a made-up token at a time",
        baseline=survey.baseline.label,
    )


def _matrix(survey: Survey, matrix: Matrix) -> list[Block]:
    def cell(entry: Entry | None) -> Text:
        if not entry:
            return Span(wording.NO_FIGURE, "quiet")
        fault, times = entry.faults.get(matrix.workload), entry.times.get(matrix.workload)
        notes = marked([fault.text(f"In {entry.dialect}, {entry.target}")] if fault else [])
        if not times:
            return [wording.verdict(fault.kind) if fault else "", notes]
        waited = marked([_WAITED] if times.clock != survey.clock else [])
        after = matrix.qualifiers(survey, entry)
        return [
            two_digits(matrix.figure(times)),
            after and Span(f" {after}", "quiet"),
            notes,
            waited,
        ]

    columns = [Column(target.label, right=True) for target in survey.targets]
    rows = [[dialect, *map(cell, entries)] for dialect, entries in grid(survey).items()]
    return [Heading(matrix.heading(survey)), Table(["Dialect", *columns], rows, stacked=True)]


def _standings(survey: Survey, found: Sequence[Contest]) -> list[Block]:
    """Cases in which a target does less work get a row of their own."""
    groups: dict[tuple[str, bool], list[Contest]] = {}
    for contest in found:
        entry = contest.entry
        groups.setdefault((entry.target, entry.streams is False), []).append(contest)

    def row(label: str, whole: bool, own: Sequence[Contest]) -> list[Text]:
        verdicts = Counter(contest.verdict for contest in own)
        ratios = [contest.estimate.ratio for contest in own]
        return [
            f"{label} {version_of(survey, label)}".strip(),
            "whole" if whole else "streamed",
            ", ".join(f"{verdict} in {times}" for verdict, times in sorted(verdicts.items())),
            wording.factor(max(ratios)),
            wording.factor(min(ratios)),
        ]

    first = survey.baseline.label
    columns = ["Against", "Its arguments", f"{first} is", "At worst", "At best"]
    keys = [(target.label, whole) for target in survey.candidates for whole in (False, True)]
    table = Table(columns, [row(*key, groups[key]) for key in keys if key in groups], keys=2)
    return [Heading(f"{first} against each, where both are right"), table] if groups else []


def _superlinear(survey: Survey) -> list[Block]:
    def row(entry: Entry) -> list[Text]:
        blamed, largest = entry.blamed, rough_size(entry.curve[-1].characters)
        return [
            entry.target,
            entry.dialect,
            f"{growth.cost_rise(entry.curve):,.1f}× by {largest}",
            f"{blamed.share:.0%}" if blamed else "",
            Span(f"{blamed.file}:{blamed.line}", "code") if blamed else wording.NO_FIGURE,
        ]

    steep = [entry for entry in survey.entries if entry.growth == "superlinear"]
    columns = [Column("Rise", right=True), Column("Share", right=True)]
    explanation = (
        "Rise is how many times the cost of a character had grown by that size, within four"
        " doublings. Share is the line's part of the parser's time. These commands show the lines:"
    )
    blocks: list[Block] = [
        Heading("Where the superlinear time goes"),
        Table(["Parser", "Dialect", *columns, "Line"], list(map(row, steep)), keys=2),
        Paragraph(explanation),
        Code("\n".join(entry.profile_command or "" for entry in steep)),
    ]
    return blocks if steep else []


def _rows(survey: Survey, found: Sequence[Contest]) -> Iterator[dict[str, Any]]:
    by_case = {(c.entry.target, c.entry.dialect, c.workload): c for c in found}
    for entry in survey.entries:
        for workload in (matrix.workload for matrix in MATRICES):
            times, fault = entry.times.get(workload), entry.faults.get(workload)
            contest, blamed = by_case.get((entry.target, entry.dialect, workload)), entry.blamed
            yield {
                "target": entry.target,
                "version": version_of(survey, entry.target),
                "dialect": entry.dialect,
                "workload": workload,
                "size": times and times.size,
                "tokens": times and times.tokens,
                "ms": times and round(times.median * 1000, 6),
                "clock": times and times.clock,
                "times_baseline": contest and 1 / contest.estimate.ratio,
                "output_hash": times and times.output_hash,
                "fault": fault and fault.kind,
                "note": fault and fault.message,
                "streams": entry.streams,
                "growth": entry.growth,
                "line": blamed and f"{blamed.file}:{blamed.line}",
                "profile_command": entry.profile_command,
            }
