"""transformers' response parser, called as `transformers serve` calls it."""

import inspect
import json
from collections.abc import Iterable, Sequence
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

# First, so that a release without it fails here.
from transformers.utils.chat_parsing import ResponseParser, parse_response

# isort: split
from transformers.cli.serving import utils as serving

from feedbench.peers.transformers import early
from feedbench.worker.adapters import Feed, Finish, Log, Options, Start
from feedbench.worker.adapters.openai_format import (
    ServerAdapter,
    function_tools,
    relay_reply,
    with_known,
)
from feedbench.worker.adapters.tokens import rust_ids, rust_tokenizer

#: A model type that has the dialect's built-in template, and how its prompts end.
_MODELS = {
    "qwen-xml": ("qwen3_5", "<|im_start|>assistant\n"),
    "hermes": ("qwen3", "<|im_start|>assistant\n"),
    "gemma-4": ("gemma4", "<|turn>model\n"),
}
_SERVER_USES_IT = hasattr(serving, "get_response_template")
_TAKES_IDS = "tokenizer" in inspect.signature(ResponseParser).parameters
_to_chunks = serving.response_events_to_chunks if _SERVER_USES_IT else early.events_to_chunks


class PeerAdapter(ServerAdapter):
    dialects = tuple(_MODELS if _SERVER_USES_IT else early.TEMPLATES)

    def prepare(self, options: Options) -> Start:
        prompt: Any = _MODELS[options["dialect"]][1] + options["prefill"]
        tokenizer = _tokenizer(tuple(options["single_tokens"])) if _TAKES_IDS else None
        if tokenizer is not None:
            prompt = tokenizer.encode(prompt, add_special_tokens=False)
        bound = with_known(
            parse_response if options["complete"] else ResponseParser,
            response_template=_template(options["dialect"]),
            prefix=prompt,
            tools=function_tools(options),
            tokenizer=tokenizer,
        )
        if options["complete"]:
            return lambda: (lambda piece: (bound(piece),), tuple)
        return partial(_start_stream, bound)

    def pieces(
        self, options: Options, chunks: list[str], ids: list[list[int]] | None
    ) -> Sequence[Any]:
        return rust_ids(options, chunks) if _TAKES_IDS else chunks

    def relay(self, items: Iterable[Any], log: Log) -> None:
        index = 0
        for item in items:
            if isinstance(item, str):
                kind = "reasoning" if isinstance(item, serving.ReasoningText) else "content"
                log += kind, None, str(item)
            elif isinstance(item, dict):
                functions = [call["function"] for call in item.get("tool_calls") or ()]
                calls = [(each["name"], json.dumps(each["arguments"])) for each in functions]
                reasoning = item.get("reasoning_content") or item.get("thinking")
                relay_reply(reasoning, item.get("content"), calls, log)
            else:
                log += "tool_start", index, item.name, "tool_args", index, item.arguments
                index += 1


def _start_stream(new_parser: Any) -> tuple[Feed, Finish]:
    parser = new_parser()

    def finish() -> Any:
        try:
            events = parser.finalize()[1]
        except (ValueError, RuntimeError):  # the server drops a tail that it cannot read
            return ()
        return _to_chunks(events)

    return lambda piece: _to_chunks(parser.feed(piece)), finish


def _template(dialect: str) -> Any:
    if not _SERVER_USES_IT:
        return early.TEMPLATES[dialect]
    config = SimpleNamespace(model_type=_MODELS[dialect][0])
    config.config = config  # until 5.24 it was looked up from the model
    return serving.get_response_template(None, config)


@cache
def _tokenizer(single_tokens: tuple[str, ...]) -> Any:
    from transformers import PreTrainedTokenizerFast

    # It guards those added tokens that the chat template names.
    return PreTrainedTokenizerFast(
        tokenizer_object=rust_tokenizer(single_tokens), chat_template=" ".join(single_tokens)
    )
