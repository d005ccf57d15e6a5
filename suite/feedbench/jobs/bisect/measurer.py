"""Measures a repository's commits through the pipeline."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from feedbench import pipeline
from feedbench.errors import InputError
from feedbench.jobs.bisect.files import ParserFiles, parser_files
from feedbench.jobs.bisect.journal import Journal
from feedbench.jobs.bisect.search import NoParserError
from feedbench.result.model import Result
from feedbench.sampling.planning import planned_inputs
from feedbench.sampling.records import Case, Plan
from feedbench.targets.git import Repository
from feedbench.targets.model import Target
from feedbench.targets.resolve import resolve
from feedbench.targets.spec import Spec
from feedbench.targets.workspace import Workspace


class CommitMeasurer:
    """Measures all of a plan's cases until it is told to `follow` one."""

    def __init__(
        self,
        workspace: Workspace,
        repository: Repository,
        ends: Sequence[str],
        plan: Plan,
        spec: Spec,
        tell: Callable[[str], None],
    ) -> None:
        self.results: list[Result] = []
        self.journal: Journal | None = None
        self._workspace = workspace
        self._repository = repository
        self._spec = spec
        self._tell = tell
        self._targets = {commit: self._resolve(commit) for commit in ends}
        self._files: dict[str, ParserFiles] = {}
        self.plan, self.inputs = planned_inputs(workspace, plan, list(self._targets.values()))

    def follow(self, case: Case) -> None:
        self.inputs = [given for given in self.inputs if given.case.name == case.name]
        if not self.inputs:
            raise InputError(f"the plan has no case {case.name}")

    def measure(self, commits: Sequence[str], rule: pipeline.StoppingRule) -> Result:
        targets = list(map(self._target, commits))
        result = self.journal and self.journal.replay(commits)
        if not result:
            self._tell(_announcement(commits))
            result = pipeline.measure(self._workspace, self.plan, targets, self.inputs, rule=rule)
            if self.journal:
                self.journal.add(result)
        self.results.append(result)
        return result

    def suspects(self, parent_by_commit: Mapping[str, str], ends: Sequence[str]) -> set[str]:
        parsers = list(map(self._parser_files, ends))
        changed = self._repository.changed_paths(parent_by_commit)
        paths = {path for own in changed.values() for path in own}
        watched = {path for path in paths if any(path in parser for parser in parsers)}
        return {commit for commit, own in changed.items() if not watched.isdisjoint(own)}

    def _parser_files(self, commit: str) -> ParserFiles:
        if commit not in self._files:
            target, limits = self._target(commit), self.plan.limits
            self._files[commit] = parser_files(self._workspace, target, self.inputs[0], limits)
        return self._files[commit]

    def _target(self, commit: str) -> Target:
        if commit not in self._targets:
            try:
                self._targets[commit] = self._resolve(commit)
            except InputError as error:
                raise NoParserError(commit, str(error).replace(commit, "it")) from error
        return self._targets[commit]

    def _resolve(self, commit: str) -> Target:
        return resolve(replace(self._spec, what=commit, label=None), self._workspace)


def _announcement(commits: Sequence[str]) -> str:
    first, measured, *last = (commit[:12] for commit in commits)
    return f"Measuring {measured} against {' and '.join([first, *last])}"
