"""`merge`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from feedbench.commands.options import FailOnSlower, OutputOptions


def merge(
    folders: Annotated[
        list[Path], Argument(metavar="RESULT", help="A result, or a folder that holds results.")
    ],
    *,
    platform: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="Linux, Windows or macOS: refuse if it is missing; repeatable."
        ),
    ] = None,
    output: OutputOptions,
    fail_on_slower: FailOnSlower = False,
) -> None:
    """Join shards and platforms into one table."""
    from feedbench.commands.runner import Run, run_job
    from feedbench.jobs import compare
    from feedbench.jobs.merge import JOB, Results, folders_of
    from feedbench.jobs.merge.measuring import merged
    from feedbench.report.publishing import write_document

    def join(run: Run[Results]) -> Results:
        platforms = merged(folders, platform or [])
        for folder, result in folders_of(run.folder(), platforms).items():
            if folder != run.folder():
                write_document(folder, compare.JOB.document(result))
        return platforms

    run_job(JOB, join, output, gate=fail_on_slower)
