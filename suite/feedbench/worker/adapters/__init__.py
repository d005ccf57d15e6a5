"""An adapter drives one kind of parser the way its server does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import zip_longest
from typing import Any, TypedDict


class Options(TypedDict):
    """The request that a turn answers. Each tool is `{"name": ..., "parameters": schema}`."""

    tools: list[dict[str, Any]]
    thinking: bool
    stream_tools: bool
    recover: bool
    finish: str
    dialect: str
    complete: bool  # not streamed: the text is one chunk, for the server's other entry point
    single_tokens: list[str]  # the dialect's markers that are one token each
    prefill: str  # how the prompt ends


class Output(TypedDict):
    """What a parser made of one turn.

    `calls` holds `[name, arguments]` pairs, and `streamed` each call's joined JSON pieces.
    """

    reasoning: str
    content: str
    calls: list[list[Any]]
    streamed: list[str]


Feed = Callable[[Any], Iterable[Any]]
Finish = Callable[[], Iterable[Any]]
Start = Callable[[], tuple[Feed, Finish]]

#: Three items an event: its kind, its call's id or index, and its value. The list is flat and its
#: values are plain, so that it gives the garbage collector nothing to walk.
#:
#:     "reasoning" or "content", None, text
#:     "tool_start", call, name
#:     "tool_args", call, a piece of JSON
#:     "tool_call", call, (name, arguments)
Log = list[Any]


class Adapter(ABC):
    """`start`, `feed`, `finish` and `relay` are timed. Write `relay`, or else `read`."""

    #: Which of `thinking`, `stream_tools` and `recover` a turn may switch on.
    switches: frozenset[str] = frozenset({"thinking", "stream_tools"})
    dialects: Collection[str] = ("qwen-xml",)
    #: Whether it heeds `complete`.
    completes: bool = False
    #: Whether the parser relies on no chunk ending inside a tag.
    whole_tags: bool = False
    #: Whether a call counts only once it has had a `tool_call`. OpenAI's deltas have none.
    confirms_calls: bool = True
    #: The dependencies that were replaced by something that only imports.
    stand_ins: Sequence[str] = ()

    @abstractmethod
    def prepare(self, options: Options) -> Start:
        """Return `start`, which makes a new parser and returns its `feed` and `finish`."""

    def pieces(
        self, options: Options, chunks: list[str], ids: list[list[int]] | None
    ) -> Sequence[Any]:
        """What `feed` gets for each chunk. `ids` are a real tokenizer's, if one was named."""
        return chunks

    def relay(self, items: Iterable[Any], log: Log) -> None:
        """Read what `feed` and `finish` give, item by item, into the log. Keep none of them."""
        output = self.read(list(items))
        log += "reasoning", None, output["reasoning"], "content", None, output["content"]
        for index, (call, pieces) in enumerate(zip_longest(output["calls"], output["streamed"])):
            if pieces:
                log += "tool_start", index, call and call[0], "tool_args", index, pieces
            if call:
                log += "tool_call", index, tuple(call)

    def read(self, emitted: list[Any]) -> Output:
        """Join all of a turn's items. Simpler than `relay`, but they are kept until the end."""
        raise NotImplementedError("an adapter needs a relay or a read method")
