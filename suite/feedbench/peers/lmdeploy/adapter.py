"""LMDeploy's response parsers, called as `lmdeploy serve api_server` calls them."""

import inspect
from collections.abc import Iterable
from functools import cache, partial
from typing import Any

from lmdeploy.serve.openai.protocol import ChatCompletionRequest
from lmdeploy.serve.parsers import ResponseParserManager
from lmdeploy.serve.parsers.reasoning_parser import ReasoningParserManager
from lmdeploy.serve.parsers.tool_parser import ToolParserManager

from feedbench.worker.adapters import Feed, Finish, Log, Options, Start
from feedbench.worker.adapters.openai_format import (
    ServerAdapter,
    chat_request,
    relay_reply,
    relay_tool_deltas,
    with_known,
)
from feedbench.worker.adapters.tokens import Piece, Vocabulary, vocabulary

#: `--tool-call-parser` and `--reasoning-parser`. Harmony has a response parser of its own.
_PARSERS = {
    "qwen-xml": ("qwen3coder", "default"),
    "hermes": ("qwen3", "default"),
    "glm-4.7": ("glm47", "default"),
    "deepseek-v3.2": ("deepseek-v32", "deepseek-v32"),
    "deepseek-v4": ("deepseek-v4", "deepseek-v4"),
    "kimi-k2": ("kimi_k2", "default"),
}
# Until May 2026 a chunk gave one pair, and further deltas waited for later chunks.
_GIVES_LISTS = str(
    inspect.signature(ResponseParserManager.get("default").stream_chunk).return_annotation
).startswith("list")


class PeerAdapter(ServerAdapter):
    whole_tags = True
    dialects = (
        *(
            dialect
            for dialect, (tools, reasoning) in _PARSERS.items()
            if tools in ToolParserManager.module_dict
            and reasoning in ReasoningParserManager.module_dict
        ),
        *(["harmony"] if "gpt-oss" in ResponseParserManager.module_dict else []),
    )

    def prepare(self, options: Options) -> Start:
        new_parser = _factory(options["dialect"], options["thinking"], vocabulary(options))
        request = ChatCompletionRequest(**chat_request(options))
        return partial(_start_whole if options["complete"] else _start_stream, new_parser, request)

    def relay(self, items: Iterable[Any], log: Log) -> None:
        for item in items:
            if len(item) == 3:
                content, calls, reasoning = item
                functions = ((call.function.name, call.function.arguments) for call in calls or ())
                relay_reply(reasoning, content, functions, log)
            elif delta := item[0]:
                if delta.reasoning_content:
                    log += "reasoning", None, delta.reasoning_content
                if delta.content:
                    log += "content", None, delta.content
                if delta.tool_calls:
                    relay_tool_deltas(delta.tool_calls, log)


def _start_stream(new_parser: Any, request: Any) -> tuple[Feed, Finish]:
    parse = new_parser(request).stream_chunk

    def feed(piece: Piece) -> Any:
        return parse(piece[0], piece[1], final=False)

    if _GIVES_LISTS:
        return feed, lambda: parse("", [], final=True)
    return lambda piece: (parse(*piece),), lambda: (parse("", []),)


def _start_whole(new_parser: Any, request: Any) -> tuple[Feed, Finish]:
    parse = new_parser(request).parse_complete
    return lambda piece: (parse(*piece),), tuple


@cache
def _factory(dialect: str, thinking: bool, tokenizer: Vocabulary) -> Any:
    """`set_parsers` changes the class for good, so each configuration gets a subclass."""
    base = ResponseParserManager.get("gpt-oss" if dialect == "harmony" else "default")
    parser_class: Any = type("Parser", (base,), {})
    tools, reasoning = _PARSERS.get(dialect, (None, None))
    with_known(parser_class.set_parsers, tokenizer=tokenizer)(
        reasoning_parser_name=reasoning if thinking else None, tool_parser_name=tools
    )
    return with_known(parser_class, tokenizer=tokenizer)
