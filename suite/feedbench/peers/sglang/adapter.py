"""SGLang's reasoning and call parsers, called as its chat endpoint calls them."""

import json
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from sglang.srt.entrypoints.openai.protocol import ChatCompletionRequest
from sglang.srt.function_call.core_types import ToolCallItem
from sglang.srt.function_call.function_call_parser import FunctionCallParser
from sglang.srt.parser.reasoning_parser import ReasoningParser

from feedbench.peers.sglang import deepseek
from feedbench.worker.adapters import Feed, Finish, Log, Options, Start
from feedbench.worker.adapters.openai_format import ServerAdapter, chat_request, with_known
from feedbench.worker.adapters.tokens import harmony_stop, recut, rust_ids

#: `--tool-call-parser` and `--reasoning-parser`.
_PARSERS = {
    "qwen-xml": ("qwen3_coder", "qwen3"),
    "hermes": ("qwen", "qwen3"),
    "glm-4.5": ("glm", "glm45"),
    "glm-4.7": ("glm47", "glm45"),
    "deepseek-v3.2": ("deepseekv32", "deepseek-v3"),
    "deepseek-v4": ("deepseekv4", "deepseek-v4"),
    "deepseek-v4.1": ("deepseekv41", "deepseek-v41"),
    "minimax-m2": ("minimax-m2", "minimax"),
    "kimi-k2": ("kimi_k2", "kimi_k2"),
    "mistral": ("mistral", "mistral"),
    "harmony": ("gpt-oss", "gpt-oss"),
    "gemma-4": ("gemma4", "gemma4"),
}


class PeerAdapter(ServerAdapter):
    """An item is reasoning, or a pair of content and pieces of calls."""

    dialects = tuple(
        dialect
        for dialect, (calls, reasoning) in _PARSERS.items()
        if calls in FunctionCallParser.ToolCallParserEnum
        and reasoning in ReasoningParser.DetectorMap
    )

    def prepare(self, options: Options) -> Start:
        if options["dialect"] in deepseek.SPECS:
            return deepseek.prepare(options)
        request = ChatCompletionRequest(**chat_request(options))
        calls, reasoning = _PARSERS[options["dialect"]]
        new_calls = partial(FunctionCallParser, request.tools or [], calls)
        new_thoughts = None
        # Harmony's channels are read by the reasoning parser, whether or not the model thinks.
        if options["thinking"] or options["dialect"] == "harmony":
            new_thoughts = with_known(
                ReasoningParser,
                model_type=reasoning,
                stream_reasoning=not options["complete"],
                force_reasoning=options["thinking"],
                request=request,
                tool_call_parser_active=bool(request.tools),
            )
        return partial(_start_whole if options["complete"] else _start, new_thoughts, new_calls)

    def pieces(
        self, options: Options, chunks: list[str], ids: list[list[int]] | None
    ) -> Sequence[Any]:
        if options["dialect"] in deepseek.SPECS:
            return rust_ids(options, chunks)
        chunks = recut(options["single_tokens"], chunks)
        if harmony_stop(options, chunks) == "<|call|>":  # the one stop token that it keeps
            return [*chunks[:-1], chunks[-1] + "<|call|>"]
        return chunks

    def relay(self, items: Iterable[Any], log: Log) -> None:
        for item in items:
            if type(item) is tuple:
                content, calls = item
                if content:
                    log += "content", None, content
                for call in calls:
                    if call.name:
                        log += "tool_start", call.tool_index, call.name
                    if call.parameters:
                        log += "tool_args", call.tool_index, call.parameters
            elif type(item) is str:
                log += "reasoning", None, item
            elif item is not None:
                deepseek.relay(item, log)


def _start(new_thoughts: Any, new_calls: Any) -> tuple[Feed, Finish]:
    """Each chunk goes to the reasoning parser, and what that leaves goes to the call parser."""
    calls = new_calls()
    parse = getattr(calls, "parse_stream_segments", None) or (
        lambda text: (calls.parse_stream_chunk(text),)
    )
    if not new_thoughts:
        return parse, lambda: _last_segments(calls, "")
    thoughts = new_thoughts()

    def feed(chunk: str) -> list[Any]:
        reasoning, answer = thoughts.parse_stream_chunk(chunk)
        return [reasoning or None, *parse(answer or "")]

    def finish() -> list[Any]:
        ends = [thoughts.parse_stream_chunk("")]
        if hasattr(thoughts, "parse_stream_end"):  # from 0.5.16
            ends.append(thoughts.parse_stream_end())
        answer = "".join(answer or "" for _, answer in ends)
        return [*(reasoning or None for reasoning, _ in ends), *_last_segments(calls, answer)]

    return feed, finish


def _last_segments(calls: Any, text: str) -> list[Any]:
    if hasattr(calls, "parse_stream_segments"):  # from 1.0
        segments = calls.parse_stream_segments(text, finished=True)
    else:
        segments = [calls.parse_stream_chunk(text)]
        if hasattr(calls, "parse_stream_end"):  # from 0.5.18
            segments.append(calls.parse_stream_end())
    return [*segments, ("", _unsent_arguments(calls.detector))]


def _unsent_arguments(detector: Any) -> list[Any]:
    """The endpoint sends what the detector has read of the last call and not yet streamed."""
    index = len(detector.prev_tool_call_arr) - 1
    incomplete = getattr(detector, "incomplete_tool_call_indices", ())
    if not 0 <= index < len(detector.streamed_args_for_tool) or index in incomplete:
        return []
    read = detector.prev_tool_call_arr[index].get("arguments", {})
    whole = read if isinstance(read, str) else json.dumps(read, ensure_ascii=False)
    sent = detector.streamed_args_for_tool[index]
    rest = whole[len(sent) :] if whole.startswith(sent) else ""
    return [ToolCallItem(tool_index=index, parameters=rest)] if rest else []


def _start_whole(new_thoughts: Any, new_calls: Any) -> tuple[Feed, Finish]:
    def feed(text: str) -> list[Any]:
        reasoning, found = None, []
        if new_thoughts:
            reasoning, text = new_thoughts().parse_non_stream(text)
        calls = new_calls()
        if calls.has_tool_call(text):
            text, found = calls.parse_non_stream(text)
        for index, call in enumerate(found):  # the detectors give the tool's index instead
            call.tool_index = index
        return [reasoning or None, (text, found)]

    return feed, tuple
