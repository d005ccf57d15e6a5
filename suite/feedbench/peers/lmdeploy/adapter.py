"""LMDeploy, as served with `--tool-call-parser qwen3coder` and `--reasoning-parser default`."""

from functools import cache
from typing import Any

from lmdeploy.serve.openai.protocol import ChatCompletionRequest
from lmdeploy.serve.parsers import ResponseParserManager

from feedbench.worker.adapters import Adapter, Feed, Finish, Options, Output, Start
from feedbench.worker.adapters.openai_format import Reply, chat_request


class PeerAdapter(Adapter):
    streams = True
    whole_tags = True

    def prepare(self, options: Options) -> Start:
        parser_class = _parser_class(options["thinking"])
        request = ChatCompletionRequest(**chat_request(options))

        def start() -> tuple[Feed, Finish]:
            parse = parser_class(request).stream_chunk
            return lambda chunk: parse(chunk, [], final=False), lambda: parse("", [], final=True)

        return start

    def read(self, emitted: list[Any]) -> Output:
        reply = Reply()
        for delta, _ in emitted:
            reply.add_text(delta.reasoning_content, delta.content)
            reply.add_tool_deltas(delta.tool_calls)
        return reply.output()


@cache
def _parser_class(thinking: bool) -> Any:
    """`set_parsers` changes the class for good, so each configuration gets a subclass."""
    subclass: Any = type("Parser", (ResponseParserManager.get("default"),), {})
    subclass.set_parsers(
        reasoning_parser_name="default" if thinking else None, tool_parser_name="qwen3coder"
    )
    return subclass
