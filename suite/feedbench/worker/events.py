"""Puts a turn's events together as a client does, and sees whether a client could."""

import json
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from feedbench.worker.adapters import Log, Output


class _Call:
    def __init__(self, name: Any) -> None:
        self.name = name
        self.pieces: list[str] = []
        self.final: list[Any] | None = None


class _Client:
    def __init__(self, confirms_calls: bool) -> None:
        self.texts: dict[str, list[str]] = {"reasoning": [], "content": []}
        self.calls: list[_Call] = []
        self.faults: list[str] = []
        self._confirms_calls = confirms_calls
        self._open: dict[Any, _Call] = {}

    def start(self, key: Any, name: Any) -> None:
        # With no ids, this may be the next call after one that was given up.
        if key is not None and (call := self._open.get(key)):
            self.faults.append(f"the call {call.name} was announced twice")
        else:
            self._begin(key, name)

    def arguments(self, key: Any, pieces: list[str]) -> None:
        if key is None and self._open:  # only a call's start need say which it is
            key = next(reversed(self._open))
        if not (call := self._open.get(key)):
            self.faults.append(
                "arguments came for a call that had not been announced under that id"
            )
            call = self._begin(key, None)
        call.pieces += pieces

    def end(self, key: Any, name: Any, arguments: Any) -> None:
        if not (call := self._open.pop(key, None)):
            latest = self.calls[-1] if self.calls else None
            if latest and not latest.final and _continues(latest, name, arguments):
                self.faults.append(f"the call {name} ended under another id than it began with")
            call = _Call(name)
            self.calls.append(call)
        if call.name not in (name, None):
            self.faults.append(f"the call {name} was announced as {call.name}")
        call.final = [name, arguments]

    def output(self) -> Output:
        calls = [call for call in self.calls if call.final or not self._confirms_calls]
        streamed = ["".join(call.pieces) for call in calls]
        return {
            "reasoning": "".join(self.texts["reasoning"]),
            "content": "".join(self.texts["content"]),
            "calls": [
                call.final or [call.name or "", decoded(text)]
                for call, text in zip(calls, streamed, strict=True)
            ],
            "streamed": streamed,
        }

    def _begin(self, key: Any, name: Any) -> _Call:
        self._open.pop(key, None)
        call = self._open[key] = _Call(name)
        self.calls.append(call)
        return call


def assemble(log: Log, confirms_calls: bool) -> tuple[Output, str | None]:
    """The turn's output, and the first thing in its stream that a client could not follow."""
    client = _Client(confirms_calls)
    for kind, key, own in _runs(log):
        if kind == "tool_args":
            client.arguments(key, own)
        elif kind == "tool_start":
            for name in own:
                client.start(key, name)
        elif kind == "tool_call":
            for name, arguments in own:
                client.end(key, name, arguments)
        else:
            client.texts[kind] += own
    return client.output(), next(iter(client.faults), None)


def _runs(log: Log) -> Iterator[tuple[str, Any, list[Any]]]:
    """The values of neighbouring events of one kind and call, without a step for each event."""
    keys, values, end = log[1::3], log[2::3], 0
    for kind, of_kind in groupby(log[::3]):
        for key, of_call in groupby(keys[end : end + len(list(of_kind))]):
            start, end = end, end + len(list(of_call))
            yield kind, key, values[start:end]


def _continues(announced: _Call, name: Any, arguments: Any) -> bool:
    """A parser may give a damaged call up, and then deliver another one whole."""
    if announced.pieces:
        return bool(decoded("".join(announced.pieces)) == arguments)
    return bool(announced.name == name)


def decoded(arguments: str) -> Any:
    """Malformed JSON stays a string, for the check to show."""
    try:
        return json.loads(arguments)
    except (ValueError, RecursionError):
        return arguments
