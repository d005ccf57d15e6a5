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

from feedbench.analysis.bisection import Finding, Goal
from feedbench.analysis.comparison import Comparison, comparisons
from feedbench.jobs.bisect.questions import changed_by_middle, until_placed, until_shown
from feedbench.pipeline import StoppingRule
from feedbench.result.model import Result

#: Commits, each a parent of the next.
Line = Sequence[str]

_NEGLIGIBLE = 0.1  # of the whole change
_MAX_MISSES = 3  # culprits proposed in vain, one within another, before a change counts as gradual


class History(Protocol):
    def parents_since(self, start: str, end: str) -> Mapping[str, Sequence[str]]:
        """The commits that `end` has and `start` lacks, each after its parents."""

    def fork(self, one: str, other: str) -> str | None: ...


class Measurer(Protocol):
    def measure(self, commits: Sequence[str], rule: StoppingRule) -> Result:
        """One case on these commits, labelled by them. May raise NoParserError."""

    def suspects(self, parent_by_commit: Mapping[str, str], ends: Sequence[str]) -> Collection[str]:
        """The commits that change what the parser consists of at either end."""


class NoParserError(Exception):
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
    def __init__(self, history: History, measurer: Measurer, goal: Goal, margin: float) -> None:
        self.skipped: dict[str, str] = {}
        self._history = history
        self._measurer = measurer
        self._goal = goal
        self._negligible = math.log1p(margin)

    def run(self, good: str, bad: str, overall: Comparison) -> list[Finding]:
        """`overall` has shown the goal between the two."""
        self._negligible = max(self._negligible, _NEGLIGIBLE * self._goal.amount(overall))
        if self._history.fork(good, bad) == good:
            return self._explain(line_between(self._history, good, bad), overall)
        found, _ = self._search_branch(good, bad)
        return found

    def _examine(self, line: Line, misses: int) -> list[Finding]:
        """The findings in a line that may hold none."""
        change = self._change(line[0], line[-1]) if len(line) > 1 else None
        return self._explain(line, change, misses) if change else []

    def _explain(self, line: Line, change: Comparison, misses: int = 0) -> list[Finding]:
        """The findings in a line whose ends show this change."""
        if misses == _MAX_MISSES:
            return [self._finding(line, change, gradual=True)]
        before, after, step = self._propose(line)
        found = self._attribute(line[before : after + 1], step) if step else []
        misses = 0 if step else misses + 1
        if not self._explains(found, change):
            found = self._examine(line[: before + 1], misses) + found
        if not self._explains(found, change):
            found += self._examine(line[after:], misses)
        if step or not all(finding.gradual for finding in found):
            return found
        return self._without_culprit(line, found)

    def _explains(self, found: list[Finding], change: Comparison) -> bool:
        """Too much is no explanation either: a speed-up may then hide another slowdown."""
        rest = self._goal.amount(change) - sum(finding.amount for finding in found)
        return bool(found) and abs(rest) < self._negligible

    def _without_culprit(self, line: Line, found: list[Finding]) -> list[Finding]:
        """Either the change came by many small steps, or the ends differed by chance."""
        change = self._change(line[0], line[-1])
        if not change or self._explains(found, change):
            return found
        if all(commit in self.skipped for commit in line[1:-1]):
            return self._attribute(line, change)
        return [self._finding(line, change, gradual=True)]

    def _propose(self, line: Line) -> tuple[int, int, Comparison | None]:
        """The places around the likeliest culprit, and the change across it if that holds."""
        suspects = self._measurer.suspects(_parent_by_commit(line), [line[0], line[-1]])
        places = [place for place in range(1, len(line)) if line[place] in suspects]
        while True:
            before, after = self._narrow(line, places or range(1, len(line)))
            step = self._change(line[before], line[after])
            if not places or not self.skipped.keys() & {line[before], line[after]}:
                return before, after, step
            places = []  # it was broken by a commit that seemed harmless, so trust none

    def _narrow(self, line: Line, places: Sequence[int]) -> tuple[int, int]:
        """Halve the suspects at these places until one is left, or none can be told apart."""
        low, high = 0, len(line) - 1
        while True:
            inside = [place for place in places if low < place <= high]
            middle = self._middle(line, inside)
            if middle is None:
                return inside[0] - 1, inside[-1]
            rule = partial(until_placed, self._goal)
            result = self._measure([line[low], line[middle], line[high]], rule)
            if result and line[middle] not in self.skipped:
                early = changed_by_middle(self._goal, result)
                low, high = (low, middle) if early else (middle, high)

    def _middle(self, line: Line, places: Sequence[int]) -> int | None:
        """Where to cut: amid the longest run of suspects that has no known broken commit."""
        runs: list[list[int]] = [[]]
        for place in places[:-1]:
            if line[place] in self.skipped:
                runs.append([])
            else:
                runs[-1].append(place)
        if longest := max(runs, key=len):
            return longest[len(longest) // 2]
        # Before giving up, see whether a commit that seemed harmless has mended one of them.
        return next((p - 1 for p in places[1:] if line[p - 1] not in self.skipped), None)

    def _attribute(self, line: Line, step: Comparison) -> list[Finding]:
        """Follow a merge into the branches that it brought in."""
        whole = self._finding(line, step)
        if len(line) > 2:
            return [whole]
        before, merge = line
        tips = self._history.parents_since(before, merge)[merge]
        branches = [self._search_branch(before, tip) for tip in tips if tip != before]
        found = [finding for findings, _ in branches for finding in findings]
        unseen = [commit for _, commits in branches for commit in commits]
        rest = whole.amount - sum(finding.amount for finding in found)
        if rest < whole.amount / 2:
            return found
        return [*found, Finding([*unseen, merge], step, rest)]

    def _search_branch(self, main: str, tip: str) -> tuple[list[Finding], list[str]]:
        """Its findings, and the commits at its ends that cannot be compared with anything."""
        fork = self._history.fork(main, tip)
        whole = line = line_between(self._history, fork, tip) if fork else []
        found: list[Finding] = []
        while len(line) > 1:
            if change := self._change(line[0], line[-1]):
                found = self._explain(line, change)
            if change or not self.skipped.keys() & {line[0], line[-1]}:
                break
            line = line[1:] if line[0] in self.skipped else line[:-1]
        seen = set(line[1:])
        return found, [commit for commit in whole[1:] if commit not in seen]

    def _finding(self, line: Line, change: Comparison, gradual: bool = False) -> Finding:
        commits = list(line[1:])
        if len(commits) > 1:
            everything = self._history.parents_since(line[0], line[-1])
            parents = {commit: own[0] for commit, own in everything.items() if own}
            parents |= _parent_by_commit(line)
            suspects = self._measurer.suspects(parents, [line[0], line[-1]])
            # With a lone suspect too: to name a commit, it must be measured against its parent.
            commits = [c for c in everything if c in suspects or len(suspects) < 2]
        return Finding(commits, change, self._goal.amount(change), gradual)

    def _change(self, before: str, after: str) -> Comparison | None:
        """The comparison of the two, if it shows the goal."""
        result = self._measure([before, after], partial(until_shown, self._goal))
        return next(filter(self._goal.shown_by, comparisons(result)), None) if result else None

    def _measure(self, commits: Sequence[str], rule: StoppingRule) -> Result | None:
        try:
            result = self._measurer.measure(commits, rule)
        except NoParserError as error:
            self.skipped[error.commit] = error.reason
            return None
        for problem in filter(self._goal.blocked_by, result.problems):
            self.skipped[problem.cell.target] = f"{problem.kind}: {problem.message}"
        return result


def _parent_by_commit(line: Line) -> dict[str, str]:
    return {commit: parent for parent, commit in pairwise(line)}
