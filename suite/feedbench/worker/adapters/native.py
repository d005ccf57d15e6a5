"""Parsers with callstream's interface, Strata's among them."""

import inspect
from typing import Any

from feedbench.worker.adapters import Adapter, Feed, Finish, Options, Output, Start


class Native(Adapter):
    def __init__(self, parser_class: Any) -> None:
        self._class = parser_class
        # Older parsers lack some options, and their `finish` takes no reason.
        parameters = inspect.signature(parser_class).parameters
        takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        self.switches = frozenset(
            switch
            for switch in ("thinking", "stream_tools", "recover")
            if takes_any or switch in parameters
        )
        self.streams = "stream_tools" in self.switches
        self._takes_reason = len(inspect.signature(parser_class.finish).parameters) > 1

    def prepare(self, options: Options) -> Start:
        parser_class = self._class
        keywords = {key: value for key, value in options.items() if key in self.switches}
        keywords["tools"] = options["tools"]
        reason = (options["finish"],) if self._takes_reason else ()

        def start() -> tuple[Feed, Finish]:
            parser = parser_class(**keywords)
            return parser.feed, lambda: parser.finish(*reason)

        return start

    def read(self, emitted: list[Any]) -> Output:
        texts: dict[str, list[str]] = {"reasoning": [], "content": [], "tool_args": []}
        calls, streamed = [], []
        for event in emitted:
            kind = event.kind
            if kind in texts:
                texts[kind].append(event.text)
            elif kind == "tool_start":
                texts["tool_args"].clear()  # of a call that was announced and never finished
            elif kind == "tool_call":
                calls.append([event.call.name, event.call.arguments])
                streamed.append("".join(texts["tool_args"]))
                texts["tool_args"].clear()
        return {
            "reasoning": "".join(texts["reasoning"]),
            "content": "".join(texts["content"]),
            "calls": calls,
            "streamed": streamed,
        }
