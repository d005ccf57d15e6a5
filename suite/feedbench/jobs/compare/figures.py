"""Draws the plots that `plots` names."""

import math
import statistics
from collections.abc import Iterable, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from feedbench.analysis.comparison import Timing, timings
from feedbench.jobs.compare.cells import PlaceColumns
from feedbench.jobs.compare.model import Place, Row
from feedbench.report.drawing import (
    GREY,
    INK,
    VERDICT_COLOURS,
    RowChart,
    across,
    log_ticks,
    series_look,
)
from feedbench.report.wording import factor
from feedbench.result.model import Result
from feedbench.units import long_size

_FURTHEST_WHISKER = 2  # times its estimate; one wild interval must not squash all the others
_MOST_PANELS = 4
_ROUND_FACTORS = (1.01, 1.02, 1.05, 1.1, 1.2, 1.5, 2, 3, 5, 10, 20, 50, 100, 300, 1e3, 1e4, 1e5)


def ratios(result: Result, rows: Sequence[Row], title: str) -> Figure:
    keys, several = _keys(result), len(result.candidates) > 1
    labels = [keys.label(row.place) + (f", {row.target}" if several else "") for row in rows]
    chart = RowChart(title, labels, right=1.2)
    axes, margin = chart.panels[0], result.plan.margin
    reach = [1 - margin, 1 + margin]
    for line, row in enumerate(rows):
        colour, words = VERDICT_COLOURS.get(str(row.verdict), GREY), str(row.verdict)
        if row.estimate:
            ratio, low, high = row.estimate
            words = factor(ratio) if row.verdict in ("faster", "slower") else words
            ends = [low or ratio, high or ratio]
            axes.plot([*ends, ratio], [line] * 3, "o-", color=colour, ms=4.5, markevery=[2])
            reach += [
                max(ends[0], ratio / _FURTHEST_WHISKER),
                min(ends[1], ratio * _FURTHEST_WHISKER),
            ]
        elif row.lacks_baseline:
            words = "no baseline"
        axes.text(1.015, line, words, color=colour, va="center", **across(axes))
    axes.axvspan(1 - margin, 1 + margin, color=GREY, alpha=0.16, lw=0)
    axes.axvline(1, color=INK, lw=0.8)
    limits = _padded(reach)
    axes.set(xscale="log", xlim=limits)
    _factor_ticks(axes, limits)
    axes.set_xlabel(f"Lines are intervals; the band is the {margin * 100:g}% margin.")
    return chart.figure


def medians(result: Result, rows: Sequence[Row], title: str) -> Figure:
    measured, labels = _measured(result, rows), [target.label for target in result.targets]
    sizes = sorted({row.place.size for row in rows})
    abreast = len(sizes) <= _MOST_PANELS
    keys = _keys(result, sizes=not abreast)
    lines = list(dict.fromkeys(keys.label(row.place) for row in rows))
    panels = [[size] for size in sizes] if abreast else [sizes]
    chart = RowChart(title, lines, series=labels, panels=len(panels), row_height=_height(labels))
    limits = _padded(timing.median * 1000 for timing in measured if timing.median)
    for axes, own_sizes in zip(chart.panels, panels, strict=True):
        for number, label in enumerate(labels):
            own = [t for t in measured if t.target == label and t.case.size in own_sizes]
            places = [lines.index(keys.label(Place.of(t.case))) for t in own]
            apart = [place + _offset(number, labels) for place in places]
            times = [timing.median * 1000 for timing in own if timing.median]
            axes.plot(times, apart, ls="", ms=5, **series_look(number))
        axes.set(xscale="log", xlim=limits, xlabel="milliseconds")
        if len(panels) > 1:
            axes.set_title(long_size(own_sizes[0]), size=9, y=1)
        log_ticks(axes.xaxis, limits)
    return chart.figure


def samples(result: Result, rows: Sequence[Row], title: str) -> Figure:
    line_of = {place: line for line, place in enumerate(dict.fromkeys(r.place for r in rows))}
    measured, labels = _measured(result, rows), [target.label for target in result.targets]
    lines = list(map(_keys(result).label, line_of))
    chart = RowChart(title, lines, series=labels, row_height=_height(labels))
    axes = chart.panels[0]
    for number, label in enumerate(labels):
        excesses, places = [], []
        for timing in (each for each in measured if each.target == label):
            times = timing.by_round.values()
            median = statistics.median(times)
            excesses += [100 * (seconds / median - 1) for seconds in times]
            places += [line_of[Place.of(timing.case)] + _offset(number, labels)] * len(times)
        axes.plot(excesses, places, ls="", ms=3.5, alpha=0.6, **series_look(number))
    axes.axvline(0, color=INK, lw=0.8)
    axes.set_xlabel("percent above the median")
    return chart.figure


def _factor_ticks(axes: Axes, limits: tuple[float, float]) -> None:
    """Round factors on both sides of no change, far enough apart for their words."""
    room, ticks = math.log(limits[1] / limits[0]) / 6.5, {1.0: "no change"}
    for power, word in ((-1, "faster"), (1, "slower")):
        last = 1.0
        for step in _ROUND_FACTORS:
            if math.log(step / last) >= room and limits[0] <= step**power <= limits[1]:
                ticks[step**power], last = f"{step:,g}× {word}", step
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.minorticks_off()


def _keys(result: Result, sizes: bool = True) -> PlaceColumns:
    return PlaceColumns([Place.of(case) for case in result.cases], sizes=sizes)


def _measured(result: Result, rows: Sequence[Row]) -> list[Timing]:
    places = {row.place for row in rows}
    return [t for t in timings(result).values() if t.median and Place.of(t.case) in places]


def _height(labels: list[str]) -> float:
    return 0.2 + 0.05 * len(labels)


def _offset(number: int, labels: list[str]) -> float:
    """Keeps targets with equal times from hiding each other."""
    return 0.7 * ((number + 0.5) / len(labels) - 0.5)


def _padded(values: Iterable[float]) -> tuple[float, float]:
    ordered = sorted(values)
    room = max((ordered[-1] / ordered[0]) ** 0.05, 1.01)
    return ordered[0] / room, ordered[-1] * room
