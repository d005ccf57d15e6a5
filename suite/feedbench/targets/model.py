"""A target, as a result records it and as a worker needs it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from feedbench.targets.layout import Layout
from feedbench.targets.spec import Spec

Kind = Literal["built-in", "installed", "ref", "working tree", "folder"]


class Identity(msgspec.Struct, frozen=True):
    """What may be published about a target: no path outside the current folder."""

    label: str
    kind: Kind
    name: str  # the built-in, the peer, the ref as typed, or the folder
    commit: str | None = None
    edited: bool = False  # the folder differs from that commit
    entry: str | None = None  # these two only where the user named them
    adapter: str | None = None
    own_python: bool = False
    project: str | None = None  # shared by its versions: the peer's name, or else the package
    build: str | None = None  # these two for a program; they are shown, and never run
    program: str | None = None

    @property
    def is_published(self) -> bool:
        """A peer or an unedited commit: what it gets wrong is not the user's doing."""
        is_peer = self.kind == "installed" and self.name == self.project
        return is_peer or bool(self.commit and not self.edited)


@dataclass(frozen=True)
class Program:
    """A target that speaks the worker's protocol itself."""

    command: tuple[str, ...]
    source_hash: str
    version: str = ""
    failure: str | None = None  # why it did not build
    spec: Spec | None = None  # with the commands that build another version of it


@dataclass(frozen=True)
class Target:
    identity: Identity
    python: str
    layout: Layout
    root: Path | None  # the frozen copy that imports start from; None for an installed package
    python_path: tuple[str, ...] = ()  # its PYTHONPATH; the project's own folders are under `root`
    program: Program | None = None  # where there is one, no interpreter is started

    @property
    def label(self) -> str:
        return self.identity.label
