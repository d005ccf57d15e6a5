"""The tables of a profile."""

from collections.abc import Callable, Sequence

from feedbench.jobs.profile.hotspots import Hotspot, changes, hot_lines, hotspots
from feedbench.jobs.profile.model import Frame, Function, Profile
from feedbench.report.document import Cell, Column, Span, Table, Text
from feedbench.report.wording import NO_FIGURE, clipped
from feedbench.units import milliseconds, rough_size

#: From a function's place and a line, to the name of that line in the page's listings.
Anchor = Callable[[int, int], str]

_LEAST_CHANGE = 0.01  # of a parse; less is a few samples
_ROWS = 8
_LEAST_SHARE = 0.005
_LONGEST_SOURCE = 80


def top_spots(profile: Profile) -> list[Hotspot]:
    return [spot for spot in hotspots(profile)[:_ROWS] if spot.share >= _LEAST_SHARE]


def top_lines(profile: Profile) -> list[tuple[Frame, float]]:
    return [(frame, share) for frame, share in hot_lines(profile)[:_ROWS] if share >= _LEAST_SHARE]


def line_table(profile: Profile, anchor: Anchor) -> Table:
    rows: list[list[Text]] = [
        [
            f"{share:.1%}",
            short_place(function, line, f"#{anchor(place, line)}"),
            Span(clipped(function.text(line), _LONGEST_SOURCE), "code"),
        ]
        for (place, line), share in top_lines(profile)
        for function in [profile.functions[place]]
    ]
    return Table([*_right("Share"), "Line", Column("Source", wraps=True)], rows)


def function_table(profile: Profile, anchor: Anchor, narrow: bool) -> Table:
    uncounted = NO_FIGURE if profile.is_python else ""  # an empty column is left out

    def row(spot: Hotspot) -> list[Text]:
        function, link = spot.function, f"#{anchor(spot.place, spot.line)}"
        return [
            function.plain_name if narrow else function.name,
            f"{spot.share:.1%}",
            f"{spot.total_share:.1%}",
            milliseconds(spot.seconds),
            f"{function.counts.calls:,}" if function.counts.calls else uncounted,
            short_place(function, spot.line)
            if narrow
            else Span(function.where(spot.line), link=link),
            spot.caller.name if spot.caller and not narrow else "",
        ]

    columns = ["Function", *_right("Own", "With calls", "ms", "Calls"), "Where", "Called from"]
    return Table(columns, list(map(row, top_spots(profile))))


def change_table(before: Profile, after: Profile) -> Table:
    noise = _LEAST_CHANGE * max(before.seconds, after.seconds)
    found = changes(before, after)
    notable = found[:1] + [
        change
        for change in found[1:]
        if abs(change.seconds[1] - change.seconds[0]) >= noise or len(set(change.calls)) > 1
    ]
    rows = [
        [
            change.function.name,
            f"{(new - old) * 1000:+z,.2f}".replace("-", "−"),
            f"{old * 1000:,.2f} → {new * 1000:,.2f}",
            "{:,} → {:,}".format(*change.calls) if any(change.calls) else "",
            change.function.file,
        ]
        for change in notable[:_ROWS]
        for old, new in [change.seconds]
    ]
    return Table(["What changed", *_right("By, ms", "Own ms", "Calls"), "File"], rows)


def stream_table(profiles: Sequence[Profile], characters: int) -> Table:
    """A column for each target, and a row for each figure that is known of any."""
    columns = [_stream_figures(profile, characters) for profile in profiles]
    names = dict.fromkeys(name for column in sorted(columns, key=len)[::-1] for name in column)
    rows = [[name, *(column.get(name, NO_FIGURE) for column in columns)] for name in names]
    return Table(["Memory and streaming", *_right(*(each.target for each in profiles))], rows)


def listing(profile: Profile, place: int, anchor: Anchor) -> Table:
    """A function's source, shaded by time."""
    function, shares = profile.functions[place], dict(hot_lines(profile))
    rows = []
    for line, text in enumerate(function.source or ["(no source)"], function.line):
        share = shares.get(Frame(place, line), 0)
        figure = Cell(f"{share:6.1%}" if share else " " * 6, share**0.5, anchor(place, line))
        rows.append([figure, *(Cell(t, share**0.5) for t in (Span(f"{line:4}", "quiet"), text))])
    return Table([*_right("Share", "Line"), "Source"], rows, listing=True)


def short_place(function: Function, line: int, link: str | None = None) -> Span:
    """Without its folders."""
    return Span(function.where(line).rpartition("/")[2], link=link)


def duration(seconds: float) -> str:
    if seconds >= 1e-3:
        return f"{milliseconds(seconds)} ms"
    return f"{seconds * 1e6:.{2 if seconds < 1e-5 else 0}f} µs"


def _right(*headings: str) -> list[str | Column]:
    return [Column(heading, right=True) for heading in headings]


def _stream_figures(profile: Profile, characters: int) -> dict[str, str]:
    figures = {}
    if allocated := profile.allocated_along:
        figures["Parser's peak allocation"] = rough_size(max(allocated), "B")
        figures["in bytes a character of input"] = f"{max(allocated) / max(characters, 1):,.2f}"
    figures["Process's peak resident size"] = rough_size(profile.resident_peak, "B")
    figures["before it had the input"] = rough_size(profile.resident_after_import, "B")
    if latency := profile.latency:
        figures["Median feed"] = duration(latency.median)
        figures["p99 feed"] = duration(latency.p99)
        figures["Worst feed"] = duration(latency.worst)
        figures["at character"] = f"{latency.worst_at:,}"
    if profile.most_held_back is not None:
        figures["Most characters held back"] = f"{profile.most_held_back:,}"
    return figures
