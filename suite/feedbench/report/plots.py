"""A result's three plots: ratios with their intervals, medians by size, and the samples."""

from collections.abc import Iterable

from feedbench.analysis.comparison import Timing, comparisons, timings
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
    series_look,
)
from feedbench.report.table import change_text, workload_label
from feedbench.result.model import Result
from feedbench.sampling.records import Case
from feedbench.units import long_size

_FURTHEST_WHISKER = 2  # times its estimate; one wild interval must not squash all the others


def result_plots(result: Result) -> list[Plot]:
    measured = [timing for timing in timings(result).values() if timing.by_round]
    if not measured:
        return []
    with plot_style():
        ratios = [_ratios(result)] if result.candidates else []
        return [*ratios, _medians(result, measured), _samples(result, measured)]


def _ratios(result: Result) -> Plot:
    found, several = comparisons(result), len(result.candidates) > 1
    rows = [_case_label(each.case, result) + f", {each.target}" * several for each in found]
    subject = "Time" if several else f"Time of {result.candidates[0].label}"
    chart = RowChart(f"{subject} relative to {result.baseline.label}", rows, right=1.35)
    axes, margin = chart.panels[0], result.plan.margin
    reach = [1 - margin, 1 + margin]
    for row, each in enumerate(found):
        colour = VERDICT_COLOURS.get(each.verdict, GREY)
        words = f"{change_text(each.estimate, each.verdict)[0]} {each.verdict}".strip()
        axes.text(1.015, row, words, color=colour, va="center", **across(axes))
        if each.estimate:
            ratio, low, high = each.estimate
            ends = [low or ratio, high or ratio]
            axes.plot(ends, [row, row], color=colour, lw=1.6)
            axes.plot(ratio, row, "o", color=colour, markersize=4.5)
            reach += [
                max(ends[0], ratio / _FURTHEST_WHISKER),
                min(ends[1], ratio * _FURTHEST_WHISKER),
            ]
    axes.axvspan(1 - margin, 1 + margin, color=GREY, alpha=0.16, lw=0)
    axes.axvline(1, color=INK, lw=0.8)
    limits = _padded(reach)
    axes.set(xscale="log", xlim=limits)
    log_ticks(axes.xaxis, limits, "×")
    axes.set_xlabel(
        f"Left is faster. Lines are intervals; the band is the {margin * 100:g}% margin."
    )
    return finished(chart.figure, "ratios", "Ratios and their intervals")


def _medians(result: Result, measured: list[Timing]) -> Plot:
    rows = list(dict.fromkeys(workload_label(case, result) for case in result.cases))
    sizes = sorted({case.size for case in result.cases})
    labels = [target.label for target in result.targets]
    title = "Median time for one parse"
    chart = RowChart(title, rows, series=labels, panels=len(sizes), row_height=_row_height(labels))
    limits = _padded(_median_ms(timing) for timing in measured)
    for axes, size in zip(chart.panels, sizes, strict=True):
        for number, label in enumerate(labels):
            own = [t for t in measured if t.target == label and t.case.size == size]
            places = [rows.index(workload_label(t.case, result)) for t in own]
            places_apart = [place + _offset(number, labels) for place in places]
            axes.plot(list(map(_median_ms, own)), places_apart, ls="", ms=5, **series_look(number))
        axes.set(xscale="log", xlim=limits, xlabel="milliseconds")
        axes.set_title(long_size(size), size=9, y=1)
        log_ticks(axes.xaxis, limits)
    return finished(chart.figure, "medians", "Medians by size")


def _samples(result: Result, measured: list[Timing]) -> Plot:
    row_of = {case: row for row, case in enumerate(result.cases)}
    labels = [target.label for target in result.targets]
    rows = [_case_label(case, result) for case in row_of]
    title = "Every sample against its own median"
    chart = RowChart(title, rows, series=labels, row_height=_row_height(labels))
    axes = chart.panels[0]
    for number, label in enumerate(labels):
        points = [
            (100 * (seconds * 1000 / _median_ms(timing) - 1), row_of[timing.case])
            for timing in measured
            if timing.target == label
            for seconds in timing.by_round.values()
        ]
        places = [row + _offset(number, labels) for _, row in points]
        axes.plot([x for x, _ in points], places, ls="", ms=3.5, alpha=0.6, **series_look(number))
    axes.axvline(0, color=INK, lw=0.8)
    axes.set_xlabel("percent above the median")
    return finished(chart.figure, "samples", "Samples")


def _case_label(case: Case, result: Result) -> str:
    return f"{workload_label(case, result)}, {long_size(case.size)}"


def _median_ms(timing: Timing) -> float:
    assert timing.median
    return timing.median * 1000


def _row_height(labels: list[str]) -> float:
    return 0.2 + 0.05 * len(labels)


def _offset(number: int, labels: list[str]) -> float:
    """Keeps targets with equal times from hiding each other."""
    return 0.7 * ((number + 0.5) / len(labels) - 0.5)


def _padded(values: Iterable[float]) -> tuple[float, float]:
    ordered = sorted(values)
    room = max((ordered[-1] / ordered[0]) ** 0.05, 1.01)
    return ordered[0] / room, ordered[-1] * room
