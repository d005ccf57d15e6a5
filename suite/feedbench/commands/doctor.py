"""`doctor`."""

from feedbench.commands.options import Format, FormatOption


def doctor(format: FormatOption = Format.TABLE) -> None:
    """Say how fit this machine is for measuring. Changes nothing."""
    from feedbench.jobs.doctor import examine
    from feedbench.progress import shown_progress

    with shown_progress() as progress:
        report = examine(progress)
    report.print(format)
