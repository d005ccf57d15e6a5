"""Measures a repository's commits through the pipeline, and says how far the search has come."""

import statistics
import time
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from feedbench import pipeline
from feedbench.errors import InputError
from feedbench.jobs.bisect.files import parser_files
from feedbench.jobs.bisect.goal import Goal
from feedbench.jobs.bisect.journal import Journal
from feedbench.jobs.bisect.search import UnmeasurableError
from feedbench.jobs.bisect.stopping import looks_at, until_one_leads
from feedbench.progress import Progress
from feedbench.result.model import Result
from feedbench.sampling.inputs import Input
from feedbench.sampling.planning import planned_inputs
from feedbench.sampling.records import Case, Plan
from feedbench.targets.commits import Commits
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace

_RECENT_STEPS = 3  # the time left is estimated from these


@dataclass(frozen=True)
class Bench:
    """What a job on a repository's commits works with."""

    workspace: Workspace
    commits: Commits
    plan: Plan  # as the user gave it, with the paths of any workloads
    progress: Progress
    tell: Callable[[str], None]


class CommitMeasurer:
    """`on_result` gets each measurement, also those that the journal replays."""

    def __init__(
        self,
        bench: Bench,
        ends: Sequence[str],
        on_result: Callable[[Result], None] = lambda _: None,
    ) -> None:
        self.journal: Journal | None = None
        self._bench = bench
        self._on_result = on_result
        self._ends = list(map(bench.commits.target, ends))
        self._plan, inputs = planned_inputs(
            bench.workspace, replace(bench.plan, shard=None), self._ends
        )
        self._input_by_case = {each.case.name: each for each in inputs}
        self.cases = [each.case for each in inputs]
        self._files: dict[tuple[str, str], list[Container[str]]] = {}
        self._step_seconds: list[float] = []
        self._steps_done, self._steps_left = 0, 0

    def compare(self, commits: Sequence[str], goal: Goal) -> Result:
        """On all of the plan's cases, until one of them shows the goal."""
        rule, looks = partial(until_one_leads, goal), looks_at(goal, len(self.cases))
        return self.measure(commits, self.cases, rule, looks)

    def measure(
        self,
        commits: Sequence[str],
        cases: Sequence[Case],
        rule: pipeline.StoppingRule,
        looks: Sequence[int],
    ) -> Result:
        bench, targets = self._bench, list(map(self._target, commits))
        result = self.journal and self.journal.replay(commits, cases)
        if not result:
            bench.tell(self._announcement(commits))
            began = time.monotonic()
            result = pipeline.measure(
                bench.workspace,
                self._plan if cases is self.cases else replace(self._plan, reach=None),
                targets,
                list(map(self._input, cases)),
                progress=bench.progress if len(cases) > 1 else None,
                policy=pipeline.Policy(rule, looks, any_commit=targets != self._ends),
            )
            self._step_seconds.append((time.monotonic() - began) / len(cases))
            if self.journal:
                self.journal.add(result)
        self._steps_done += 1
        self._steps_left = max(self._steps_left - 1, 1)
        self._on_result(result)
        return result

    def suspects(self, case: Case, parent_by_commit: Mapping[str, str]) -> set[str]:
        bench, key = self._bench, (case.dialect, case.chunk)  # these choose the code that runs
        if key not in self._files:
            self._files[key] = [
                parser_files(bench.workspace, end, self._input(case), self._plan.limits)
                for end in self._ends
            ]
        changed = bench.commits.repository.changed_paths(parent_by_commit)
        paths = {path for own in changed.values() for path in own}
        watched = {path for path in paths if any(path in parser for parser in self._files[key])}
        return {commit for commit, own in changed.items() if not watched.isdisjoint(own)}

    def expect(self, steps: int) -> None:
        self._steps_left = steps

    def _announcement(self, commits: Sequence[str]) -> str:
        place = f"Step {self._steps_done + 1}"
        if self._steps_left:
            place += f" of about {self._steps_done + self._steps_left}"
        if self._steps_left and self._step_seconds:
            pace = statistics.fmean(self._step_seconds[-_RECENT_STEPS:])
            place += f", {self._steps_left * pace:,.0f} s left"
        return f"{place}: measuring {', '.join(commit[:12] for commit in commits)}"

    def _target(self, commit: str) -> Target:
        try:
            return self._bench.commits.target(commit)
        except InputError as error:
            reason = self._bench.workspace.anonymous(str(error)).replace(commit, "it")
            raise UnmeasurableError(commit, reason) from error

    def _input(self, case: Case) -> Input:
        if case.name not in self._input_by_case:  # it was made smaller for a slow GOOD or BAD
            like = next(i for i in self._input_by_case.values() if i.case.family == case.family)
            smaller = like.wanted._replace(size=case.size)
            self._input_by_case[case.name] = Input(self._bench.workspace, smaller)
        return self._input_by_case[case.name]
