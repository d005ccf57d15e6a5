"""vLLM, as served with `--tool-call-parser qwen3_coder` and `--reasoning-parser qwen3`."""

from functools import cache
from typing import Any

from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest
from vllm.parser import ParserManager

from feedbench.worker.adapters import Adapter, Feed, Finish, Options, Output, Start
from feedbench.worker.adapters.openai_format import Reply, chat_request

_TOKENS = ("<|im_start|>", "<|im_end|>", "<think>", "</think>", "<tool_call>", "</tool_call>")
_VOCABULARY = {token: number for number, token in enumerate(_TOKENS)}


class _Tokenizer:
    """As much of Qwen's tokenizer as the parser asks for when it is fed text."""

    all_special_tokens = ("<|im_start|>", "<|im_end|>")
    all_special_ids = tuple(map(_VOCABULARY.get, all_special_tokens))

    def get_vocab(self) -> dict[str, int]:
        return _VOCABULARY


class PeerAdapter(Adapter):
    streams = True

    def prepare(self, options: Options) -> Start:
        parser_class = _parser_class(options["thinking"])
        tokenizer = _Tokenizer()
        request = ChatCompletionRequest(**chat_request(options))
        prompt_end = ["<|im_start|>", "<think>"] if options["thinking"] else ["<|im_start|>"]
        prompt = [_VOCABULARY[token] for token in prompt_end]

        def start() -> tuple[Feed, Finish]:
            parse = parser_class(
                tokenizer, request.tools, chat_template_kwargs=request.chat_template_kwargs
            ).parse_delta
            return (
                lambda chunk: (parse(chunk, [], request, prompt, finished=False),),
                lambda: (parse("", [], request, prompt, finished=True),),
            )

        return start

    def read(self, emitted: list[Any]) -> Output:
        reply = Reply()
        for delta in filter(None, emitted):
            reply.add_text(delta.reasoning, delta.content)
            reply.add_tool_deltas(delta.tool_calls)
        return reply.output()


@cache
def _parser_class(thinking: bool) -> Any:
    """The server makes this once, at its start."""
    return ParserManager.get_parser(
        tool_parser_name="qwen3_coder",
        reasoning_parser_name="qwen3" if thinking else None,
        enable_auto_tools=True,
    )
