"""Which dialects were chosen and why, and which changed lines the table did not run."""

from feedbench.report.document import (
    Block,
    Column,
    Folded,
    Notes,
    Only,
    Paragraph,
    Span,
    Table,
    Text,
)
from feedbench.report.wording import labelled, listed
from feedbench.sampling.reach.model import Choice, Gap, Reach
from feedbench.sampling.records import Plan
from feedbench.units import count, long_size

_MOST_GAPS = 50
_MOST_DIALECTS = 6


def reach_blocks(plan: Plan) -> list[Block]:
    """One sentence, and the details folded. Nothing where the dialects were named."""
    if not (reach := plan.reach):
        return []
    details: list[Block] = [
        Notes([labelled(choice.dialect, _why(choice)) for choice in reach.choices]),
        Table(
            ["not run", "in", "of", Column("what runs it", wraps=True)],
            [_row(gap, plan) for gap in reach.gaps[:_MOST_GAPS]],
        ),
        Paragraph(_scope(reach)),
    ]
    summary = "Changed lines that were not run" if reach.gaps else "Why this dialect"
    unmeasured = reach.changed > 0 and reach.ran == 0
    sentence = Paragraph(_sentence(reach), warning=unmeasured)
    return [sentence, Folded(summary, details), Only(["terminal"], [_next_step(reach, plan)])]


def _sentence(reach: Reach) -> str:
    dialects = listed((choice.dialect for choice in reach.choices), _MOST_DIALECTS)
    if not reach.changed:
        return f"No line of the parser's code changed; measured in {dialects}."
    share = {0: "none", reach.changed: "all"}.get(reach.ran, f"{reach.ran:,}")
    lines = count(reach.changed, "changed line")
    set_up = f" while timed, and {reach.set_up:,} in set-up" if reach.set_up else ""
    return f"Measured in {dialects}, which ran {share} of the parser's {lines}{set_up}."


def _next_step(reach: Reach, plan: Plan) -> Paragraph:
    """For the terminal, which does not show the folded table of lines that were not run."""
    for gap in reach.gaps:
        if gap.route:
            return Paragraph(["To run more of the changed lines, use ", _remedy(gap, plan), "."])
    return Paragraph("")


def _why(choice: Choice) -> str:
    lines = f"{count(choice.lines, 'changed line')} of {listed(choice.files)}"
    return {
        "default": "the default, since nothing in the change tells the dialects apart.",
        "lines": f"it runs {lines}, which not every dialect does.",
        "near": f"it runs the code around {lines}, which not every dialect does.",
        "failure": "one side fails in it, and the other does not.",
        "workload": "a workload of the table cannot be compared without it.",
    }[choice.reason]


def _row(gap: Gap, plan: Plan) -> list[Text]:
    lines = f"{gap.first}" if gap.first == gap.last else f"{gap.first}-{gap.last}"
    return [Span(f"{gap.file}:{lines}", "code"), gap.function, gap.target, _remedy(gap, plan)]


def _remedy(gap: Gap, plan: Plan) -> Text:
    if not (route := gap.route):
        return "only untimed set-up" if gap.set_up else "nothing that was tried"
    words = ["-w", route.workload, "--dialect", route.dialect]
    if route.chunk not in plan.chunks:
        words += "--chunk", route.chunk
    return Span(" ".join(words), "code")


def _scope(reach: Reach) -> str:
    scope = (
        "Added and removed lines of code were traced in an untimed pass at "
        f"{long_size(reach.size)}, so a line that only longer input runs counts as not run."
    )
    more = len(reach.gaps) - _MOST_GAPS
    return f"The result's files list {count(more, 'more place')}. {scope}" if more > 0 else scope
