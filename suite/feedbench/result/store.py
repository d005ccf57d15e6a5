"""The one versioned store. Every kind of result is a JSON file that names its format."""

import contextlib
import json
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from feedbench.errors import InputError
from feedbench.result.folder import write_whole

FORMAT = 2
MANIFEST = "manifest.json"

Model = TypeVar("Model")
#: From the fields that the first release stored to today's. It may raise on damaged ones.
Migration = Callable[[dict[str, Any]], dict[str, Any]]

_DAMAGE = (
    msgspec.DecodeError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    RecursionError,
)


def file_of(folder: Path, kind: str) -> Path:
    return folder / (MANIFEST if kind == "compare" else f"{kind}.json")


def save(folder: Path, kind: str, model: object) -> None:
    write_whole(file_of(folder, kind), encode(model))


def load(file: Path, model: type[Model], from_format_1: Migration = dict) -> Model:
    return decode(read(file), str(file), model, from_format_1)


def encode(model: object, indent: int | None = None) -> bytes:
    """The standard library writes the JSON, since msgspec refuses a lone surrogate."""
    fields = {"format": FORMAT} | msgspec.to_builtins(model, str_keys=True)
    separators = (",", ": " if indent else ":")
    return json.dumps(fields, indent=indent, separators=separators).encode() + b"\n"


def decode(data: bytes, name: str, model: type[Model], from_format_1: Migration = dict) -> Model:
    """`name` is what the user knows the data by."""
    with reading(name):
        return msgspec.convert(_current_fields(data, name, from_format_1), model, str_keys=True)


def _current_fields(data: bytes, name: str, from_format_1: Migration) -> dict[str, Any]:
    fields = json.loads(data, parse_float=_finite, parse_constant=_finite)
    version = fields.get("format") if isinstance(fields, dict) else None
    if type(version) is not int or version < 1:
        raise ValueError("it names no format")
    if version > FORMAT:
        raise InputError(
            f"{name} is in format {version}, from a newer feedbench; this one reads up to"
            f" format {FORMAT}, so upgrade it"
        )
    return from_format_1(fields) if version == 1 else dict(fields)


def read(file: Path) -> bytes:
    if not file.is_file():  # a link to a device or a pipe would never end
        raise InputError(f"cannot read {file}: there is no such file")
    try:
        return file.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error


@contextlib.contextmanager
def reading(name: object) -> Iterator[None]:
    """Turn any error in making sense of stored data into one line that names it."""
    try:
        yield
    except _DAMAGE as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{name} is damaged: {reason}") from error


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is not a finite number")
    return number
