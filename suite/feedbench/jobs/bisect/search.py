"""The search itself. It sees commits only through a history and a measurer.

Halving a line of commits only proposes a culprit. What names one is a fresh measurement against
its parent. If that fails, or leaves part of the change unexplained, the commits on either side are
measured and searched in their turn. So a noisy step, a change in a file that was not thought to be
the parser's, and a change that is spread out are all met in the same way.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Protocol

from feedbench.jobs.bisect import stopping
from feedbench.jobs.bisect.goal import OBVIOUS, Goal
from feedbench.jobs.bisect.model import Change, Culprit, Trail
from feedbench.pipeline import StoppingRule
from feedbench.result.model import Result
from feedbench.sampling.records import Case

#: Commits, each a parent of the next.
Line = Sequence[str]

_NEGLIGIBLE = 0.1  # the share of the whole change that may stay unexplained
_MAX_MISSES = 3  # after this many nested halvings that confirm nobody, a change is gradual


class History(Protocol):
    def parents_since(self, start: str, end: str) -> Mapping[str, Sequence[str]]:
        """The commits that `end` has and `start` lacks, each after its parents."""

    def fork(self, one: str, other: str) -> str | None: ...


class Measurer(Protocol):
    def measure(
        self,
        commits: Sequence[str],
        cases: Sequence[Case],
        rule: StoppingRule,
        looks: Sequence[int],
    ) -> Result:
        """Its targets are labelled by their commits. May raise UnmeasurableError."""

    def suspects(self, case: Case, parent_by_commit: Mapping[str, str]) -> Collection[str]:
        """The commits that change a file which the parser needs for this case."""

    def expect(self, steps: int) -> None:
        """About this many measurements are still to come."""


class UnmeasurableError(Exception):
    def __init__(self, commit: str, reason: str) -> None:
        self.commit, self.reason = commit, reason


def line_between(history: History, start: str, end: str) -> list[str]:
    """From an ancestor to its descendant, by first parents where they lead there."""
    previous: dict[str, str | None] = {start: None}
    for commit, parents in history.parents_since(start, end).items():
        if parent := next((parent for parent in parents if parent in previous), None):
            previous[commit] = parent
    line = [end]
    while parent := previous[line[-1]]:
        line.append(parent)
    return line[::-1]


class Search:
    """Follows one case, whose trail gains the commits that had to be skipped."""

    def __init__(
        self, history: History, measurer: Measurer, goal: Goal, trail: Trail, margin: float
    ) -> None:
        self._history = history
        self._measurer = measurer
        self._goal = goal
        self._trail = trail
        self._skipped = trail.skipped
        self._negligible = max(math.log1p(margin), _NEGLIGIBLE * trail.overall.amount(goal))
        self._figures: dict[str, float] = {}  # each commit's latest, at the case's full size

    def run(self, good: str, bad: str) -> list[Culprit]:
        overall = self._trail.overall
        if overall.before and overall.after:
            self._figures = {good: overall.before, bad: overall.after}
        if self._history.fork(good, bad) == good:
            return self._confirmed(self._explain(line_between(self._history, good, bad), overall))
        return self._confirmed(self._search_branch(good, bad)[0])

    def _confirmed(self, found: list[Culprit]) -> list[Culprit]:
        """Where there are several culprits, a small one may be noise and must show again."""
        if len(found) < 2:
            return found
        return [
            each for each in found if each.amount > OBVIOUS or self._change(*each.span)
        ] or found

    def _examine(self, line: Line, misses: int) -> list[Culprit]:
        """The culprits in a line that may hold none."""
        self._measurer.expect(2)  # one for each side of a culprit
        change = self._change(line[0], line[-1]) if len(line) > 1 else None
        return self._explain(line, change, misses) if change else []

    def _explain(self, line: Line, change: Change, misses: int = 0) -> list[Culprit]:
        """The culprits in a line whose ends show this change."""
        if misses == _MAX_MISSES:
            return [self._culprit(line, change, gradual=True)]
        before, after, step = self._propose(line)
        found = self._attribute(line[before : after + 1], step) if step else []
        misses = 0 if step else misses + 1
        if not self._explains(found, change):
            found = self._examine(line[: before + 1], misses) + found
        if not self._explains(found, change):
            found += self._examine(line[after:], misses)
        if step or not all(culprit.gradual for culprit in found):
            return found
        return self._without_culprit(line, found)

    def _explains(self, found: list[Culprit], change: Change) -> bool:
        """Whether the culprits add up to the change. An excess may hide yet another culprit."""
        rest = change.amount(self._goal) - sum(culprit.amount for culprit in found)
        return bool(found) and abs(rest) < self._negligible

    def _without_culprit(self, line: Line, found: list[Culprit]) -> list[Culprit]:
        """Either the change came by many small steps, or the ends differed by chance."""
        change = self._change(line[0], line[-1])
        if not change or self._explains(found, change):
            return found
        if all(commit in self._skipped for commit in line[1:-1]):
            return self._attribute(line, change)
        return [self._culprit(line, change, gradual=True)]

    def _propose(self, line: Line) -> tuple[int, int, Change | None]:
        """The places just before and at the likeliest culprit, and its change if confirmed."""
        suspects = self._measurer.suspects(self._trail.case, _parent_by_commit(line))
        places = [place for place in range(1, len(line)) if line[place] in suspects]
        while True:
            before, after = self._narrow(line, places or range(1, len(line)))
            step = self._change(line[before], line[after])
            if not places or not self._skipped.keys() & {line[before], line[after]}:
                return before, after, step
            places = []  # a commit that was no suspect broke the parser, so suspect them all

    def _narrow(self, line: Line, places: Sequence[int]) -> tuple[int, int]:
        """Halve the suspects at these places until one is left, or none can be told apart."""
        low, high = 0, len(line) - 1
        while True:
            inside = [place for place in places if low < place <= high]
            middle = self._middle(line, inside)
            if middle is None:
                return inside[0] - 1, inside[-1]
            self._measurer.expect(math.ceil(math.log2(len(inside))) + 1)
            early = self._changed_by(line[low], line[middle], line[high])
            if line[middle] not in self._skipped:
                low, high = (low, middle) if early else (middle, high)

    def _changed_by(self, low: str, middle: str, high: str) -> bool:
        """Whether most of the change between the outer two is there at the middle one."""
        figures, toward = self._figures, self._goal.toward
        if {low, high} <= figures.keys() and toward(figures[high] / figures[low]) > OBVIOUS:
            self._measure([middle], lambda _: (), looks=[1])
            if middle in figures:
                return toward(figures[middle] ** 2 / (figures[low] * figures[high])) > 0
            if middle in self._skipped:
                return False
        rule = partial(stopping.until_placed, self._goal)
        result = self._measure([low, middle, high], rule, stopping.PLACING_LOOKS)
        return bool(result and stopping.changed_by_middle(self._goal, result))

    def _middle(self, line: Line, places: Sequence[int]) -> int | None:
        """The next place to measure: the middle of the longest run of unskipped suspects."""
        runs: list[list[int]] = [[]]
        for place in places[:-1]:
            if line[place] in self._skipped:
                runs.append([])
            else:
                runs[-1].append(place)
        if longest := max(runs, key=len):
            return longest[len(longest) // 2]
        # Before giving up, see whether a commit that seemed harmless has mended one of them.
        return next((p - 1 for p in places[1:] if line[p - 1] not in self._skipped), None)

    def _attribute(self, line: Line, step: Change) -> list[Culprit]:
        """Follow a merge into the branches that it brought in."""
        whole = self._culprit(line, step)
        if len(line) > 2:
            return [whole]
        before, merge = line
        tips = self._history.parents_since(before, merge)[merge]
        branches = [self._search_branch(before, tip) for tip in tips if tip != before]
        found = [culprit for culprits, _ in branches for culprit in culprits]
        unseen = [commit for _, commits in branches for commit in commits]
        rest = whole.amount - sum(culprit.amount for culprit in found)
        if rest < whole.amount / 2:
            return found
        return [*found, Culprit([*unseen, merge], merge, step, rest)]

    def _search_branch(self, main: str, tip: str) -> tuple[list[Culprit], list[str]]:
        """The branch's culprits, and the commits at its ends that could not be measured."""
        fork = self._history.fork(main, tip)
        whole = line = line_between(self._history, fork, tip) if fork else []
        found: list[Culprit] = []
        while len(line) > 1:
            if change := self._change(line[0], line[-1]):
                found = self._explain(line, change)
            if change or not self._skipped.keys() & {line[0], line[-1]}:
                break
            line = line[1:] if line[0] in self._skipped else line[:-1]
        seen = set(line[1:])
        return found, [commit for commit in whole[1:] if commit not in seen]

    def _culprit(self, line: Line, change: Change, gradual: bool = False) -> Culprit:
        commits = list(line[1:])
        if len(commits) > 1:
            everything = self._history.parents_since(line[0], line[-1])
            parents = {commit: own[0] for commit, own in everything.items() if own}
            parents |= _parent_by_commit(line)
            suspects = self._measurer.suspects(self._trail.case, parents)
            # A lone suspect was not measured against its parent, so the whole range stays.
            commits = [c for c in everything if c in suspects or len(suspects) < 2]
        return Culprit(commits, line[-1], change, change.amount(self._goal), gradual)

    def _change(self, before: str, after: str) -> Change | None:
        """The change between the two, if it shows the goal."""
        rule = partial(stopping.until_shown, self._goal, least=self._negligible)
        result = self._measure([before, after], rule, self._goal.looks)
        if not result or self._skipped.keys() & {before, after}:
            return None
        return next((Change.of(each, before) for each in self._goal.shown_in(result)), None)

    def _measure(
        self, commits: Sequence[str], rule: StoppingRule, looks: Sequence[int]
    ) -> Result | None:
        try:
            result = self._measurer.measure(commits, [self._trail.case], rule, looks)
        except UnmeasurableError as error:
            self._skipped[error.commit] = error.reason
            return None
        self._skipped |= self._goal.obstacles(result, self._trail.has_old_fault)
        self._figures |= self._goal.figures(result, self._trail.case)
        return result


def _parent_by_commit(line: Line) -> dict[str, str]:
    return {commit: parent for parent, commit in pairwise(line)}
