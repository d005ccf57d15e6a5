"""A search's outcome: the culprit, the commits measured, and the command that explains it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace

from feedbench.analysis.comparison import comparisons
from feedbench.jobs.bisect.goal import OBVIOUS, Goal
from feedbench.jobs.bisect.levels import levels, shares, verdicts
from feedbench.jobs.bisect.model import Bisection, Change, Commit, Culprit, Trail
from feedbench.jobs.bisect.wording import (
    case_label,
    change_text,
    commit_text,
    figures_text,
    shortened,
)
from feedbench.jobs.compare.cells import unit_of
from feedbench.report import wording
from feedbench.report.command import USUAL_PLAN, command_line, plan_options
from feedbench.report.document import (
    Block,
    Code,
    Column,
    Document,
    Heading,
    Notes,
    Paragraph,
    Plot,
    Span,
    Table,
    Text,
    marked,
)
from feedbench.report.reach import reach_blocks
from feedbench.result.model import Result
from feedbench.sampling.records import Case
from feedbench.units import count
from feedbench_workloads import WORKLOADS

_NEARLY_ALL = 0.75  # a lone culprit's share is shown only if it is less
_FIRSTS = {Goal.SLOWER: "First slow commit", Goal.FASTER: "First fast commit"}


def document(found: Bisection) -> Document:
    command = _explaining_command(found)
    blocks: list[Block] = [Paragraph(_outcome(found), warning=not found.complete)]
    for trail, culprit in found.culprits():
        blocks += _culprit(found, trail, culprit)
    if command:
        blocks += [Paragraph("To see why:"), Code(command)]
    for number, trail in enumerate(found.searched, 1):
        name = "commits" if number == 1 else f"commits-{number}"
        blocks += [Plot(name, "The commits measured", partial(_draw, found, trail))]
        blocks += [_commit_table(found, trail)]
    if found.ends and not found.trails:
        blocks += [_ends_table(found, found.ends), *reach_blocks(found.ends.plan)]
    blocks += [Notes(list(_remarks(found))), _how_measured(found)]
    title = f"Bisect {found.good[:12]} → {found.bad[:12]}"
    return Document(title, blocks, _data(found) | {"explain": command}, _rows(found))


def _outcome(found: Bisection) -> Text:
    goal, over = found.goal, f"Over {count(found.commit_count, 'commit')}"
    if not found.trails:
        return f"{over}, no case was shown to be {goal.words}, so no commit is named."
    trail = found.leading[0] if found.leading else (found.searched or found.trails)[0]
    sentence: list[Text] = [f"{over}, {_case(found, trail.case)} became "]
    sentence += [_change(goal, trail.overall)]
    sentence += (
        [", starting with ", Span(found.first_bad[:12], "code"), "."] if found.first_bad else ["."]
    )
    if not found.complete:
        sentence.append(" The search was stopped; run the same command again to resume it.")
    elif not found.candidates:
        sentence.append(" That did not hold when it was measured again, so no commit is named.")
    return sentence


def _case(found: Bisection, case: Case, joint: str = " at ") -> str:
    """The case's label, with its chunking only where the user named several."""
    return case_label(case, "16" if found.plan.chunks[1:] else case.chunk, joint)


def _change(goal: Goal, change: Change) -> Text:
    if not goal.is_measured:
        return [wording.verdict(goal.value), f" ({change.fault or 'it no longer streams'})"]
    judged = replace(change, verdict="faster" if goal is Goal.FASTER else "slower")
    notes = [f"The later commit's output is wrong: {change.fault}"] if change.fault else []
    notes += [] if change.low else ["It was measured in a single round, so it has no interval."]
    figures = figures_text(change, goal.quantity)
    return [change_text(judged, goal.quantity), marked(notes), f", {figures}" if figures else ""]


def _culprit(found: Bisection, trail: Trail, culprit: Culprit) -> list[Block]:
    goal, commits = found.goal, culprit.commits
    if culprit.gradual and len(commits) > 1:
        heading = f"Spread over {len(commits):,} commits, none of which stands out"
    elif len(commits) > 1:
        heading = f"One of {len(commits):,} commits, some of which could not be measured"
    elif commits == [found.first_bad]:
        heading = _FIRSTS.get(goal, f"First commit that is {goal.words}")
    else:
        heading = f"Also {goal.words}"
    against = "its parent" if len(commits) == 1 else culprit.change.since[:12]
    where = f", on {_case(found, trail.case)}" if len(found.trails) > 1 else ""
    text: list[Text] = [f"Against {against}{where}: ", _change(goal, culprit.change)]
    share = _share(found, trail, culprit)
    if share is not None and (len(trail.culprits) > 1 or share < _NEARLY_ALL):
        text.append(f"; {share:.0%} of the whole change")
    others = [
        (each, other)
        for other in found.trails
        for each in other.culprits
        if other is not trail and each.span == culprit.span
    ]
    if others:
        text.append(f". It also shows on {count(len(others), 'other case')}")
        largest, other = max(others, key=lambda pair: pair[0].amount)
        if largest.amount > culprit.amount + OBVIOUS:
            text += [f", most on {_case(found, other.case)}: ", _change(goal, largest.change)]
    listed = [commit_text(Commit(c, found.subjects.get(c, "")), length=12) for c in commits]
    return [Heading(heading), Notes(shortened(listed)), Paragraph([text, "."])]


def _share(found: Bisection, trail: Trail, culprit: Culprit) -> float | None:
    return shares(found, trail)[trail.culprits.index(culprit)]


def _commit_table(found: Bisection, trail: Trail) -> Table:
    goal, level, verdict = found.goal, levels(found, trail), verdicts(found, trail)
    words = unit_of(goal.quantity).words

    def figure(commit: str) -> Text:
        if commit in trail.skipped:
            return Span("skipped", "quiet", footnotes=[trail.skipped[commit]])
        if commit == found.good:
            return "start"
        return wording.factor(level[commit], words) if commit in level else verdict.get(commit, "")

    rows = [
        [Span(commit[:12], "code"), figure(commit), wording.clipped(found.subjects[commit], 72)]
        for commit in found.tried_on(trail)
    ]
    figures = Column(_case(found, trail.case, ", "), right=goal.is_measured)
    return Table(["Commit", figures, Column("Subject", wraps=True)], rows)


def _draw(found: Bisection, trail: Trail) -> Any:
    from feedbench.jobs.bisect.plot import commits_figure  # Matplotlib is slow to import

    return commits_figure(found, trail)


def _ends_table(found: Bisection, ends: Result) -> Table:
    changes = [(each.case, Change.of(each, found.good)) for each in found.goal.comparisons(ends)]
    quantity = found.goal.quantity
    rows = [
        [_case(found, case, ", "), figures_text(change, quantity), change_text(change, quantity)]
        for case, change in changes
    ]
    return Table(["Case", Column("Before → after", right=True), "Change"], rows)


def _remarks(found: Bisection) -> Iterator[str]:
    if not (ends := found.ends):
        return
    for other in (Goal.SLOWER, Goal.FASTER, Goal.WRONG, Goal.LOST):
        if other is not found.goal and (shown := other.shown_in(ends)):
            cases = count(len(shown), "case")
            yield f"{cases} became {other.words}; --find {other} looks for that commit."
    if untimed := sum(each.verdict in ("failed", "unavailable") for each in comparisons(ends)):
        yield f"{count(untimed, 'case')} could not be compared; feedbench compare says why."


def _how_measured(found: Bisection) -> Block:
    results = [each for each in (found.ends, *found.measurements) if each]
    samples = sum(len({(s.cell.target, s.round) for s in each.samples}) for each in results)
    method = (
        f"{count(len(results), 'measurement')} in {samples:,} processes. A commit is named"
        " only when a fresh measurement against its parent shows the change. The other commits'"
        " figures are rough: they are fitted to all the measurements, some of a single round."
    )
    machines = [("Machine", wording.describe_machine(each.machine)) for each in results[:1]]
    return wording.how_measured([*machines, ("Method", method)])


def _explaining_command(found: Bisection) -> str | None:
    if not found.leading:
        return None
    (trail, culprit), plan = found.leading, found.plan
    case, commits = trail.case, [commit[:12] for commit in culprit.span]
    if case.is_recorded:
        workloads = []
    elif case.workload in WORKLOADS:
        workloads = [case.workload]
    else:
        workloads = [name for name in plan.workloads if name.endswith(".py")]
    own = replace(
        USUAL_PLAN,
        workloads=workloads,
        sizes=USUAL_PLAN.sizes if case.is_recorded else [case.size],
        chunks=[case.chunk] if plan.chunks else [],
        dialects=[case.dialect],
        corpus=plan.corpus if case.is_recorded else None,
        tokenizer=plan.tokenizer,
    )
    options = {**plan_options(own), **{name: [v] for name, v in found.target_options.items()}}
    verb = {Goal.WRONG: "check", Goal.LOST: "compare"}.get(found.goal, "profile")
    return command_line(verb, commits, options)


def _data(found: Bisection) -> dict[str, Any]:
    trail = found.leading[0] if found.leading else next(iter(found.searched), None)
    level = levels(found, trail) if trail else {}
    return {
        "first_bad": found.first_bad,
        "candidates": found.candidates,
        "good": found.good,
        "bad": found.bad,
        "find": found.goal.value,
        "complete": found.complete,
        "case": trail and _case_fields(trail),
        "overall": trail and _change_fields(trail.overall),
        "findings": [
            {"commits": each.commits, "gradual": each.gradual, "share": _share(found, own, each)}
            | _change_fields(each.change)
            | {"case": _case_fields(own)}
            for own, each in found.culprits()
        ],
        "measured": [
            {"commit": c, "ratio": level.get(c), "skipped": trail.skipped.get(c) if trail else None}
            for c in (found.tried_on(trail) if trail else [found.good, found.bad])
        ],
    }


def _rows(found: Bisection) -> list[dict[str, Any]]:
    """One for each candidate."""
    return [
        {"commit": c, "subject": found.subjects.get(c), "first_bad": c == found.first_bad}
        | _change_fields(culprit.change)
        | {"share": _share(found, trail, culprit)}
        | _case_fields(trail)
        for trail, culprit in found.culprits()
        for c in culprit.commits
    ]


def _case_fields(trail: Trail) -> dict[str, Any]:
    return {name: getattr(trail.case, name) for name in ("workload", "size", "chunk", "dialect")}


def _change_fields(change: Change) -> dict[str, Any]:
    return {"against": change.since, "ratio": change.ratio, "low": change.low, "high": change.high}
