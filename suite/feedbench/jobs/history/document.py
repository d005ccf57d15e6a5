"""The history as a static site: an overview, a page for each workload and one for each night."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

from msgspec import structs

from feedbench.jobs.bisect.wording import (
    change_text,
    commit_text,
    figures_text,
    size_label,
    usual_chunk_of,
    workload_label,
)
from feedbench.jobs.history.model import Site, latest_jobs, missing_jobs
from feedbench.jobs.nightly.concerns import Concern, concern_blocks, concerns, gains, slowdowns
from feedbench.jobs.nightly.document import case_records, job_label, night_report
from feedbench.jobs.nightly.model import Night, Row
from feedbench.report import wording
from feedbench.report.document import (
    Block,
    Cell,
    Column,
    Document,
    Heading,
    Only,
    Paragraph,
    Plot,
    Span,
    Table,
    Text,
)
from feedbench.report.publishing import csv_text
from feedbench.result.folder import slug
from feedbench.units import count
from feedbench_workloads.dialects import DEFAULT_DIALECT


class Attention(NamedTuple):
    job: str
    page: str | None
    concern: Concern


def document(site: Site) -> Document:
    return _Pages(site).overview()


def night_page(night: Night) -> str:
    job = (*night.key, night.platform, night.share)
    return f"nights/{_file_name(f'{night.date}-{night.platform}', job)}.html"


class _Pages:
    def __init__(self, site: Site) -> None:
        self._nights = site.nights
        self._url = site.repository_url
        self._by_night = [list(jobs) for _, jobs in groupby(site.nights, lambda night: night.key)]
        self._platforms = sorted({night.platform for night in site.nights})
        self._dialects: defaultdict[str, dict[str, None]] = defaultdict(dict)  # by workload
        for case in (r.case for night in site.nights for r in night.rows if not r.never_runs):
            self._dialects[case.workload][case.dialect] = None

    def overview(self) -> Document:
        attention, records = self._attention(), _records(self._nights)
        blocks: list[Block] = [Paragraph(self._summary(attention))]
        for job, page, concern in attention:
            blocks += concern_blocks([concern], self._url, [Span(job, link=page), " · "])
        if steps := self._steps([night for night in self._nights if night.backfilled]):
            blocks += [Heading("Steps in past commits"), *steps]
        plots = [
            replace(self._plot(workload, next(iter(own))), link=f"{_stem(workload)}.html")
            for workload, own in self._dialects.items()
        ]
        latest = [Heading("Since the anchor"), *self._latest(), Heading("Over time"), *plots]
        data = {
            "nights": len(self._by_night),
            "platforms": self._platforms,
            "attention": [{"job": job} | _concern_fields(each) for job, _, each in attention],
            "steps": [
                {"date": night.date, "platform": night.platform} | _concern_fields(each)
                for night in self._nights
                for each in _first_seen(night, night.rows)
            ],
            "cases": _records(latest_jobs(self._nights)),
        }
        return Document(
            "Nightly benchmarks",
            [*blocks, Only(["html"], latest)],
            data,
            records,
            page="index.html",
            pages=self._other_pages,
            files=lambda: {"history.csv": csv_text(records).encode()},
            navigation=_navigation(""),
        )

    def _other_pages(self) -> Iterator[Document]:
        yield from map(self._workload_page, self._dialects)
        for night in self._nights:
            report = night_report(structs.replace(night, repository_url=self._url))
            yield replace(report, page=night_page(night), navigation=_navigation("../"))
        rows = [
            [
                jobs[0].date,
                commit_text(jobs[0].commit, self._url),
                *([_state(n) for n in jobs if n.platform == name] for name in self._platforms),
            ]
            for jobs in reversed(self._by_night)
        ]
        table = Table(["Date", Column("Commit", wraps=True), *self._platforms], rows)
        yield Document("All nights", [table], page="nights.html", navigation=_navigation(""))

    def _workload_page(self, workload: str) -> Document:
        blocks: list[Block] = [
            Paragraph(
                "Each point is that night's commit against the anchor, both measured in one job."
                " The shading is its confidence interval, and the grey band is the margin. Click a"
                " mark for that night's report. Milliseconds also depend on each night's machine."
            ),
            *(replace(self._plot(workload, d), inline=True) for d in self._dialects[workload]),
            Heading("Steps and regressions"),
            *(self._steps(self._nights, workload, "../") or [Paragraph("None.")]),
        ]
        page = f"{_stem(workload)}.html"
        return Document(workload, blocks, page=page, navigation=_navigation("../"))

    def _summary(self, attention: Sequence[Attention]) -> str:
        first, last = self._by_night[0][0], self._by_night[-1][0]
        needs = count(len(attention), "thing") if attention else "nothing"
        return (
            f"After {count(len(self._by_night), 'night')} on {wording.listed(self._platforms)},"
            f" from {first.date} to {last.date}, {needs} need{'' if attention[1:] else 's'}"
            f" attention. The anchor is {last.anchor.short}."
        )

    def _attention(self) -> list[Attention]:
        missing = Concern("Missing", f"It has no result for the night of {self._nights[-1].date}.")
        return [
            *(
                Attention(job_label(night.platform, night.share), night_page(night), concern)
                for night in latest_jobs(self._nights)
                for concern in ([] if night.backfilled else concerns(night))
            ),
            *(Attention(job_label(*job), None, missing) for job in missing_jobs(self._nights)),
        ]

    def _steps(self, nights: Sequence[Night], workload: str = "", top: str = "") -> list[Block]:
        """Newest first."""
        blocks: list[Block] = []
        for night in reversed(nights):
            rows = [row for row in night.rows if workload in ("", row.case.workload)]
            if found := _first_seen(night, rows, with_faults=not workload):
                lead = Span(f"{night.date}, {night.platform}", link=top + night_page(night))
                blocks += concern_blocks(found, self._url, [lead, " · "])
        return blocks

    def _latest(self) -> Iterator[Block]:
        """A table for each dialect, with a column for each platform."""
        tables: defaultdict[str, defaultdict[tuple[str, str], dict[str, Cell]]]
        tables = defaultdict(lambda: defaultdict(dict))
        rows = [(row, night.platform) for night in latest_jobs(self._nights) for row in night.rows]
        rows = [(row, platform) for row, platform in rows if not row.never_runs]
        order = list(self._dialects)
        rows.sort(key=lambda pair: (order.index(pair[0].case.workload), pair[0].case.size))
        usual = usual_chunk_of(row.case for row, _ in rows)
        for row, platform in rows:
            label = row.case.workload, size_label(row.case, usual)
            tables[row.case.dialect][label][platform] = _cell(row)
        for dialect, table in tables.items():
            if list(tables) != [DEFAULT_DIALECT]:
                yield Heading(dialect, level=2)
            lines: list[list[Text | Cell]] = [
                [Span(f"{workload}, {size}", link=f"{_stem(workload)}.html")]
                + [cells.get(platform, Cell("")) for platform in self._platforms]
                for (workload, size), cells in table.items()
            ]
            yield Table(["Case", *self._platforms], lines)

    def _plot(self, workload: str, dialect: str) -> Plot:
        def draw() -> Any:
            return self._trends.figure(workload, dialect)

        label = workload_label(workload, dialect)
        return Plot(_stem(label), f"{label}, night by night", draw, png=False)

    @cached_property
    def _trends(self) -> Any:
        from feedbench.jobs.history.plot import Trends  # Matplotlib is slow to import

        return Trends(self._by_night, self._platforms, night_page)


def _first_seen(night: Night, rows: Sequence[Row], with_faults: bool = True) -> list[Concern]:
    """What was new on this night. Only a backfilled night's faults are known to be new."""
    if night.backfilled and with_faults:
        return [*concerns(night), *gains(night, rows)]
    new = ((row, each) for row in rows for each in row.regressions if each.first_seen == night.key)
    return [*slowdowns(night, new), *gains(night, rows)]


def _cell(row: Row) -> Cell:
    drift = row.drift
    decided = drift.ratio if drift and drift.verdict in ("faster", "slower") else None
    heat = max(-1, min(math.log2(decided or 1), 1))
    return Cell([change_text(drift), Span(f" {figures_text(drift)}", "quiet")], heat)


def _state(night: Night) -> Text:
    return [wording.verdict(night.state)._replace(link=night_page(night)), " "]


def _navigation(top: str) -> Text:
    return [
        Span("Overview", link=f"{top}index.html"),
        " · ",
        Span("All nights", link=f"{top}nights.html"),
        " · ",
        Span("CSV", link=f"{top}history.csv"),
    ]


def _concern_fields(concern: Concern) -> dict[str, Any]:
    suspects = [commit.hash for commit in concern.commits]
    return {"finding": concern.heading, "detail": concern.detail, "suspects": suspects}


def _records(nights: Sequence[Night]) -> list[dict[str, Any]]:
    return [
        {"date": night.date, "platform": night.platform, "commit": night.commit.hash} | record
        for night in nights
        for record in case_records(night)
    ]


def _stem(workload: str) -> str:
    return f"workloads/{_file_name(workload, workload)}"


def _file_name(readable: str, identity: object) -> str:
    """The hash keeps similar names apart, and is the same in every build so that links last."""
    return f"{slug(readable)}-{hashlib.sha256(repr(identity).encode()).hexdigest()[:8]}"
