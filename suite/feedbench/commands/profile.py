"""`profile`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option
from typer import Exit as Stop

from feedbench.commands.options import (
    TARGET_HELP,
    OutputOptions,
    TargetOptions,
    Workloads,
    tell,
)
from feedbench.sampling.records import Plan
from feedbench.units import parse_size


def profile(
    target: Annotated[str, Argument(metavar="TARGET", help=TARGET_HELP)],
    candidate: Annotated[
        str | None, Argument(metavar="[TARGET]", help="A second one, to see what changed.")
    ] = None,
    *,
    workload: Workloads = None,
    size: Annotated[str, Option(metavar="CHARS", help="Such as 32K or 2M.")] = "128K",
    chunk: Annotated[
        str | None,
        Option(
            metavar="HOW",
            help="Characters a chunk, or whole, random, tokens or tags:N.",
            show_default="16",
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
    from feedbench.jobs import profile as job
    from feedbench.progress import shown_progress
    from feedbench.result.folder import claim_folder
    from feedbench.targets.resolve import resolve_all
    from feedbench.targets.workspace import Workspace

    plan = Plan(
        workloads=workload or ([] if corpus else ["buffered"]),
        sizes=[parse_size(size)],
        chunks=[] if chunk is None else [chunk],
        corpus=str(corpus) if corpus else None,
        limits=targets.limits(),
    )
    words = [target] if candidate is None else [target, candidate]
    with Workspace() as workspace:
        found = resolve_all(targets.specs(words), workspace)
        plan, given = job.planned_input(workspace, plan, found)
        folder = claim_folder(output.out, "-".join(["profile", *(each.label for each in found)]))
        with shown_progress() as progress:
            stored = job.measure_profiles(
                workspace, plan, found, given, folder=folder, progress=progress
            )
    job.report(stored).print(output.format)
    job.write(folder, stored)
    tell(f"With source and plots: {folder / 'report.html'}")
    raise Stop(job.exit_code(stored))
