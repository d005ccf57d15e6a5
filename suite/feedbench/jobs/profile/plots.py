"""A parse from its first character to its last: feed times, text held back and memory."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

from feedbench.jobs.profile.model import Profile
from feedbench.report.drawing import RowChart, log_ticks, series_look
from feedbench.report.wording import clipped

_TITLES = (
    "One feed, in microseconds: the median of each stretch as a line, its worst as a dot",
    "Characters held back",
    "The parser's allocation, in KiB",
)
_SHORTEST_FEED = 1e-8  # a clock may not tick during one
_THOUSANDS = "{:,.10g}"


def stream_figure(profiles: Sequence[Profile], labels: Sequence[str]) -> Figure:
    """`labels` has every target of the result, for each to keep its colour."""
    numbers = [labels.index(profile.target) for profile in profiles]
    figure = Figure(figsize=(RowChart.WIDTH, 7))
    edges = {"left": 0.08, "right": 0.97, "top": 0.91, "bottom": 0.08, "hspace": 0.3}
    panels = list(figure.subplots(3, sharex=True, height_ratios=[2, 1, 1], gridspec_kw=edges))
    for profile, number in zip(profiles, numbers, strict=True):
        _draw(panels, profile, number)
    _frame(panels)
    handles = [Line2D([], [], ms=4, **series_look(number)) for number in numbers]
    figure.legend(handles, [clipped(labels[n]) for n in numbers], loc="upper left", ncols=2)
    return figure


def _draw(panels: list[Axes], profile: Profile, number: int) -> None:
    def microseconds(series: list[float]) -> list[float]:
        return [max(seconds, _SHORTEST_FEED) * 1e6 for seconds in series]

    def places(series: list[int]) -> list[int]:
        """Each instrument had its own text, which may have taken a few feeds more or less."""
        return [along[((n + 1) * len(along) - 1) // len(series)] for n in range(len(series))]

    assert profile.latency
    times, held, memory = panels
    along, look = profile.latency.characters_along, series_look(number)
    # The first is wider, so that two equal lines both show.
    line = {"color": look["color"], "lw": 1.2 if number else 2.2}
    times.plot(along, microseconds(profile.latency.median_along), **line)
    times.plot(along, microseconds(profile.latency.worst_along), ls="", ms=2.5, alpha=0.6, **look)
    if profile.held_along:
        held.plot(places(profile.held_along), profile.held_along, **line)
    if allocated := profile.allocated_along:
        memory.plot(places(allocated), [size / 1024 for size in allocated], **line)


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
