"""A workload night by night: a column of panels for each platform."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from feedbench.jobs.bisect.wording import size_label, usual_chunk_of, workload_label
from feedbench.jobs.nightly.model import Night, Row
from feedbench.report.drawing import GREY, INK, VERDICT_COLOURS, RowChart, log_ticks, series_look
from feedbench.report.wording import clipped

_PANELS = {"time": "time ÷ anchor's", "ms": "milliseconds", "memory": "memory ÷ anchor's"}
_HEIGHTS = {"time": 2.2, "ms": 1.6, "memory": 1.6}
_LEGEND_COLUMNS = 6
_DOTTED_NIGHTS = 90  # more dots than this are only a thicker line
_MARKS: dict[str, dict[str, Any]] = {
    "regression": {"marker": "^", "color": VERDICT_COLOURS["slower"], "ms": 8, "ls": ""},
    "gain": {"marker": "v", "color": VERDICT_COLOURS["faster"], "ms": 8, "ls": ""},
    "fault": {"marker": "X", "color": "#a2247c", "ms": 7, "ls": ""},
}
_ANCHOR_MOVED, _INPUT_CHANGED = "anchor moved", "workload or its size changed"
_BREAK_STYLES = {_ANCHOR_MOVED: "--", _INPUT_CHANGED: ":"}


class Point(NamedTuple):
    """One case on one night and platform."""

    place: int  # the night's, on the horizontal axis
    night: Night
    row: Row

    def figures(self, panel: str) -> tuple[float | None, float | None, float | None]:
        """Its value in this panel, and the ends of its interval."""
        change = self.row.changes("memory").drift if panel == "memory" else self.row.drift
        if not change:
            return None, None, None
        if panel == "ms":
            return change.after * 1000 if change.after else None, None, None
        return change.ratio, change.low, change.high

    def mark(self) -> tuple[str, str] | None:
        """What happened that night, if anything, and the panel in which to mark it."""
        row = self.row
        if row.problem in ("wrong", "failed", "lost") and not row.never_runs:
            return "fault", "time"
        if new := {each.quantity for each in row.regressions if each.first_seen == self.night.key}:
            return "regression", "memory" if "memory" in new and "time" not in new else "time"
        return ("gain", "time") if row.sped_up_by else None


class Series:
    """The points of one size and chunking on one platform, oldest first."""

    def __init__(self, points: Sequence[Point], nights: int) -> None:
        self.marks = [(point, *mark) for point in points if (mark := point.mark())]
        self.breaks: set[tuple[int, str]] = set()
        for before, after in pairwise(points):
            if before.night.anchor.hash != after.night.anchor.hash:
                self.breaks.add((after.place, _ANCHOR_MOVED))
            if _input(before.row) != _input(after.row):
                self.breaks.add((after.place, _INPUT_CHANGED))
        # NaN leaves a gap in a line, where a night has no figure.
        self.figures = {panel: np.full((nights, 3), np.nan) for panel in _PANELS}
        for panel, by_night in self.figures.items():
            by_night[[p.place for p in points]] = [p.figures(panel) for p in points]


class Trends:
    def __init__(
        self,
        by_night: Sequence[Sequence[Night]],
        platforms: Sequence[str],
        page_of: Callable[[Night], str],
    ) -> None:
        self._platforms = platforms
        self._page_of = page_of
        self._dates = [jobs[0].date for jobs in by_night]
        self._points: defaultdict[tuple[str, str], list[Point]] = defaultdict(list)
        for place, jobs in enumerate(by_night):
            for night in jobs:
                for row in night.rows:
                    self._points[row.case.workload, row.case.dialect].append(
                        Point(place, night, row)
                    )

    def figure(self, workload: str, dialect: str) -> Figure:
        points = self._points[workload, dialect]
        usual = usual_chunk_of(point.row.case for point in points)
        grouped: defaultdict[tuple[str, str], list[Point]] = defaultdict(list)
        for point in sorted(points, key=lambda point: point.row.case.size):
            grouped[point.night.platform, size_label(point.row.case, usual)].append(point)
        series = {key: Series(own, len(self._dates)) for key, own in grouped.items()}
        sizes = list(dict.fromkeys(size for _, size in series))
        margin = points[-1].night.margin
        values = {panel: _values(panel, list(series.values())) for panel in _PANELS}
        panels = [panel for panel in _PANELS if panel == "time" or values[panel]]
        legend = _legend(sizes, list(series.values()))
        figure, grid = _grid(workload_label(workload, dialect), panels, self._platforms, legend)
        for platform, column in zip(self._platforms, grid.T, strict=True):
            own = {sizes.index(size): s for (name, size), s in series.items() if name == platform}
            for panel, axes in zip(panels, column, strict=True):
                _frame(axes, panel, _limits(panel, values[panel], margin), margin, self._dates)
                for number, each in own.items():
                    _line(axes, each.figures[panel], series_look(number))
                self._annotate(axes, panel, list(own.values()))
        return figure

    def _annotate(self, axes: Axes, panel: str, series: Sequence[Series]) -> None:
        for place, reason in sorted({each for own in series for each in own.breaks}):
            axes.axvline(place - 0.5, color=INK, lw=0.9, ls=_BREAK_STYLES[reason])
        for point, mark, marked_panel in (each for own in series for each in own.marks):
            if marked_panel == panel:
                height, page = point.figures(panel)[0] or 1, self._page_of(point.night)
                axes.plot(point.place, height, url=f"../{page}", zorder=3, **_MARKS[mark])


def _input(row: Row) -> tuple[str, int | None]:
    return row.case.input_hash, row.drift.size if row.drift else None


def _values(panel: str, series: Sequence[Series]) -> list[float]:
    """All that a panel has to show, with the ends of the intervals."""
    figures = np.concatenate([each.figures[panel] for each in series])
    values: list[float] = figures[~np.isnan(figures)].tolist()
    return values


def _grid(
    title: str, panels: Sequence[str], platforms: Sequence[str], legend: dict[str, Line2D]
) -> tuple[Figure, Any]:
    top = 0.65 + 0.2 * math.ceil(len(legend) / _LEGEND_COLUMNS)
    heights = [_HEIGHTS[panel] for panel in panels]
    height = top + sum(heights)
    figure = Figure(figsize=(RowChart.WIDTH, height))
    figure.text(0.015, 1 - 0.27 / height, clipped(title), size=11, weight="bold")
    corner = (0.005, 1 - 0.3 / height)
    figure.legend(legend.values(), legend, loc=2, bbox_to_anchor=corner, ncols=_LEGEND_COLUMNS)
    edges = {"left": 0.085, "right": 0.96, "top": 1 - top / height, "bottom": 0.35 / height}
    layout = edges | {"wspace": 0.08, "hspace": 0.12, "height_ratios": heights}
    grid = figure.subplots(len(panels), len(platforms), squeeze=False, gridspec_kw=layout)
    for platform, axes in zip(platforms, grid[0], strict=True):
        axes.set_title(clipped(platform), size=9, y=1)
    return figure, grid


def _legend(sizes: Sequence[str], series: Sequence[Series]) -> dict[str, Line2D]:
    marks = {mark for each in series for _, mark, _ in each.marks}
    breaks = {reason for each in series for _, reason in each.breaks}
    looks: dict[str, dict[str, Any]] = {
        clipped(size, 28): series_look(n) | {"ms": 4} for n, size in enumerate(sizes)
    }
    looks |= {mark: look for mark, look in _MARKS.items() if mark in marks}
    for reason, style in _BREAK_STYLES.items():
        if reason in breaks:
            looks[reason] = {"color": INK, "lw": 0.9, "ls": style}
    return {label: Line2D([], [], **look) for label, look in looks.items()}


def _limits(panel: str, values: Sequence[float], margin: float) -> tuple[float, float]:
    """Wide enough for every interval, and for twice the margin around a ratio of 1."""
    if panel == "ms":
        low, high = min(values) / 1.1, max(values) * 1.1
    else:
        every = [1 / (1 + 2 * margin), 1 + 2 * margin, *values]
        low, high = min(every), max(every)
    room = (high / low) ** 0.06
    return low / room, high * room


def _frame(
    axes: Axes, panel: str, limits: tuple[float, float], margin: float, dates: Sequence[str]
) -> None:
    def date(place: float, _: object) -> str:
        return dates[int(place)] if place in range(len(dates)) else ""

    room = max(0.5, len(dates) / 50)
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
        axes.axhspan(1 - margin, 1 + margin, color=GREY, alpha=0.13, lw=0)


def _line(axes: Axes, figures: Any, look: dict[str, Any]) -> None:
    """`figures` has a value and the ends of its interval for each night."""
    values, lows, highs = figures.T
    places, missing = np.arange(len(values)), np.isnan(np.pad(values, 1, constant_values=np.nan))
    alone = missing[:-2] & missing[2:]  # with no neighbour, it gets neither a line nor a shade
    dotted = (alone | (len(values) <= _DOTTED_NIGHTS)).tolist()
    axes.plot(places, values, lw=1.1, ms=3, markevery=dotted, **look)
    if (has_interval := ~np.isnan(lows + highs)).any():
        axes.fill_between(places, lows, highs, fc=look["color"], alpha=0.2)
    if (bars := alone & has_interval).any():
        axes.vlines(places[bars], lows[bars], highs[bars], look["color"], alpha=0.4, lw=3)
