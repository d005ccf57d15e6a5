"""Measures tonight's commit against the earlier ones."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from feedbench import pipeline
from feedbench.analysis.comparison import Comparison, comparisons
from feedbench.analysis.stopping import undecided
from feedbench.jobs.bisect.goal import Goal, asked_name
from feedbench.jobs.bisect.measurer import Bench
from feedbench.jobs.bisect.model import Change
from feedbench.jobs.bisect.stopping import until_each_shown
from feedbench.jobs.nightly.model import Changes, FaultKind, Quantity, Row
from feedbench.jobs.nightly.past import Inherited, Past
from feedbench.jobs.nightly.regressions import open_regressions
from feedbench.result.model import Result
from feedbench.sampling.inputs import Input
from feedbench.sampling.records import Case, Cell, Plan
from feedbench.targets.model import Target

TONIGHT = "tonight"
_ROUNDS_AGAINST_ITSELF = 8
#: What a night watches, and what a search for a rise in it seeks.
GOALS: dict[Quantity, Goal] = {
    "time": Goal.SLOWER,
    "memory": Goal.MEMORY,
    "retained": Goal.RETAINED,
}


@dataclass(frozen=True)
class Tonight:
    """What every part of the night works with."""

    bench: Bench  # its plan has the night's chunking and dialects
    key: tuple[str, str]
    anchor: str
    folder: Path
    notes: list[str]
    backfilled: bool

    @property
    def commit(self) -> str:
        return self.key[1]

    @cached_property
    def target(self) -> Target:
        return self.bench.commits.target(self.commit, TONIGHT)

    def against(self, commit: str) -> list[Target]:
        return [self.bench.commits.target(commit, "earlier"), self.target]

    def subfolder(self, name: str) -> Path:
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        return self.folder / name


class Timings:
    """One table for each earlier commit that some case needs."""

    def __init__(self, tonight: Tonight, past: Past, plan: Plan, inputs: Sequence[Input]) -> None:
        self._tonight = tonight
        self._plan = plan
        self.inherited = {each.case: past.of(each.case) for each in inputs}
        wanted: defaultdict[str, list[Input]] = defaultdict(list)
        for each in inputs:
            for commit in dict.fromkeys(self._baselines(self.inherited[each.case])):
                wanted[commit].append(each)
        # A table of a few cases gets no more than their share of the error rate.
        table_size = plan.shard.table_cases if plan.shard else len(inputs)
        self.results: dict[str, Result] = {}
        self._comparisons: dict[tuple[str, Case, str], Comparison] = {}
        for commit, own in wanted.items():
            self.results[commit] = self._measure(commit, own, table_size, GOALS)
            self._confirm(commit, own)

    def comparison(self, commit: str, case: Case, quantity: str = "time") -> Comparison | None:
        return self._comparisons.get((commit, case, quantity))

    def worsened(self, case: Case) -> tuple[str, Comparison] | None:
        """The commit against which the case has gone wrong or lost a feature, if there is one."""
        anchor, last = self._tonight.anchor, self.inherited[case].last
        for commit in [last] if self._tonight.backfilled else [last, anchor]:
            found = self.comparison(commit, case)
            if found and found.verdict in ("wrong", "failed", "lost") and _is_new(found):
                return commit, found
        return None

    def rows(self) -> list[Row]:
        """Their new regressions have no suspects yet."""
        return [self._row(case, inherited) for case, inherited in self.inherited.items()]

    def _baselines(self, inherited: Inherited) -> Iterator[str]:
        yield self._tonight.anchor
        if inherited.last != self._tonight.commit:
            yield inherited.last
        # A speed-up since the anchor would hide these from the comparison with it.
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
        """A table may err once in twenty, which is too often for a gate that runs every night."""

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
        tonight, changes, still = self._tonight, {}, []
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
            still += open_regressions(tonight.key, carried, step, creep, margin, quantity)
        if any(not each.now for each in still):
            tonight.notes.append(
                "The commit before an open regression is gone, so a fix cannot be seen. Move the"
                " anchor to close it."
            )
        return Row(case, *changes.pop("time"), still, self._problem(case), changes)

    def _problem(self, case: Case) -> FaultKind | None:
        """A past commit's fault is accepted, so the next is judged against it if it can run."""
        own = self._comparisons[self._tonight.anchor, case, "time"].after
        if not own.measured:
            return own.problem.kind if own.problem else None
        if not (worse := self.worsened(case)) or self._tonight.backfilled:
            return None
        return "lost" if worse[1].verdict == "lost" else "wrong"

    def _change(self, commit: str, case: Case, quantity: str) -> Change | None:
        comparison = self.comparison(commit, case, quantity)
        if comparison and (quantity == "time" or comparison.measured):
            return Change.of(comparison, commit)
        return None


def _is_new(comparison: Comparison) -> bool:
    """Else it is the earlier commit that cannot be timed, or both."""
    own = comparison.verdict == "lost" or comparison.after.problem
    return bool(own) and not comparison.unavailable


def _undecided(result: Result) -> Collection[Cell]:
    memory = (until_each_shown(goal, result) for goal in (Goal.MEMORY, Goal.RETAINED))
    return undecided(result).union(*memory)


def _briefly(result: Result) -> Collection[Cell]:
    """Against itself a commit needs no verdict, only figures whose intervals suit a plot."""
    return undecided(result) if result.rounds < _ROUNDS_AGAINST_ITSELF else ()


def _of_case(case: Case, found: Sequence[Comparison]) -> Comparison:
    """Two sizes that both had to shrink may have become one case: then the largest that ran."""
    if exact := next((each for each in found if asked_name(each.case) == case.name), None):
        return exact
    alike = (each for each in found if replace(each.case, size=case.size).name == case.name)
    return min(alike, key=lambda each: (each.case.size > case.size, -each.case.size))
