"""Drives a class with callstream's interface: one that --entry names, a built-in or Strata's."""

import inspect
from collections.abc import Iterable
from typing import Any

from feedbench.worker.adapters import Adapter, Feed, Finish, Log, Options, Start


class EntryAdapter(Adapter):
    completes = True  # it has one entry point, which takes a whole text as well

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
        self.dialects = getattr(parser_class, "dialects", Adapter.dialects)
        self._takes_dialect = takes_any or "dialect" in parameters
        self._takes_reason = len(inspect.signature(parser_class.finish).parameters) > 1

    def prepare(self, options: Options) -> Start:
        parser_class = self._class
        keywords = {key: value for key, value in options.items() if key in self.switches}
        keywords["tools"] = options["tools"]
        if self._takes_dialect and options["dialect"] not in Adapter.dialects:
            keywords["dialect"] = options["dialect"]
        reason = (options["finish"],) if self._takes_reason else ()

        def start() -> tuple[Feed, Finish]:
            parser = parser_class(**keywords)
            return parser.feed, lambda: parser.finish(*reason)

        return start

    def relay(self, items: Iterable[Any], log: Log) -> None:
        for event in items:
            kind = event.kind
            if kind == "tool_args":
                log += kind, getattr(event.call, "id", None), event.text
            elif kind == "content" or kind == "reasoning":
                log += kind, None, event.text
            elif kind == "tool_start":
                log += kind, getattr(event.call, "id", None), event.call.name
            elif kind == "tool_call":
                call = event.call
                arguments = call.arguments
                # A copy, since a server has sent them by the time that the parser runs again.
                sent = dict(arguments) if hasattr(arguments, "keys") else arguments
                log += kind, getattr(call, "id", None), (call.name, sent)
