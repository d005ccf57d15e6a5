"""The words for commits and their changes, which a night and the history share."""

from collections.abc import Iterable

from feedbench.jobs.bisect.model import Change, Commit
from feedbench.jobs.compare.cells import unit_of
from feedbench.report import wording
from feedbench.report.document import Span, Text, marked
from feedbench.sampling.records import Case
from feedbench.units import long_size
from feedbench_workloads.dialects import DEFAULT_DIALECT

_LISTED = 12  # commits of one range; JSON and CSV hold them all
_LONGEST_SUBJECT = 120


def workload_label(workload: str, dialect: str) -> str:
    return workload if dialect == DEFAULT_DIALECT else f"{workload} in {dialect}"


def usual_chunk_of(cases: Iterable[Case]) -> str:
    """The chunking that labels leave out: the default, which is not the same for every parser."""
    return "tags:16" if all(case.chunk == "tags:16" for case in cases) else "16"


def size_label(case: Case, usual_chunk: str) -> str:
    size = long_size(case.size)
    return size if case.chunk == usual_chunk else f"{size} (chunks: {case.chunk})"


def case_label(case: Case, usual_chunk: str, joint: str = ", ") -> str:
    return f"{workload_label(case.workload, case.dialect)}{joint}{size_label(case, usual_chunk)}"


def change_text(change: Change | None, quantity: str = "time") -> Text:
    if not change:
        return ""
    estimate = (change.ratio, change.low, change.high) if change.ratio else None
    text = wording.change(estimate, change.verdict, unit_of(quantity).words)
    if not change.size:
        return text
    smaller = f"Measured at {long_size(change.size)}, as one side was too slow for more."
    return [text, marked([smaller])]


def figures_text(change: Change | None, quantity: str = "time") -> str:
    """Such as `4.24 → 21.11 ms`."""
    if not change or change.before is None or change.after is None:
        return ""
    unit = unit_of(quantity)
    return f"{unit.figures([change.before, change.after])} {unit.symbol}".rstrip()


def commit_text(commit: Commit, url: str | None = None, length: int = 10) -> Text:
    """`url` is the repository's."""
    link = url and f"{url}/commit/{commit.hash}"
    subject = wording.clipped(commit.subject, _LONGEST_SUBJECT)
    return [Span(commit.hash[:length], "code", link), f" {subject}"]


def shortened(lines: list[Text]) -> list[Text]:
    if len(lines) <= _LISTED:
        return lines
    return [*lines[: _LISTED - 2], f"… {len(lines) - _LISTED + 1:,} more", lines[-1]]
