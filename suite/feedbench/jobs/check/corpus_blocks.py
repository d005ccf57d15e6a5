"""The part of a check's document that is about its corpus."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from feedbench.jobs.check.model import AS_INTENDED, UNLABELLED, WRONG_CALL, Check
from feedbench.jobs.check.scores import Score
from feedbench.report.document import (
    Block,
    Column,
    Folded,
    Only,
    Paragraph,
    Plot,
    Span,
    Table,
    Text,
    marked,
)
from feedbench.report.wording import NO_FIGURE, clipped
from feedbench.units import count

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS = 40  # a pull request's comment has a limit; JSON holds them all
_UNREMARKABLE = {AS_INTENDED, UNLABELLED}


def corpus_outcome(check: Check, scored: Sequence[Score]) -> str:
    """About the last target, which is the candidate where there are two."""
    score, name = scored[-1], check.plan.corpus
    if score.as_intended is None:
        return f"{score.target} has no score on {name}"
    parts = []
    if score.turns:
        parts.append(f"reads {score.as_intended:,} of {count(score.turns, 'turn')} as intended")
    if score.unlabelled and score.changed is not None:
        parts.append(f"changes {score.changed:,} of {count(score.unlabelled, 'unlabelled turn')}")
    return f"{score.target} {' and '.join(parts or ['ran'])} on {name}"


def corpus_blocks(check: Check, scored: Sequence[Score]) -> Iterator[Block]:
    headings = ["Turns as intended", "Shapes", "Wrong calls", "Raised", "Fixed", "Broke", "Changed"]
    columns: list[str | Column] = ["Target", *(Column(each, right=True) for each in headings)]
    yield Table(columns, [_score_cells(score, len(scored) > 1) for score in scored])
    if (unlabelled := scored[0].unlabelled) and scored[0].turns:
        yield Paragraph(f"Not scored, since they have no `calls`: {count(unlabelled, 'turn')}.")
    if plotted := [score for score in scored if score.turns and not score.problem]:
        heading = "Turns not read as intended"
        yield Plot("corpus", heading, lambda: _figure(heading, plotted))
    if listing := list(_misread_blocks(check)):
        yield Only(["terminal", "html"], listing)
        yield Only(["markdown"], [Folded("Rows that were misread or changed", listing)])


def misread_rows(check: Check) -> Iterator[dict[str, Any]]:
    for replay in check.replays:
        for row, reading in zip(check.rows, replay.readings, strict=False):
            if reading not in _UNREMARKABLE:
                place = {"line": row.line, "id": row.id, "count": row.weight}
                yield {"target": replay.target, **place, "reading": reading}


def _score_cells(score: Score, compares: bool) -> list[Text]:
    def figure(number: int | None, applies: bool) -> str:
        return "" if not applies else NO_FIGURE if number is None else f"{number:,}"

    labelled = score.turns > 0
    share = figure(score.as_intended, labelled)
    if labelled and score.as_intended is not None:
        # Rounded down, so that only a perfect score shows as 100%.
        share += f" ({score.as_intended * 1000 // score.turns / 10:.1f}%)"
    return [
        [score.target, marked([f"It has no score: {score.problem}"] if score.problem else [])],
        share,
        figure(score.shapes_as_intended, labelled),
        figure(score.wrong_calls, labelled),
        figure(score.raised, True),
        figure(score.fixed, compares and labelled),
        figure(score.broke, compares and labelled),
        figure(score.changed, compares and score.unlabelled > 0),
    ]


def _misread_blocks(check: Check) -> Iterator[Block]:
    """Rows on which the targets differ come first, and then the most frequent."""
    if not (replays := [replay for replay in check.replays if replay.readings]):
        return
    misread = [
        (row, readings)
        for row, *readings in zip(check.rows, *(each.readings for each in replays), strict=True)
        if set(readings) - _UNREMARKABLE
    ]
    misread.sort(key=lambda each: (len(set(each[1])) == 1, -each[0].weight))
    columns: list[str | Column] = [Column("Line", right=True), "Id", Column("Turns", right=True)]
    if misread:
        yield Table(
            [*columns, *(Column(replay.target, wraps=True) for replay in replays)],
            [
                [str(row.line), clipped(row.id), f"{row.weight:,}", *map(_reading, readings)]
                for row, readings in misread[:_MOST_ROWS]
            ],
        )
    if len(misread) > _MOST_ROWS:
        yield Paragraph(f"And {len(misread) - _MOST_ROWS:,} more, in report.json.")


def _reading(words: str) -> Span:
    return Span(words, "fault" if words == WRONG_CALL else "plain")


def _figure(heading: str, scored: Sequence[Score]) -> "Figure":
    from feedbench.jobs.check.plot import misread_figure  # Matplotlib is slow to import

    return misread_figure(heading, scored)
