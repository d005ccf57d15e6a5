"""`report`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument
from typer import Exit as Stop

from feedbench.commands.compare import exit_code
from feedbench.commands.options import FailOnSlower, OutputOptions, tell

if TYPE_CHECKING:
    from feedbench.result.model import Result


def report(
    folders: Annotated[list[Path], Argument(metavar="RESULT...", help="A result's folder.")],
    *,
    output: OutputOptions,
    fail_on_slower: FailOnSlower = False,
) -> None:
    """Render a stored result again, or lay out several in one table.

    The pages and plots are written to --out, or else to a single result's folder if it lacks them.
    """
    from feedbench.result import store
    from feedbench.result.folder import claim_folder

    results = [store.load(folder) for folder in folders]
    destination = claim_folder(output.out, "report") if output.out else None
    if len(results) == 1:
        destination = destination or _lacking_pages(folders[0])
        _report_one(results[0], output.format, destination)
    else:
        _report_several(results, output.format, destination)
    if destination:
        tell(f"Wrote {destination / 'report.html'}")
    if fail_on_slower:
        raise Stop(max(exit_code(result, fail_on_slower) for result in results))


def _report_one(result: "Result", format_: str, destination: Path | None) -> None:
    from feedbench.report.results import result_report, write_result_report

    result_report(result).print(format_)
    if destination:
        write_result_report(destination, result)


def _report_several(results: list["Result"], format_: str, destination: Path | None) -> None:
    from feedbench.report.joined import joined_report, named_results, write_joined_report

    named = named_results(results)
    joined_report(named).print(format_)
    if destination:
        write_joined_report(destination, named)


def _lacking_pages(folder: Path) -> Path | None:
    whole = all((folder / name).exists() for name in ("report.md", "report.html"))
    return folder if folder.is_dir() and os.access(folder, os.W_OK) and not whole else None
