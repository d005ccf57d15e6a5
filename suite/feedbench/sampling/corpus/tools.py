"""The tools of each row: those that it declares, or else ones derived from the labels."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, ClassVar

from feedbench.sampling.corpus.fields import Fields
from feedbench_workloads import Call, Turn

Tools = list[dict[str, Any]]

#: The most characters of derived tools that every row gets. Beyond it a row gets those that it
#: mentions, or a file with a new tool in each row would take quadratic time.
_MOST_SHARED = 8 << 10

_SCHEMA = ("parameters", "input_schema", "parameters_json_schema", "schema")
_BESIDE_SCHEMA = "name type description strict title cache_control " + " ".join(_SCHEMA)
_SCHEMA_ROOTS = {"properties", "anyOf", "oneOf", "allOf", "$ref", "$schema", "additionalProperties"}
_REDACTED_NAME = re.compile(r"NAME_[0-9]+")  # q27's stand-in for a tool that was not declared
_WORD = re.compile(r"[\w-]+")
_JSON_TYPES = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
    type(None): "null",
}


class ToolLists:
    """Holds each distinct list once. `derived` is for when every label has been noted."""

    TO_DERIVE: ClassVar[Tools] = []  # told from a row's own empty list by identity

    def __init__(self) -> None:
        self._distinct: dict[str, Tools] = {}
        self._calls: Counter[str] = Counter()
        self._uses: Counter[tuple[str, str]] = Counter()
        self._types: dict[str, dict[str, set[str]]] = {}

    def declared(self, request: Fields) -> Tools:
        names = ("tools", "functions")
        if request.find(*names)[1] in (None, ""):
            return self.TO_DERIVE
        return self._once([_declared_tool(Fields(*each)) for each in request.items(*names)])

    def note(self, calls: Iterable[Call]) -> None:
        for name, arguments in calls:
            if not _REDACTED_NAME.fullmatch(name):
                self._calls[name] += 1
                types = self._types.setdefault(name, {})
                for key, value in arguments.items():
                    self._uses[name, key] += 1
                    types.setdefault(key, set()).add(_JSON_TYPES[type(value)])

    def derived(self, turn: Turn) -> Tools:
        """Where the labels disagree on a parameter's type, each row goes by its own."""
        kinds: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for name, arguments in turn.calls:
            for key, value in arguments.items() if name in self._types else ():
                kinds[name, key].add(_JSON_TYPES[type(value)])
        own = {
            (name, key): found
            for (name, key), found in kinds.items()
            if not all(_fits(kind, _common_type(self._types[name][key])) for kind in found)
        }
        if self._shared is not None and not own:
            return self._shared
        words = set(_WORD.findall(turn.text))
        words.update(word for name, arguments in turn.calls for word in (name, *arguments))
        return self._once(
            [
                self._tool(name, self._types[name].keys() & words, own)
                for name in sorted(self._types.keys() & words)
            ]
        )

    @cached_property
    def _shared(self) -> Tools | None:
        tools = [self._tool(name, self._types[name], {}) for name in sorted(self._types)]
        return tools if len(json.dumps(tools)) <= _MOST_SHARED else None

    def _tool(
        self, name: str, keys: Iterable[str], own: Mapping[tuple[str, str], set[str]]
    ) -> dict[str, Any]:
        def schema(key: str) -> dict[str, Any]:
            kinds = own.get((name, key), {_common_type(self._types[name][key])})
            listed = sorted(kinds | {"string"} if "null" in kinds else kinds)
            return {"type": listed if len(listed) > 1 else listed[0]}

        keys = sorted(keys)
        parameters = {
            "type": "object",
            "properties": {key: schema(key) for key in keys},
            "required": [key for key in keys if self._uses[name, key] == self._calls[name]],
        }
        return {"name": name, "parameters": parameters}

    def _once(self, tools: Tools) -> Tools:
        return self._distinct.setdefault(json.dumps(tools), tools)


def _declared_tool(tool: Fields) -> dict[str, Any]:
    tool = tool.inside("function", "tool_spec")
    name, schema = tool.require(str, "name"), tool.get(dict, *_SCHEMA)
    if schema is None:
        tool.refuse_others(_BESIDE_SCHEMA, "parameters")
    elif schema.keys() == {"json"}:  # Bedrock's
        schema = tool.inside(*_SCHEMA).require(dict, "json")
    if schema and not schema.keys() & _SCHEMA_ROOTS and not isinstance(schema.get("type"), str):
        path = tool.find(*_SCHEMA)[0]
        raise ValueError(f"`{path}` is no JSON Schema; put the parameters under `properties`")
    return {"name": name, "parameters": schema or {}}


def _common_type(types: set[str]) -> str:
    kinds = types - {"null"}
    if kinds == {"integer", "number"}:
        return "number"
    return next(iter(kinds)) if len(kinds) == 1 else "string"


def _fits(kind: str, common: str) -> bool:
    """Whether a value of this kind is read back as itself under the common type."""
    return kind == common or (common != "string" and kind in ("null", "integer"))
