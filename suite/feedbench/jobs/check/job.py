"""Checks a plan's workloads and its corpus, with one process for each target."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from feedbench.jobs.check.examining import examine_each
from feedbench.jobs.check.replay import Replay, replay_corpus, replay_inputs
from feedbench.jobs.check.workloads import Finding, check_workload, planned_series
from feedbench.sampling.corpus import Corpus, read_corpus
from feedbench.sampling.inputs import default_chunking, public_plan
from feedbench.sampling.lasting import LastingWorker
from feedbench.sampling.records import Build, Plan
from feedbench.targets.model import Identity, Target
from feedbench.targets.workspace import Workspace


@dataclass(frozen=True)
class Checked:
    """What was found of one target."""

    target: Identity
    build: Build | None  # None if it could not be imported
    findings: list[Finding]  # one a workload
    replay: Replay | None


@dataclass(frozen=True)
class Check:
    plan: Plan
    corpus: Corpus | None
    usual_chunks: list[str]  # for the corpus, and for workloads at the plan's sizes
    targets: list[Checked]  # the baseline first

    @property
    def faults(self) -> list[Finding]:
        """Each workload on which a target gave wrong output or failed."""
        return [each for target in self.targets for each in target.findings if each.is_fault]

    @property
    def replays(self) -> list[Replay]:
        return [target.replay for target in self.targets if target.replay]

    @property
    def passed(self) -> bool:
        """Misreading a recorded turn lowers a score, and is no failure; raising on one is."""
        return not self.faults and not any(replay.is_fault for replay in self.replays)


def check_outputs(workspace: Workspace, plan: Plan, targets: Sequence[Target]) -> Check:
    """Heeds the plan's workloads, sizes, corpus and limits, and its chunks if it has any."""
    return prepared_check(workspace, plan, targets)()


def prepared_check(
    workspace: Workspace, plan: Plan, targets: Sequence[Target]
) -> Callable[[], Check]:
    """Build the inputs, refusing bad ones, and return the function that runs the check."""
    corpus = read_corpus(Path(plan.corpus)) if plan.corpus else None
    usual_chunks = plan.chunks or [default_chunking(targets)]
    recorded = replay_inputs(workspace, corpus, usual_chunks) if corpus else []
    all_series = planned_series(workspace, plan, usual_chunks)

    def check(worker: LastingWorker) -> Checked:
        findings = [check_workload(worker, series) for series in all_series]
        replay = replay_corpus(worker, corpus, recorded) if corpus else None
        return Checked(worker.target.identity, worker.build, findings, replay)

    def check_all() -> Check:
        checked = examine_each(workspace, targets, plan.limits, check)
        return Check(public_plan(plan), corpus, usual_chunks, checked)

    return check_all
