"""SGLang, as served with `--tool-call-parser qwen3_coder` and `--reasoning-parser qwen3`."""

from functools import partial
from typing import Any

from sglang.srt.entrypoints.openai.protocol import Tool
from sglang.srt.function_call.function_call_parser import FunctionCallParser
from sglang.srt.parser.reasoning_parser import ReasoningParser

from feedbench.worker.adapters import Adapter, Feed, Finish, Options, Output, Start
from feedbench.worker.adapters.openai_format import Reply, function_tools


class PeerAdapter(Adapter):
    def prepare(self, options: Options) -> Start:
        tools = [Tool(**tool) for tool in function_tools(options)]
        return partial(_start_in_reasoning if options["thinking"] else _start_in_answer, tools)

    def read(self, emitted: list[Any]) -> Output:
        reply = Reply()
        for item in filter(None, emitted):
            if isinstance(item, str):
                reply.add_text(reasoning=item)
                continue
            content, pieces = item
            reply.add_text(content=content)
            for piece in pieces:
                reply.add_call_piece(piece.tool_index, piece.name, piece.parameters)
        return reply.output()


def _start_in_answer(tools: list[Any]) -> tuple[Feed, Finish]:
    parse = FunctionCallParser(tools, "qwen3_coder").parse_stream_segments
    return parse, lambda: parse("", finished=True)


def _start_in_reasoning(tools: list[Any]) -> tuple[Feed, Finish]:
    """Each chunk goes to the reasoning parser, and what that leaves goes to the call parser."""
    thoughts = ReasoningParser("qwen3", force_reasoning=True, tool_call_parser_active=bool(tools))
    parse = FunctionCallParser(tools, "qwen3_coder").parse_stream_segments

    def feed(chunk: str) -> list[Any]:
        reasoning, answer = thoughts.parse_stream_chunk(chunk)
        return [reasoning, *parse(answer or "")]

    def finish() -> list[Any]:
        reasoning, answer = thoughts.parse_stream_end()
        return [reasoning, *parse(answer or "", finished=True)]

    return feed, finish
