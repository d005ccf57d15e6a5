"""A stored `profile` result for programs."""

from collections.abc import Iterator, Sequence
from typing import Any

from feedbench.jobs.profile.hotspots import changes, hot_lines, hotspots, own_seconds
from feedbench.jobs.profile.model import Function, Profile, Profiles, is_go


def profile_data(stored: Profiles, notes: Sequence[str]) -> dict[str, Any]:
    first, dialects = stored.cases[0], {case.name: case.dialect for case in stored.cases}
    spots = [row for profile in stored.profiles for row in _hotspot_rows(profile)]
    groups = ([p for p in stored.profiles if p.dialect == case.dialect] for case in stored.cases)
    return {
        "workload": first.workload,
        "size": first.size,
        "characters": first.characters,
        "partial": not stored.complete,
        "hotspots": sorted(spots, key=lambda row: -row["share"]),
        "lines": [row for profile in stored.profiles for row in _line_rows(profile)],
        "changes": [row for pair in groups if len(pair) == 2 for row in _change_rows(*pair)],
        "targets": [_target_row(stored, profile) for profile in stored.profiles],
        "problems": [
            {
                "target": cell.target,
                "verdict": fault.kind,
                "message": fault.message,
                "dialect": dialects.get(cell.case),
                "blame": fault.blame,
            }
            for cell, fault in stored.faults
        ],
        "notes": list(notes),
    }


def _ms(seconds: float) -> float:
    return round(seconds * 1000, 6)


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
            "ms": _ms(spot.seconds),
            "calls": spot.function.counts.calls or None,
            "called_from": spot.caller and spot.caller.name,
            "dialect": profile.dialect,
        }


def _line_rows(profile: Profile) -> Iterator[dict[str, Any]]:
    for (place, line), share in hot_lines(profile):
        function = profile.functions[place]
        found = {"line": line, "share": share, "source": function.text(line)}
        yield {"target": profile.target} | _place(function) | found | {"dialect": profile.dialect}


def _change_rows(before: Profile, after: Profile) -> Iterator[dict[str, Any]]:
    for change in changes(before, after):
        yield _place(change.function) | {
            "before_ms": _ms(change.seconds[0]),
            "after_ms": _ms(change.seconds[1]),
            "before_calls": change.calls[0],
            "after_calls": change.calls[1],
            "dialect": after.dialect,
        }


def _profiler(stored: Profiles, profile: Profile) -> str | None:
    if profile.is_python:
        return "py-spy" if profile.stacks else "cProfile"
    if not profile.stacks:
        return None
    return "pprof" if is_go(stored.builds.get(profile.target)) else "perf"


def _target_row(stored: Profiles, profile: Profile) -> dict[str, Any]:
    latency, allocated = profile.latency, profile.allocated_along
    return {
        "target": profile.target,
        "dialect": profile.dialect,
        "size": stored.case_of(profile).size,
        "parse_ms": _ms(profile.seconds),
        "own_ms": _ms(own_seconds(profile)) if profile.functions else None,
        "profiler": _profiler(stored, profile),
        "samples": sum(stack.samples for stack in profile.stacks),
        "peak_allocated_bytes": allocated and max(allocated),
        "peak_resident_bytes": profile.resident_peak,
        "resident_after_import_bytes": profile.resident_after_import,
        "feeds": latency and latency.feeds,
        "median_feed_ms": latency and _ms(latency.median),
        "p99_feed_ms": latency and _ms(latency.p99),
        "worst_feed_ms": latency and _ms(latency.worst),
        "worst_feed_at": latency and latency.worst_at,
        "most_held_back": profile.most_held_back,
    }
