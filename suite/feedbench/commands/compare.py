"""`compare` and `run`."""

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import msgspec
from typer import Argument, Option
from typer import Exit as Stop

from feedbench.commands.options import (
    TARGET_HELP,
    CaseOptions,
    CorpusOption,
    FailOnSlower,
    OutputOptions,
    SamplingOptions,
    TargetOptions,
    tell,
)
from feedbench.errors import Exit
from feedbench.sampling.records import PUBLISHED_SAMPLES, Plan
from feedbench.targets.spec import Spec

if TYPE_CHECKING:
    from feedbench.result.model import Result


class Column(StrEnum):
    MEMORY = "memory"
    WORST_FEED = "worst-feed"


Columns = Annotated[
    list[Column] | None, Option(help="Add the peak allocation, or the slowest feed; repeatable.")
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
    result = measure_and_report(targets.specs(words), plan, output)
    raise Stop(exit_code(result, fail_on_slower))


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
    raise Stop(exit_code(measure_and_report(targets.specs([target]), plan, output)))


def _with_columns(plan: Plan, columns: Columns) -> Plan:
    return msgspec.structs.replace(plan, columns=[c.value for c in Column if c in (columns or ())])


def measure_and_report(specs: Sequence[Spec], plan: Plan, output: OutputOptions) -> "Result":
    from feedbench.pipeline import measure
    from feedbench.progress import shown_progress
    from feedbench.report.results import result_report, write_result_report
    from feedbench.result.folder import claim_folder
    from feedbench.sampling.planning import planned_inputs
    from feedbench.system import quote_command
    from feedbench.targets.resolve import resolve_all
    from feedbench.targets.workspace import Workspace

    with Workspace() as workspace:
        targets = resolve_all(specs, workspace)
        plan, inputs = planned_inputs(workspace, plan, targets)
        folder = claim_folder(output.out, "-".join(target.label for target in targets))
        try:
            with shown_progress() as progress:
                result = measure(workspace, plan, targets, inputs, folder=folder, progress=progress)
        except (KeyboardInterrupt, OSError):
            command = quote_command(["feedbench", "report", str(folder)])
            tell(f"Stopped. To see the finished rounds: {command}")
            raise
    result_report(result).print(output.format)
    write_result_report(folder, result)
    tell(f"For a pull request: {folder / 'report.md'}\nWith plots: {folder / 'report.html'}")
    return result


def exit_code(result: "Result", fail_on_slower: bool = False) -> Exit:
    from feedbench.analysis.comparison import comparisons

    if any(problem.kind != "unsupported" for problem in result.problems):
        return Exit.TARGET_FAILED
    slower = fail_on_slower and any(each.verdict == "slower" for each in comparisons(result))
    return Exit.GATE_TRIPPED if slower else Exit.DONE
