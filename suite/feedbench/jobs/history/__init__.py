"""Where the nights are kept, a file for each job, and the site that is made of them."""

from pathlib import Path

from feedbench.errors import Exit
from feedbench.jobs.history.document import document
from feedbench.jobs.history.folder import FolderHistory
from feedbench.jobs.history.model import Site, in_order
from feedbench.jobs.job import Job


class _HistoryJob(Job[Site]):
    def load(self, folder: Path) -> Site:
        """From a history's own folder, or from a site's."""
        nights = in_order(FolderHistory(folder).read())
        return Site(nights) if nights else super().load(folder)


JOB = _HistoryJob("history", Site, document, lambda site, gate: Exit.DONE)
