"""The declared tools. A parser lives for one request, so nothing is looked at before its use."""

from collections.abc import Iterable
from typing import Any

from .schema import OBJECT, Schema, key_types, property_keys, required_keys
from .values import ANYTHING, Types


class Tool:
    """One tool's schema, with the answers that it has given so far."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._keys = property_keys(schema)
        self._types: dict[str, Types] = {}
        self._required: frozenset[str] | None = None

    def types(self, key: str) -> Types:
        if key not in self._keys:
            return ANYTHING
        if key not in self._types:
            self._types[key] = key_types(self._schema, key)
        return self._types[key]

    def declares(self, key: str) -> bool:
        return key in self._keys or key in self.required()

    def required(self) -> frozenset[str]:
        if self._required is None:
            self._required = required_keys(self._schema)
        return self._required


UNDECLARED = Tool({})


class Toolbox:
    """Finds tools by name, whether declared plainly, in OpenAI's form or in Anthropic's."""

    def __init__(self, declarations: Iterable[Any]) -> None:
        self._unread = iter(declarations)
        self._declarations: dict[str, Schema] = {}
        self._tools: dict[str, Tool] = {}

    def find(self, name: str) -> Tool:
        """The first tool of that name, or `UNDECLARED`."""
        tool = self._tools.get(name)
        if tool is None:
            declaration = self._declarations.get(name) or self._read_up_to(name)
            if declaration is None:
                return UNDECLARED
            schema = declaration.get("parameters") or declaration.get("input_schema")
            tool = self._tools[name] = Tool(schema if isinstance(schema, OBJECT) else {})
        return tool

    def _read_up_to(self, wanted: str) -> Schema | None:
        for entry in self._unread:
            try:
                declaration: Schema = entry if "name" in entry else entry["function"]
                name = declaration["name"]
                self._declarations.setdefault(name, declaration)
            except (LookupError, TypeError):
                continue  # not a function, such as a provider's built-in search
            if name == wanted:
                return declaration
        return None
