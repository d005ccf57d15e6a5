"""`report`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument
from typer import Exit as Stop

from feedbench.commands.options import FailOnSlower, OutputOptions
from feedbench.commands.received import refuse_its_settings
from feedbench.errors import InputError


def report(
    paths: Annotated[list[Path], Argument(metavar="RESULT", help="The folder of any job.")],
    *,
    output: OutputOptions,
    fail_on_slower: FailOnSlower = False,
) -> None:
    """Render a stored result again, or lay out several comparisons in one table.

    The pages and plots are written to --out, or else to a single result's folder if it lacks them.
    """
    from feedbench.commands.runner import publish
    from feedbench.jobs.job import stored_job
    from feedbench.result.folder import claim_folder

    stored = list(map(stored_job, paths))
    for _, folder in stored:
        refuse_its_settings(folder)
    if len(stored) == 1:
        [(job, folder)] = stored
        model, destination = job.load(folder), _lacking_pages(folder)
    else:
        from feedbench.jobs import compare, merge
        from feedbench.jobs.compare.side_by_side import named_results

        for job, folder in stored:
            if job.kind not in ("compare", "reproduce"):
                raise InputError(f"{folder} is a result of {job.kind}; report it on its own")
        model = named_results([compare.JOB.load(folder) for _, folder in stored])
        job, destination = merge.JOB, None
    # A report that is there may say more than we can, as 0.1.0's of `reproduce` does. A history
    # grows, though, and its reports with it.
    publish(
        job.document(model),
        output.format,
        claim_folder(output.out, "") if output.out else destination,
        keep_reports=job.kind != "history",
    )
    if fail_on_slower:
        raise Stop(job.exit_code(model, True))


def _lacking_pages(folder: Path) -> Path | None:
    whole = all((folder / name).exists() for name in ("report.md", "report.html"))
    return folder if os.access(folder, os.W_OK) and not whole else None
