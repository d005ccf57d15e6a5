"""The look that all plots share, and their two file formats."""

import io
import math
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from feedbench.report.document import Plot
from feedbench.report.wording import clipped

INK, GREY, RULE = "#1f2328", "#6e7781", "#e3e6ea"
VERDICT_COLOURS = {"faster": "#00785a", "slower": "#c4450a", "same": GREY, "unsure": "#b8860b"}
# Told apart by people with any common colour blindness, and by shape in print.
_COLOURS = ("#59636e", "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9")
_MARKERS = "osD^vPX*"
_STYLE: Any = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,  # a label may hold dollar signs
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "legend.frameon": False,
    "svg.hashsalt": "feedbench",  # the same result gives the same file
}
_DOTS_PER_INCH = 150
_MAX_PIXELS = 20_000


def images(plot: Plot) -> dict[str, bytes]:
    """By their files' suffixes."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a label may be in any script
        figure, files = plot.draw(), {"svg": io.BytesIO()}
        figure.savefig(files["svg"], format="svg", metadata={"Date": None})
        if plot.png:
            resolution = min(_DOTS_PER_INCH, _MAX_PIXELS / figure.get_figheight())
            figure.savefig(files.setdefault("png", io.BytesIO()), format="png", dpi=resolution)
    return {suffix: file.getvalue() for suffix, file in files.items()}


def series_look(number: int) -> dict[str, Any]:
    """The colour and marker of the target at this place in a result."""
    return {"color": _COLOURS[number % len(_COLOURS)], "marker": _MARKERS[number % len(_MARKERS)]}


def log_ticks(axis: Axis, limits: tuple[float, float], suffix: str = "") -> None:
    """Plain numbers on a logarithmic axis, however much or little it spans."""
    decades = math.log10(limits[1] / limits[0])
    steps = (1, 2, 5) if decades < 2.5 else (1,)
    axis.set_major_locator(MaxNLocator(6) if decades < 0.7 else LogLocator(subs=steps))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.6g}{suffix}"))


class RowChart:
    """Panels side by side that share labelled rows.

    Laid out in inches by hand, because Matplotlib's layout engines draw everything twice.
    """

    WIDTH = 9.5
    _LEGEND_COLUMNS = 4

    def __init__(
        self,
        title: str,
        rows: Sequence[str],
        *,
        series: Sequence[str] = (),
        panels: int = 1,
        row_height: float = 0.27,
        right: float = 0.3,
    ) -> None:
        rows = [clipped(row) for row in rows]
        left = 0.3 + 0.07 * max(map(len, rows))
        top = 0.5 + 0.22 * math.ceil(len(series) / self._LEGEND_COLUMNS) + 0.2 * (panels > 1)
        height = top + row_height * len(rows) + 0.6
        self.figure = Figure(figsize=(self.WIDTH, height))
        self.figure.text(0.015, 1 - 0.27 / height, clipped(title, 100), size=11, weight="bold")
        edges = {"left": left / self.WIDTH, "right": 1 - right / self.WIDTH, "wspace": 0.08}
        edges |= {"top": 1 - top / height, "bottom": 0.6 / height}
        self.panels: list[Axes] = list(
            self.figure.subplots(1, panels, squeeze=False, gridspec_kw=edges)[0]
        )
        for axes in self.panels:
            axes.set(ylim=(len(rows) - 0.5, -0.5), yticks=[])
            axes.spines.left.set_visible(False)
            axes.grid(axis="x")
            stripes = range(0, len(rows), 2)
            axes.hlines(stripes, 0, 1, "#f6f8fa", lw=row_height * 72, zorder=0, **across(axes))
        for number, row in enumerate(rows):
            self.panels[0].text(
                -0.01, number, row, ha="right", va="center", **across(self.panels[0])
            )
        if series:
            self.figure.legend(
                [Line2D([], [], linestyle="", **series_look(n)) for n in range(len(series))],
                [clipped(name, 28) for name in series],
                loc="upper left",
                bbox_to_anchor=(0.005, 1 - 0.3 / height),
                ncols=self._LEGEND_COLUMNS,
                handletextpad=0.2,
            )


def across(axes: Axes) -> dict[str, Any]:
    """Places things by their row and by their share of the panel's width."""
    return {"transform": axes.get_yaxis_transform()}
