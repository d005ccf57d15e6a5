"""What every job has besides its measuring: a stored model, its document and its exit code."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from feedbench.errors import Exit, InputError
from feedbench.report.document import Document
from feedbench.result import store

Model = TypeVar("Model")

#: The jobs whose folders `report` renders. A folder that holds several is the first of them.
KINDS = (
    "history",
    "nightly",
    "bisect",
    "reproduce",
    "check",
    "scale",
    "profile",
    "survey",
    "compare",
)


@dataclass(frozen=True)
class Job(Generic[Model]):
    kind: str  # its package under jobs/, which exports it as JOB
    model: type[Model]
    document: Callable[[Model], Document]
    exit_code: Callable[[Model, bool], Exit]  # the flag: the user asked for the job's gate
    from_format_1: store.Migration = dict

    def save(self, folder: Path, model: Model) -> None:
        store.save(folder, self.kind, model)

    def load(self, folder: Path) -> Model:
        return store.load(store.file_of(folder, self.kind), self.model, self.from_format_1)


def platform_folders(folder: Path) -> list[Path]:
    """Where `merge` has put the results of several platforms."""
    folders = (folder / name for name in ("linux", "macos", "windows"))
    return [each for each in folders if (each / store.MANIFEST).is_file()]


def stored_job(path: Path) -> tuple[Job[Any], Path]:
    """The job that stored this folder or file, and the folder."""
    folder = path.parent if path.is_file() else path
    for kind in KINDS:
        file = store.file_of(folder, kind)
        if file.is_file() and path in (folder, file):
            return _job(kind), folder
    if any(path.glob("nights/*.json")):
        return _job("history"), path
    if platform_folders(path):
        return _job("merge"), path
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if (path / "report.json").is_file():
        raise InputError(
            f"{path} holds finished reports, but no data to make them from again; read its"
            " report.md or report.json"
        )
    raise InputError(f"{path} is not a stored result; give a folder that feedbench wrote")


def _job(kind: str) -> Job[Any]:
    job: Job[Any] = pkgutil.resolve_name(f"feedbench.jobs.{kind}:JOB")
    return job
