"""A parse from its first character to its last: feed times, text held back and memory."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

from feedbench.jobs.profile.records import Profile, Profiles
from feedbench.report.drawing import (
    Plot,
    RowChart,
    clipped,
    finished,
    log_ticks,
    plot_style,
    series_look,
)

_TITLES = (
    "One feed, in microseconds: the median of each stretch as a line, its worst as a dot",
    "Characters held back",
    "The parser's allocation, in KiB",
)
_SHORTEST_FEED = 1e-8  # a clock may not tick during one
_THOUSANDS = "{:,.10g}"


def stream_plots(stored: Profiles) -> list[Plot]:
    if not stored.profiles:
        return []
    labels = [target.label for target in stored.targets]
    numbers = [labels.index(profile.target) for profile in stored.profiles]
    with plot_style():
        figure = Figure(figsize=(RowChart.WIDTH, 7))
        edges = {"left": 0.08, "right": 0.97, "top": 0.91, "bottom": 0.08, "hspace": 0.3}
        panels = list(figure.subplots(3, sharex=True, height_ratios=[2, 1, 1], gridspec_kw=edges))
        for profile, number in zip(stored.profiles, numbers, strict=True):
            _draw(panels, profile, number)
        _frame(panels)
        handles = [Line2D([], [], ms=4, **series_look(number)) for number in numbers]
        figure.legend(handles, [clipped(labels[n]) for n in numbers], loc="upper left", ncols=2)
        return [finished(figure, "stream", "Along the stream")]


def _draw(panels: list[Axes], profile: Profile, number: int) -> None:
    def microseconds(series: list[float]) -> list[float]:
        return [max(seconds, _SHORTEST_FEED) * 1e6 for seconds in series]

    times, held, memory = panels
    along, look = profile.latency.characters_along, series_look(number)
    # The first is wider, so that two equal lines both show.
    line = {"color": look["color"], "lw": 1.2 if number else 2.2}
    times.plot(along, microseconds(profile.latency.median_along), **line)
    times.plot(along, microseconds(profile.latency.worst_along), ls="", ms=2.5, alpha=0.6, **look)
    if profile.held_along:
        held.plot(along, profile.held_along, **line)
    memory.plot(along, [size / 1024 for size in profile.allocated_along], **line)


def _frame(panels: list[Axes]) -> None:
    times, *others = panels
    times.set_yscale("log")
    log_ticks(times.yaxis, times.get_ylim())
    for axes in others:
        axes.set_ylim(0, max(axes.get_ylim()[1] * 1.05, 1))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: _THOUSANDS.format(value)))
    for axes, title in zip(panels, _TITLES, strict=True):
        axes.set_title(title, size=9, weight="bold", loc="left", y=1)
        axes.grid()
    panels[-1].xaxis.set_major_formatter(FuncFormatter(lambda value, _: _THOUSANDS.format(value)))
    panels[-1].set_xlabel("characters that have arrived")
