"""Which functions and lines took a profile's time, and what changed between two profiles."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from feedbench.jobs.profile.model import Counts, Frame, Function, Profile, Stack

#: By a function's place, its samples or seconds.
Weights = defaultdict[int, float]


@dataclass(frozen=True)
class Hotspot:
    """A function. Shares are of the time in the target's code, the harness's left out."""

    place: int  # in `Profile.functions`
    function: Function
    line: int  # its hottest, or without samples its first
    share: float  # in itself, and in the compiled libraries that it calls
    total_share: float  # with all that it calls
    seconds: float
    caller: Function | None  # the one for which it does most


@dataclass(frozen=True)
class Change:
    """One function in two targets. Where a target lacks it, its figures there are zero."""

    function: Function
    seconds: tuple[float, float]
    calls: tuple[int, int]


def hotspots(profile: Profile) -> list[Hotspot]:
    """Every function that ran, the hottest first."""
    own, total, everything = _sampled(profile) if profile.stacks else _traced(profile)
    in_target = sum(own.values()) or 1
    hottest = {frame.function: frame.line for frame, _ in reversed(_leaves(profile).most_common())}
    callers = _main_callers(profile)
    found = [
        Hotspot(
            place,
            function,
            line=hottest.get(place, function.line),
            share=own[place] / in_target,
            total_share=min(total[place] / in_target, 1),
            seconds=profile.seconds * own[place] / (everything or 1),
            caller=callers.get(place),
        )
        for place, function in enumerate(profile.functions)
    ]
    return sorted(found, key=lambda spot: (-spot.share, -spot.total_share, spot.function.name))


def own_seconds(profile: Profile) -> float:
    """A parse's time in the target's code, so without reading its events and collecting garbage."""
    return sum(spot.seconds for spot in hotspots(profile))


def hot_lines(profile: Profile) -> list[tuple[Frame, float]]:
    """Lines with their shares, the hottest first. A library's time goes to the line that asked."""
    lines: Counter[Frame] = Counter()
    for stack in profile.stacks:
        if frames := _own_frames(profile, stack) or stack.frames:
            # A comprehension is a function of its own, on the line of the one around it.
            places = [(profile.functions[place].file, line) for place, line in frames]
            lines[frames[places.index(places[-1])]] += stack.samples
    shares = ((frame, samples / lines.total()) for frame, samples in lines.most_common())
    return [(frame, share) for frame, share in shares if profile.functions[frame.function].file]


def changes(before: Profile, after: Profile) -> list[Change]:
    """The largest change in time first. Functions are matched by name, since lines move."""
    functions: dict[tuple[str, str], Function] = {}
    seconds: defaultdict[tuple[str, str], list[float]] = defaultdict(lambda: [0, 0])
    calls: defaultdict[tuple[str, str], list[int]] = defaultdict(lambda: [0, 0])
    for side, profile in enumerate((before, after)):
        for spot in hotspots(profile):
            key = spot.function.file.removeprefix(profile.root), spot.function.name
            functions[key] = spot.function
            seconds[key][side] += spot.seconds
            calls[key][side] += spot.function.counts.calls
    found = [
        Change(function, (seconds[key][0], seconds[key][1]), (calls[key][0], calls[key][1]))
        for key, function in functions.items()
    ]
    return sorted(
        found, key=lambda c: (-abs(c.seconds[1] - c.seconds[0]), -abs(c.calls[1] - c.calls[0]))
    )


def call_edges(profile: Profile) -> Iterator[tuple[Function, int, Counts]]:
    """Each caller, the place of a function that it calls, and the counts of those calls."""
    for function in profile.functions:
        yield from ((function, place, counts) for place, counts in function.callees)


def _leaves(profile: Profile) -> Counter[Frame]:
    """The samples of each innermost frame. A program's libraries count as C does for Python."""
    leaves: Counter[Frame] = Counter()
    for stack in profile.stacks:
        seen = stack.frames if profile.is_python else _own_frames(profile, stack)
        if seen:
            leaves[seen[-1]] += stack.samples
    return leaves


def _own_frames(profile: Profile, stack: Stack) -> list[Frame]:
    return [frame for frame in stack.frames if profile.functions[frame.function].in_target]


def _sampled(profile: Profile) -> tuple[Weights, Weights, float]:
    """Each function's own and total weight, and the weight of the whole parse."""
    own: Weights = defaultdict(float)
    total: Weights = defaultdict(float)
    for frame, samples in _leaves(profile).items():
        own[frame.function] += samples
    for stack in profile.stacks:
        for place in {frame.function for frame in stack.frames}:
            total[place] += stack.samples
    return own, total, sum(stack.samples for stack in profile.stacks)


def _traced(profile: Profile) -> tuple[Weights, Weights, float]:
    counts = [function.counts for function in profile.functions]
    own = defaultdict(float, enumerate(each.own_seconds for each in counts))
    total = defaultdict(float, enumerate(each.total_seconds for each in counts))
    return own, total, sum(own.values())


def _main_callers(profile: Profile) -> dict[int, Function]:
    edges = sorted(call_edges(profile), key=lambda edge: edge[2].total_seconds)
    return {place: caller for caller, place, _ in edges if caller is not profile.functions[place]}
