"""`check`."""

from typing import Annotated

from typer import Argument

from feedbench.commands.options import (
    TARGET_HELP,
    CaseOptions,
    CorpusOption,
    OutputOptions,
    TargetOptions,
)


def check(
    words: Annotated[
        list[str] | None,
        Argument(metavar="TARGET", help=f"{TARGET_HELP} By default the working tree."),
    ] = None,
    *,
    cases: CaseOptions,
    corpus: CorpusOption = None,
    targets: TargetOptions,
    output: OutputOptions,
) -> None:
    """Check outputs on workloads or a corpus, timing nothing.

    Each workload is also fed at a small size in many chunkings, or in those that --chunk names,
    with stream_tools on and off. Use -w all for every workload. On a corpus, the first target is
    the baseline.
    """
    from feedbench.commands.runner import Run, run_job
    from feedbench.jobs.check import JOB, Check, check_outputs

    plan = cases.plan(targets.limits(), corpus)

    def measure(run: Run[Check]) -> Check:
        found = run.targets(targets.specs(words or [None]))
        return check_outputs(
            run.workspace, plan, found, on_start=run.folder, keep=run.keep, progress=run.progress
        )

    run_job(JOB, measure, output)
