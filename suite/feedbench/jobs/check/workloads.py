"""Which workloads a target gets right, however they are cut and whether or not it streams."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

from feedbench.errors import TargetError
from feedbench.jobs.check.shrinking import Example, Shrinker
from feedbench.jobs.check.trials import Outcome, Trial, Verdict, attempt, planned_trials
from feedbench.sampling.inputs import Input, wanted_cases
from feedbench.sampling.lasting import LastingWorker
from feedbench.sampling.records import Plan
from feedbench.sampling.selection import select_workloads
from feedbench.targets.workspace import Workspace

SHRINK_SECONDS = 5

#: One workload's trials, each with its input.
Series = list[tuple[Trial, Input]]


@dataclass(frozen=True)
class Finding:
    """One target on one workload. A question that could not be put is answered with None."""

    target: str
    workload: str
    verdict: Verdict
    message: str = ""
    chunking_matters: bool | None = None
    stream_tools_matters: bool | None = None
    streamed_equals_final: bool | None = None
    first_failure: Trial | None = None
    example: Example | None = None

    @property
    def is_fault(self) -> bool:
        return self.verdict in ("wrong", "failed")


def planned_series(workspace: Workspace, plan: Plan, usual_chunks: Sequence[str]) -> list[Series]:
    workloads = select_workloads(plan.workloads)
    wanted_cases(workloads, plan.sizes, usual_chunks)  # refuses what is over a limit
    trials = [planned_trials(workload, plan, usual_chunks) for workload in workloads]
    return [[(trial, trial.input(workspace)) for trial in series] for series in trials]


def check_workload(worker: LastingWorker, series: Series) -> Finding:
    label, name = worker.target.label, series[0][0].workload.name
    tried: list[tuple[Trial, Outcome]] = []
    failure: tuple[Trial, Outcome, float] | None = None
    with contextlib.suppress(TargetError):  # the first trial reports it
        worker.start()  # or a slow import would pass for a slow failure
    for trial, given in series:
        if failure and trial.size > failure[0].size:
            break
        began = time.monotonic()
        outcome = attempt(worker, given)
        if worker.import_error or (outcome.verdict == "unsupported" and not tried):
            return Finding(label, name, outcome.verdict, outcome.message)
        if outcome.verdict != "unsupported":
            tried.append((trial, outcome))
        if outcome.verdict in ("wrong", "failed") and not failure:
            failure = trial, outcome, time.monotonic() - began
        if worker.lost:  # each further hang would cost a whole timeout
            break
    finding = _summed_up(label, name, tried)
    return _with_failure(finding, worker, *failure) if failure else finding


def _summed_up(target: str, workload: str, tried: Sequence[tuple[Trial, Outcome]]) -> Finding:
    matches = [o.streamed_matches for _, o in tried if o.streamed_matches is not None]
    return Finding(
        target,
        workload,
        "right",
        chunking_matters=_varies(tried, lambda trial: (trial.size, trial.flipped)),
        stream_tools_matters=_varies(tried, lambda trial: (trial.size, trial.chunk)),
        streamed_equals_final=all(matches) if matches else None,
    )


def _varies(
    tried: Sequence[tuple[Trial, Outcome]], held_equal: Callable[[Trial], Hashable]
) -> bool | None:
    groups: defaultdict[Hashable, list[str | None]] = defaultdict(list)
    for trial, outcome in tried:
        groups[held_equal(trial)].append(outcome.output_hash)
    compared = [hashes for hashes in groups.values() if len(hashes) > 1 and any(hashes)]
    return any(len(set(hashes)) > 1 for hashes in compared) if compared else None


def _with_failure(
    finding: Finding, worker: LastingWorker, trial: Trial, outcome: Outcome, seconds: float
) -> Finding:
    # A failure that took longer than all the time for shrinking, such as a hang, is left as it is.
    deadline = time.monotonic() + SHRINK_SECONDS - seconds
    shrinker = Shrinker(worker, trial, outcome, deadline)
    example = shrinker.shrink()
    verdict, message = shrinker.outcome.verdict, shrinker.outcome.message
    return replace(finding, verdict=verdict, message=message, first_failure=trial, example=example)
