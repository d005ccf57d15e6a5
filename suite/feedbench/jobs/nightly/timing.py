"""Times tonight's commit against the earlier ones, and finds the commits to blame."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from feedbench.analysis.bisection import Goal
from feedbench.analysis.comparison import Comparison, comparisons
from feedbench.analysis.nights import open_regressions
from feedbench.errors import InputError, TargetError
from feedbench.jobs.bisect.job import bisect
from feedbench.jobs.nightly.past import Commits, Inherited, Past
from feedbench.pipeline import measure
from feedbench.progress import shown_progress
from feedbench.report.bisection import write_bisection_report
from feedbench.result.folder import slug
from feedbench.result.model import Result
from feedbench.result.night import Change, Commit, Regression, Row
from feedbench.sampling.inputs import Input
from feedbench.sampling.records import Case, Plan, Shard
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace

TONIGHT = "tonight"


@dataclass(frozen=True)
class Bench:
    """What every part of the night works with."""

    workspace: Workspace
    commits: Commits
    key: tuple[str, str]
    plan: Plan  # as the user gave it, with the paths of any workloads
    folder: Path
    tell: Callable[[str], None]
    notes: list[str]

    @property
    def commit(self) -> str:
        return self.key[1]

    @property
    def tonight(self) -> Target:
        return self.commits.target(self.commit, TONIGHT)

    def subfolder(self, name: str) -> Path:
        (self.folder / name).mkdir(exist_ok=True)
        return self.folder / name

    def suspects(self, good: str, case: Case, goal: Goal) -> list[Commit]:
        """A search that fails costs the night its culprit, and nothing more."""
        self.tell(f"Bisecting {case.name} from {good[:10]}")
        repository, spec = self.commits.repository, self.commits.spec
        try:
            found = bisect(
                repository, good, self.commit, self.plan, case=case, goal=goal, spec=spec
            )
        except (InputError, TargetError) as error:
            self.notes.append(
                self.workspace.anonymous(f"Bisecting from {good[:10]} failed: {error}")
            )
            return []
        write_bisection_report(self.subfolder(f"bisect-{slug(case.name)}"), found, self.plan, spec)
        if not found.candidates:
            self.notes.append(f"Bisecting {case.name} found no commit to blame.")
        return self.commits.described(found.candidates)


class Timings:
    """One table for each earlier commit that some case needs."""

    def __init__(self, bench: Bench, past: Past, plan: Plan, inputs: Sequence[Input]) -> None:
        self._bench = bench
        self._anchor = past.anchor
        self.inherited = {given.case: past.of(given.case) for given in inputs}
        wanted: defaultdict[str, list[Input]] = defaultdict(list)
        for given in inputs:
            for commit in dict.fromkeys(self._baselines(self.inherited[given.case])):
                wanted[commit].append(given)
        # A table of a few cases gets no more than their share of the error rate.
        part = replace(plan, shard=plan.shard or Shard(1, 1, len(inputs)))
        self.results: dict[str, Result] = {}
        self.comparisons: dict[tuple[str, Case], Comparison] = {}
        for commit, own in wanted.items():
            self.results[commit] = self._measure(commit, plan if own == inputs else part, own)
            self._confirm(commit, replace(plan, shard=None), own)

    def rows(self) -> list[Row]:
        return [self._row(case, inherited) for case, inherited in self.inherited.items()]

    def _baselines(self, inherited: Inherited) -> Iterator[str]:
        yield self._anchor
        if inherited.last != self._bench.commit:
            yield inherited.last
        # A speed-up since the anchor would hide these from the comparison with it.
        befores = (each.found.since for each in inherited.regressions)
        yield from filter(self._bench.commits.usable, befores)

    def _measure(self, commit: str, plan: Plan, inputs: Sequence[Input], again: str = "") -> Result:
        bench = self._bench
        name = ("anchor" if commit == self._anchor else f"since-{commit[:10]}") + again
        bench.tell(f"Measuring against {commit[:10]}, into {name}")
        targets, folder = [bench.commits.target(commit), bench.tonight], bench.subfolder(name)
        with shown_progress() as shown:
            result = measure(bench.workspace, plan, targets, inputs, folder=folder, progress=shown)
        self.comparisons |= {(commit, each.case): each for each in comparisons(result)}
        return result

    def _confirm(self, commit: str, plan: Plan, inputs: Sequence[Input]) -> None:
        """A table may err once in twenty, which is too often for a gate that runs every night."""

        def newly_slower(given: Input) -> bool:
            known = {each.found.since for each in self.inherited[given.case].regressions}
            return commit not in known and self.comparisons[commit, given.case].verdict == "slower"

        if doubted := list(filter(newly_slower, inputs)):
            self._measure(commit, plan, doubted, "-again")
        self._bench.notes.extend(
            f"{given.case.name} seemed slower than {commit[:10]}, but not when measured again."
            for given in doubted
            if not newly_slower(given)
        )

    def _row(self, case: Case, inherited: Inherited) -> Row:
        bench = self._bench
        step = None if inherited.last == bench.commit else self._change(inherited.last, case)
        drift = self._change(self._anchor, case)
        carried = [replace(r, now=self._change(r.found.since, case)) for r in inherited.regressions]
        still = open_regressions(bench.key, carried, step, drift, bench.plan.margin)
        if any(not each.now for each in still):
            bench.notes.append(
                "The commit before an open regression is gone, so a fix cannot be seen. Move the"
                " anchor to close it."
            )
        problem = self.comparisons[self._anchor, case].after.problem
        blamed = [self._blamed(each, case) for each in still]
        return Row(case, step, drift, blamed, problem.kind if problem else None)

    def _change(self, commit: str, case: Case) -> Change | None:
        if not (comparison := self.comparisons.get((commit, case))):
            return None
        return Change(commit, comparison.verdict, *comparison.estimate or ())

    def _blamed(self, regression: Regression, case: Case) -> Regression:
        if regression.kind != "step" or regression.first_seen != self._bench.key:
            return regression
        suspects = self._bench.suspects(regression.found.since, case, Goal.SLOWER)
        return replace(regression, suspects=suspects)
