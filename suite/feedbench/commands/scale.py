"""`scale`."""

from typing import Annotated

from typer import Argument, Option
from typer import Exit as Stop

from feedbench.commands.options import (
    TARGET_HELP,
    Chunks,
    OutputOptions,
    TargetOptions,
    Workloads,
    seconds,
    tell,
)
from feedbench.errors import InputError
from feedbench.sampling.records import Plan
from feedbench.units import parse_size, short_size

#: At this budget, the fifteen curves of a linear parser stay under a minute.
USUAL_PLAN = Plan(workloads=["standard", "hostile"], sizes=[16 << 20], chunks=[], budget=2.5)


def scale(
    words: Annotated[list[str], Argument(metavar="TARGET", help=TARGET_HELP)],
    *,
    workload: Workloads = None,
    size: Annotated[str, Option(metavar="CHARS", help="The largest size to try.")] = short_size(
        USUAL_PLAN.sizes[0]
    ),
    chunk: Chunks = None,
    budget: Annotated[
        float,
        Option(metavar="SECONDS", help="For each workload and target; more goes to one in doubt."),
    ] = USUAL_PLAN.budget,
    targets: TargetOptions,
    output: OutputOptions,
    fail_on_superlinear: Annotated[
        bool, Option("--fail-on-superlinear", help="Exit with 1 if any case is superlinear.")
    ] = False,
) -> None:
    """Say whether cost grows faster than the input.

    Doubles the size until the budget is spent, by default on the standard and hostile workloads.
    """
    from feedbench.jobs import scale as job
    from feedbench.progress import shown_progress
    from feedbench.result.folder import claim_folder
    from feedbench.system import quote_command
    from feedbench.targets.resolve import resolve_all
    from feedbench.targets.workspace import Workspace

    plan = Plan(
        workloads=workload or USUAL_PLAN.workloads,
        sizes=[parse_size(size)],
        chunks=list(dict.fromkeys(chunk or [])),
        budget=seconds("--budget", budget),
        limits=targets.limits(),
    )
    with Workspace() as workspace:
        found = resolve_all(targets.specs(words), workspace)
        plan, ladders = job.planned_ladders(plan, found)
        folder = claim_folder(output.out, "-".join(["scale", *(each.label for each in found)]))
        try:
            with shown_progress() as progress:
                result = job.measure_scaling(
                    workspace, plan, found, ladders, folder=folder, progress=progress
                )
        except (KeyboardInterrupt, OSError, InputError):
            if (folder / job.FILE).exists():
                command = quote_command(["feedbench", "report", str(folder)])
                tell(f"Stopped. To see the finished curves: {command}")
            raise
    job.report(result).print(output.format)
    job.write(folder, result)
    tell(f"With the plot: {folder / 'report.html'}")
    raise Stop(job.exit_code(result, fail_on_superlinear))
