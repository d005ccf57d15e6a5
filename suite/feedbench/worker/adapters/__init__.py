"""An adapter drives one kind of parser the way its server does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, TypedDict


class Options(TypedDict):
    """The request that a turn answers. Each tool is `{"name": ..., "parameters": schema}`."""

    tools: list[dict[str, Any]]
    thinking: bool
    stream_tools: bool
    recover: bool
    finish: str


class Output(TypedDict):
    """What a parser made of one turn.

    `calls` holds `[name, arguments]` pairs. `streamed` holds each call's joined JSON pieces, and
    is read only from adapters that stream.
    """

    reasoning: str
    content: str
    calls: list[list[Any]]
    streamed: list[str]


Feed = Callable[[str], Iterable[Any]]
Finish = Callable[[], Iterable[Any]]
Start = Callable[[], tuple[Feed, Finish]]


class Adapter(ABC):
    """Only `start`, `feed` and `finish` are timed; do all other work in the methods here."""

    #: Which of `thinking`, `stream_tools` and `recover` a turn may switch on.
    switches: frozenset[str] = frozenset({"thinking", "stream_tools"})
    #: Whether arguments go out while they arrive, and not in one piece at the call's end.
    streams: bool = False
    #: Whether the parser relies on no chunk ending inside a tag.
    whole_tags: bool = False

    @abstractmethod
    def prepare(self, options: Options) -> Start:
        """Return `start`, which makes a new parser and returns its `feed` and `finish`."""

    @abstractmethod
    def read(self, emitted: list[Any]) -> Output:
        """Join all the items that `feed` and `finish` gave for one turn."""
