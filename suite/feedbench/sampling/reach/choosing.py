"""The untimed pass that chooses a table's dialects, and finds the changed lines that it misses."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import cache, partial
from itertools import combinations, groupby

from msgspec.structs import replace

from feedbench.errors import TargetError
from feedbench.sampling.inputs import Input, Wanted
from feedbench.sampling.reach.cover import Coverage, Line, fewest_dialects
from feedbench.sampling.reach.model import Gap, Reach, Repeat
from feedbench.sampling.reach.probing import Prober
from feedbench.sampling.records import Limits
from feedbench.sampling.runner import TargetRunner
from feedbench.sampling.workers import as_finished
from feedbench.targets.changes import changed_lines, differing_files
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace
from feedbench_workloads import WORKLOADS
from feedbench_workloads.dialects import DIALECTS

_TRACED_SIZE = 1 << 10
# Tried with the other chunkings. Between them they have reasoning, content and every type.
_BROAD_WORKLOADS = ("agent", "typed-values")


def find_reach(
    workspace: Workspace, table: Sequence[Wanted], targets: Sequence[Target], limits: Limits
) -> Reach | None:
    """`table` holds the cases that would be measured in the default dialect.

    None unless the targets are differing versions of one project. Also None if a target cannot be
    traced at all; the table then shows what is wrong with it.
    """
    differing = differing_files(targets)
    if not (table and differing):
        return None
    cancelled = threading.Event()
    with ExitStack() as stack:
        runners = (TargetRunner(workspace, each, limits, cancelled=cancelled) for each in targets)
        probers = [Prober(stack.enter_context(closing(each)), differing) for each in runners]
        pool = stack.enter_context(ThreadPoolExecutor(len(probers)))
        stack.callback(cancelled.set)

        def on_all(work: Callable[[Prober], None]) -> None:
            list(as_finished([pool.submit(work, prober) for prober in probers]))

        try:
            return _reach(workspace, table, probers, on_all)
        except TargetError:
            return None


def _reach(
    workspace: Workspace,
    table: Sequence[Wanted],
    probers: Sequence[Prober],
    on_all: Callable[[Callable[[Prober], None]], None],
) -> Reach:
    size = min(_TRACED_SIZE, *(wanted.size for wanted in table))
    inputs = [Input(workspace, wanted) for wanted in _in_every_dialect(table, size)]
    on_all(lambda prober: prober.trace_table(inputs))
    files = {file for prober in probers for file in prober.parser_files()}
    on_all(lambda prober: prober.read_code(files))
    changed = _changed_code(probers, files)

    dialects = dict.fromkeys(each.case.dialect for each in inputs)
    coverages = {name: _coverage(name, inputs, probers, changed) for name in dialects}
    choices = fewest_dialects(coverages)
    chosen = [choice.dialect for choice in choices]
    missed = changed.difference(*(coverages[name].ran for name in chosen))

    nearest = _nearest(coverages, chosen, missed)
    tried = {input_.wanted for input_ in inputs}
    others = [each for each in _other_cases(table[0], nearest, size) if each not in tried]
    builders = [cache(partial(Input, workspace, wanted)) for wanted in others]
    on_all(lambda prober: prober.find_routes(missed, builders))
    set_up = {line for prober in probers for line in _set_up(prober, missed, chosen)}
    gaps = [gap for prober in probers for gap in _gaps(prober, missed, set_up)]
    ran, repeats = len(changed) - len(missed), _repeats(inputs, probers, chosen, changed)
    return Reach(choices, size, len(changed), ran, len(set_up), gaps, repeats)


def _repeats(
    inputs: Sequence[Input], probers: Sequence[Prober], chosen: list[str], changed: set[Line]
) -> list[Repeat]:
    """Text with no call in it may be the same in two dialects, and run the same changed code."""
    functions = {(line.target, line.file, line.function) for line in changed if line.function}

    def changed_code_run(workload: str, dialect: str) -> set[Line]:
        """With the rest of each changed function, since longer input may go further in it."""
        ran = {
            Line(prober.label, *place, prober.code[place])
            for prober in probers
            for place in prober.seen[dialect].ran_by_workload.get(workload, ())
            if place in prober.code
        }
        return {n for n in ran if n in changed or (n.target, n.file, n.function) in functions}

    sound = [name for name in chosen if not any(each.seen[name].failed for each in probers)]
    texts = {
        (workload.name, dialect): [turn.text for turn in workload.turns(size, dialect)]
        for workload, size, _, dialect, _ in (each.wanted for each in inputs)
        if dialect in sound
        and all(workload.name in each.seen[dialect].ran_by_workload for each in probers)
    }
    repeats: dict[tuple[str, str], Repeat] = {}
    for first, second in combinations(texts, 2):
        alike = first[0] == second[0] and texts[first] == texts[second]
        if alike and changed_code_run(*second) <= changed_code_run(*first):
            repeats.setdefault(second, Repeat(*second, same_as=first[1]))
    return list(repeats.values())


def _in_every_dialect(table: Sequence[Wanted], size: int) -> list[Wanted]:
    """The table's cases in each dialect, its own first. Users' workloads keep their size."""
    least = min(wanted.size for wanted in table)
    cases = [
        wanted._replace(size=size if wanted.workload.varies else least, dialect=dialect)
        for dialect in dict.fromkeys([table[0].dialect, *DIALECTS])
        for wanted in table
        if dialect in (wanted.workload.dialects if wanted.workload.varies else [wanted.dialect])
    ]
    return list(dict.fromkeys(cases))


def _changed_code(probers: Sequence[Prober], files: set[str]) -> set[Line]:
    baseline, *candidates = probers
    changed = set()
    for candidate in candidates:
        sides = changed_lines(baseline.runner.target, candidate.runner.target, files)
        for prober, side in zip((baseline, candidate), sides, strict=True):
            changed |= {
                Line(prober.label, file, number, function)
                for (file, number), function in prober.code.items()
                if number in side.get(file, ())
            }
    return changed


def _coverage(
    dialect: str, inputs: Sequence[Input], probers: Sequence[Prober], changed: set[Line]
) -> Coverage:
    coverage = Coverage({each.case.workload for each in inputs if each.case.dialect == dialect})
    coverage.comparable = all(prober.seen[dialect].parsed for prober in probers)
    coverage.fails = len({prober.seen[dialect].failed for prober in probers}) > 1
    for prober in probers:
        seen = prober.seen[dialect]
        places = (seen.ran | seen.set_up) & prober.code.keys()
        functions = {(file, prober.code[file, number]) for file, number in places}
        files = seen.entered | {file for file, _ in places}
        for line in (line for line in changed if line.target == prober.label):
            if (line.file, line.number) in seen.ran:
                coverage.ran.add(line)
            if line.function and (line.file, line.function) in functions:
                coverage.in_functions_run.add(line)
            if line.file in files:
                coverage.in_files_run.add(line)
    return coverage


def _nearest(coverages: Mapping[str, Coverage], chosen: list[str], missed: set[Line]) -> list[str]:
    """The chosen dialects, and one more for each file of missed lines that they do not run."""
    names: list[str] = []
    for name in dict.fromkeys([*chosen, *coverages]):
        if name in chosen or missed & coverages[name].in_files_run:
            names.append(name)
            missed = missed - coverages[name].in_files_run
    return names


def _other_cases(usual: Wanted, dialects: Sequence[str], size: int) -> Iterator[Wanted]:
    """The cases to try on the lines that the table misses."""
    for dialect in dialects:
        like = usual._replace(size=size, dialect=dialect)
        for workload in WORKLOADS.values():
            if dialect in workload.dialects:
                yield like._replace(workload=workload, chunk=workload.chunking or usual.chunk)
        for chunk in ("complete", "whole", "tokens"):
            yield from (like._replace(workload=WORKLOADS[n], chunk=chunk) for n in _BROAD_WORKLOADS)


def _set_up(prober: Prober, missed: set[Line], dialects: Sequence[str]) -> Iterator[Line]:
    places = {place for name in dialects for place in prober.seen[name].set_up}
    for line in missed:
        at_import = not line.function and line.file in prober.loaded
        if line.target == prober.label and (at_import or (line.file, line.number) in places):
            yield line


def _gaps(prober: Prober, missed: set[Line], set_up: set[Line]) -> Iterator[Gap]:
    """Missed lines form one gap across blank lines and comments, but not across other code."""

    def gap_at(place: tuple[str, int]) -> Gap | None:
        line = Line(prober.label, *place, prober.code[place])
        route = prober.routes.get(line)
        gap = Gap(prober.label, line.file, 0, 0, line.function, line in set_up, route)
        return gap if line in missed else None

    for gap, places in groupby(sorted(prober.code), gap_at):
        if gap:
            numbers = [number for _, number in places]
            yield replace(gap, first=numbers[0], last=numbers[-1])
