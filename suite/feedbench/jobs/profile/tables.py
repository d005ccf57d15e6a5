"""A stored profile, worded once. The terminal, Markdown and HTML add only their syntax."""

from dataclasses import dataclass

from feedbench.jobs.profile.hotspots import Hotspot, changes, hot_lines, hotspots
from feedbench.jobs.profile.records import Profile, Profiles
from feedbench.report.studies import Grid
from feedbench.report.table import NO_FIGURE
from feedbench.units import milliseconds, rough_size

_LEAST_CHANGE = 0.01  # of a parse; less is a few samples
_ROWS = 8
_LEAST_SHARE = 0.005
_LONGEST_SOURCE = 80


@dataclass(frozen=True)
class Section:
    """One target's findings. Each `links` has the function's place and a line, for each row."""

    profile: Profile
    headline: str
    functions: Grid
    function_links: list[tuple[int, int]]
    lines: Grid
    line_links: list[tuple[int, int]]


def section(profile: Profile) -> Section:
    spots = [spot for spot in hotspots(profile)[:_ROWS] if spot.share >= _LEAST_SHARE]
    lines = [(frame, share) for frame, share in hot_lines(profile)[:_ROWS] if share >= _LEAST_SHARE]
    line_rows = [
        [f"{share:.1%}", f"{function.file}:{line}", function.name, _short(function.text(line))]
        for (place, line), share in lines
        for function in [profile.functions[place]]
    ]
    headings = ["Own>", "With calls>", "ms>", "Calls>", "Function", "Where", "Called from"]
    return Section(
        profile,
        _headline(profile, spots),
        Grid(headings, list(map(_function_row, spots))),
        [(spot.place, spot.line) for spot in spots],
        Grid(["Share>", "Where", "Function", "Source"], line_rows),
        [frame for frame, _ in lines],
    )


def change_grid(before: Profile, after: Profile) -> Grid:
    noise = _LEAST_CHANGE * max(before.seconds, after.seconds)
    found = changes(before, after)
    notable = found[:1] + [
        change
        for change in found[1:]
        if abs(change.seconds[1] - change.seconds[0]) >= noise or len(set(change.calls)) > 1
    ]
    rows = [
        [
            f"{(new - old) * 1000:+z,.2f}".replace("-", "−"),
            f"{old * 1000:,.2f} → {new * 1000:,.2f}",
            "{:,} → {:,}".format(*change.calls),
            change.function.name,
            change.function.file,
        ]
        for change in notable[:_ROWS]
        for old, new in [change.seconds]
    ]
    return Grid(["Change, ms>", "Own ms>", "Calls>", "Function", "File"], rows)


def stream_grid(stored: Profiles) -> Grid:
    """A column for each target."""
    columns = [_stream_figures(profile, stored.cases[0].characters) for profile in stored.profiles]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]] if columns else []
    return Grid(["Memory and streaming", *(f"{p.target}>" for p in stored.profiles)], rows)


def duration(seconds: float) -> str:
    if seconds >= 1e-3:
        return f"{milliseconds(seconds)} ms"
    return f"{seconds * 1e6:.{2 if seconds < 1e-5 else 0}f} µs"


def _stream_figures(profile: Profile, characters: int) -> dict[str, str]:
    latency, allocated, held = profile.latency, max(profile.allocated_along), profile.held_along
    return {
        "Parser's peak allocation": rough_size(allocated, "B"),
        "  in bytes a character of input": f"{allocated / characters:,.2f}",
        "Process's peak resident size": rough_size(profile.resident_peak, "B"),
        "  before it had the input": rough_size(profile.resident_after_import, "B"),
        "Median feed": duration(latency.median),
        "p99 feed": duration(latency.p99),
        "Worst feed": duration(latency.worst),
        "  at character": f"{latency.worst_at:,}",
        "Most characters held back": f"{max(held):,}" if held else NO_FIGURE,
    }


def _headline(profile: Profile, spots: list[Hotspot]) -> str:
    took = f"{profile.target} takes {duration(profile.seconds)} a parse"
    if not spots:
        return f"{took}, none of it in Python functions of its own."
    spot = spots[0]
    caller = f", called from {spot.caller.name}" if spot.caller else ""
    return f"{took}, {spot.share:.0%} of it in {spot.function.name}{caller}."


def _function_row(spot: Hotspot) -> list[str]:
    return [
        f"{spot.share:.1%}",
        f"{spot.total_share:.1%}",
        milliseconds(spot.seconds),
        f"{spot.function.counts.calls:,}",
        spot.function.name,
        f"{spot.function.file}:{spot.line}",
        spot.caller.name if spot.caller else "",
    ]


def _short(source: str) -> str:
    return source if len(source) <= _LONGEST_SOURCE else source[: _LONGEST_SOURCE - 1] + "…"
