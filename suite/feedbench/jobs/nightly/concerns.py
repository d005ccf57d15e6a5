"""What a night found, worded once for its own report and for the history."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from feedbench.jobs.bisect.model import Change, Commit
from feedbench.jobs.bisect.wording import (
    case_label,
    commit_text,
    shortened,
    usual_chunk_of,
    workload_label,
)
from feedbench.jobs.compare.cells import unit_of
from feedbench.jobs.nightly.model import Night, Regression, Row
from feedbench.report import wording
from feedbench.report.document import Block, Notes, Paragraph, Span, Style, Text

QUANTITY_NAMES = {"memory": "peak memory", "retained": "memory left behind"}
_MOST_CASES = 4
_LONGEST_FAULT = 500


@dataclass(frozen=True)
class Concern:
    heading: str
    detail: str
    commits: tuple[Commit, ...] = ()
    style: Style = "bad"

    def text(self) -> Text:
        return [Span(f"{self.heading}:", self.style), f" {self.detail}"]

    def suspects(self, url: str | None) -> list[Text]:
        role = "By" if self.style == "good" else "Culprit"
        role = role if len(self.commits) == 1 else "Suspect"
        return shortened([[f"{role}: ", commit_text(commit, url)] for commit in self.commits])


def concern_blocks(found: Iterable[Concern], url: str | None, lead: Text = "") -> Iterator[Block]:
    for each in found:
        yield Paragraph([lead, each.text()])
        yield Notes(each.suspects(url))


def usual_chunk(night: Night) -> str:
    return usual_chunk_of(row.case for row in night.rows)


def concerns(night: Night) -> list[Concern]:
    steep = [
        f"{workload_label(each.workload, each.dialect)}: time grows as size^{each.exponent:.2f}."
        for each in night.growth
        if each.regressed
    ]
    return [
        *(
            Concern(
                "Lost" if each.kind == "lost" else "Fault",
                f"{wording.listed(each.workloads)}, {wording.clipped(each.text, _LONGEST_FAULT)}",
                tuple(each.suspects),
            )
            for each in night.faults
        ),
        *slowdowns(night, ((row, each) for row in night.rows for each in row.regressions)),
        *(Concern("Superlinear", detail) for detail in steep),
    ]


def slowdowns(night: Night, regressions: Iterable[tuple[Row, Regression]]) -> list[Concern]:
    """One concern for the cases that got worse since the same commit, with the same suspects."""
    groups: defaultdict[tuple[str, tuple[Commit, ...]], list[tuple[float, str]]] = defaultdict(list)
    for row, each in regressions:
        heading = f"{each.kind.title()} since {each.found.since[:10]}"
        now = each.now if each.now and each.now.ratio else None
        size, text = _case_text(night, row, now or each.found, each.quantity)
        groups[heading, tuple(each.suspects)].append((size, text if now else f"{text} when found"))
    return [Concern(heading, _largest(own), commits) for (heading, commits), own in groups.items()]


def gains(night: Night, rows: Iterable[Row]) -> list[Concern]:
    groups: defaultdict[tuple[Commit, ...], list[tuple[float, str]]] = defaultdict(list)
    for row in rows:
        if row.sped_up_by and row.step:
            groups[tuple(row.sped_up_by)].append(_case_text(night, row, row.step, "time"))
    return [Concern("Gain", _largest(own), commits, "good") for commits, own in groups.items()]


def _case_text(night: Night, row: Row, change: Change, quantity: str) -> tuple[float, str]:
    """The size of the change, to sort by, and its words."""
    ratio = change.ratio or 1
    words = [
        case_label(row.case, usual_chunk(night)),
        wording.factor(ratio, unit_of(quantity).words),
    ]
    words += [f"in {QUANTITY_NAMES[quantity]}"] if quantity in QUANTITY_NAMES else []
    return max(ratio, 1 / ratio), " ".join(words)


def _largest(cases: list[tuple[float, str]]) -> str:
    texts = [text for _, text in sorted(cases, reverse=True)]
    more = [f"and {len(texts) - _MOST_CASES:,} more"] if len(texts) > _MOST_CASES else []
    return f"{'; '.join([*texts[:_MOST_CASES], *more])}."
