"""A JSON object whose fields go by several names. Every complaint names its field."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

import msgspec

_SEPARATORS = re.compile(r"[-_\s]")


class Fields:
    """`toolCalls` and `Tool Calls` are `tool_calls`. Null is absent, as in a table's export."""

    def __init__(self, value: Any, path: str = "") -> None:
        if not isinstance(value, dict):
            raise ValueError(f"`{path}` is not an object")
        self.path = path
        self._values = {
            _plain(name): (name, each)
            # Of two spellings, the one in lower case counts.
            for name, each in sorted(value.items(), key=lambda item: item[0].islower())
            if each is not None and not (isinstance(each, float) and math.isnan(each))
        }

    def find(self, *names: str) -> tuple[str, Any]:
        """The path and value of the first of these that is there. The value is None if none is."""
        present = (self._values[key] for key in map(_plain, names) if key in self._values)
        name, value = next(present, (names[0], None))
        return self._path_of(name), value

    def has(self, *names: str) -> bool:
        return self.find(*names)[1] is not None

    def get(self, kind: Any, *names: str) -> Any:
        """None if absent. Tables hold lists and objects as JSON text, and numbers as any text."""
        path, value = self.find(*names)
        if value is None or (kind is not str and value == ""):
            return None
        if kind is str and isinstance(value, str):
            return value
        try:
            if isinstance(value, str) and kind in (list, dict):
                value = json.loads(value)
            return msgspec.convert(value, kind, strict=False)
        except ValueError as error:
            raise ValueError(f"`{path}`: {error}") from error

    def require(self, kind: Any, *names: str) -> Any:
        if (value := self.get(kind, *names)) is None:
            raise ValueError(f"the field `{self._path_of(names[0])}` is missing")
        return value

    def inside(self, *names: str) -> "Fields":
        """The object in this field, or this object if it holds none."""
        path, value = self.find(*names)
        return Fields(value, path) if isinstance(value, dict) else self

    def items(self, *names: str) -> Iterator[tuple[Any, str]]:
        """Each item of a list, with its path. A lone object is a list of one."""
        path, value = self.find(*names)
        values = [value] if isinstance(value, dict) else self.get(list, *names) or []
        return ((each, f"{path}[{place}]") for place, each in enumerate(values))

    def refuse_others(self, known: str, meant: str) -> None:
        """Where `meant` is absent, a field that is not among the known words may be it."""
        keys = set(map(_plain, known.split()))
        for key, (name, _) in self._values.items():
            if key not in keys:
                raise ValueError(f"`{self._path_of(name)}` is unknown, and there is no `{meant}`")

    def _path_of(self, name: str) -> str:
        return f"{self.path}.{printable(name)}".removeprefix(".")


def printable(text: str) -> str:
    """One line, which any file can hold: lone surrogates and control characters are escaped."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:200])


def _plain(name: str) -> str:
    return _SEPARATORS.sub("", name).lower()
