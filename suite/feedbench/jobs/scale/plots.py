"""The log-log plot: a panel for each workload, with every target's curve."""

import math
from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from feedbench.jobs.scale.curves import Curve
from feedbench.jobs.scale.growth import size_at
from feedbench.report.drawing import GREY, RowChart, series_look
from feedbench.report.wording import clipped
from feedbench.units import rough_size

_COLUMNS = 3
_TIME_TICKS = {1e-5: "10 µs", 1e-4: "100 µs", 1e-3: "1 ms", 1e-2: "10 ms", 1e-1: "100 ms", 1: "1 s"}
_SIZE_TICKS = [1 << power for power in range(10, 31, 4)]
_LEGEND_COLUMNS = 4


def curves_figure(panels: Mapping[str, list[Curve]], labels: list[str]) -> Figure:
    """`panels` has the curves under each title, and `labels` every target of the result."""
    every = [curve for each in panels.values() for curve in each]
    figure, grid = _figure(len(panels), labels, any(curve.shows_only_wide for curve in every))
    for axes, (name, own) in zip(grid, panels.items(), strict=True):
        _frame(axes, name, every)
        for curve in own:
            _draw(axes, curve, labels.index(curve.target), len(own) - 1 - own.index(curve))
    return figure


def _figure(panels: int, labels: list[str], wide: bool) -> tuple[Figure, list[Axes]]:
    columns = min(panels, _COLUMNS)
    rows = math.ceil(panels / columns)
    top = 0.5 + 0.22 * math.ceil((len(labels) + 2 + wide) / _LEGEND_COLUMNS)
    height = top + rows * (2.6 if columns > 1 else 4.4)
    figure = Figure(figsize=(RowChart.WIDTH, height))
    edges = {"left": 0.07, "right": 0.98, "top": 1 - top / height, "bottom": 0.35 / height}
    places = figure.add_gridspec(rows, columns, wspace=0.26, hspace=0.3, **edges)
    handles = [Line2D([], [], ms=4, **series_look(number)) for number in range(len(labels))]
    handles += [Line2D([], [], color=GREY, ls=":"), Line2D([], [], color=GREY, ls="--", lw=0.8)]
    names = [clipped(label, 28) for label in labels] + ["if it stayed linear", "on to one second"]
    if wide:
        handles.append(Line2D([], [], color=GREY, ms=4, marker="o", mfc="white", lw=0.7))
        names.append("in wide chunks")
    figure.legend(handles, names, loc="upper left", ncols=_LEGEND_COLUMNS)
    return figure, [figure.add_subplot(places[number]) for number in range(panels)]


def _frame(axes: Axes, name: str, judged: list[Curve]) -> None:
    """All panels have the same axes, so that slopes compare by eye."""
    points = [point for curve in judged for point in curve.points + curve.deciding_points]
    ends = [size_at(1, curve.points) for curve in judged]
    widest = max(*ends, *(point.characters for point in points))
    times = [point.seconds for point in points]
    axes.set(xscale="log", yscale="log")
    axes.set_xticks(_SIZE_TICKS, list(map(rough_size, _SIZE_TICKS)))
    axes.set_yticks(list(_TIME_TICKS), list(_TIME_TICKS.values()))
    axes.set_xlim(min(point.characters for point in points) / 1.5, widest * 2)
    axes.set_ylim(min(times) / 2, max(*times, 1) * 3)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_minor_locator(NullLocator())
    axes.grid()
    axes.set_title(clipped(name, 40), size=9, weight="bold", y=1)


def _draw(axes: Axes, curve: Curve, number: int, rows_below: int) -> None:
    look, last = series_look(number), curve.points[-1]
    colour, steep = look["color"], curve.growth == "superlinear"
    axes.plot(*zip(*curve.points, strict=True), ms=3, lw=1.3, **look)
    if last.seconds < 1:
        ends = [last.characters, size_at(1, curve.points)]
        axes.plot(ends, [last.seconds, 1], color=colour, ls="--", lw=0.8)
    if curve.shows_only_wide:
        axes.plot(*zip(*curve.wide_points, strict=True), ms=3.5, lw=0.7, mfc="white", **look)
    if steep:
        cheapest = min(curve.deciding_points, key=lambda point: point.cost)
        ends = [cheapest.characters, curve.deciding_points[-1].characters]
        axes.plot(ends, [cheapest.cost * end for end in ends], color=colour, ls=":")
    assert curve.exponent
    words = f"{curve.exponent.value:.2f} {curve.growth}"
    if curve.shows_only_wide:
        words += " (hollow)"
    style = {"color": colour, "size": 8, "weight": "bold" if steep else "normal", "ha": "right"}
    axes.annotate(
        words, (1, 0), (-2, 5 + 10 * rows_below), "axes fraction", "offset points", **style
    )
