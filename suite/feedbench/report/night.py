"""One night's findings, worded once for the terminal, the job summary and the site."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
from rich.console import Group, RenderableType
from rich.text import Text

from feedbench.analysis.nights import shard_of
from feedbench.analysis.statistics import Estimate
from feedbench.report import pages
from feedbench.report.output import Report
from feedbench.report.table import NO_FIGURE, change_text
from feedbench.report.terminal import VERDICT_STYLES, grid, plain
from feedbench.result.night import Change, Commit, Night, Regression, Row
from feedbench.sampling.records import Case
from feedbench.units import long_size


class Figure(NamedTuple):
    change: str
    interval: str = ""
    verdict: str = ""


class Line(NamedTuple):
    case: str
    step: Figure
    drift: Figure


@dataclass(frozen=True)
class Finding:
    heading: str
    detail: str
    commits: tuple[Commit, ...] = ()

    @property
    def blame(self) -> str:
        return "Culprit" if len(self.commits) == 1 else "Suspects"


def night_report(night: Night, repository_url: str | None) -> Report:
    values = _values(night)
    rows = case_records(night)
    document = msgspec.to_builtins(night) | {"state": state(night), "cases": rows}
    del document["rows"]
    markdown = pages.render("night.md", repository_url=repository_url, **values)
    return Report(_terminal_view(**values), markdown, document, rows)


def night_html(night: Night, repository_url: str | None, *, in_site: bool) -> str:
    return pages.render("site/night.html", url=repository_url, in_site=in_site, **_values(night))


def _values(night: Night) -> dict[str, Any]:
    lines = [Line(case_label(row.case), figure(row.step), figure(row.drift)) for row in night.rows]
    title = f"{night.date} on {job_label(night.platform, shard_of(night))}: {state(night)}"
    return {"night": night, "title": title, "findings": findings(night), "lines": lines}


def state(night: Night) -> str:
    return "failed" if night.faults else "regressed" if night.regressed else "passed"


def job_label(platform: str, shard: tuple[int, int]) -> str:
    return f"{platform}, shard {shard[0]}/{shard[1]}" if shard[1] > 1 else platform


def case_label(case: Case) -> str:
    return f"{case.workload}, {size_label(case)}"


def size_label(case: Case) -> str:
    return long_size(case.size) + f" (chunks: {case.chunk})" * (case.chunk != "16")


def figure(change: Change | None) -> Figure:
    if not change:
        return Figure(NO_FIGURE)
    estimate = Estimate(change.ratio, change.low, change.high) if change.ratio else None
    return Figure(*change_text(estimate, change.verdict), change.verdict)


def findings(night: Night) -> list[Finding]:
    return [
        *(
            Finding("Fault", f"{', '.join(each.workloads)}, {each.text}", tuple(each.suspects))
            for each in night.faults
        ),
        *slowdowns((row, each) for row in night.rows for each in row.regressions),
        *(
            Finding("Superlinear", f"{each.workload}: time grows as size^{each.exponent:.2f}.")
            for each in night.growth
            if each.regressed
        ),
    ]


def slowdowns(regressions: Iterable[tuple[Row, Regression]]) -> list[Finding]:
    """Cases that slowed down together are one finding."""
    groups: defaultdict[tuple[str, tuple[Commit, ...]], list[str]] = defaultdict(list)
    for row, each in regressions:
        heading = f"{each.kind.title()} since {each.found.since[:10]}"
        measured = each.now if each.now and each.now.ratio else None
        change = figure(measured or each.found).change + " when found" * (not measured)
        groups[heading, tuple(each.suspects)].append(f"{case_label(row.case)} {change}")
    return [
        Finding(heading, f"{'; '.join(cases)}.", suspects)
        for (heading, suspects), cases in groups.items()
    ]


def case_records(night: Night) -> list[dict[str, Any]]:
    """For JSON and CSV. The ratio is to the anchor."""
    return [
        {
            "workload": row.case.workload,
            "size": row.case.size,
            "chunk": row.case.chunk,
            **_change_fields("", row.drift),
            **_change_fields("step_", row.step),
            "regression": row.regressions[-1].kind if row.regressions else None,
            "suspects": " ".join(c.hash for each in row.regressions for c in each.suspects),
        }
        for row in night.rows
    ]


def _change_fields(prefix: str, change: Change | None) -> dict[str, Any]:
    return {prefix + name: getattr(change, name, None) for name in Change.__struct_fields__}


def finding_lines(found: Iterable[Finding], prefix: str = "") -> list[Text]:
    lines = []
    for each in found:
        lines.append(plain(f"{prefix}{each.heading}: ", "bold red") + plain(each.detail))
        lines += [plain(f"  {each.blame}: {c.short} {c.subject}") for c in each.commits]
    return lines


def _terminal_view(
    night: Night, title: str, findings: list[Finding], lines: list[Line]
) -> RenderableType:
    def cell(shown: Figure) -> Text:
        style = VERDICT_STYLES.get(shown.verdict, "")
        return plain(f"{shown.change:>7} {shown.interval} ") + plain(shown.verdict, style)

    return Group(
        plain(title, "bold"),
        plain(f"Tonight is {night.commit.short}, and the anchor {night.anchor.short}.", "dim"),
        grid(
            ["case", "since last night", "since the anchor"],
            ((line.case, cell(line.step), cell(line.drift)) for line in lines),
        ),
        *finding_lines(findings),
        *map(plain, night.notes),
    )
