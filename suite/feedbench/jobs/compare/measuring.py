"""From a plan to its result, which is stored round by round."""

from collections.abc import Callable, Sequence
from pathlib import Path

from feedbench.pipeline import measure
from feedbench.progress import Progress
from feedbench.result.model import Result
from feedbench.sampling.planning import planned_inputs
from feedbench.sampling.records import Plan
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace


def compare_targets(
    workspace: Workspace,
    plan: Plan,
    targets: Sequence[Target],
    folder: Callable[[], Path],
    progress: Progress,
) -> Result:
    """`folder` is asked for only once the plan has proved sound."""
    plan, inputs = planned_inputs(workspace, plan, targets)
    return measure(workspace, plan, targets, inputs, folder=folder(), progress=progress)
