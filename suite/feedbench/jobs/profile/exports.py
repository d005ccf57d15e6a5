"""A profile in the formats of other tools, and its flame graph."""

import json
import marshal
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from feedbench.jobs.profile.hotspots import call_edges
from feedbench.jobs.profile.model import Function, Profile, Stack
from feedbench.report.document import FlameBox, FlameGraph
from feedbench.report.html import flame_svg

_NARROWEST_BOX = 0.002
_DEEPEST_BOX = 60
_WARM, _GREY = ("#ffc078", "#ffd8a8", "#ffb38a"), "#d0d7de"

Writer = Callable[[Profile], bytes]


def formats(profile: Profile) -> dict[str, Writer]:
    """Those that this profile has the figures for, by their files' suffixes."""
    found: dict[str, Writer] = {}
    if profile.is_python and profile.functions:
        found["pstats"] = _pstats_file
    if any(stack.frames for stack in profile.stacks):
        found |= {"speedscope.json": _speedscope_file, "flame.svg": _flame_file}
    return found


def flame_graph(profile: Profile, links: Mapping[int, str]) -> FlameGraph:
    """`links` has an address for some functions, by their places."""
    stacks = [stack for stack in profile.stacks if stack.frames]
    samples = sum(stack.samples for stack in stacks)

    def boxes(above: Sequence[Stack], depth: int, left: float) -> Iterator[FlameBox]:
        by_function = defaultdict(list)
        for stack in above:
            if depth < len(stack.frames):
                by_function[stack.frames[depth].function].append(stack)
        widths = {n: sum(s.samples for s in own) / samples for n, own in by_function.items()}
        for place, width in sorted(widths.items(), key=lambda item: -item[1]):
            if width >= _NARROWEST_BOX and depth < _DEEPEST_BOX:
                function = profile.functions[place]
                label = f"{function.name} {width:.0%}"
                tooltip = f"{function.name}, {function.where(function.line)}, {width:.1%}"
                colour = _WARM[place % len(_WARM)] if function.in_target else _GREY
                yield FlameBox(left, width, depth, label, tooltip, colour, links.get(place))
                yield from boxes(by_function[place], depth + 1, left)
            left += width

    return FlameGraph(list(boxes(stacks, 0, 0)))


def _flame_file(profile: Profile) -> bytes:
    return flame_svg(flame_graph(profile, {}))


def _speedscope_file(profile: Profile) -> bytes:
    """Weighted so that it adds up to one parse."""
    stacks = [stack for stack in profile.stacks if stack.frames]
    frames = {frame: n for n, frame in enumerate(sorted({f for s in stacks for f in s.frames}))}
    a_sample = profile.seconds / sum(stack.samples for stack in profile.stacks)
    weights = [stack.samples * a_sample for stack in stacks]
    named = [(profile.functions[place], line) for place, line in frames]
    document = {
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "shared": {"frames": [{"name": f.name, "file": f.file, "line": n} for f, n in named]},
        "profiles": [
            {
                "type": "sampled",
                "name": profile.target,
                "unit": "seconds",
                "startValue": 0,
                "endValue": sum(weights),
                "samples": [[frames[frame] for frame in stack.frames] for stack in stacks],
                "weights": weights,
            }
        ],
    }
    return json.dumps(document).encode()


def _pstats_file(profile: Profile) -> bytes:
    def key(function: Function) -> tuple[str, int, str]:
        return function.file, function.line, function.name

    # pstats puts the calls that were not recursive first for a function, and second for a caller.
    callers: defaultdict[int, dict[Any, Any]] = defaultdict(dict)
    for caller, place, (calls, recursive, *seconds) in call_edges(profile):
        callers[place][key(caller)] = (calls, calls - recursive, *seconds)
    stats = {}
    for place, function in enumerate(profile.functions):
        calls, recursive, *seconds = function.counts
        stats[key(function)] = (calls - recursive, calls, *seconds, callers[place])
    return marshal.dumps(stats)
