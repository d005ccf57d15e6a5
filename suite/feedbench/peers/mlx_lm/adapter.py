"""mlx-lm, as `mlx_lm.server` runs a model with the `qwen3_coder` tool parser."""

import json
from functools import cache
from types import SimpleNamespace
from typing import Any

from mlx_lm.generate import TextStateMachine, make_text_state_machine
from mlx_lm.tool_parsers import qwen3_coder

from feedbench.worker.adapters import Adapter, Feed, Finish, Options, Output, Start
from feedbench.worker.adapters.openai_format import Reply, function_tools

Segment = tuple[str, Any]  # a state of the machine, and the text or call that it read


class PeerAdapter(Adapter):
    def prepare(self, options: Options) -> Start:
        machine = _state_machine(options["thinking"])
        initial = "reasoning" if options["thinking"] else "normal"
        tools = function_tools(options)
        was_cut = options["finish"] != "stop"

        def start() -> tuple[Feed, Finish]:
            handler = _Handler(machine.make_state(initial), tools)
            return handler.feed, lambda: handler.finish(was_cut)

        return start

    def read(self, emitted: list[Any]) -> Output:
        reply = Reply()
        for state, item in emitted:
            if state == "tool":
                reply.add_call(item["name"], json.dumps(item["arguments"]))
            elif state == "reasoning":
                reply.add_text(reasoning=item)
            else:
                reply.add_text(content=item)
        return reply.output()


@cache
def _state_machine(thinking: bool) -> Any:
    """The server builds this from the model's tokenizer, and keeps it for all requests."""
    tokenizer = SimpleNamespace(
        has_thinking=thinking,
        think_start="<think>",
        think_end="</think>",
        has_tool_calling=True,
        tool_call_start=qwen3_coder.tool_call_start,
        tool_call_end=qwen3_coder.tool_call_end,
        structural_markers=(),
        response_transitions={},
    )
    return make_text_state_machine(tokenizer)


class _Handler:
    """The server's loop over tokens lives inside its HTTP handler, so it is restated here."""

    def __init__(self, state: Any, tools: list[dict[str, Any]]) -> None:
        self._state = state
        self._tools = tools
        self._call: list[str] = []

    def feed(self, chunk: str) -> list[Segment]:
        self._state, segments = TextStateMachine.split(self._state, chunk)
        return self._route(segments)

    def finish(self, was_cut: bool) -> list[Segment]:
        """After a natural stop the server discards the text that it still holds."""
        _, held, state = TextStateMachine.flush(self._state)
        return self._route([(state, held if was_cut else ""), ("normal", "")])

    def _route(self, segments: list[Segment]) -> list[Segment]:
        emitted = []
        for segment in segments:
            if segment[0] == "tool":
                self._call.append(segment[1])
                continue
            if self._call:
                emitted += self._end_call()
            emitted.append(segment)
        return emitted

    def _end_call(self) -> list[Segment]:
        text = "".join(self._call)
        self._call.clear()
        try:
            return [("tool", qwen3_coder.parse_tool_call(text, self._tools))]
        except ValueError:  # the server drops a call that it cannot read
            return []
