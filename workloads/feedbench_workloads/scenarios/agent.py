"""A coding agent's tools, and calls to them in the sizes that real runs show."""

from itertools import pairwise
from typing import Any

from feedbench_workloads.model import Call
from feedbench_workloads.scenarios import texts
from feedbench_workloads.scenarios.texts import Dice
from feedbench_workloads.variants import Variant

# Each tool's parameters, all required. The last one takes whatever text makes up a call's size.
_PARAMETERS = {
    "read_file": "path reason",
    "list_folder": "path pattern",
    "find_files": "path pattern",
    "search": "path query",
    "find_symbol": "path name",
    "find_references": "path name",
    "rename_symbol": "path old_name new_name",
    "delete_file": "path reason",
    "run_command": "path command",
    "run_tests": "path filter",
    "lint": "path rules",
    "git_diff": "path revision",
    "git_log": "path query",
    "git_commit": "path message",
    "search_docs": "package query",
    "add_task": "title details",
    "finish_task": "title outcome",
    "save_note": "title text",
    "ask_user": "title question",
    "delegate": "title prompt",
    "write_file": "path content",
    "append_file": "path content",
    "edit_file": "path old_text new_text",
    "apply_patch": "path patch",
}
_FILE_TOOLS = ("write_file", "append_file", "edit_file", "apply_patch")
_LARGEST_OTHER_CALL = 1000
# The markup around a call and around each parameter, in the dialect that the sizes come from.
_CALL_MARKUP = 48
_PARAMETER_MARKUP = 27

# (share of calls, characters): the median, p90, p99 and largest call of the q27 drift corpus.
_QUANTILES = ((0.0, 150), (0.5, 238), (0.9, 2000), (0.99, 13_000), (1.0, 32_000))


def _tool(name: str, keys: list[str]) -> dict[str, Any]:
    properties = {key: {"type": "string"} for key in keys}
    schema = {"type": "object", "properties": properties, "required": keys}
    return {"name": name, "parameters": schema}


TOOLS = [_tool(name, keys.split()) for name, keys in _PARAMETERS.items()]


def calls(dice: Dice, size: int, variant: Variant) -> list[Call]:
    """Calls that take about `size` characters in all when written out."""
    source = texts.document(dice, texts.code, min(size, _QUANTILES[-1][1]))
    made = []
    while size > 0:
        length = min(_call_length(dice), size)
        name, arguments = _call(dice, length, source)
        made.append(Call(name, variant.value(arguments)))
        size -= length
    return made


def _call_length(dice: Dice) -> int:
    share = dice.fraction()
    (low, short), (high, long) = next(span for span in pairwise(_QUANTILES) if share < span[1][0])
    return short + int((long - short) * (share - low) / (high - low))


def _call(dice: Dice, length: int, source: str) -> Call:
    name = dice.pick(_FILE_TOOLS if length > _LARGEST_OTHER_CALL else list(_PARAMETERS))
    *keys, last = _PARAMETERS[name].split()
    arguments = {key: texts.path(dice) if key == "path" else texts.noun(dice) for key in keys}
    markup = _CALL_MARKUP + _PARAMETER_MARKUP * (len(keys) + 1)
    room = max(8, length - markup - len("".join([name, *keys, last, *arguments.values()])))
    start = dice.below(max(1, len(source) - room))
    return Call(name, arguments | {last: source[start : start + room].strip() or "pass"})
