"""The plot of the commits that a search measured."""

from feedbench.analysis.bisection import Bisection, Goal
from feedbench.report.drawing import (
    GREY,
    INK,
    VERDICT_COLOURS,
    Plot,
    RowChart,
    across,
    finished,
    log_ticks,
    plot_style,
)
from feedbench.report.table import change_text
from feedbench.units import long_size


def commit_plots(found: Bisection) -> list[Plot]:
    if not found.case:
        return []
    commits = found.measured_commits()
    rows = [f"{commit[:8]} {found.subjects[commit]}" for commit in commits]
    what = "Output" if found.goal is Goal.WRONG else "Time"
    title = f"{what} of {found.case.workload} at {long_size(found.case.size)}, oldest commit first"
    with plot_style():
        chart = RowChart(title, rows, right=1.35)
        _draw(chart, found, commits)
        return [finished(chart.figure, "commits", "The commits measured")]


def _draw(chart: RowChart, found: Bisection, commits: list[str]) -> None:
    axes, colour = chart.panels[0], VERDICT_COLOURS.get(found.goal, VERDICT_COLOURS["slower"])
    places = _scale(chart, found, commits)
    drawn = [(places[commit], row) for row, commit in enumerate(commits) if commit in places]
    axes.plot(*zip(*drawn, strict=True), "o-", color=GREY, lw=0.8, markersize=4.5)
    words = dict.fromkeys(found.skipped, ("skipped", GREY))
    for finding in found.findings:
        ends = [finding.before, finding.after]
        rows = list(map(commits.index, ends))
        axes.plot([places[commit] for commit in ends], rows, color=colour, lw=2)
        axes.plot(places[finding.after], rows[1], "o", color=colour, markersize=6.5)
        change, _ = change_text(finding.comparison.estimate, finding.comparison.verdict)
        words[finding.after] = f"{change} {found.goal}".strip(), colour
    for commit, (text, ink) in words.items():
        axes.text(1.015, commits.index(commit), text, color=ink, va="center", **across(axes))


def _scale(chart: RowChart, found: Bisection, commits: list[str]) -> dict[str, float]:
    """Sets up the horizontal axis, and returns each commit's place on it."""
    axes = chart.panels[0]
    if found.goal is Goal.WRONG:
        axes.set_xlim(-0.5, 1.5)
        axes.set_xticks([0, 1], ["right", "wrong"])
        wrong = found.wrong_commits()
        return {commit: commit in wrong for commit in commits if commit not in found.skipped}
    levels = found.levels()
    least, most = min(levels.values()), max(levels.values())
    room = (most / least) ** 0.08
    limits = least / room, most * room
    axes.set(xscale="log", xlim=limits, xlabel="relative to GOOD")
    axes.axvline(1, color=INK, lw=0.8)
    log_ticks(axes.xaxis, limits, "×")
    return levels
