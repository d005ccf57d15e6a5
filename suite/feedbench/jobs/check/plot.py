"""The turns of a corpus that each target did not read as intended."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from feedbench.jobs.check.scores import Score
from feedbench.report.drawing import GREY, VERDICT_COLOURS, RowChart, across
from feedbench.units import count


def misread_figure(heading: str, scores: Sequence[Score]) -> Figure:
    labels = [score.target for score in scores]
    chart = RowChart(f"{heading}, of {scores[0].turns:,}", labels, right=2.2)
    axes = chart.panels[0]
    longest = 1
    for row, score in enumerate(scores):
        misread = score.turns - (score.as_intended or 0)
        wrong = score.wrong_calls or 0
        axes.barh(row, misread, height=0.6, color=GREY, alpha=0.5)
        axes.barh(row, wrong, height=0.6, color=VERDICT_COLOURS["slower"])
        words = f"{misread:,}, with {count(wrong, 'wrong call')}"
        axes.text(1.015, row, words, va="center", **across(axes))
        longest = max(longest, misread)
    axes.set(xlim=(0, longest * 1.03), xlabel="turns; orange where a wrong call was delivered")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return chart.figure
