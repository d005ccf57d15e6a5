"""History as files. Each job adds one with a name of its own, so jobs need no lock."""

import re
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from feedbench.errors import InputError
from feedbench.jobs.nightly.model import Night
from feedbench.result import store
from feedbench.result.folder import slug, write_inside

NIGHTS = "nights"


class History(Protocol):
    def read(self) -> list[Night]: ...

    def append(self, night: Night) -> None: ...


class FolderHistory:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __str__(self) -> str:
        return str(self._folder)

    def read(self) -> list[Night]:
        nights = self._folder / NIGHTS
        if not nights.resolve().is_relative_to(self._folder.resolve()):  # before a night's work
            raise InputError(f"{nights} is a link that leads out of the history; replace it")
        return decoded({file.name: store.read(file) for file in nights.glob("*.json")})

    def append(self, night: Night) -> None:
        write_inside(self._folder, f"{NIGHTS}/{file_name(night)}", store.encode(night))


def file_name(night: Night) -> str:
    moment = re.sub(r"\D", "", night.started)[:14]
    return f"{moment}-{slug(night.platform)}-{secrets.token_hex(4)}.json"


def decoded(files: Mapping[str, bytes]) -> list[Night]:
    names = sorted(name for name in files if name.endswith(".json"))
    return [store.decode(files[name], f"the history's {NIGHTS}/{name}", Night) for name in names]
