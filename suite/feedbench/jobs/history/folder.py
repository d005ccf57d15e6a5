"""History as files. Each job adds one with a name of its own, so jobs need no lock."""

import re
import secrets
from pathlib import Path
from typing import Protocol

import msgspec

from feedbench.errors import InputError
from feedbench.result.folder import slug, write_whole
from feedbench.result.night import FORMAT, Night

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
        return [_load(file) for file in sorted((self._folder / NIGHTS).glob("*.json"))]

    def append(self, night: Night) -> None:
        name, content = as_file(night)
        (self._folder / NIGHTS).mkdir(parents=True, exist_ok=True)
        write_whole(self._folder / NIGHTS / name, content)


def as_file(night: Night) -> tuple[str, bytes]:
    moment = re.sub(r"\D", "", night.started)[:14]
    name = f"{moment}-{slug(night.platform)}-{secrets.token_hex(4)}.json"
    return name, msgspec.json.encode(night) + b"\n"


class _Versioned(msgspec.Struct):
    format: int


def _load(file: Path) -> Night:
    name = f"{NIGHTS}/{file.name}"
    try:
        text = file.read_text(encoding="utf-8-sig")
        if msgspec.json.decode(text, type=_Versioned).format > FORMAT:
            raise InputError(f"the history's {name} is from a newer feedbench, so upgrade this one")
        return msgspec.json.decode(text, type=Night)
    except (msgspec.DecodeError, ValueError) as error:
        raise InputError(f"the history's {name} is damaged ({error}); remove it") from error
