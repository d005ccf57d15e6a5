"""`report`."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Argument
from typer import Exit as Stop

from feedbench.commands.compare import exit_code
from feedbench.commands.options import FailOnSlower, OutputOptions, tell
from feedbench.errors import Exit

if TYPE_CHECKING:
    from feedbench.report.output import Report


class _Opened(NamedTuple):
    report: "Report"
    write: Callable[[Path], None]
    gate: Exit


def report(
    folders: Annotated[list[Path], Argument(metavar="RESULT", help="A result's folder.")],
    *,
    output: OutputOptions,
    fail_on_slower: FailOnSlower = False,
) -> None:
    """Render a stored result again, or lay out several in one table.

    The pages and plots are written to --out, or else to a single result's folder if it lacks them.
    """
    from feedbench.result.folder import claim_folder

    first, *others = folders
    opened = _open_several(folders) if others else _open(first)
    destination = None if others else _lacking_pages(first)
    if output.out:
        destination = claim_folder(output.out, "report")
    opened.report.print(output.format)
    if destination:
        opened.write(destination)
        tell(f"Wrote {destination / 'report.html'}")
    if fail_on_slower:
        raise Stop(opened.gate)


def _open(folder: Path) -> _Opened:
    from feedbench.jobs import profile, scale
    from feedbench.report.results import result_report, write_result_report
    from feedbench.result import manifest

    if job := next((job for job in (scale, profile) if (folder / job.FILE).exists()), None):
        study = job.load(folder)
        return _Opened(job.report(study), lambda to: job.write(to, study), job.exit_code(study))
    result = manifest.load(folder)
    write = partial(write_result_report, result=result)
    return _Opened(result_report(result), write, exit_code(result, fail_on_slower=True))


def _open_several(folders: list[Path]) -> _Opened:
    from feedbench.report.joined import joined_report, named_results, write_joined_report
    from feedbench.result import manifest

    named = named_results([manifest.load(folder) for folder in folders])
    gate = max(exit_code(result, fail_on_slower=True) for result in named.values())
    return _Opened(joined_report(named), partial(write_joined_report, results=named), gate)


def _lacking_pages(folder: Path) -> Path | None:
    whole = all((folder / name).exists() for name in ("report.md", "report.html"))
    return folder if folder.is_dir() and os.access(folder, os.W_OK) and not whole else None
