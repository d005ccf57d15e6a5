"""`history`, and the options that say where a history is kept."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from feedbench.commands.options import OutputOptions
from feedbench.errors import InputError

if TYPE_CHECKING:
    from feedbench.jobs.history.folder import History
    from feedbench.targets.git import Repository

USUAL_FOLDER = Path("results", "history")


@dataclass(frozen=True)
class RemoteOptions:
    branch: Annotated[
        str | None, Option(metavar="NAME", help="The remote's branch that holds the history.")
    ] = None
    remote: Annotated[str, Option(metavar="NAME", help="The git remote.")] = "origin"
    repository_url: Annotated[
        str | None,
        Option(metavar="URL", help="Commits link to URL/commit/HASH.", show_default="the remote's"),
    ] = None

    def storage(self, folder: Path | None, repository: "Repository | None") -> "History":
        from feedbench.jobs.history.branch import BranchHistory
        from feedbench.jobs.history.folder import FolderHistory

        if self.branch is None:
            return FolderHistory(folder or USUAL_FOLDER)
        if folder:
            raise InputError("the history is in a folder or on a --branch, not both")
        if not repository:
            raise InputError("--branch needs a git repository, and this folder is in none")
        return BranchHistory(repository, self.remote, self.branch)

    def url(self, repository: "Repository | None") -> str | None:
        from feedbench.jobs.history.links import repository_url

        return repository_url(self.repository_url, repository, self.remote)


def history(
    folder: Annotated[
        Path | None,
        Argument(metavar="[HISTORY]", help=f"The history's folder; by default {USUAL_FOLDER}."),
    ] = None,
    *,
    remote: RemoteOptions,
    output: OutputOptions,
) -> None:
    """Build a static site from the stored nights, and say what needs attention."""
    from feedbench.commands.runner import run_job
    from feedbench.jobs.history import JOB
    from feedbench.jobs.history.model import Site, in_order
    from feedbench.targets.git import Repository

    repository = Repository.holding(Path.cwd())
    kept = remote.storage(folder, repository)
    if not (nights := in_order(kept.read())):
        raise InputError(
            f"there are no nights in {kept}; `feedbench nightly` adds one, and `feedbench backfill`"
            " past commits"
        )
    site = Site(nights, remote.url(repository))
    run_job(JOB, lambda run: site, output)
