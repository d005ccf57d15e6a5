"""`profile`."""

from pathlib import Path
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


def profile(
    target: Annotated[str, Argument(metavar="TARGET", help=TARGET_HELP)],
    candidate: Annotated[
        str | None, Argument(metavar="[TARGET]", help="A second one, to see what changed.")
    ] = None,
    *,
    inputs: InputOptions,
    size: Annotated[
        str | None, Option(metavar="CHARS", help="Such as 32K or 2M.", show_default="128K")
    ] = None,
    budget: Annotated[
        float | None,
        Option(
            metavar="SECONDS",
            help="The size is halved until eight parses fit in this.",
            show_default="10",
        ),
    ] = None,
    corpus: Annotated[
        Path | None, Option(metavar="FILE", help="Replay recorded output in place of workloads.")
    ] = None,
    targets: TargetOptions,
    output: OutputOptions,
) -> None:
    """Show where time and memory go, down to the line.

    The workload is `buffered` by default. Several are parsed one after another, in one profile.
    """
    from feedbench.commands.runner import Run, run_job
    from feedbench.jobs.profile import JOB, USUAL_PLAN, Profiles, measure_profiles, profiled_inputs

    asked = replace(
        inputs.over(USUAL_PLAN, targets.limits(), corpus),
        sizes=USUAL_PLAN.sizes if size is None else [parse_size(size)],
        budget=USUAL_PLAN.budget if budget is None else seconds("--budget", budget),
    )

    def measure(run: Run[Profiles]) -> Profiles:
        found = run.targets(targets.specs([target] if candidate is None else [target, candidate]))
        plan, cases = profiled_inputs(run.workspace, asked, found)
        run.folder()
        return measure_profiles(
            run.workspace, plan, found, cases, keep=run.keep, progress=run.progress
        )

    run_job(JOB, measure, output)
