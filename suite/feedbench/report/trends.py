"""A workload's ratio to the anchor, night by night, with the platforms side by side."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from feedbench.report.drawing import (
    GREY,
    INK,
    VERDICT_COLOURS,
    Plot,
    RowChart,
    clipped,
    finished,
    log_ticks,
    plot_style,
    series_look,
)

_COLUMNS = 2
_PANEL_HEIGHT = 2.5
_LEGEND_COLUMNS = 6
_DOTTED_NIGHTS = 90  # more dots than this are only a thicker line
_FURTHEST_SHADE = 1.1  # beyond the points; one wild interval must not flatten the line
_MARKS: dict[str, dict[str, Any]] = {
    "regression": {"marker": "^", "color": VERDICT_COLOURS["slower"], "ms": 8, "ls": ""},
    "fault": {"marker": "X", "color": "#a2247c", "ms": 7, "ls": ""},
}
_BREAKS = {"anchor": ("anchor moved", "--"), "input": ("workload changed", ":")}


def trend_plot(
    workload: str, points: pd.DataFrame, platforms: Sequence[str], dates: Sequence[str]
) -> Plot:
    """`points` has a row for each night, platform and case; its `place` indexes `dates`."""
    series = list(points.sort_values("size", kind="stable")["series"].unique())
    limits = _limits(points)
    with plot_style():
        keys = _legend(points, series)
        figure, panels = _panels(workload, len(platforms), keys)
        for axes, platform in zip(panels, platforms, strict=False):
            own = points[points["platform"] == platform]
            _frame(axes, platform, dates, limits, points["margin"].iloc[-1])
            for number, name in enumerate(series):
                _line(axes, own[own["series"] == name], number, len(dates))
            _marks(axes, own)
        return finished(figure, "trend", workload)


def _panels(title: str, count: int, keys: dict[str, Line2D]) -> tuple[Figure, list[Axes]]:
    rows, columns = math.ceil(count / _COLUMNS), min(count, _COLUMNS)
    top = 0.65 + 0.2 * math.ceil(len(keys) / _LEGEND_COLUMNS)
    height = top + _PANEL_HEIGHT * rows
    figure = Figure(figsize=(RowChart.WIDTH, height))
    heading = f"{clipped(title)}: time relative to the anchor"
    figure.text(0.015, 1 - 0.27 / height, heading, size=11, weight="bold")
    corner = (0.005, 1 - 0.3 / height)
    figure.legend(keys.values(), keys, loc=2, bbox_to_anchor=corner, ncols=_LEGEND_COLUMNS)
    edges = {"left": 0.065, "right": 0.96, "top": 1 - top / height, "bottom": 0.35 / height}
    grid = figure.add_gridspec(rows, columns, wspace=0.2, hspace=0.35, **edges)
    return figure, [figure.add_subplot(grid[divmod(n, columns)]) for n in range(count)]


def _legend(points: pd.DataFrame, series: Sequence[str]) -> dict[str, Line2D]:
    keys = {name: Line2D([], [], ms=4, **series_look(n)) for n, name in enumerate(series)}
    for mark, look in _MARKS.items():
        if (points["mark"] == mark).any():
            keys[mark] = Line2D([], [], **look)
    for column, (name, style) in _BREAKS.items():
        if _changes(points, column):
            keys[name] = Line2D([], [], color=INK, lw=0.9, ls=style)
    return keys


def _limits(points: pd.DataFrame) -> tuple[float, float]:
    margin = 1 + 2 * points["margin"].max()
    ratios = points["ratio"].dropna()
    lows = points["low"].dropna().clip(lower=ratios.min() / _FURTHEST_SHADE)
    highs = points["high"].dropna().clip(upper=ratios.max() * _FURTHEST_SHADE)
    low, high = min([1 / margin, *ratios, *lows]), max([margin, *ratios, *highs])
    room = (high / low) ** 0.06
    return low / room, high * room


def _frame(
    axes: Axes, platform: str, dates: Sequence[str], limits: tuple[float, float], margin: float
) -> None:
    def date(place: float, _: object) -> str:
        return dates[int(place)] if place in range(len(dates)) else ""

    room = max(0.5, len(dates) / 50)
    axes.set(yscale="log", ylim=limits, xlim=(-room, len(dates) - 1 + room))
    axes.set_title(clipped(platform), size=9, y=1)
    log_ticks(axes.yaxis, limits, "×")
    if limits[1] < 2 * limits[0]:  # steps that always land on 1
        axes.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    axes.xaxis.set_major_formatter(FuncFormatter(date))
    axes.grid(axis="y")
    axes.axhspan(1 - margin, 1 + margin, color=GREY, alpha=0.13, lw=0)
    axes.axhline(1, color=INK, lw=0.8)


def _line(axes: Axes, points: pd.DataFrame, number: int, nights: int) -> None:
    # A night with no figure is a gap, not a straight line across it.
    unique = points.drop_duplicates("place", keep="last").set_index("place")
    every = unique[["ratio", "low", "high"]].reindex(range(nights))
    look = series_look(number)
    axes.fill_between(every.index, every["low"], every["high"], fc=look["color"], alpha=0.2)
    alone = every["ratio"].shift(1).isna() & every["ratio"].shift(-1).isna()
    dotted = (alone | (nights <= _DOTTED_NIGHTS)).to_list()
    axes.plot(every.index, every["ratio"], lw=1.1, ms=3, markevery=dotted, **look)
    single = every[alone].dropna()
    axes.vlines(single.index, single["low"], single["high"], look["color"], alpha=0.4, lw=3)


def _marks(axes: Axes, points: pd.DataFrame) -> None:
    for column, (_, style) in _BREAKS.items():
        for place in _changes(points, column):
            axes.axvline(place - 0.5, color=INK, lw=0.9, ls=style)
    marked = points[points["mark"] != ""].fillna({"ratio": 1})
    for mark, place, ratio, page in marked[["mark", "place", "ratio", "page"]].to_numpy():
        axes.plot(place, ratio, url=f"../{page}", zorder=3, **_MARKS[mark])


def _changes(points: pd.DataFrame, column: str) -> set[int]:
    """The nights on which this differs from the night before."""
    before = points.groupby(["platform", "series"])[column].shift()
    return set(points["place"][before.notna() & (before != points[column])])
