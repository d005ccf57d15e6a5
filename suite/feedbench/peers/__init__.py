"""Other projects' parsers. Each folder says how to recognise and install one, and drives it.

Workers import this package, so it keeps to the standard library of Python 3.10.
"""

import importlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

#: A peer's folder has its name, with `_` for `-`, and defines `PEER`.
NAMES = (
    "vllm",
    "sglang",
    "transformers",
    "lmdeploy",
    "mlx-lm",
    "deepseek-recipe",
    "smg",
    "ollama",
    "vllm-rs",
)


class Peer(NamedTuple):
    name: str
    #: The release that `setup` installs.
    version: str
    #: The versions that it can be driven in, in words.
    supported: str

    #: A file that shows a folder to be its checkout, and the folder that imports start from.
    marker: str = ""
    root: str = ""
    whole_tags: bool = False

    #: MODULE:FUNCTION that takes the peer and an empty folder, fills it, or raises InputError.
    installer: str = "feedbench.jobs.setup.environment:install"
    #: What its parser needs in any supported version.
    requirements: Sequence[str] = ()
    #: The same, of packages whose own dependencies the parser does not need. Those are left out.
    bare_requirements: Sequence[str] = ()
    #: Whether its parser runs compiled code of the project's own.
    compiled: bool = False
    #: Modules that it imports and its parser never uses. They need not be installed.
    stand_ins: Sequence[str] = ()
    #: Modules that get a stand-in even in the project's full environment.
    hidden: Sequence[str] = ()
    variables: Mapping[str, str] = {}
    #: For a peer that is a program, the folder in `drivers` that it is built with.
    language: str = ""
    #: For a program, a pattern for the folders that hold its parser, whose lines `profile` blames.
    own_code: str = ""

    @property
    def package(self) -> str:
        return self.name.replace("-", "_")


def definition(name: str) -> Peer:
    peer: Peer = importlib.import_module(f"{__name__}.{name.replace('-', '_')}").PEER
    return peer


def owner_of(package: str | None) -> Peer | None:
    """The peer whose top-level module this is."""
    name = (package or "").replace("_", "-")
    return definition(name) if name in NAMES and not definition(name).language else None
