"""`reproduce`."""

from pathlib import Path
from typing import Annotated

from msgspec.structs import replace
from typer import Argument, Option

from feedbench.commands.config import project_setting
from feedbench.commands.options import OutputOptions, TargetOptions, sample_count, seconds
from feedbench.commands.received import refuse_its_settings


def reproduce(
    result: Annotated[
        Path,
        Argument(
            metavar="RESULT",
            help="A result's folder, or its pasted Markdown: a file, or - for standard input.",
        ),
    ],
    named: Annotated[
        list[str] | None,
        Argument(metavar="[LABEL=TARGET]...", help="Where a target of the result is to be found."),
    ] = None,
    *,
    workload: Annotated[
        list[str] | None,
        Option("--workload", "-w", metavar="FILE.py", help="Your copy of its workload file."),
    ] = None,
    corpus: Annotated[Path | None, Option(metavar="FILE", help="Your copy of its corpus.")] = None,
    tokenizer: Annotated[str | None, Option(metavar="NAME", help="Its tokenizer.")] = None,
    budget: Annotated[
        float | None,
        Option(
            metavar="SECONDS",
            help="When to give up on a claim.",
            show_default="three times the result's",
        ),
    ] = None,
    samples: Annotated[
        int | None, Option(metavar="N", help="A fixed count.", show_default="the result's")
    ] = None,
    targets: TargetOptions,
    output: OutputOptions,
    fail_unless_held: Annotated[
        bool, Option("--fail-unless-held", help="Exit with 1 unless all claims and hashes hold.")
    ] = False,
) -> None:
    """Repeat someone's table here, and say whether its claims hold.

    Of the code that it names, only built-ins, this repository's parser and what [tool.feedbench]
    configures are run unasked.
    """
    from feedbench.commands.runner import Run, run_job
    from feedbench.jobs.reproduce import JOB
    from feedbench.jobs.reproduce.measuring import original_record, repeat
    from feedbench.jobs.reproduce.model import Reproduction
    from feedbench.jobs.reproduce.plan import local_plan
    from feedbench.jobs.reproduce.targets import local_targets
    from feedbench.jobs.reproduce.trust import Trusted
    from feedbench.targets.git import Repository

    if result.is_dir() or result.suffix == ".json":
        refuse_its_settings(result if result.is_dir() else result.parent)
    original = original_record(result)
    trusted = Trusted(
        Repository.holding(Path.cwd()),
        workloads=[*(workload or []), *project_setting("workload")],
        entries=project_setting("entry"),
        adapters=project_setting("adapter"),
        corpus=str(corpus) if corpus else None,
        tokenizer=tokenizer,
    )
    plan = local_plan(original.plan, trusted, targets.limits())
    plan = replace(
        plan,
        budget=plan.budget if budget is None else seconds("--budget", budget),
        samples=sample_count(samples) or plan.samples,
    )
    [shared] = targets.specs([None])

    def measure(run: Run[Reproduction]) -> Reproduction:
        found = local_targets(original.targets, named or [], shared, trusted, run.workspace)
        return repeat(run.workspace, original, plan, found, run.folder, run.progress)

    run_job(JOB, measure, output, gate=fail_unless_held)
