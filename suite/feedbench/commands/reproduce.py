"""`reproduce`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option
from typer import Exit as Stop

from feedbench.commands.compare import exit_code
from feedbench.commands.options import OutputOptions, TargetOptions, tell
from feedbench.errors import Exit


def reproduce(
    folder: Annotated[Path, Argument(metavar="RESULT", help="A result's folder.")],
    named: Annotated[
        list[str] | None,
        Argument(metavar="[LABEL=TARGET]...", help="Where a target of the result is to be found."),
    ] = None,
    *,
    workload: Annotated[
        list[str] | None,
        Option("--workload", "-w", metavar="FILE.py", help="Your copy of a workload file of it."),
    ] = None,
    corpus: Annotated[Path | None, Option(metavar="FILE", help="Your copy of its corpus.")] = None,
    targets: TargetOptions,
    output: OutputOptions,
    fail_unless_held: Annotated[
        bool, Option("--fail-unless-held", help="Exit with 1 unless all claims and hashes hold.")
    ] = False,
) -> None:
    """Repeat a stored result's plan here, and say whether its claims hold.

    Of what the result names, only built-ins and what this repository tracks are used unasked.
    """
    from feedbench.analysis.claims import claims
    from feedbench.jobs.reproduce.plan import local_plan
    from feedbench.jobs.reproduce.targets import local_targets
    from feedbench.pipeline import measure
    from feedbench.progress import shown_progress
    from feedbench.report.reproduction import reproduction_report, write_reproduction_report
    from feedbench.result import manifest
    from feedbench.result.folder import claim_folder
    from feedbench.sampling.planning import planned_inputs
    from feedbench.targets.git import Repository
    from feedbench.targets.workspace import Workspace

    original, repository = manifest.load(folder), Repository.holding(Path.cwd())
    plan = local_plan(original.plan, repository, workload or [], corpus, targets.limits())
    [shared] = targets.specs([None])
    with Workspace() as workspace:
        found = local_targets(original.targets, named or [], shared, repository, workspace)
        plan, inputs = planned_inputs(workspace, plan, found)
        destination = claim_folder(output.out, "reproduce")
        with shown_progress() as progress:
            repeat = measure(workspace, plan, found, inputs, folder=destination, progress=progress)
    reproduction_report(original, repeat).print(output.format)
    write_reproduction_report(destination, original, repeat)
    tell(f"For the review: {destination / 'report.md'}")
    tripped = fail_unless_held and not all(claim.stands for claim in claims(original, repeat))
    raise Stop(exit_code(repeat) or (Exit.GATE_TRIPPED if tripped else Exit.DONE))
