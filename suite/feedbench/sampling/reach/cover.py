"""Picks the fewest dialects that run every changed line that any of them runs."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from feedbench.sampling.reach.model import Choice


class Line(NamedTuple):
    target: str
    file: str
    number: int
    function: str  # empty outside any


@dataclass
class Coverage:
    """What the table would do in one dialect, on all the targets together."""

    workloads: set[str]
    ran: set[Line] = field(default_factory=set)
    in_functions_run: set[Line] = field(default_factory=set)
    in_files_run: set[Line] = field(default_factory=set)
    comparable: bool = True  # every target got through one of its workloads
    fails: bool = False  # some targets fail in it, but not all


def fewest_dialects(coverages: Mapping[str, Coverage]) -> list[Choice]:
    """The first of `coverages` is the default dialect.

    The choice also keeps every workload, and every dialect in which only some targets fail. Of
    equally small choices it takes the nearest to the lines that nothing runs, then the earliest.
    """
    needs = _needs(coverages)
    smallest = next(
        covers
        for size in range(1, len(coverages) + 1)
        if (covers := [c for c in combinations(coverages, size) if _meets(c, needs)])
    )
    chosen = max(smallest, key=lambda names: tuple(map(len, _near_misses(coverages, names))))
    return [_explained(name, chosen, coverages) for name in chosen]


def _needs(coverages: Mapping[str, Coverage]) -> set[frozenset[str]]:
    """Sets of dialects, of each of which one must be chosen."""
    comparable = {name for name, coverage in coverages.items() if coverage.comparable}
    ran = _union(coverage.ran for coverage in coverages.values())
    workloads = {name for coverage in coverages.values() for name in coverage.workloads}
    needs = [
        *({name for name, each in coverages.items() if line in each.ran} for line in ran),
        *({name for name, each in coverages.items() if w in each.workloads} for w in workloads),
        *({name} for name, each in coverages.items() if each.fails),
    ]
    # A dialect that only one side can parse gives no ratio, so it is the last resort.
    return {frozenset(need & comparable or need) for need in needs}


def _near_misses(
    coverages: Mapping[str, Coverage], names: Iterable[str]
) -> tuple[set[Line], set[Line]]:
    """Of the lines that no dialect runs, those whose functions and whose files these run."""
    ran = _union(coverage.ran for coverage in coverages.values())
    own = [coverages[name] for name in names]
    in_functions = _union(each.in_functions_run for each in own)
    return in_functions - ran, _union(each.in_files_run for each in own) - ran


def _explained(name: str, chosen: Iterable[str], coverages: Mapping[str, Coverage]) -> Choice:
    """Why it was chosen: what it adds to the others chosen, or else to the default."""
    own = coverages[name]
    if own.fails:
        return Choice(name, "failure")
    rivals = [each for each in chosen if each != name] or [next(iter(coverages))]
    default_alone = rivals == [name]
    if default_alone:
        only_here = _union(own.ran - each.ran for each in coverages.values() if each.comparable)
    else:
        only_here = own.ran - _union(coverages[each].ran for each in rivals)
    misses = zip(_near_misses(coverages, [name]), _near_misses(coverages, rivals), strict=True)
    if lines := only_here or _union(ours - theirs for ours, theirs in misses):
        files = sorted({line.file for line in lines})
        return Choice(name, "lines" if only_here else "near", len(lines), files)
    return Choice(name, "default" if default_alone else "workload")


def _meets(names: Collection[str], needs: Iterable[frozenset[str]]) -> bool:
    return not any(need.isdisjoint(names) for need in needs)


def _union(sets: Iterable[set[Line]]) -> set[Line]:
    return set[Line]().union(*sets)
