"""Results that are kept whole in one file, as those of `scale` and `profile` are."""

from pathlib import Path
from typing import TypeVar

import msgspec

from feedbench.errors import InputError
from feedbench.result.folder import write_whole
from feedbench.result.model import FORMAT, Result
from feedbench.result.store import _reading, _Versioned

Stored = TypeVar("Stored", bound=Result)


def save(file: Path, result: Result) -> None:
    write_whole(file, msgspec.json.encode(result) + b"\n")


def load(file: Path, kind: type[Stored]) -> Stored:
    with _reading(file) as text:
        version = msgspec.json.decode(text, type=_Versioned).format
        if version > FORMAT:
            raise InputError(f"{file} is in format {version}, from a newer feedbench; upgrade it")
        return msgspec.json.decode(text, type=kind)
