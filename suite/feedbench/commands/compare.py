"""`compare` and `run`."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated

import msgspec
from typer import Argument, Option

from feedbench.commands.options import (
    TARGET_HELP,
    CaseOptions,
    CorpusOption,
    FailOnSlower,
    OutputOptions,
    SamplingOptions,
    TargetOptions,
)
from feedbench.sampling.records import PUBLISHED_SAMPLES, Plan
from feedbench.targets.spec import Spec


class Column(StrEnum):
    MEMORY = "memory"
    WORST_FEED = "worst-feed"


Columns = Annotated[
    list[Column] | None, Option(help="Also compare memory, or the slowest feed; repeatable.")
]


def compare(
    baseline: Annotated[str, Argument(metavar="BASELINE", help=TARGET_HELP)],
    candidates: Annotated[
        list[str] | None,
        Argument(metavar="CANDIDATE", help="By default the working tree, with its edits."),
    ] = None,
    *,
    cases: CaseOptions,
    corpus: CorpusOption = None,
    sampling: SamplingOptions,
    targets: TargetOptions,
    column: Columns = None,
    output: OutputOptions,
    fail_on_slower: FailOnSlower = False,
) -> None:
    """Measure candidates against a baseline, and print the table."""
    words: list[str | None] = [baseline, *candidates] if candidates else [baseline, None]
    plan = _with_columns(sampling.plan(cases, targets.limits(), corpus), column)
    _measure(targets.specs(words), plan, output, fail_on_slower)


def run(
    target: Annotated[str, Argument(metavar="TARGET", help=TARGET_HELP)],
    *,
    cases: CaseOptions,
    corpus: CorpusOption = None,
    sampling: SamplingOptions,
    targets: TargetOptions,
    column: Columns = None,
    output: OutputOptions,
) -> None:
    """Measure one target, and print its table."""
    plan = _with_columns(sampling.plan(cases, targets.limits(), corpus), column)
    plan = msgspec.structs.replace(plan, samples=plan.samples or PUBLISHED_SAMPLES)
    _measure(targets.specs([target]), plan, output)


def _with_columns(plan: Plan, columns: Columns) -> Plan:
    return msgspec.structs.replace(plan, columns=[c.value for c in Column if c in (columns or ())])


def _measure(specs: Sequence[Spec], plan: Plan, output: OutputOptions, gate: bool = False) -> None:
    from feedbench.commands.runner import Run, run_job
    from feedbench.jobs.compare import JOB
    from feedbench.jobs.compare.measuring import compare_targets
    from feedbench.result.model import Result

    def measure(run: Run[Result]) -> Result:
        return compare_targets(run.workspace, plan, run.targets(specs), run.folder, run.progress)

    run_job(JOB, measure, output, gate=gate)
