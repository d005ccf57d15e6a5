"""`report`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument
from typer import Exit as Stop

from feedbench.commands.compare import exit_code
from feedbench.commands.options import FailOnSlower, OutputOptions, tell


def report(
    folder: Annotated[Path, Argument(metavar="RESULT", help="A result's folder.")],
    *,
    output: OutputOptions,
    fail_on_slower: FailOnSlower = False,
) -> None:
    """Render a stored result again.

    The pages and plots are written to --out, or else to the result's folder if it lacks them.
    """
    from feedbench.report.results import result_report, write_result_report
    from feedbench.result import store
    from feedbench.result.folder import claim_folder

    result = store.load(folder)
    destination = claim_folder(output.out, "report") if output.out else _lacking_pages(folder)
    result_report(result).print(output.format)
    if destination:
        write_result_report(destination, result)
        tell(f"Wrote {destination / 'report.html'}")
    if fail_on_slower:
        raise Stop(exit_code(result, fail_on_slower))


def _lacking_pages(folder: Path) -> Path | None:
    whole = all((folder / name).exists() for name in ("report.md", "report.html"))
    return folder if folder.is_dir() and os.access(folder, os.W_OK) and not whole else None
