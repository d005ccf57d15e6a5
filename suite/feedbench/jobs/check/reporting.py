"""A check for the terminal, for programs and for its folder."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rich.console import Group, RenderableType

from feedbench.jobs.check.job import Check
from feedbench.jobs.check.replay import AS_INTENDED
from feedbench.jobs.check.scores import scores
from feedbench.jobs.check.wording import Section, facts, sections
from feedbench.jobs.check.workloads import Finding
from feedbench.report import pages
from feedbench.report.output import Report
from feedbench.report.terminal import grid, plain

_ALARMING = {"wrong", "failed", "changes output", "differ from final", "wrong call"}


def check_report(check: Check) -> Report:
    values = _page_values(check)
    findings = [finding for target in check.targets for finding in target.findings]
    cases, corpus = list(map(_case_row, findings)), list(map(asdict, scores(check)))
    document = {
        "cases": [row | _evidence(each) for row, each in zip(cases, findings, strict=True)],
        "corpus": corpus,
        "misread": list(_misread(check)),
    }
    blank = dict.fromkeys(column for row in cases[:1] + corpus[:1] for column in row)
    return Report(
        view=Group(*(part for section in values["sections"] for part in _view(section))),
        markdown=pages.render("check.md", **values),
        document=document,
        rows=[blank | row for row in cases + corpus],
    )


def write_check_report(folder: Path, check: Check) -> None:
    plots = []
    if scored := [score for score in scores(check) if not score.problem]:
        from feedbench.jobs.check.plot import corpus_plot  # slow to import

        plots.append(corpus_plot(scored))
    html = pages.render("check.html", plots=plots, **_page_values(check))
    check_report(check).write(folder, html, plots)


def _page_values(check: Check) -> dict[str, Any]:
    return {
        "title": f"Check of {', '.join(each.target.label for each in check.targets)}",
        "sections": sections(check),
        "facts": facts(check),
        "alarming": _ALARMING,
    }


def _view(section: Section) -> Iterator[RenderableType]:
    yield plain(section.title, "bold")
    if section.caption:
        yield plain(section.caption, "dim")
    styled = ([plain(c, "bold magenta" * (c in _ALARMING)) for c in row] for row in section.rows)
    yield grid(section.headings, styled)
    yield from map(plain, section.notes)
    for detail in section.details:
        yield from (plain(""), plain(detail.heading, "bold"))
        yield from (plain(f"  {line}") for line in detail.lines)
    yield plain("")


def _case_row(finding: Finding) -> dict[str, Any]:
    return {
        "workload": finding.workload,
        "target": finding.target,
        "verdict": finding.verdict,
        "chunking_matters": finding.chunking_matters,
        "stream_tools_matters": finding.stream_tools_matters,
        "streamed_equals_final": finding.streamed_equals_final,
        "problem": finding.message or None,
    }


def _evidence(finding: Finding) -> dict[str, Any]:
    trial, example = finding.first_failure, finding.example
    return {
        "first_failure": trial
        and {"size": trial.size, "chunk": trial.chunk, "stream_tools_reversed": trial.flipped},
        "smallest": example and {"chunks": example.chunks, **asdict(example.turn)},
    }


def _misread(check: Check) -> Iterator[dict[str, Any]]:
    rows = check.corpus.rows if check.corpus else []
    for replay in check.replays:
        for row, reading in zip(rows, replay.readings, strict=not replay.problem):
            if reading != AS_INTENDED:
                place = {"line": row.line, "id": row.id, "count": row.weight}
                yield {"target": replay.target, **place, "reading": reading}
