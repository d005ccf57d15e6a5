"""The declared tools. A parser lives for one request, so a schema waits for its first use."""

import json
from collections.abc import Iterable
from typing import Any, Final

from .schema import OBJECT, Schema, key_types, property_keys, required_keys
from .values import ANYTHING, Types


class Tool:
    """One tool's schema, with the answers that it has given so far."""

    def __init__(self, declaration: object) -> None:
        self._declaration = declaration
        self._schema: Schema | None = None
        self._keys: frozenset[str] | None = None
        self._required: frozenset[str] | None = None
        self._types: dict[str, Types] = {}

    def types(self, key: str) -> Types:
        types = self._types.get(key)
        if types is None:
            if key not in self._properties():
                return ANYTHING
            types = self._types[key] = key_types(self._root(), key)
        return types

    def declares(self, key: str) -> bool:
        return key in self._properties() or key in self.required()

    def required(self) -> frozenset[str]:
        if self._required is None:
            self._required = required_keys(self._root())
        return self._required

    def _properties(self) -> frozenset[str]:
        if self._keys is None:
            self._keys = property_keys(self._root())
        return self._keys

    def _root(self) -> Schema:
        if self._schema is None:
            self._schema = _schema(self._declaration)
        return self._schema


UNDECLARED: Final = Tool({})


class Toolbox:
    """Finds tools by name, in whichever API's form they are declared."""

    def __init__(self, entries: Iterable[Any]) -> None:
        self._declarations: dict[str, Any] = {}
        self._tools: dict[str, Tool] = {}
        for entry in entries:
            # A request may declare dozens of tools and call none, so plain dicts go first.
            declaration = entry.get("function", entry) if type(entry) is dict else None
            name = declaration.get("name") if type(declaration) is dict else None
            if type(name) is not str or not name:
                self._declare(entry)
            elif name not in self._declarations:
                self._declarations[name] = declaration

    def _declare(self, entry: object) -> None:
        for declaration in (_field(entry, "function"), entry):
            name = _field(declaration, "name")
            if isinstance(name, str) and name:
                self._declarations.setdefault(name, declaration)
                return
        kind = _field(entry, "type")
        if not isinstance(kind, str) or kind.lower() in ("function", "object"):
            raise ValueError(f"a tool has no name: {repr(entry)[:200]}")
        # What is left is a provider's built-in tool, such as its web search.

    def find(self, name: str) -> Tool:
        """The first tool of that name, or `UNDECLARED`."""
        tool = self._tools.get(name)
        if tool is None:
            declaration = self._declarations.get(name)
            if declaration is None:
                return UNDECLARED
            tool = self._tools[name] = Tool(declaration)
        return tool


def _field(holder: object, key: str) -> Any:
    return holder.get(key) if isinstance(holder, OBJECT) else getattr(holder, key, None)


def _schema(declaration: object) -> Schema:
    schema = (
        _field(declaration, "parameters")
        or _field(declaration, "input_schema")
        or _field(declaration, "inputSchema")
    )
    if not isinstance(schema, OBJECT):
        try:
            schema = json.loads(json.dumps(schema, default=_attributes))
        except (TypeError, ValueError, RecursionError):
            return {}
    return schema if isinstance(schema, OBJECT) else {}


def _attributes(model: Any) -> Any:
    """A schema that is itself an object, as Gemini's is, as a dict."""
    if hasattr(model, "model_dump"):
        return model.model_dump(by_alias=True, exclude_none=True)
    return {key: value for key, value in vars(model).items() if value is not None}
