"""Reads recorded model output: JSON Lines, in q27's format or in ours."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Struct

from feedbench.errors import ImportFailedError, InputError, TargetError, UnsupportedError
from feedbench.sampling.records import Case
from feedbench.units import long_size
from feedbench_workloads import Call, Turn, Workload

WORKLOAD_NAME = "corpus"
MAX_FILE_SIZE = 128 << 20
MAX_TURNS = 100_000

_REDACTED_NAME = re.compile(r"NAME_[0-9]+")  # q27's stand-in for a tool that was not declared
_PLACE = re.compile(r" \([^()]+, line [0-9]+\)$")
_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}


class Row(NamedTuple):
    line: int
    id: str
    weight: int  # how many recorded turns it stands for
    turn: Turn


@dataclass(frozen=True)
class Corpus:
    rows: list[Row]
    unlabelled: int  # rows that were left out

    def each_row_once(self) -> Workload:
        return Workload(WORKLOAD_NAME, lambda _: [row.turn for row in self.rows])

    def as_recorded(self) -> Workload:
        """Each row as often as it occurred, so that common shapes weigh more in a timing."""
        if (turns := sum(row.weight for row in self.rows)) > MAX_TURNS:
            raise InputError(f"the corpus's {turns:,} turns are over the limit of {MAX_TURNS:,}")
        recorded = [row.turn for row in self.rows for _ in range(row.weight)]
        return Workload(WORKLOAD_NAME, lambda _: recorded)


def corpus_size(workload: Workload) -> int:
    """A recording has one size, whatever was asked for."""
    return max(sum(len(turn.text) for turn in workload.build(0)), 1)


def public_message(error: TargetError | UnsupportedError, case: Case) -> str:
    """What a result may keep of an error in this case."""
    may_quote = error.kind == "failed" and not isinstance(error, ImportFailedError)
    return without_quotation(str(error)) if may_quote and case.is_recorded else str(error)


def without_quotation(message: str) -> str:
    """An exception's own words may hold recorded text, so only its type and place are kept."""
    place = _PLACE.search(message)
    return message.partition(":")[0] + (place[0] if place else "")


class _Call(Struct):
    name: str
    arguments: dict[str, Any] = {}


class _Tool(Struct):
    name: str
    parameters: dict[str, Any] = {}


class _OpenAITool(Struct):
    function: _Tool


class _Record(Struct, kw_only=True):
    id: str | int = ""
    count: Annotated[int, Meta(gt=0)] = 1


class _OwnRecord(_Record):
    text: str
    calls: list[_Call]
    tools: list[dict[str, Any]] | None = None
    thinking: bool = False
    finish: str = "stop"

    def turn(self) -> Turn:
        tools = _TO_DERIVE if self.tools is None else list(map(_declared_tool, self.tools))
        calls = _calls(self.calls)
        return Turn(self.text, calls, tools=tools, thinking=self.thinking, finish=self.finish)


class _Label(Struct):
    calls: list[_Call] = []


class _Q27Record(_Record):
    redacted: str
    tags: list[str] = []
    intended: _Label | None = None

    def turn(self) -> Turn | None:
        if self.intended is None:
            return None
        thinking = "in_think" in self.tags
        bare = thinking or "no_wrapper" in self.tags
        text = self.redacted if bare else f"<tool_call>\n{self.redacted}\n</tool_call>"
        return Turn(text, _calls(self.intended.calls), tools=_TO_DERIVE, thinking=thinking)


_TO_DERIVE: list[dict[str, Any]] = []  # told from a row's own empty list by identity


def read_corpus(file: Path) -> Corpus:
    rows, unlabelled = [], 0
    for number, line in enumerate(_lines(file), 1):
        try:
            record = _record(line)
            if record and (turn := record.turn()):
                rows.append(Row(number, str(record.id), record.count, turn))
            elif record:
                unlabelled += 1
        except json.JSONDecodeError as error:
            reason = f"not JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
            raise InputError(f"{file}, line {number}: {reason}; write one object a line") from error
        except UnicodeDecodeError as error:
            raise InputError(f"{file}, line {number}: not UTF-8; save the file as UTF-8") from error
        except RecursionError as error:
            raise InputError(f"{file}, line {number}: nested too deep") from error
        except (ValueError, msgspec.ValidationError) as error:
            raise InputError(f"{file}, line {number}: {error}") from error
    if not rows:
        raise InputError(f"{file} has no {'labelled ' * bool(unlabelled)}rows")
    if len(rows) > MAX_TURNS:
        raise InputError(f"{file} has {len(rows):,} rows, over the limit of {MAX_TURNS:,}")
    return Corpus(_ready_to_replay(rows), unlabelled)


def _lines(file: Path) -> list[bytes]:
    try:
        with file.expanduser().open("rb") as stream:
            content = stream.read(MAX_FILE_SIZE + 1)
    except OSError as error:
        raise InputError(f"cannot read the corpus {file}: {error.strerror}") from error
    if len(content) > MAX_FILE_SIZE:
        raise InputError(f"{file} is over the limit of {long_size(MAX_FILE_SIZE)}")
    return content.splitlines()


def _record(line: bytes) -> _OwnRecord | _Q27Record | None:
    text = line.decode("utf-8-sig")
    if not text.strip():
        return None
    fields = json.loads(text)
    if not isinstance(fields, dict):
        raise ValueError("not a JSON object; write one object a line")
    # An export from a table has null for an absent field, and 3.0 for a count.
    given = {name: value for name, value in fields.items() if value is not None}
    if "redacted" in given and "text" not in given:
        return msgspec.convert(given, _Q27Record, strict=False)
    return msgspec.convert(given, _OwnRecord, strict=False)


def _calls(labels: Iterable[_Call]) -> list[Call]:
    return [Call(label.name, label.arguments) for label in labels]


def _declared_tool(fields: dict[str, Any]) -> dict[str, Any]:
    try:
        if "function" in fields:
            return msgspec.structs.asdict(msgspec.convert(fields, _OpenAITool).function)
        return msgspec.structs.asdict(msgspec.convert(fields, _Tool))
    except msgspec.ValidationError as error:
        raise ValueError(f"in tools: {error}") from error


def _ready_to_replay(rows: Sequence[Row]) -> list[Row]:
    derived = _derived_tools(call for row in rows for call in row.turn.calls)

    def ready(turn: Turn) -> Turn:
        return replace(
            turn, recover=True, tools=derived if turn.tools is _TO_DERIVE else turn.tools
        )

    return [row._replace(turn=ready(row.turn)) for row in rows]


def _derived_tools(calls: Iterable[Call]) -> list[dict[str, Any]]:
    uses: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    for name, arguments in calls:
        if not _REDACTED_NAME.fullmatch(name):
            uses[name].append(arguments)
    return [{"name": name, "parameters": _schema(found)} for name, found in sorted(uses.items())]


def _schema(uses: Sequence[dict[str, Any]]) -> dict[str, Any]:
    values: defaultdict[str, list[Any]] = defaultdict(list)
    for arguments in uses:
        for key, value in arguments.items():
            values[key].append(value)
    return {
        "type": "object",
        "properties": {key: {"type": _json_type(values[key])} for key in sorted(values)},
        "required": [key for key in sorted(values) if len(values[key]) == len(uses)],
    }


def _json_type(values: Iterable[Any]) -> str:
    types = {_JSON_TYPES.get(type(value), "string") for value in values if value is not None}
    if types == {"integer", "number"}:
        return "number"
    return types.pop() if len(types) == 1 else "string"
