"""What a tool's JSON schema says: which keys there are, which are required, and their types."""

from collections.abc import Callable, Mapping
from functools import reduce
from operator import and_, or_
from typing import Any, Final

from .values import ANYTHING, TYPE_NAMES, Types, interned, type_name

Schema = Mapping[str, Any]
Answer = frozenset[str] | None  # None when the schema has nothing to say
Merge = Callable[[frozenset[str], frozenset[str]], frozenset[str]]

OBJECT: Final = (dict, Mapping)  # dict first, since testing for an abstract class is slow
_COMBINATORS: Final = frozenset({"$ref", "allOf", "anyOf", "oneOf"})
_NAMED_TYPES: Final = {name: frozenset({name}) for name in TYPE_NAMES.values()} | {
    "number": frozenset({"number", "integer"})
}


def property_keys(root: Schema) -> frozenset[str]:
    def ask(schema: Schema, inherited: Answer) -> Answer:
        properties = schema.get("properties")
        return (
            frozenset(properties).union(inherited or ())
            if isinstance(properties, OBJECT)
            else inherited
        )

    return _walk(root, root, ask, or_, or_) or frozenset()


def key_types(root: Schema, key: str) -> Types:
    """The types that `key` may have."""

    def ask(schema: Schema, inherited: Answer) -> Answer:
        properties = schema.get("properties")
        if not isinstance(properties, OBJECT) or key not in properties:
            return inherited
        own = _walk(root, properties[key], _value_types, _narrow, or_) or ANYTHING
        return _narrow(own, inherited) if inherited else own

    return interned(_walk(root, root, ask, _narrow, or_) or ANYTHING)


def required_keys(root: Schema) -> frozenset[str]:
    """The keys that every valid call has."""

    def ask(schema: Schema, inherited: Answer) -> Answer:
        own = frozenset(key for key in _items(schema.get("required")) if isinstance(key, str))
        return own.union(inherited or ())

    return _walk(root, root, ask, or_, and_) or frozenset()


def _value_types(schema: Schema, inherited: Answer) -> Answer:
    named = schema.get("type")
    if isinstance(named, str):
        types = _NAMED_TYPES.get(named.lower(), ANYTHING)
    else:
        types = _union(_items(named))
    # Optional enums often list null among the types only.
    nullable = schema.get("nullable") is True or ("null" in types and types is not ANYTHING)
    if "enum" in schema:
        types = _narrow(types, _union([type_name(value) for value in _items(schema["enum"])]))
    if "const" in schema:
        types = _narrow(types, _union([type_name(schema["const"])]))
    if inherited:
        types = _narrow(types, inherited)
    return types | {"null"} if nullable else types


def _union(names: list[Any]) -> Types:
    known = [_NAMED_TYPES.get(name.lower(), ()) for name in names if isinstance(name, str)]
    return frozenset().union(*known) or ANYTHING


def _narrow(first: Types, second: Types) -> Types:
    """The types that both allow. Where a schema contradicts itself, its first word stands."""
    return first & second or first


def _walk(
    root: Schema,
    schema: Any,
    ask: Callable[[Schema, Answer], Answer],
    merge_all: Merge,
    merge_any: Merge,
) -> Answer:
    """Put `ask` to a schema, along with the merged answers of the schemas that it builds on."""
    if isinstance(schema, OBJECT) and _COMBINATORS.isdisjoint(schema):
        return ask(schema, None)
    answers: dict[int, Answer] = {}

    def visit(node: Any) -> Answer:
        if not isinstance(node, OBJECT):
            return ask({}, None) if node is True else None
        if id(node) not in answers:
            answers[id(node)] = None  # a reference back to here adds nothing
            parts = [visit(part) for part in [_target(root, node), *_items(node.get("allOf"))]]
            for choice in ("anyOf", "oneOf"):
                parts.append(_merged(merge_any, [visit(part) for part in _items(node.get(choice))]))
            answers[id(node)] = ask(node, _merged(merge_all, parts))
        return answers[id(node)]

    try:
        return visit(schema)
    except RecursionError:
        return None


def _merged(merge: Merge, answers: list[Answer]) -> Answer:
    known = [answer for answer in answers if answer is not None]
    return reduce(merge, known) if known else None


def _target(root: Schema, schema: Schema) -> Any:
    """What the schema's `$ref` points to, if that lies within `root`."""
    reference = schema.get("$ref")
    if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
        return None
    if "%" in reference:
        from urllib.parse import unquote  # slow to import, and seldom needed

        reference = unquote(reference)
    node: Any = root
    for step in reference.split("/")[1:]:
        step = step.replace("~1", "/").replace("~0", "~")
        try:
            node = node[int(step) if isinstance(node, list) else step]
        except (LookupError, TypeError, ValueError):
            return None
    return node


def _items(value: Any) -> list[Any]:
    return list(value) if isinstance(value, (list, tuple)) else []
