"""The runners of a job's targets, which also find out whether a fault is new."""

import contextlib
from collections.abc import Sequence
from typing import Self

from feedbench.errors import ImportFailedError, InputError, TargetError, UnsupportedError
from feedbench.jobs.faults import Blame, Fault, first_version
from feedbench.sampling.case_files import CaseFile
from feedbench.sampling.inputs import Input
from feedbench.sampling.records import Build, Limits
from feedbench.sampling.runner import TargetRunner
from feedbench.targets.model import Identity, Target
from feedbench.targets.resolve import resolve
from feedbench.targets.spec import Spec
from feedbench.targets.workspace import Workspace
from feedbench.worker.outputs import Checked

Failure = TargetError | UnsupportedError


class Judge:
    """A later version answers for what the first of its project does not do on the same text."""

    def __init__(self, workspace: Workspace, targets: Sequence[Target], limits: Limits) -> None:
        self.runners = {each.label: TargetRunner(workspace, each, limits) for each in targets}
        self._identities = [each.identity for each in targets]
        self._workspace = workspace
        self._limits = limits
        self._head: TargetRunner | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for runner in filter(None, [*self.runners.values(), self._head]):
            runner.close()

    def wrong(self, runner: TargetRunner, text: CaseFile, checked: Checked) -> Fault:
        """`checked` is what the target made of this text."""
        identity = runner.target.identity
        blame: Blame = "change"
        earlier = self._earlier(identity)
        if not earlier and (self._has_later(identity) or identity.is_published):
            blame = "project"
        elif earlier := earlier or self._runner_of_head(runner.target):
            with contextlib.suppress(TargetError, UnsupportedError):
                then: Checked = earlier.ask("inspect", text)["checked"]
                if then["fault"] and then["output_hash"] == checked["output_hash"]:
                    blame = "shared"
        return Fault("wrong", self._workspace.anonymous(checked["fault"] or ""), blame)

    def failure(self, runner: TargetRunner, input_: Input, error: Failure, message: str) -> Fault:
        """A target that cannot be imported is never excused, for nothing of it is measured."""
        identity = runner.target.identity
        blame: Blame = "change"
        if isinstance(error, ImportFailedError):
            return Fault(error.kind, message, blame)
        if earlier := self._earlier(identity):
            earlier.timeout = runner.timeout
            try:
                earlier.inspection(input_)
            except (TargetError, UnsupportedError) as its_error:
                blame = "shared" if error.kind in (its_error.kind, "unsupported") else blame
        elif error.kind == "unsupported" or self._has_later(identity):
            blame = "project"
        return Fault(error.kind, message, blame)

    def _earlier(self, identity: Identity) -> TargetRunner | None:
        first = first_version(identity, self._identities)
        return None if first == identity else self.runners[first.label]

    def _has_later(self, identity: Identity) -> bool:
        others = (each for each in self._identities if each != identity)
        return any(first_version(each, self._identities) == identity for each in others)

    def _runner_of_head(self, target: Target) -> TargetRunner | None:
        identity = target.identity
        if identity.kind != "working tree" or not identity.commit:
            return None
        if not self._head:
            spec = Spec(
                identity.commit,
                python=target.python if identity.own_python else None,
                entry=identity.entry,
                adapter=identity.adapter and target.layout.adapter,
            )
            if target.program and (own := target.program.spec):
                spec = Spec(identity.commit, build=own.build, program=own.program)
            with contextlib.suppress(InputError):  # HEAD may have no parser yet
                head = resolve(spec, self._workspace)
                self._head = TargetRunner(self._workspace, head, self._limits)
        return self._head


def known_builds(runners: Sequence[TargetRunner]) -> dict[str, Build]:
    builds = {}
    for runner in runners:
        with contextlib.suppress(TargetError):
            if build := runner.build:
                builds[runner.target.label] = build
    return builds
