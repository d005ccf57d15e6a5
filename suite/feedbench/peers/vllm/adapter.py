"""vLLM's parsers, called as its chat endpoint calls them."""

import inspect
from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import Any

from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest
from vllm.parser import Parser, ParserManager
from vllm.reasoning import ReasoningParserManager
from vllm.tool_parsers import ToolParserManager

from feedbench.errors import UnsupportedError
from feedbench.worker.adapters import Feed, Finish, Log, Options, Start
from feedbench.worker.adapters.openai_format import (
    ServerAdapter,
    chat_request,
    relay_reply,
    relay_tool_deltas,
    with_known,
)
from feedbench.worker.adapters.tokens import Piece, Vocabulary, harmony_stop, vocabulary

#: `--tool-call-parser` and `--reasoning-parser`.
_PARSERS = {
    "qwen-xml": ("qwen3_coder", "qwen3"),
    "hermes": ("hermes", "qwen3"),
    "glm-4.5": ("glm45", "glm45"),
    "glm-4.7": ("glm47", "glm47"),
    "deepseek-v3.2": ("deepseek_v32", "deepseek_v3"),
    "deepseek-v4": ("deepseek_v4", "deepseek_v4"),
    "deepseek-v4.1": ("deepseek_v41", "deepseek_v41"),
    "minimax-m2": ("minimax_m2", "minimax_m2"),
    "kimi-k2": ("kimi_k2", "kimi_k2"),
    "mistral": ("mistral", "mistral"),
    "harmony": ("openai", "openai_gptoss"),
    "gemma-4": ("gemma4", "gemma4"),
}
_PARSE_TAKES_IDS = "model_output_token_ids" in inspect.signature(Parser.parse).parameters
if "glm47" not in ReasoningParserManager.list_registered():
    _PARSERS["glm-4.7"] = ("glm47", "glm45")
if "is_harmony" not in inspect.signature(ParserManager.get_parser).parameters:
    del _PARSERS["harmony"]  # 0.23 reads it in the endpoint itself


class PeerAdapter(ServerAdapter):
    dialects = tuple(
        dialect
        for dialect, (calls, _) in _PARSERS.items()
        if calls in ToolParserManager.list_registered()
    )

    def prepare(self, options: Options) -> Start:
        tokenizer = vocabulary(options)
        parser_class = _parser_class(options["dialect"], options["thinking"], tokenizer)
        reasoning_class = getattr(parser_class, "reasoning_parser_cls", None)
        if getattr(reasoning_class, "__name__", "") == "MistralReasoningParser":
            raise UnsupportedError("this version reads reasoning only with Mistral's own tokenizer")
        request = ChatCompletionRequest(**chat_request(options))
        new_parser = partial(
            parser_class,
            tokenizer,
            request.tools,
            chat_template_kwargs=request.chat_template_kwargs,
        )
        if options["complete"]:
            return partial(_start_whole, new_parser, request)
        return partial(
            _start_stream, new_parser, request, tokenizer.encode(f"Go on.{options['prefill']}")
        )

    def pieces(
        self, options: Options, chunks: list[str], ids: list[list[int]] | None
    ) -> Sequence[Any]:
        pieces = super().pieces(options, chunks, ids)
        if chunks and (stop := harmony_stop(options, chunks)):  # its id is passed, not its text
            pieces[-1][1].append(vocabulary(options).get_vocab()[stop])
        return pieces

    def relay(self, items: Iterable[Any], log: Log) -> None:
        for item in items:
            if type(item) is tuple:
                reasoning, content, calls = item
                relay_reply(reasoning, content, ((c.name, c.arguments) for c in calls or ()), log)
            elif item is not None:
                if item.reasoning:
                    log += "reasoning", None, item.reasoning
                if item.content:
                    log += "content", None, item.content
                if item.tool_calls:
                    relay_tool_deltas(item.tool_calls, log)


def _start_stream(new_parser: Any, request: Any, prompt: list[int]) -> tuple[Feed, Finish]:
    parse = new_parser().parse_delta
    return (
        lambda piece: (parse(piece[0], piece[1], request, prompt, finished=False),),
        lambda: (parse("", [], request, prompt, finished=True),),
    )


def _start_whole(new_parser: Any, request: Any) -> tuple[Feed, Finish]:
    def feed(piece: Piece) -> tuple[Any]:
        ids = {"model_output_token_ids": piece[1]} if _PARSE_TAKES_IDS else {}
        return (new_parser().parse(piece[0], request, enable_auto_tools=True, **ids),)

    return feed, tuple


@cache
def _parser_class(dialect: str, thinking: bool, tokenizer: Vocabulary) -> Any:
    """The server makes this once, at its start."""
    calls, reasoning = _PARSERS[dialect]
    is_harmony = dialect == "harmony"
    return with_known(ParserManager.get_parser, is_harmony=is_harmony, tokenizer=tokenizer)(
        tool_parser_name=calls,
        reasoning_parser_name=reasoning if thinking or is_harmony else None,
        enable_auto_tools=True,
    )
