"""Takes any job from the command line to its files and its exit code."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, NoReturn

import typer

from feedbench.commands.options import OutputOptions, tell
from feedbench.jobs.job import Job, Model
from feedbench.progress import Progress, shown_progress
from feedbench.report.command import command_line
from feedbench.report.document import Document
from feedbench.report.publishing import print_document, write_document
from feedbench.result.folder import claim_folder, release_folder
from feedbench.targets.model import Target
from feedbench.targets.resolve import resolve_all
from feedbench.targets.spec import Spec
from feedbench.targets.workspace import Workspace


class Run(Generic[Model]):
    """What a job uses while it measures: a workspace, a progress bar and a folder for its files."""

    def __init__(
        self, job: Job[Model], out: Path | None, workspace: Workspace, progress: Progress
    ) -> None:
        self.workspace = workspace
        self.progress = progress
        self._job = job
        self._out = out
        self._name = [] if job.kind == "compare" else [job.kind]
        self._folder: Path | None = None

    def targets(self, specs: Sequence[Spec]) -> list[Target]:
        """Resolve the targets. Their labels become part of the folder's name."""
        targets = resolve_all(specs, self.workspace)
        self._name += [target.label for target in targets]
        return targets

    def folder(self) -> Path:
        """Call it before the slow part, so that a bad --out is refused in time."""
        self._folder = self._folder or claim_folder(self._out, "-".join(self._name))
        return self._folder

    def keep(self, so_far: Model) -> None:
        """Store finished work, which `report` can then render however the run ends."""
        self._job.save(self.folder(), so_far)

    def stopped(self) -> None:
        """Point to the finished work, or give the folder up if there is none."""
        if self._folder and any(self._folder.glob("*.json")):
            command = command_line("report", [str(self._folder)])
            tell(f"Stopped. To see the finished work: {command}")
        elif self._folder:
            release_folder(self._folder)


def run_job(
    job: Job[Model],
    measure: Callable[[Run[Model]], Model],
    output: OutputOptions,
    *,
    gate: bool = False,
    then: Callable[[Model, Document], None] | None = None,
) -> NoReturn:
    """`then` is called once the files are written."""
    with Workspace() as workspace, shown_progress() as progress:
        run = Run(job, output.out, workspace, progress)
        try:
            model = measure(run)
            run.keep(model)
        except BaseException:
            run.stopped()
            raise
    document = job.document(model)
    publish(document, output.format, run.folder())
    if then:
        then(model, document)
    raise typer.Exit(job.exit_code(model, gate))


def publish(
    document: Document, format_: str, folder: Path | None, *, keep_reports: bool = False
) -> None:
    """The table comes first, since plots take a moment. The files are written even if it fails."""
    try:
        print_document(document, format_)
    finally:
        if folder:
            write_document(folder, document, keep_reports=keep_reports)
            tell(f"To paste: {folder / 'report.md'}\nAs a page: {folder / document.page}")
