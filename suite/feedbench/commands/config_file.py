"""Finds the user's settings, and the line on which each of their keys stands."""

import contextlib
import functools
import operator
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from feedbench.errors import InputError

_TABLE = ("tool", "feedbench")
_OWN_FILE = "feedbench.toml"


@dataclass(frozen=True)
class ConfigFile:
    file: Path
    text: str
    table: tuple[str, ...]  # where in the file the settings are
    settings: dict[str, Any]

    def value(self, path: Sequence[str]) -> Any:
        return functools.reduce(operator.getitem, path, self.settings)

    def error(self, path: Sequence[str], reason: str) -> InputError:
        line = _line_of(self.text, [*self.table, *path])
        place = f", line {line}" if line else ""
        return InputError(f"{os.path.relpath(self.file)}{place}: {reason}")


def find_config(start: Path) -> ConfigFile | None:
    """The nearest file that has settings, from this folder up to the top of its repository."""
    for folder in (start, *start.parents):
        for file in (folder / _OWN_FILE, folder / "pyproject.toml"):
            if file.is_file() and (project := _read(file)):
                return project
        if (folder / ".git").exists():
            break
    return None


def _read(file: Path) -> ConfigFile | None:
    try:
        text = file.read_text(encoding="utf-8-sig")
        table: tuple[str, ...] = _TABLE
        settings = _lookup(text, table) if "feedbench" in text else None
        if settings is None and file.name == _OWN_FILE:
            table, settings = (), _lookup(text, ())
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{os.path.relpath(file)}, line {line}: not UTF-8, as TOML is") from error
    except ValueError as error:
        end = f"at line {len(text.splitlines())}, its end"
        reason = str(error).replace("at end of document", end)
        raise InputError(f"{os.path.relpath(file)} is not valid TOML: {reason}") from error
    if settings is None:
        return None
    project = ConfigFile(file, text, table, settings)
    if not isinstance(settings, dict):
        raise project.error((), "tool.feedbench must be a table, [tool.feedbench]")
    return project


def _lookup(text: str, path: Sequence[str]) -> Any:
    import tomllib  # most runs have no table to read

    found: Any = tomllib.loads(text)
    for key in path:
        found = found.get(key) if isinstance(found, dict) else None
    return found


def _line_of(text: str, path: Sequence[str]) -> int | None:
    """tomllib keeps no positions. A key's line is the one on which renaming it renames the key."""
    lines, key = text.split("\n"), path[-1]
    renamed = f"{key}-renamed"
    for number, line in enumerate(lines):
        if key in line:
            edited = "\n".join([*lines[:number], line.replace(key, renamed), *lines[number + 1 :]])
            with contextlib.suppress(ValueError):
                if _lookup(edited, [*path[:-1], renamed]) is not None:
                    return number + 1
    return None
