"""A workload night by night: a column of panels for each platform."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from feedbench.jobs.bisect.wording import size_label, workload_label
from feedbench.jobs.nightly.model import Night, Row
from feedbench.report.drawing import GREY, INK, VERDICT_COLOURS, RowChart, log_ticks, series_look
from feedbench.report.wording import clipped

_PANELS = {"time": "time ÷ anchor's", "ms": "milliseconds", "memory": "memory ÷ anchor's"}
_HEIGHTS = {"time": 2.2, "ms": 1.6, "memory": 1.6}
_FIGURES = [f"{panel}{end}" for panel in _PANELS for end in ("", "_low", "_high")]
_LEGEND_COLUMNS = 6
_DOTTED_NIGHTS = 90  # more dots than this are only a thicker line
_MARKS: dict[str, dict[str, Any]] = {
    "regression": {"marker": "^", "color": VERDICT_COLOURS["slower"], "ms": 8, "ls": ""},
    "gain": {"marker": "v", "color": VERDICT_COLOURS["faster"], "ms": 8, "ls": ""},
    "fault": {"marker": "X", "color": "#a2247c", "ms": 7, "ls": ""},
}
_BREAKS = {"anchor": ("anchor moved", "--"), "input": ("workload or its size changed", ":")}


class Trends:
    def __init__(
        self,
        by_night: Sequence[Sequence[Night]],
        platforms: Sequence[str],
        page_of: Callable[[Night], str],
    ) -> None:
        self._platforms = platforms
        self._dates = [jobs[0].date for jobs in by_night]
        points = pd.DataFrame(_points(by_night, page_of)).astype(dict.fromkeys(_FIGURES, float))
        self._points = points.groupby(["workload", "dialect"])

    def figure(self, workload: str, dialect: str) -> Figure:
        points = self._points.get_group((workload, dialect))
        series = list(points.sort_values("size", kind="stable")["series"].unique())
        panels = [name for name in _PANELS if name == "time" or points[name].notna().any()]
        title, keys = workload_label(workload, dialect), _legend(points, series)
        figure, grid = _grid(title, panels, len(self._platforms), keys)
        for platform, column in zip(self._platforms, grid.T, strict=True):
            own = points[points["platform"] == platform]
            column[0].set_title(clipped(platform), size=9, y=1)
            for panel, axes in zip(panels, column, strict=True):
                _frame(axes, panel, points, self._dates)
                for number, name in enumerate(series):
                    _line(axes, panel, own[own["series"] == name], number, len(self._dates))
                _breaks(axes, own)
                _marks(axes, panel, own)
        return figure


def _points(
    by_night: Sequence[Sequence[Night]], page_of: Callable[[Night], str]
) -> Iterator[dict[str, Any]]:
    for place, jobs in enumerate(by_night):
        for night in jobs:
            shared = {"place": place, "platform": night.platform, "page": page_of(night)}
            shared |= {"anchor": night.anchor.hash, "margin": night.margin}
            yield from (shared | _point(night, row) for row in night.rows)


def _point(night: Night, row: Row) -> dict[str, Any]:
    case, drift = row.case, row.drift
    new = {each.quantity for each in row.regressions if each.first_seen == night.key}
    marks = {
        "fault": row.problem in ("wrong", "failed", "lost") and not row.never_runs,
        "regression": bool(new),
        "gain": bool(row.sped_up_by),
    }
    point: dict[str, Any] = dict.fromkeys(_FIGURES)
    for panel, change in (("time", drift), ("memory", row.changes("memory").drift)):
        if change:
            point |= {panel: change.ratio, f"{panel}_low": change.low, f"{panel}_high": change.high}
    return point | {
        "ms": drift.after * 1000 if drift and drift.after else None,
        "workload": case.workload,
        "dialect": case.dialect,
        "size": float(case.size),
        "series": clipped(size_label(case), 28),
        "input": f"{case.input_hash} {drift and drift.size}",
        "marked_panel": "memory" if "memory" in new and "time" not in new else "time",
        "mark": next((mark for mark, applies in marks.items() if applies), ""),
    }


def _grid(
    title: str, panels: Sequence[str], columns: int, keys: dict[str, Line2D]
) -> tuple[Figure, Any]:
    top = 0.65 + 0.2 * math.ceil(len(keys) / _LEGEND_COLUMNS)
    heights = [_HEIGHTS[panel] for panel in panels]
    height = top + sum(heights)
    figure = Figure(figsize=(RowChart.WIDTH, height))
    figure.text(0.015, 1 - 0.27 / height, clipped(title), size=11, weight="bold")
    corner = (0.005, 1 - 0.3 / height)
    figure.legend(keys.values(), keys, loc=2, bbox_to_anchor=corner, ncols=_LEGEND_COLUMNS)
    edges = {"left": 0.085, "right": 0.96, "top": 1 - top / height, "bottom": 0.35 / height}
    layout = edges | {"wspace": 0.08, "hspace": 0.12, "height_ratios": heights}
    return figure, figure.subplots(len(panels), columns, squeeze=False, gridspec_kw=layout)


def _legend(points: pd.DataFrame, series: Sequence[str]) -> dict[str, Line2D]:
    keys = {name: Line2D([], [], ms=4, **series_look(n)) for n, name in enumerate(series)}
    for mark, look in _MARKS.items():
        if (points["mark"] == mark).any():
            keys[mark] = Line2D([], [], **look)
    for column, (name, style) in _BREAKS.items():
        if _changes(points, column):
            keys[name] = Line2D([], [], color=INK, lw=0.9, ls=style)
    return keys


def _limits(panel: str, points: pd.DataFrame) -> tuple[float, float]:
    """Wide enough for every interval."""
    figures = points[[panel, f"{panel}_low", f"{panel}_high"]].stack().dropna().to_numpy(float)
    margin = 1 + 2 * points["margin"].max()
    ends = [1 / margin, margin]
    if panel == "ms":
        ends = [min(figures, default=1) / 1.1, max(figures, default=1) * 1.1]
    every: list[float] = [*ends, *figures]
    low, high = min(every), max(every)
    room = (high / low) ** 0.06
    return low / room, high * room


def _frame(axes: Axes, panel: str, points: pd.DataFrame, dates: Sequence[str]) -> None:
    def date(place: float, _: object) -> str:
        return dates[int(place)] if place in range(len(dates)) else ""

    room, limits = max(0.5, len(dates) / 50), _limits(panel, points)
    axes.set(yscale="log", ylim=limits, xlim=(-room, len(dates) - 1 + room), ylabel=_PANELS[panel])
    log_ticks(axes.yaxis, limits, "" if panel == "ms" else "×")
    if limits[1] < 2 * limits[0]:  # steps that always land on 1
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    axes.xaxis.set_major_formatter(FuncFormatter(date))
    axes.grid(axis="y")
    axes.label_outer()
    if panel != "ms":
        axes.axhline(1, color=INK, lw=0.8)
    if panel == "time":
        margin = points["margin"].iloc[-1]
        axes.axhspan(1 - margin, 1 + margin, color=GREY, alpha=0.13, lw=0)


def _line(axes: Axes, panel: str, points: pd.DataFrame, number: int, nights: int) -> None:
    # A night with no figure is a gap, not a straight line across it.
    every = points.drop_duplicates("place", keep="last").set_index("place")[_FIGURES]
    every = every.reindex(range(nights))
    values, lows, highs = (every[f"{panel}{end}"] for end in ("", "_low", "_high"))
    look = series_look(number)
    axes.fill_between(every.index, lows, highs, fc=look["color"], alpha=0.2)
    alone = values.shift(1).isna() & values.shift(-1).isna()
    dotted = (alone | (nights <= _DOTTED_NIGHTS)).to_list()
    axes.plot(every.index, values, lw=1.1, ms=3, markevery=dotted, **look)
    single = alone & lows.notna() & highs.notna()
    axes.vlines(every.index[single], lows[single], highs[single], look["color"], alpha=0.4, lw=3)


def _breaks(axes: Axes, points: pd.DataFrame) -> None:
    for column, (_, style) in _BREAKS.items():
        for place in _changes(points, column):
            axes.axvline(place - 0.5, color=INK, lw=0.9, ls=style)


def _marks(axes: Axes, panel: str, points: pd.DataFrame) -> None:
    marked = points[(points["mark"] != "") & (points["marked_panel"] == panel)].fillna({panel: 1})
    for mark, place, ratio, page in marked[["mark", "place", panel, "page"]].to_numpy():
        axes.plot(place, ratio, url=f"../{page}", zorder=3, **_MARKS[mark])


def _changes(points: pd.DataFrame, column: str) -> set[int]:
    """The nights on which this differs from the night before."""
    before = points.groupby(["platform", "series"])[column].shift()
    return set(points["place"][before.notna() & (before != points[column])])
