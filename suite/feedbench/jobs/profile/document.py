"""A stored `profile` result as a document."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from feedbench.jobs.faults import Fault, limits_block
from feedbench.jobs.profile import exports, tables
from feedbench.jobs.profile.data import profile_data
from feedbench.jobs.profile.hotspots import own_seconds
from feedbench.jobs.profile.model import USUAL_PLAN, Profile, Profiles
from feedbench.jobs.profile.tables import duration
from feedbench.report import wording
from feedbench.report.command import repeating_command
from feedbench.report.document import (
    Block,
    Code,
    Column,
    Document,
    Folded,
    Heading,
    Notes,
    Only,
    Paragraph,
    Plot,
    Span,
    Table,
    Text,
)
from feedbench.report.reach import reach_blocks
from feedbench.result.folder import slug
from feedbench.sampling.records import Case
from feedbench.units import long_size
from feedbench_workloads.dialects import DEFAULT_DIALECT

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_METHOD = (
    "Each instrument has parses of its own. The time is taken with no profiler, and sampled stacks"
    " divide it among functions and lines: py-spy samples Python, pprof Go and perf Rust. In"
    " Python, cProfile counts the calls and tracemalloc the allocation. Time in a library counts"
    " toward the line that called it. Time outside the target's code goes to reading its events and"
    " to the garbage collector. A feed's time is its least in several parses; finish is a feed too."
)


def document(stored: Profiles) -> Document:
    first, several = stored.cases[0], len(stored.cases) > 1
    notes = list(_notes(stored))
    blocks: list[Block] = [
        Paragraph(_outcome(stored)),
        wording.partial_warning(stored.complete),
        Notes(notes),
        limits_block(_faults_by_case(stored)),
    ]
    if several:
        blocks.append(_dialect_table(stored))
    for case in stored.cases:
        own = list(_case_blocks(stored, case))
        blocks += [Folded(case.dialect, own)] if several else own
    command = repeating_command("profile", stored, USUAL_PLAN)
    blocks += [
        *reach_blocks(stored.plan),
        Only(["markdown", "html"], [Paragraph("To reproduce:"), Code(command)]),
        wording.how_measured(wording.setting(stored, f"Chunks: {first.chunk}. {_METHOD}")),
    ]
    data = profile_data(stored, notes)
    title = f"{' → '.join(target.label for target in stored.targets)} on {first.workload}"
    return Document(title, blocks, data, data["hotspots"], files=partial(_files, stored))


def _outcome(stored: Profiles) -> str:
    """About the slowest profile, which is the one with most to gain."""
    if not stored.profiles:
        return f"Nothing could be profiled on {stored.cases[0].workload}."

    def cost(profile: Profile) -> float:
        return profile.seconds / max(stored.case_of(profile).characters, 1)

    profile = max(stored.profiles, key=cost)
    case = stored.case_of(profile)
    dialect = "" if case.dialect == DEFAULT_DIALECT else f" in {case.dialect}"
    said = f"On {case.workload}{dialect} at {long_size(case.size)}, {profile.target} takes"
    said += f" {duration(profile.seconds)} a parse"
    for (place, line), share in tables.top_lines(profile)[:1]:
        where = profile.functions[place].where(line)
        said += f"; its hottest line, with {duration(share * own_seconds(profile))}, is {where}"
    return f"{said}."


def _faults_by_case(stored: Profiles) -> Iterator[tuple[str, str, Fault]]:
    cases = {case.name: case for case in stored.cases}
    for cell, fault in stored.faults:
        case = cases.get(cell.case, stored.cases[0])
        yield cell.target, case.dialect if len(cases) > 1 else case.workload, fault


def _notes(stored: Profiles) -> Iterator[str]:
    several = len(stored.cases) > 1
    for target, name, fault in _faults_by_case(stored):
        if not fault.is_old_limit:
            yield f"In {name}, {fault.text(target)}" if several else fault.text(target)
    lowered = [case for case in stored.cases if case.asked_size]
    for case in lowered:
        dialect = f" in {case.dialect}" if several else ""
        yield (
            f"Profiled at {long_size(case.size)}{dialect}: a parse of"
            f" {long_size(case.asked_size or 0)} is too slow for the --budget."
        )
    yield from dict.fromkeys(note for profile in stored.profiles for note in _unknowns(profile))


def _unknowns(profile: Profile) -> Iterator[str]:
    target = profile.target
    if profile.is_python:
        if profile.most_held_back is None:
            yield f"What {target} holds back is unknown: its adapter needs whole turns."
        if profile.unsampled:
            yield (
                f"{target} has no lines or flame graph, and its shares come from cProfile,"
                f" which overstates small functions. {profile.unsampled}"
            )
        return
    if not profile.functions:
        yield f"{target} has no functions or lines. {profile.unsampled or ''}".strip()
    figures = {
        "feed times": profile.latency,
        "allocation": profile.allocated_along,
        "held-back text": profile.most_held_back,
    }
    if unknown := [name for name, figure in figures.items() if figure is None]:
        yield f"{target} does not report its {wording.listed(unknown)}."


def _dialect_table(stored: Profiles) -> Table:
    def row(profile: Profile) -> list[Text]:
        hottest: list[Text] = [wording.NO_FIGURE] * 2
        for (place, line), share in tables.top_lines(profile)[:1]:
            hottest = [f"{share:.0%}", tables.short_place(profile.functions[place], line)]
        target = profile.target if len(stored.targets) > 1 else ""
        size = long_size(stored.case_of(profile).size)
        return [profile.dialect, target, size, duration(profile.seconds), *hottest]

    figures = (Column(heading, right=True) for heading in ("Size", "A parse", "Share"))
    columns: list[str | Column] = ["Dialect", "Target", *figures, "Hottest line"]
    return Table(columns, list(map(row, stored.profiles)), keys=len(stored.targets))


def _case_blocks(stored: Profiles, case: Case) -> Iterator[Block]:
    numbered = [(n, p) for n, p in enumerate(stored.profiles, 1) if p.dialect == case.dialect]
    if not (profiles := [profile for _, profile in numbered]):
        return
    if len(profiles) == 2 and all(profile.functions for profile in profiles):
        yield tables.change_table(*profiles)
    for number, profile in numbered:
        yield from _time_blocks(stored, profile, number)
    yield Only(["html"], [Heading("Memory and feed times")])
    yield tables.stream_table(profiles, case.characters)
    if followed := [profile for profile in profiles if profile.latency]:
        name = f"stream-{case.dialect}" if len(stored.cases) > 1 else "stream"
        labels = [target.label for target in stored.targets]
        yield Plot(name, "Along the stream", partial(_figure, followed, labels))
    yield Only(["html"], [block for n, profile in numbered for block in _source_blocks(profile, n)])


def _time_blocks(stored: Profiles, profile: Profile, number: int) -> Iterator[Block]:
    if not profile.functions:
        if len(stored.profiles) > 1:
            yield Paragraph(f"{profile.target} takes {duration(profile.seconds)} a parse.")
        return
    anchor, own = partial(_anchor, number), own_seconds(profile)
    said = f"{profile.target} spends {duration(own)} of each {duration(profile.seconds)} parse"
    said += " in its own code. Shares are of that time."
    yield Only(["html"], [Heading(f"Where {profile.target} spends its time")])
    yield Paragraph(said)
    yield tables.line_table(profile, anchor)
    yield Only(["terminal"], [tables.function_table(profile, anchor, narrow=True)])
    yield Only(["markdown", "html"], [tables.function_table(profile, anchor, narrow=False)])
    links = {place: f"#{anchor(place, profile.functions[place].line)}" for place in _hot(profile)}
    files: list[Text] = [[" ", Span(name, link=name)] for name in _exports(stored, profile, number)]
    caption = "Each function stands on its caller, and is as wide as its share. Libraries are grey."
    yield Only(
        ["html"],
        [
            exports.flame_graph(profile, links),
            Paragraph(Span(caption, "quiet") if profile.stacks else ""),
            Paragraph(["For other tools:", *files]),
        ],
    )


def _source_blocks(profile: Profile, number: int) -> Iterator[Block]:
    if places := _hot(profile):
        yield Heading(f"The hot source of {profile.target}")
    for place in places:
        function = profile.functions[place]
        yield Heading([function.name, Span(f" in {function.file}", "quiet")], level=2)
        yield tables.listing(profile, place, partial(_anchor, number))


def _hot(profile: Profile) -> list[int]:
    """The places of the functions that the tables name."""
    places = [frame.function for frame, _ in tables.top_lines(profile)]
    places += [spot.place for spot in tables.top_spots(profile)]
    return [place for place in dict.fromkeys(places) if profile.functions[place].file]


def _anchor(number: int, place: int, line: int) -> str:
    return f"t{number}-{place}-{line}"


def _exports(stored: Profiles, profile: Profile, number: int) -> dict[str, exports.Writer]:
    """By their files' names."""
    dialect = f"-{profile.dialect}" if len(stored.cases) > 1 else ""
    stem = f"{number}-{slug(profile.target + dialect)}"
    return {f"{stem}.{suffix}": write for suffix, write in exports.formats(profile).items()}


def _files(stored: Profiles) -> dict[str, bytes]:
    return {
        name: write(profile)
        for number, profile in enumerate(stored.profiles, 1)
        for name, write in _exports(stored, profile, number).items()
    }


def _figure(profiles: Sequence[Profile], labels: Sequence[str]) -> "Figure":
    from feedbench.jobs.profile.plots import stream_figure  # Matplotlib is slow to import

    return stream_figure(profiles, labels)
