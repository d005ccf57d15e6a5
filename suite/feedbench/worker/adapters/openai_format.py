"""The shapes of OpenAI's chat API, which the peers' servers all speak."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from feedbench.worker.adapters import Adapter, Log, Options, Output, stand_ins, tokens
from feedbench.worker.events import decoded

_THINKING_SWITCHES = ("enable_thinking", "thinking")  # model families differ


class ServerAdapter(Adapter):
    """For a server that passes token ids, and whose calls are OpenAI's deltas."""

    completes = True
    confirms_calls = False

    @property
    def stand_ins(self) -> Sequence[str]:  # type: ignore[override]
        return stand_ins.in_use()

    def pieces(
        self, options: Options, chunks: list[str], ids: list[list[int]] | None
    ) -> Sequence[Any]:
        return tokens.vocabulary(options).pieces(options, chunks, ids)


def relay_tool_deltas(deltas: Iterable[Any], log: Log) -> None:
    for delta in deltas:
        if function := delta.function:
            if function.name:
                log += "tool_start", delta.index, function.name
            if function.arguments:
                log += "tool_args", delta.index, function.arguments


def relay_message(message: dict[str, Any], log: Log) -> None:
    """A delta or a whole message, decoded from JSON."""
    if reasoning := message.get("reasoning_content"):
        log += "reasoning", None, reasoning
    if content := message.get("content"):
        log += "content", None, content
    for place, call in enumerate(message.get("tool_calls") or ()):
        index, function = call.get("index", place), call["function"]
        if function.get("name"):
            log += "tool_start", index, function["name"]
        if function.get("arguments"):
            log += "tool_args", index, function["arguments"]


def relay_reply(
    reasoning: str | None, content: str | None, calls: Iterable[tuple[str, str]], log: Log
) -> None:
    """A reply that is not streamed. Each call is a name and JSON."""
    log += "reasoning", None, reasoning or "", "content", None, content or ""
    for index, (name, arguments) in enumerate(calls):
        log += "tool_start", index, name, "tool_args", index, arguments


def with_known(function: Callable[..., Any], **keywords: Any) -> Callable[..., Any]:
    """Bind those of the keywords that this version of a server's function takes."""
    known = inspect.signature(function).parameters
    return partial(function, **{key: value for key, value in keywords.items() if key in known})


def function_tools(options: Options) -> list[dict[str, Any]]:
    return [{"type": "function", "function": tool} for tool in options["tools"]]


def chat_request(options: Options) -> dict[str, Any]:
    """The body of the request that a turn answers."""
    body = {
        "model": "model",
        "messages": [{"role": "user", "content": "Go on."}],
        "stream": not options["complete"],
        "chat_template_kwargs": dict.fromkeys(_THINKING_SWITCHES, options["thinking"]),
    }
    if options["tools"]:
        body.update(tools=function_tools(options), tool_choice="auto")
    return body


class Reply:
    """Puts streamed pieces together as a client does, for an adapter's `read`."""

    def __init__(self) -> None:
        self._reasoning: list[str] = []
        self._content: list[str] = []
        self._names: defaultdict[int, str] = defaultdict(str)
        self._arguments: defaultdict[int, list[str]] = defaultdict(list)

    def add_text(self, reasoning: str | None = None, content: str | None = None) -> None:
        self._reasoning.append(reasoning or "")
        self._content.append(content or "")

    def add_call_piece(self, index: int, name: str | None, arguments: str | None) -> None:
        self._names[index] += name or ""
        self._arguments[index].append(arguments or "")

    def add_call(self, name: str, arguments: str) -> None:
        self.add_call_piece(len(self._names), name, arguments)

    def add_tool_deltas(self, deltas: Iterable[Any] | None) -> None:
        for delta in deltas or ():
            if delta.function:
                self.add_call_piece(delta.index, delta.function.name, delta.function.arguments)

    def output(self) -> Output:
        streamed = ["".join(pieces) for pieces in self._arguments.values()]
        named = zip(self._names.values(), streamed, strict=True)
        return Output(
            reasoning="".join(self._reasoning),
            content="".join(self._content),
            calls=[[name, decoded(arguments)] for name, arguments in named],
            streamed=streamed,
        )
