"""Which files a parser consists of.

This decides only which commits are worth measuring first. A culprit is always confirmed against
its real parent, so a file that is missed here costs time, and not the answer.
"""

import contextlib
from collections.abc import Container
from dataclasses import dataclass

from feedbench.errors import TargetError, UnsupportedError
from feedbench.sampling.inputs import Input
from feedbench.sampling.processes import WorkerSetup
from feedbench.sampling.records import Limits
from feedbench.sampling.workers import Worker
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace


@dataclass(frozen=True)
class ModuleFiles:
    """Paths are matched by their ends, since a parser may move between folders."""

    modules: tuple[str, ...]
    package: str | None
    source: str

    def __contains__(self, path: object) -> bool:
        if f"/{path}".endswith(self.modules):
            return True
        *folders, name = str(path).split("/")
        return not name.endswith(".py") and (self.package in folders or name in self.source)


class AllButDocuments:
    """A built program does not say what it was built from."""

    def __contains__(self, path: object) -> bool:
        return not str(path).endswith((".md", ".rst"))


def parser_files(
    workspace: Workspace, target: Target, input_: Input, limits: Limits
) -> Container[str]:
    """The modules that it has imported after a parse, and data in its package or named by it."""
    assert target.root
    if target.program:
        return AllButDocuments()
    names: list[str] = []
    with (
        contextlib.suppress(TargetError, UnsupportedError),
        Worker(WorkerSetup(workspace, target, limits)) as worker,
    ):
        worker.ask("parse", input_.small_requests(1))
        names = worker.ask("session.imported_files")
    files = [target.root / name for name in names if name.endswith(".py")]
    source = "\n".join(file.read_text(encoding="utf-8", errors="replace") for file in files)
    return ModuleFiles(tuple(f"/{name}" for name in names), target.layout.package, source)
