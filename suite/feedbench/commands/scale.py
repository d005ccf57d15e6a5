"""`scale`."""

from typing import Annotated

from msgspec.structs import replace
from typer import Argument, Option

from feedbench.commands.options import (
    TARGET_HELP,
    InputOptions,
    OutputOptions,
    TargetOptions,
    seconds,
)
from feedbench.units import parse_size


def scale(
    words: Annotated[list[str], Argument(metavar="TARGET", help=TARGET_HELP)],
    *,
    inputs: InputOptions,
    size: Annotated[
        str | None, Option(metavar="CHARS", help="The largest size to try.", show_default="16M")
    ] = None,
    budget: Annotated[
        float | None,
        Option(
            metavar="SECONDS",
            help="For each curve. One whose verdict is in doubt gets more.",
            show_default="2.5",
        ),
    ] = None,
    targets: TargetOptions,
    output: OutputOptions,
    fail_on_superlinear: Annotated[
        bool, Option("--fail-on-superlinear", help="Exit with 1 if any case is superlinear.")
    ] = False,
) -> None:
    """Say whether cost grows faster than the input.

    Doubles the size until the budget is spent, by default on the standard and hostile workloads.
    """
    from feedbench.commands.runner import Run, run_job
    from feedbench.jobs.scale import JOB, USUAL_PLAN, Scaling, measure_scaling, planned_ladders

    asked = replace(
        inputs.over(USUAL_PLAN, targets.limits()),
        sizes=USUAL_PLAN.sizes if size is None else [parse_size(size)],
        budget=USUAL_PLAN.budget if budget is None else seconds("--budget", budget),
    )

    def measure(run: Run[Scaling]) -> Scaling:
        found = run.targets(targets.specs(words))
        plan, ladders = planned_ladders(run.workspace, asked, found)
        run.folder()
        return measure_scaling(
            run.workspace, plan, found, ladders, keep=run.keep, progress=run.progress
        )

    run_job(JOB, measure, output, gate=fail_on_superlinear)
