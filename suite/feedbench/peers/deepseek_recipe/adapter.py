"""DeepSeek's own parser, written in Rust, through the stream processor of its Python package."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import deepseek_recipe as recipe

from feedbench.worker.adapters import Adapter, Feed, Finish, Log, Options, Start
from feedbench.worker.adapters.openai_format import function_tools, relay_message

_MODELS = {"deepseek-v4": "DeepSeek-V4-Pro", "deepseek-v4.1": "DeepSeek-V4.1-Flash"}


class PeerAdapter(Adapter):
    dialects = tuple(_MODELS)
    completes = True  # it has one entry point, which takes a whole text as well
    confirms_calls = False

    def prepare(self, options: Options) -> Start:
        model = _MODELS[options["dialect"]]
        body = {"model": model, "messages": [{"role": "user", "content": "Go on."}], "stream": True}
        if options["tools"]:
            body["tools"] = function_tools(options)
        conversion = recipe.ConversionOptions(default_thinking_mode=options["thinking"])
        request = recipe.ChatCompletionRequest(body).convert(conversion)
        reasons = recipe.InferenceFinishReason
        last = recipe.InferenceChunk.finish(
            reasons.Stop if options["finish"] == "stop" else reasons.Length
        )

        def start() -> tuple[Feed, Finish]:
            generator = recipe.ChatCompletionRequest.chunk_generator(request, "reply", model)
            push = recipe.StreamProcessor(generator, request.parsing_options).push
            return push, lambda: push(last)

        return start

    def pieces(
        self, options: Options, chunks: list[str], ids: list[list[int]] | None
    ) -> Sequence[Any]:
        return [recipe.InferenceChunk.text(chunk, 1) for chunk in chunks]

    def relay(self, items: Iterable[Any], log: Log) -> None:
        for chunk in items:  # JSON is the only way to read one
            for choice in json.loads(chunk.to_json())["choices"]:
                relay_message(choice["delta"], log)
