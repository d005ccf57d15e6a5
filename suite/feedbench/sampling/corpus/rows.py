"""One row of a corpus: ours, q27's, or an API's response that still holds the raw text."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

from msgspec import Meta

from feedbench.sampling.corpus.fields import Fields, printable
from feedbench.sampling.corpus.tools import ToolLists
from feedbench_workloads import Call, Turn
from feedbench_workloads.dialects import DEFAULT_DIALECT, DIALECTS

_COUNT = Annotated[int, Meta(gt=0, le=1 << 53)]
_TEXT = ("text", "raw", "raw_output", "output_text", "generated_text", "completion")
_LOOSER_TEXT = ("output", "response", "content")  # or an API's parts
_LABEL = ("calls", "tool_calls", "expected_calls", "function_call")
_ARGUMENTS = ("arguments", "input", "args", "parameters", "params")
_BESIDE_ARGUMENTS = "name tool_name type id call_id index status " + " ".join(_ARGUMENTS)
_FINISH = ("finish", "finish_reason", "stop_reason", "done_reason")
#: What a parser is told, for each word that servers and APIs have for a stream's end.
_FINISHES = {
    **dict.fromkeys(("stop", "tool_calls", "tool_call", "function_call", "tool_use"), "stop"),
    **dict.fromkeys(("end_turn", "stop_sequence", "eos", "eos_token", "completed"), "stop"),
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens", "model_length"), "length"),
    **{cut: cut for cut in ("abort", "cancelled", "content_filter", "error", "incomplete")},
}


class UnlabelledTurn(Turn):
    """Nobody has said which calls it holds, so it can be timed and compared but not scored."""


class Row(NamedTuple):
    line: int
    id: str
    weight: int  # how many recorded turns it stands for
    turn: Turn
    names_dialect: bool

    @property
    def is_labelled(self) -> bool:
        return not isinstance(self.turn, UnlabelledTurn)


def read_row(line: int, value: Any, tool_lists: ToolLists, dialects: Sequence[str]) -> Row:
    """Raises ValueError, which names the field."""
    row = Fields(value)
    thinking, ending = bool(row.get(bool, "thinking")), row
    if row.has("redacted") and not row.has("text"):
        tags = row.get(list, "tags") or []
        text, thinking = row.get(str, "redacted"), "in_think" in tags
        if not thinking and "no_wrapper" not in tags:
            text = f"<tool_call>\n{text}\n</tool_call>"
        label = row.get(dict, "intended")
        calls = None if label is None else _calls(Fields(label, "intended")) or []
    elif row.has(*_TEXT) or isinstance(row.find("output", "response")[1], str):
        text, calls = row.require(str, *_TEXT, *_LOOSER_TEXT), _calls(row)
    else:
        text, calls, ending = _response(row)
    tool_lists.note(calls or [])
    turn = (UnlabelledTurn if calls is None else Turn)(
        text,
        calls or [],
        tools=tool_lists.declared(row if row.has("tools") else row.inside("request")),
        thinking=thinking,
        recover=True,
        finish=_finish(ending if ending.has(*_FINISH) else row),
        dialect=_dialect(row, dialects),
    )
    name = row.find("id", "custom_id")[1]
    weight = row.get(_COUNT, "count") or 1
    return Row(line, printable("" if name is None else str(name)), weight, turn, row.has("dialect"))


def likely_dialects(text: str) -> list[str]:
    """Those with the most of their calls' markers in the text; none if it has no such marker."""
    found = {
        name: sum(marker in text for marker in dialect.markers if "think" not in marker.lower())
        for name, dialect in DIALECTS.items()
    }
    most = max(1, *found.values())
    return [name for name, markers in found.items() if markers == most]


def _response(row: Fields) -> tuple[str, list[Call] | None, Fields]:
    """The text, the label, and the object that says how the stream ended."""
    choice = row.inside("response").inside("body")
    choices = [Fields(*each) for each in choice.items("choices")]
    if len(choices) > 1:
        raise ValueError("`choices` holds several turns; write one a row")
    choice = choices[0] if choices else choice
    message = choice.inside("message")
    for earlier in choice.items("messages"):
        if (each := Fields(*earlier)).get(str, "role") == "assistant":
            message = each
    path, _ = message.find("text", *_LOOSER_TEXT)
    texts, parsed = _parts(message)
    parsed += _calls(message, _LABEL[1:]) or []
    if not texts and not parsed:
        raise ValueError(f"the field `{path}` is missing")
    text = "".join(texts)
    # A server with no tool parser sends an empty list, which is no label.
    calls = _calls(row) if row.has("calls") else parsed or None
    if parsed and not (
        likely_dialects(text) and all(name in text for name in {call.name for call in parsed})
    ):
        raise ValueError(
            f"`{path}` lacks the calls' raw text, as a server has parsed them out;"
            " record with its tool parser off, or add the field `text`"
        )
    return text, calls, choice


def _parts(message: Fields) -> tuple[list[str], list[Call]]:
    """The text and the calls among a message's parts, which may hold parts in turn."""
    names = ("text", *_LOOSER_TEXT)
    if isinstance(text := message.find(*names)[1], str):
        return [text], []
    texts, calls = [], []
    for part in (Fields(*each) for each in message.items(*names)):
        kind = part.get(str, "type")
        if kind in ("function_call", "tool_use"):
            calls.append(_call(part))
        elif kind != "reasoning":
            inner_texts, inner_calls = _parts(part)
            texts += inner_texts
            calls += inner_calls
    return texts, calls


def _calls(holder: Fields, names: Sequence[str] = _LABEL) -> list[Call] | None:
    if holder.find(*names)[1] in (None, ""):
        return None
    calls = []
    for label, path in holder.items(*names):
        is_pair = isinstance(label, list) and len(label) == 2
        calls.append(
            _call(Fields({"name": label[0], "arguments": label[1]} if is_pair else label, path))
        )
    return calls


def _call(label: Fields) -> Call:
    label = label.inside("function", "function_call", "tool_use")
    name = label.require(str, "name", "tool_name")
    if (arguments := label.get(dict, *_ARGUMENTS)) is None:
        label.refuse_others(_BESIDE_ARGUMENTS, "arguments")
    return Call(name, arguments or {})


def _finish(holder: Fields) -> str:
    path, reason = holder.find(*_FINISH, "status")
    if isinstance(reason, dict):  # SGLang's own endpoint
        reason = reason.get("type")
    word = str(reason or "stop").strip().lower()
    if word not in _FINISHES and holder.has(*_FINISH):
        raise ValueError(f"`{path}` is '{printable(word)}'; write stop, or length for a cut turn")
    return _FINISHES.get(word, "stop")


def _dialect(row: Fields, named: Sequence[str]) -> str:
    if not (dialect := (row.get(str, "dialect") or "").strip().lower()):
        if len(named) > 1:
            raise ValueError("it has no field `dialect`, so give one --dialect, not several")
        return named[0] if named else DEFAULT_DIALECT
    if dialect not in DIALECTS:
        known = ", ".join(DIALECTS)
        raise ValueError(f"`dialect` is '{printable(dialect)}'; write one of {known}")
    return dialect
