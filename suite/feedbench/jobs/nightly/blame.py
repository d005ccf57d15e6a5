"""Finds the commits behind what changed since last night."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from feedbench.errors import InputError, TargetError
from feedbench.jobs import bisect
from feedbench.jobs.bisect import measuring
from feedbench.jobs.bisect.goal import Goal
from feedbench.jobs.bisect.model import Commit, Culprit, Trail
from feedbench.jobs.nightly.model import Regression, Row
from feedbench.jobs.nightly.timing import Timings
from feedbench.jobs.nightly.tonight import GOALS, Tonight, save_with_reports
from feedbench.result.folder import slug
from feedbench.sampling.records import Case


class Blame:
    """Runs, as it is made, one search for each kind of change and each commit to start from.

    A search first tries the culprits that the earlier ones found.
    """

    def __init__(self, tonight: Tonight, timings: Timings, rows: Sequence[Row]) -> None:
        self._tonight = tonight
        self._suspects: dict[tuple[Case, Goal], list[Commit]] = {}
        self._known: defaultdict[str, list[Culprit]] = defaultdict(list)
        searches: defaultdict[tuple[str, Goal], dict[Case, Trail]] = defaultdict(dict)
        for row in rows:
            last = timings.inherited[row.case].last
            for goal in self._goals(row):
                if comparison := timings.comparison(last, row.case, goal.quantity):
                    searches[last, goal][row.case] = Trail.of(comparison, last)
        for (last, goal), trails in searches.items():
            self._search(last, goal, trails)

    def suspects(self, case: Case, goal: Goal) -> list[Commit]:
        return self._suspects.get((case, goal), [])

    def with_suspects(self, row: Row) -> Row:
        regressions = [
            replace(each, suspects=self.suspects(row.case, GOALS[each.quantity]))
            if self._is_new_step(each)
            else each
            for each in row.regressions
        ]
        return replace(
            row, regressions=regressions, sped_up_by=self.suspects(row.case, Goal.FASTER)
        )

    def _is_new_step(self, regression: Regression) -> bool:
        return regression.kind == "step" and regression.first_seen == self._tonight.key

    def _goals(self, row: Row) -> Iterator[Goal]:
        yield from (GOALS[each.quantity] for each in filter(self._is_new_step, row.regressions))
        verdict = row.step.verdict if row.step else None
        if verdict == "lost" or (verdict == "wrong" and row.step and row.step.fault):
            yield Goal(verdict)
        if verdict == "faster" and self._tonight.backfilled:
            yield Goal.FASTER

    def _search(self, good: str, goal: Goal, trails: dict[Case, Trail]) -> None:
        """If the search fails, the night goes on with a note and no culprit."""
        tonight, bench, first = self._tonight, self._tonight.bench, next(iter(trails))
        bench.tell(f"Looking for the first commit since {good[:10]} that is {goal.words}")
        kind = "" if goal is Goal.SLOWER else f"-{goal}"
        folder = tonight.subfolder(f"bisect-{slug(first.name)}{kind}")
        try:
            found = measuring.bisect(
                dataclasses.replace(bench, plan=replace(bench.plan, reach=None)),
                good,
                tonight.commit,
                goal,
                trails=list(trails.values()),
                known=self._known[good],
                keep=lambda so_far: bisect.JOB.save(folder, so_far),
            )
        except (InputError, TargetError) as error:
            message = f"Bisecting from {good[:10]} failed: {error}"
            tonight.notes.append(bench.workspace.anonymous(message))
            return
        save_with_reports(bisect.JOB, folder, found)
        self._known[good] += [culprit for _, culprit in found.culprits()]
        for case, trail in trails.items():
            self._suspects[case, goal] = [Commit(c, found.subjects[c]) for c in trail.candidates]
            if not trail.candidates:
                tonight.notes.append(f"Bisecting {case.name} found no commit to blame.")
