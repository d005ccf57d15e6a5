"""The plot of the commits that a search measured."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from feedbench.jobs.bisect.goal import Goal
from feedbench.jobs.bisect.levels import levels, verdicts
from feedbench.jobs.bisect.model import Bisection, Trail
from feedbench.jobs.bisect.wording import case_label, usual_chunk_of
from feedbench.jobs.compare.cells import unit_of
from feedbench.report.drawing import GREY, INK, VERDICT_COLOURS, RowChart, across, log_ticks
from feedbench.report.wording import factor


def commits_figure(found: Bisection, trail: Trail) -> Figure:
    goal, commits = found.goal, found.tried_on(trail)
    rows = [f"{commit[:8]} {found.subjects[commit]}" for commit in commits]
    chart = RowChart(
        f"{case_label(trail.case, usual_chunk_of([trail.case]))}, oldest commit first",
        rows,
        right=1.35,
    )
    axes, colour = chart.panels[0], VERDICT_COLOURS["faster" if goal is Goal.FASTER else "slower"]
    places = _scale(axes, found, trail)
    points = {
        commit: (places[commit], row) for row, commit in enumerate(commits) if commit in places
    }
    axes.plot(*zip(*points.values(), strict=True), "o-", color=GREY, lw=0.8, markersize=4.5)
    words = dict.fromkeys(trail.skipped, ("skipped", GREY))
    for culprit in trail.culprits:
        ends = [points[commit] for commit in culprit.span if commit in points]
        axes.plot(*zip(*ends, strict=True), "o-", color=colour, lw=2, markevery=[-1])
        ratio = culprit.change.ratio if goal.is_measured else None
        text = factor(ratio, unit_of(goal.quantity).words) if ratio else goal.value
        words[culprit.until] = text, colour
    for row, commit in enumerate(commits):
        if commit in words:
            text, ink = words[commit]
            axes.text(1.015, row, text, color=ink, va="center", **across(axes))
    return chart.figure


def _scale(axes: Axes, found: Bisection, trail: Trail) -> dict[str, float]:
    """Sets up the horizontal axis, and returns each commit's place on it."""
    if not (level := levels(found, trail)):
        axes.set_xlim(-0.5, 1.5)
        axes.set_xticks([0, 1], ["as before", found.goal.value])
        return {commit: word == found.goal for commit, word in verdicts(found, trail).items()}
    least, most = min(level.values()), max(level.values())
    room = max(most / least, 1.01) ** 0.08
    limits = least / room, most * room
    axes.set(xscale="log", xlim=limits, xlabel=f"{found.goal.quantity} relative to the start")
    axes.axvline(1, color=INK, lw=0.8)
    log_ticks(axes.xaxis, limits, "×")
    return level
