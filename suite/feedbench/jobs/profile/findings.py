"""A stored `profile` result as tables, as data and as files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich.console import Group, RenderableType

from feedbench.analysis.notes import problem_text
from feedbench.errors import Exit
from feedbench.jobs.profile import exports, tables
from feedbench.jobs.profile.hotspots import changes, hot_lines, hotspots
from feedbench.jobs.profile.records import Function, Profile, Profiles
from feedbench.report import pages, studies
from feedbench.report.output import Report
from feedbench.report.terminal import plain
from feedbench.result.folder import slug, write_whole
from feedbench.units import long_size, short_size

_METHOD = (
    "One process for each target, and separate parses for each instrument. The time is the least"
    " of the checked parses, with no profiler; py-spy's samples divide it among functions and"
    " lines, and cProfile counts the calls. Allocation is what tracemalloc sees while events are"
    " passed on and not kept. A feed's time is its least in several parses; finish counts as one."
)


def report(stored: Profiles) -> Report:
    values = _page_values(stored)
    spots = [row for profile in stored.profiles for row in _hotspot_rows(profile)]
    document = {
        "workload": stored.cases[0].workload,
        "size": stored.cases[0].size,
        "characters": stored.cases[0].characters,
        "partial": not stored.complete,
        "hotspots": sorted(spots, key=lambda row: -row["share"]),
        "lines": [row for profile in stored.profiles for row in _line_rows(profile)],
        "changes": list(_change_rows(*stored.profiles)) if values["changes"] else [],
        "targets": list(map(_target_row, stored.profiles)),
        "problems": [
            {"target": each.cell.target, "verdict": each.kind, "message": each.message}
            for each in stored.problems
        ],
        "notes": values["notes"],
    }
    markdown = pages.render("profile.md", **values)
    return Report(Group(*_view(values)), markdown, document, document["hotspots"])


def write(folder: Path, stored: Profiles) -> None:
    from feedbench.jobs.profile.plots import stream_plots  # slow to import, so not before the table

    values, plots = _page_values(stored), stream_plots(stored)
    details = []
    for number, profile in enumerate(stored.profiles, 1):
        shown = values["sections"][number - 1]
        listed = dict.fromkeys(place for place, _ in shown.line_links + shown.function_links)
        boxes = exports.flame_boxes(profile)
        files = {"pstats": exports.pstats_file(profile)} if profile.functions else {}
        if boxes:
            files["speedscope.json"] = exports.speedscope_file(profile)
            files["flame.svg"] = pages.render("flame.html", boxes=boxes, listed=()).encode()
        named = {f"{number}-{slug(profile.target)}.{end}": data for end, data in files.items()}
        for name, content in named.items():
            write_whole(folder / name, content)
        shares = dict(hot_lines(profile))
        details.append({"boxes": boxes, "listed": listed, "shares": shares, "files": list(named)})
    html = pages.render("profile.html", plots=plots, details=details, **values)
    report(stored).write(folder, html, plots)


def exit_code(stored: Profiles) -> Exit:
    failed = any(problem.kind != "unsupported" for problem in stored.problems)
    return Exit.TARGET_FAILED if failed else Exit.DONE


def _page_values(stored: Profiles) -> dict[str, Any]:
    case, profiles = stored.cases[0], stored.profiles
    options = [word for name in stored.plan.workloads for word in ("-w", name)]
    corpus = stored.plan.corpus
    options += ["--corpus", corpus] if corpus else ["--size", short_size(case.size)]
    options += ["--chunk", case.chunk]
    targets = " → ".join(target.label for target in stored.targets)
    return {
        "title": f"{targets} on {case.workload}, {long_size(case.size)}",
        "warning": "" if stored.complete else "Partial result: the run was stopped.",
        "notes": [*map(problem_text, stored.problems), *_notes(profiles)],
        "changes": tables.change_grid(*profiles) if len(profiles) == 2 else None,
        "sections": list(map(tables.section, profiles)),
        "stream": tables.stream_grid(stored),
        "facts": studies.facts(stored, f"Chunks: {case.chunk}. {_METHOD}"),
        "command": studies.command("profile", stored, options),
    }


def _notes(profiles: list[Profile]) -> Iterator[str]:
    for profile in profiles:
        if profile.unsampled:
            yield (
                f"{profile.target} has no lines or flame graph, and its shares come from cProfile,"
                f" which overstates small functions. {profile.unsampled}"
            )
        if profile.held_along is None:
            yield f"What {profile.target} holds back is unknown: its adapter needs whole turns."


def _view(values: dict[str, Any]) -> Iterator[RenderableType]:
    yield plain(values["title"], "bold")
    if values["warning"]:
        yield plain(values["warning"], "bold yellow")
    if values["changes"]:
        yield from ("", plain("What changed", "bold"), values["changes"].view())
    for section in values["sections"]:
        yield from ("", plain(section.headline, "bold"))
        for grid in (section.functions, section.lines):
            yield from (grid.view(), "") if grid.rows else ()
    if values["sections"]:
        yield values["stream"].view()
    yield from map(plain, values["notes"])


def _place(function: Function) -> dict[str, Any]:
    return {"function": function.plain_name, "qualified_name": function.name, "file": function.file}


def _hotspot_rows(profile: Profile) -> Iterator[dict[str, Any]]:
    for spot in hotspots(profile):
        yield {
            "target": profile.target,
            **_place(spot.function),
            "line": spot.line,
            "share": spot.share,
            "total_share": spot.total_share,
            "ms": round(spot.seconds * 1000, 6),
            "calls": spot.function.counts.calls,
            "called_from": spot.caller and spot.caller.name,
        }


def _line_rows(profile: Profile) -> Iterator[dict[str, Any]]:
    for (place, line), share in hot_lines(profile):
        function = profile.functions[place]
        found = {"line": line, "share": share, "source": function.text(line)}
        yield {"target": profile.target} | _place(function) | found


def _change_rows(before: Profile, after: Profile) -> Iterator[dict[str, Any]]:
    for change in changes(before, after):
        yield _place(change.function) | {
            "before_ms": round(change.seconds[0] * 1000, 6),
            "after_ms": round(change.seconds[1] * 1000, 6),
            "before_calls": change.calls[0],
            "after_calls": change.calls[1],
        }


def _target_row(profile: Profile) -> dict[str, Any]:
    latency = profile.latency
    return {
        "target": profile.target,
        "parse_ms": round(profile.seconds * 1000, 6),
        "profiler": "py-spy" if profile.stacks else "cProfile",
        "samples": sum(stack.samples for stack in profile.stacks),
        "peak_allocated_bytes": max(profile.allocated_along),
        "peak_resident_bytes": profile.resident_peak,
        "resident_after_import_bytes": profile.resident_after_import,
        "feeds": latency.feeds,
        "median_feed_ms": round(latency.median * 1000, 6),
        "p99_feed_ms": round(latency.p99 * 1000, 6),
        "worst_feed_ms": round(latency.worst * 1000, 6),
        "worst_feed_at": latency.worst_at,
        "most_held_back": max(profile.held_along) if profile.held_along else None,
    }
