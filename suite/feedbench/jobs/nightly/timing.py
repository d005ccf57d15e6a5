"""Measures tonight's commit against the earlier ones."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from feedbench import pipeline
from feedbench.analysis.comparison import Comparison, comparisons
from feedbench.analysis.stopping import undecided
from feedbench.jobs.bisect.goal import Goal, asked_name
from feedbench.jobs.bisect.model import Change
from feedbench.jobs.bisect.stopping import until_each_shown
from feedbench.jobs.nightly.model import Changes, FaultKind, Row
from feedbench.jobs.nightly.past import Inherited, Past
from feedbench.jobs.nightly.regressions import open_regressions
from feedbench.jobs.nightly.tonight import GOALS, Tonight
from feedbench.result.model import Result
from feedbench.sampling.inputs import Input
from feedbench.sampling.records import Case, Cell, Plan

_ROUNDS_AGAINST_ITSELF = 8


class Timings:
    """Measures, as it is made, one table against each earlier commit that some case needs."""

    def __init__(self, tonight: Tonight, past: Past, plan: Plan, inputs: Sequence[Input]) -> None:
        self._tonight = tonight
        self._plan = plan
        self.inherited = {each.case: past.of(each.case) for each in inputs}
        wanted: defaultdict[str, list[Input]] = defaultdict(list)
        for each in inputs:
            for commit in dict.fromkeys(self._baselines(self.inherited[each.case])):
                wanted[commit].append(each)
        # The error rate is shared among all cases, even where a table holds only a few.
        table_size = plan.shard.table_cases if plan.shard else len(inputs)
        self.results: dict[str, Result] = {}
        self._comparisons: dict[tuple[str, Case, str], Comparison] = {}
        for commit, own in wanted.items():
            self.results[commit] = self._measure(commit, own, table_size, GOALS)
            self._confirm(commit, own)

    def comparison(self, commit: str, case: Case, quantity: str = "time") -> Comparison | None:
        return self._comparisons.get((commit, case, quantity))

    def worsened(self, case: Case) -> Comparison | None:
        """The comparison in which the case has gone wrong or lost a feature, if there is one."""
        anchor, last = self._tonight.anchor, self.inherited[case].last
        for commit in [last] if self._tonight.backfilled else [last, anchor]:
            found = self.comparison(commit, case)
            if found and found.verdict in ("wrong", "failed", "lost") and _is_new(found):
                return found
        return None

    def rows(self) -> list[Row]:
        """One for each case. `Blame` adds the suspects of new regressions."""
        return [self._row(case, inherited) for case, inherited in self.inherited.items()]

    def _baselines(self, inherited: Inherited) -> Iterator[str]:
        yield self._tonight.anchor
        if inherited.last != self._tonight.commit:
            yield inherited.last
        # The commit before each open regression, which an earlier speed-up could otherwise hide.
        befores = (each.found.since for each in inherited.regressions)
        yield from filter(self._tonight.bench.commits.usable, befores)

    def _measure(
        self, commit: str, inputs: Sequence[Input], table_size: int, quantities: Collection[str]
    ) -> Result:
        tonight, bench = self._tonight, self._tonight.bench
        name = "anchor" if commit == tonight.anchor else f"since-{commit[:10]}"
        name += "-again" if commit in self.results else ""
        bench.tell(f"Measuring against {commit[:10]}, into {name}")
        plan = self._plan if name == "anchor" else replace(self._plan, reach=None)
        result = pipeline.measure(
            bench.workspace,
            replace(plan, columns=[]) if set(quantities) == {"time"} else plan,
            tonight.against(commit),
            inputs,
            folder=tonight.subfolder(name),
            progress=bench.progress,
            policy=pipeline.Policy(
                rule=_briefly if commit == tonight.commit else _undecided,
                table_size=table_size,
                any_commit=commit != tonight.anchor or tonight.backfilled,
            ),
        )
        for quantity in quantities:
            found = comparisons(result, quantity)
            for case in (each.case for each in inputs):
                self._comparisons[commit, case, quantity] = _of_case(case, found)
        return result

    def _confirm(self, commit: str, inputs: Sequence[Input]) -> None:
        """Measure again the cases that are newly worse, and let that measurement decide.

        One table in twenty may hold a false alarm, which is too often for a nightly gate.
        """

        def newly_worse(case: Case) -> set[str]:
            inherited = self.inherited[case]
            if self._tonight.backfilled and commit != inherited.last:
                return set()
            known = {r.quantity for r in inherited.regressions if r.found.since == commit}
            new = (quantity for quantity in GOALS if quantity not in known)
            return {q for q in new if self._comparisons[commit, case, q].verdict == "slower"}

        if doubted := [each for each in inputs if newly_worse(each.case)]:
            quantities = {quantity for each in doubted for quantity in newly_worse(each.case)}
            self._measure(commit, doubted, len(doubted), quantities)
        self._tonight.notes.extend(
            f"{each.case.name} seemed worse than {commit[:10]}, but not when measured again."
            for each in doubted
            if not newly_worse(each.case)
        )

    def _row(self, case: Case, inherited: Inherited) -> Row:
        tonight, changes, regressions = self._tonight, {}, []
        for quantity, goal in GOALS.items():
            step, drift = changes[quantity] = Changes(
                self._change(inherited.last, case, quantity)
                if inherited.last != tonight.commit
                else None,
                self._change(tonight.anchor, case, quantity),
            )
            carried = [
                replace(each, now=self._change(each.found.since, case, quantity))
                for each in inherited.regressions
                if each.quantity == quantity
            ]
            creep, margin = None if tonight.backfilled else drift, goal.margin(self._plan)
            regressions += open_regressions(tonight.key, carried, step, creep, margin, quantity)
        if any(not each.now for each in regressions):
            tonight.notes.append(
                "The commit before an open regression is gone, so a fix cannot be seen. Move the"
                " anchor to close it."
            )
        return Row(case, *changes.pop("time"), regressions, self._problem(case), changes)

    def _problem(self, case: Case) -> FaultKind | None:
        """Why the next night must not take tonight's commit as its baseline for this case.

        A backfilled commit is a baseline whenever it can be timed, even if its output is wrong.
        """
        own = self._comparisons[self._tonight.anchor, case, "time"].after
        if not own.measured:
            return own.problem.kind if own.problem else None
        if not (worse := self.worsened(case)) or self._tonight.backfilled:
            return None
        return "lost" if worse.verdict == "lost" else "wrong"

    def _change(self, commit: str, case: Case, quantity: str) -> Change | None:
        comparison = self.comparison(commit, case, quantity)
        if comparison and (quantity == "time" or comparison.measured):
            return Change.of(comparison, commit)
        return None


def _is_new(comparison: Comparison) -> bool:
    """Whether the fault is tonight's alone, and not one that the earlier commit has."""
    has_fault = comparison.verdict == "lost" or comparison.after.problem
    return bool(has_fault) and not comparison.unavailable


def _undecided(result: Result) -> Collection[Cell]:
    memory = (until_each_shown(goal, result) for goal in (Goal.MEMORY, Goal.RETAINED))
    return undecided(result).union(*memory)


def _briefly(result: Result) -> Collection[Cell]:
    """A commit that is measured against itself needs no verdict, only a point for the plot."""
    return undecided(result) if result.rounds < _ROUNDS_AGAINST_ITSELF else ()


def _of_case(case: Case, found: Sequence[Comparison]) -> Comparison:
    """The case's comparison. Where several sizes shrank to one, they share the largest that ran."""
    if exact := next((each for each in found if asked_name(each.case) == case.name), None):
        return exact
    alike = (each for each in found if each.case.family == case.family)
    return min(alike, key=lambda each: (each.case.size > case.size, -each.case.size))
