"""Picks the fewest dialects that run every changed line that any of them runs."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from feedbench.sampling.reach.model import Choice, Reason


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
    fails: bool = False  # on some targets, and not all


def fewest_dialects(coverages: Mapping[str, Coverage]) -> list[Choice]:
    """No workload drops out. Of equally few, those nearest the lines not run; then the earliest."""
    comparable = {name for name, coverage in coverages.items() if coverage.comparable}
    ran = _union(coverage.ran for coverage in coverages.values())
    workloads = {name for coverage in coverages.values() for name in coverage.workloads}
    needs = [
        *({name for name, each in coverages.items() if line in each.ran} for line in ran),
        *({name for name, each in coverages.items() if w in each.workloads} for w in workloads),
        *({name} for name, each in coverages.items() if each.fails),
    ]
    # A line that has a time on only one side is not measured, if another dialect can give both.
    distinct = {frozenset(need & comparable or need) for need in needs}

    def nearby(names: Iterable[str]) -> tuple[set[Line], set[Line]]:
        own = [coverages[name] for name in names]
        in_functions = _union(each.in_functions_run for each in own)
        return in_functions - ran, _union(each.in_files_run for each in own) - ran

    enough = next(
        covers
        for size in range(1, len(coverages) + 1)
        if (covers := [c for c in combinations(coverages, size) if _meets(c, distinct)])
    )
    chosen = max(enough, key=lambda names: tuple(map(len, nearby(names))))

    def choice(name: str) -> Choice:
        own, usual = coverages[name], next(iter(coverages))
        rivals = [each for each in chosen if each != name] or [usual]
        telling = own.ran - _union(coverages[each].ran for each in rivals)
        if rivals == [name]:  # the usual one alone
            telling = _union(own.ran - coverages[each].ran for each in comparable)
        near = _union(a - b for a, b in zip(nearby([name]), nearby(rivals), strict=True))
        if own.fails:
            return Choice(name, "failure")
        if telling or near:
            lines = telling or near
            files = sorted({line.file for line in lines})
            return Choice(name, "lines" if telling else "near", len(lines), files)
        reason: Reason = "default" if rivals == [name] else "workload"
        return Choice(name, reason)

    return list(map(choice, chosen))


def _meets(names: Collection[str], needs: Iterable[frozenset[str]]) -> bool:
    return not any(need.isdisjoint(names) for need in needs)


def _union(sets: Iterable[set[Line]]) -> set[Line]:
    return set[Line]().union(*sets)
