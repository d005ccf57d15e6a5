"""`merge`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option
from typer import Exit as Stop

from feedbench.commands.compare import exit_code
from feedbench.commands.options import FailOnSlower, OutputOptions, tell


def merge(
    folders: Annotated[
        list[Path], Argument(metavar="RESULT", help="A result, or a folder that holds results.")
    ],
    *,
    platform: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Linux or Windows: refuse if it is missing; repeatable."),
    ] = None,
    output: OutputOptions,
    fail_on_slower: FailOnSlower = False,
) -> None:
    """Join shards and platforms into one table."""
    from feedbench.jobs.merge import merged, merged_report, write_merged
    from feedbench.result.folder import claim_folder

    platforms = merged(folders, platform or [])
    folder = claim_folder(output.out, "merged")
    merged_report(platforms).print(output.format)
    write_merged(folder, platforms)
    tell(f"Wrote {folder / 'report.html'}")
    raise Stop(max(exit_code(result, fail_on_slower) for result in platforms.values()))
