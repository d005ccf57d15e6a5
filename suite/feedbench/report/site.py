"""The history as a static site: an overview, a page for each workload and one for each night."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd
from rich.console import Group

from feedbench.analysis.nights import absent, shard_of, standing
from feedbench.report import pages
from feedbench.report.night import (
    Figure,
    Finding,
    case_label,
    case_records,
    figure,
    finding_lines,
    findings,
    job_label,
    night_html,
    size_label,
    slowdowns,
    state,
)
from feedbench.report.output import Report, csv_text
from feedbench.report.terminal import plain
from feedbench.report.trends import trend_plot
from feedbench.result.folder import slug
from feedbench.result.night import Night, Regression, Row
from feedbench.units import count


class Attention(NamedTuple):
    job: str
    page: str | None
    finding: Finding


class Site:
    """`nights` are in order, and there is at least one. `url` is the repository's, for links."""

    def __init__(self, nights: Sequence[Night], url: str | None) -> None:
        self._nights = nights
        self._url = url
        self._by_night = [list(jobs) for _, jobs in groupby(nights, key=lambda night: night.key)]
        self._platforms = sorted({night.platform for night in nights})
        self._records = [record for night in nights for record in _records(night)]

    def report(self) -> Report:
        attention, span = self._attention(), self._span()
        lines = [line for job, _, each in attention for line in finding_lines([each], f"{job} · ")]
        document = {
            "nights": len(self._by_night),
            "platforms": self._platforms,
            "attention": [
                {"job": job, "finding": each.heading, "detail": each.detail}
                | {"suspects": [commit.hash for commit in each.commits]}
                for job, _, each in attention
            ],
            "cases": [record for night in standing(self._nights) for record in _records(night)],
        }
        return Report(
            Group(plain(span, "bold"), *lines or [plain("Nothing needs attention.")]),
            pages.render("history.md", span=span, attention=attention),
            document,
            self._records,
        )

    def files(self) -> Iterator[tuple[str, str]]:
        """Each file's path and text."""
        points = pd.DataFrame(self._points()).astype(dict.fromkeys(["ratio", "low", "high"], float))
        workload_pages = {
            workload: f"workloads/{_file_name(workload, workload)}"
            for workload in points["workload"].unique()
        }
        dates = [jobs[0].date for jobs in self._by_night]
        for workload, own in points.groupby("workload", sort=False):
            svg = trend_plot(str(workload), own, self._platforms, dates).svg.decode()
            inline = svg[svg.index("<svg") :].replace(' target="_blank"', "")
            values = {"svg": inline, "events": self._events(str(workload))}
            page = workload_pages[workload]
            yield f"{page}.svg", svg
            yield f"{page}.html", self._page("workload", workload=workload, **values)
        for night in self._nights:
            yield night_page(night), night_html(night, self._url, in_site=True)
        listing = {"nights": self._by_night[::-1], "state": state, "night_page": night_page}
        yield "nights.html", self._page("nights", **listing)
        yield "history.csv", csv_text(self._records)
        overview = {"span": self._span(), "attention": self._attention(), "latest": self._latest()}
        yield "index.html", self._page("index", workload_pages=workload_pages, **overview)

    def _page(self, name: str, **values: Any) -> str:
        return pages.render(f"site/{name}.html", url=self._url, platforms=self._platforms, **values)

    def _span(self) -> str:
        first, last = self._by_night[0][0], self._by_night[-1][0]
        return (
            f"{count(len(self._by_night), 'night')} on {', '.join(self._platforms)}, from"
            f" {first.date} to {last.date}. The anchor is {last.anchor.short}."
        )

    def _attention(self) -> list[Attention]:
        silent = Finding("Missing", f"It has no result for the night of {self._nights[-1].date}.")
        return [
            *(
                Attention(job_label(night.platform, shard_of(night)), night_page(night), finding)
                for night in standing(self._nights)
                for finding in findings(night)
            ),
            *(Attention(job_label(*job), None, silent) for job in absent(self._nights)),
        ]

    def _latest(self) -> dict[tuple[str, str], dict[str, Figure]]:
        """Each case's change since the anchor, by platform."""
        rows = [(row, night.platform) for night in standing(self._nights) for row in night.rows]
        workloads = list(dict.fromkeys(row.case.workload for row, _ in rows))
        rows.sort(key=lambda pair: (workloads.index(pair[0].case.workload), pair[0].case.size))
        latest: dict[tuple[str, str], dict[str, Figure]] = {}
        for row, platform in rows:
            figures = latest.setdefault((row.case.workload, case_label(row.case)), {})
            figures[platform] = figure(row.drift)
        return latest

    def _points(self) -> Iterator[dict[str, Any]]:
        for place, jobs in enumerate(self._by_night):
            for night in jobs:
                shared = {"place": place, "platform": night.platform, "page": night_page(night)}
                shared |= {"anchor": night.anchor.hash, "margin": night.margin}
                yield from (shared | _point(night, row) for row in night.rows)

    def _events(self, workload: str) -> list[tuple[Night, str, Finding]]:
        return [
            (night, night_page(night), finding)
            for night in reversed(self._nights)
            for finding in slowdowns(
                (row, each)
                for row in night.rows
                if row.case.workload == workload
                for each in _new(night, row)
            )
        ]


def night_page(night: Night) -> str:
    job = (*night.key, night.platform, shard_of(night))
    return f"nights/{_file_name(f'{night.date}-{night.platform}', job)}.html"


def _file_name(readable: str, identity: object) -> str:
    """The same from build to build, so that links last, and apart where slugs would collide."""
    return f"{slug(readable)}-{hashlib.sha256(repr(identity).encode()).hexdigest()[:8]}"


def _records(night: Night) -> list[dict[str, Any]]:
    shared = {"date": night.date, "platform": night.platform, "commit": night.commit.hash}
    return [shared | record for record in case_records(night)]


def _new(night: Night, row: Row) -> list[Regression]:
    return [each for each in row.regressions if each.first_seen == night.key]


def _point(night: Night, row: Row) -> dict[str, Any]:
    faulty = row.problem in ("wrong", "failed")
    return {
        "workload": row.case.workload,
        "size": row.case.size,
        "series": size_label(row.case),
        "input": row.case.input_hash,
        "mark": "fault" if faulty else "regression" if _new(night, row) else "",
        **{name: getattr(row.drift, name, None) for name in ("ratio", "low", "high")},
    }
