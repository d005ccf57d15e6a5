"""Both matrices as one picture."""

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from feedbench.jobs.survey.matrix import (
    MARKS,
    MATRICES,
    Matrix,
    grid,
    two_digits,
    version_of,
)
from feedbench.jobs.survey.model import Entry, Survey
from feedbench.report.drawing import GREY, INK
from feedbench.report.wording import clipped

# In inches.
_LEAST_WIDTH, _COLUMN, _LABELS, _MARGIN = 8.0, 1.08, 1.15, 0.15
_ROW, _HEADINGS, _LEGEND = 0.27, 0.9, 0.65

_FITTING_CHARACTERS = 12
_EMPTY = "#f6f8fa"
_DARKEST = 0.9  # of the colour map
_WHITE_TEXT_FROM = 0.62


def survey_figure(survey: Survey) -> Figure:
    rows, columns = len(survey.plan.dialects), len(survey.targets)
    width = max(_LABELS + columns * _COLUMN + _MARGIN, _LEAST_WIDTH)
    panel = _HEADINGS + rows * _ROW
    height = len(MATRICES) * panel + _LEGEND
    figure = Figure(figsize=(width, height))
    for number, matrix in enumerate(MATRICES):
        top, bottom = height - number * panel, height - (number + 1) * panel
        heading = matrix.heading(survey)
        figure.text(_MARGIN / width, (top - 0.35) / height, heading, size=11, weight="bold")
        box = _LABELS / width, bottom / height, columns * _COLUMN / width, rows * _ROW / height
        _draw_matrix(figure.add_axes(box), survey, matrix)
    legend = "     ".join(f"{mark} {meaning}" for mark, meaning in MARKS.items())
    legend += "\nLighter is faster. An empty cell is a dialect that the parser does not read."
    figure.text(_MARGIN / width, 0.13 / height, legend, linespacing=1.7)
    return figure


def _draw_matrix(axes: Axes, survey: Survey, matrix: Matrix) -> None:
    rows = grid(survey)
    axes.set(xlim=(0, len(survey.targets)), ylim=(len(rows), 0))
    axes.set_axis_off()
    for column, target in enumerate(survey.targets):
        version = clipped(version_of(survey, target.label), 15)
        axes.text(column + 0.5, -0.85, clipped(target.label, 15), ha="center", size=8.5)
        axes.text(column + 0.5, -0.25, version, ha="center", size=7.5, color=GREY)
    shades = _shades(survey, matrix)
    for row, (dialect, entries) in enumerate(rows.items()):
        axes.text(-0.08, row + 0.5, clipped(dialect, 15), ha="right", va="center")
        for column, entry in enumerate(entries):
            shade = shades.get((dialect, entry.target)) if entry else None
            colour = _EMPTY if shade is None else colormaps["YlOrBr"](shade)
            axes.add_patch(Rectangle((column, row), 1, 1, fc=colour, ec="white", lw=1.5))
            if entry:
                ink = "white" if shade and shade > _WHITE_TEXT_FROM else INK
                text = _text(survey, matrix, entry)
                look = {"color": ink, "size": 9 if len(text) <= _FITTING_CHARACTERS else 7.5}
                axes.text(column + 0.5, row + 0.53, text, look, ha="center", va="center")


def _shades(survey: Survey, matrix: Matrix) -> dict[tuple[str, str], float]:
    """By the time a token, so that a case measured at a smaller size does not look quick."""
    timed = [(e, e.times[matrix.workload]) for e in survey.entries if matrix.workload in e.times]
    costs = {(e.dialect, e.target): times.median / times.tokens for e, times in timed}
    least = min(costs.values(), default=1)
    scale = LogNorm(least, max([*costs.values(), 10 * least]))
    return {cell: _DARKEST * float(scale(cost)) for cell, cost in costs.items()}


def _text(survey: Survey, matrix: Matrix, entry: Entry) -> str:
    if not (times := entry.times.get(matrix.workload)):
        return entry.faults[matrix.workload].kind if matrix.workload in entry.faults else ""
    return f"{two_digits(matrix.figure(times))} {matrix.qualifiers(survey, entry)}".strip()
