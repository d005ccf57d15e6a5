"""`doctor`."""

from feedbench.commands.options import Format, FormatOption


def doctor(format: FormatOption = Format.TABLE) -> None:
    """Say how fit this machine is for measuring. Changes nothing."""
    from feedbench.jobs.doctor.document import document
    from feedbench.jobs.doctor.measuring import examine
    from feedbench.progress import shown_progress
    from feedbench.report.publishing import print_document

    with shown_progress() as progress:
        found = examine(progress)
    print_document(document(found), format)
