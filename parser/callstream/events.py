"""What the parser hands back. Plain classes, as importing dataclasses would double our import."""

from collections.abc import Callable, Iterator
from os import urandom
from types import FunctionType
from typing import Any, Final

REASONING: Final = "reasoning"
CONTENT: Final = "content"
TOOL_START: Final = "tool_start"
TOOL_ARGS: Final = "tool_args"
TOOL_CALL: Final = "tool_call"

_ID_BYTES: Final = 12
_MERGE_LIMIT: Final = 1024


def call_ids() -> Iterator[str]:
    """Random ids. A system call costs as much as a tenth of a small call, so each draws several."""
    batch = 4
    while True:
        for digits in urandom(batch * _ID_BYTES).hex(" ", _ID_BYTES).split():
            yield "call_" + digits
        batch = min(4 * batch, 64)


class ToolCall:
    """A call to a tool. Its id is random unless one is given."""

    __slots__ = ("arguments", "id", "name")

    def __init__(self, name: str, arguments: dict[str, Any], id: str | None = None) -> None:
        self.name = name
        self.arguments = arguments
        self.id = id or next(call_ids())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ToolCall):
            return NotImplemented
        return (self.name, self.arguments, self.id) == (other.name, other.arguments, other.id)

    def __repr__(self) -> str:
        return f"ToolCall(name={self.name!r}, arguments={self.arguments!r}, id={self.id!r})"


class Event:
    """A piece of reasoning or content, or a step of a call."""

    __slots__ = ("call", "kind", "text")

    def __init__(self, kind: str, text: str = "", call: ToolCall | None = None) -> None:
        self.kind = kind
        self.text = text
        self.call = call

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Event):
            return NotImplemented
        return (self.kind, self.text, self.call) == (other.kind, other.text, other.call)

    def __repr__(self) -> str:
        return f"Event(kind={self.kind!r}, text={self.text!r}, call={self.call!r})"


# Pure Python makes an event in two thirds of the time if it has no `__init__` to run, and the slots
# are filled in afterwards. A class that mypyc has compiled neither allows that nor needs it.
COMPILED: Final = not isinstance(call_ids, FunctionType)
ParsedEvent: Final[Callable[[], Event]] = type(
    "ParsedEvent", () if COMPILED else (Event,), {"__slots__": (), "__init__": object.__init__}
)


def emit_step(events: list[Event], kind: str, call: ToolCall) -> None:
    """Add a call's start or end to a feed's events."""
    event = Event(kind) if COMPILED else ParsedEvent()
    event.kind, event.text, event.call = kind, "", call
    events.append(event)


def emit(events: list[Event], kind: str, text: str, call: ToolCall | None = None) -> None:
    """Add text to a feed's events. Short pieces are merged, as each event may become a message."""
    if events and events[-1].kind is kind and len(events[-1].text) < _MERGE_LIMIT:
        events[-1].text += text
    elif text:
        event = Event(kind) if COMPILED else ParsedEvent()
        event.kind, event.text, event.call = kind, text, call
        events.append(event)
