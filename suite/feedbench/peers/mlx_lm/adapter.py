"""mlx-lm, through the request handler of `mlx_lm.server`.

The handler's loop pulls tokens, so it runs as a coroutine that each feed resumes. The model, the
socket and the building of response bodies are left out.
"""

import dataclasses
import importlib
import importlib.util
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from types import SimpleNamespace
from typing import Any

from greenlet import getcurrent, greenlet
from mlx_lm import server
from mlx_lm.tokenizer_utils import TokenizerWrapper

from feedbench.errors import UnsupportedError
from feedbench.worker.adapters import Feed, Finish, Log, Options, Start
from feedbench.worker.adapters.openai_format import ServerAdapter, function_tools
from feedbench.worker.adapters.tokens import Vocabulary, vocabulary

#: The modules in `mlx_lm.tool_parsers`.
_PARSERS = {
    "qwen-xml": "qwen3_coder",
    "hermes": "json_tools",
    "glm-4.5": "glm47",
    "glm-4.7": "glm47",
    "minimax-m2": "minimax_m2",
    "kimi-k2": "kimi_k2",
    "mistral": "mistral",
    "gemma-4": "gemma4",
}
_CONTEXT_FIELDS = [field.name for field in dataclasses.fields(server.GenerationContext)]
# In 0.31.2 and 0.31.3 a state machine matches ids. Before them the loop compares each token's
# text with the tags, and after them a state machine reads the text.
_MATCHES_IDS = "sequences" in _CONTEXT_FIELDS
_MATCHES_TEXT = "text_sm" in _CONTEXT_FIELDS


class PeerAdapter(ServerAdapter):
    dialects = tuple(
        dialect
        for dialect, module in _PARSERS.items()
        if importlib.util.find_spec(f"mlx_lm.tool_parsers.{module}")
    )

    def prepare(self, options: Options) -> Start:
        tokenizer = _tokenizer(options["dialect"], vocabulary(options))
        if options["thinking"] and not tokenizer.has_thinking:
            raise UnsupportedError(f"it reads no reasoning in {options['dialect']}")
        context, machine = _context(tokenizer, options["prefill"])
        request = SimpleNamespace(tools=function_tools(options) or None)
        stopped = options["finish"] == "stop"
        (last_id,) = [tokenizer.eos_token_id] if stopped else tokenizer.encode(" ")
        last = _token("", last_id, "stop" if stopped else "length")

        def start() -> tuple[Feed, Finish]:
            handler = _Handler(context, machine, not options["complete"])
            resume = greenlet(handler.run).switch
            resume(request)
            return resume, lambda: resume((last,))

        return start

    def pieces(
        self, options: Options, chunks: list[str], ids: list[list[int]] | None
    ) -> Sequence[Any]:
        """The loop takes one token at a time."""
        decode = vocabulary(options).decode
        return [
            [_token(decode(token), token, None) for token in tokens]
            for _, tokens in super().pieces(options, chunks, ids)
        ]

    def relay(self, items: Iterable[Any], log: Log) -> None:
        index = 0
        for reasoning, content, calls in items:
            if reasoning:
                log += "reasoning", None, reasoning
            if content:
                log += "content", None, content
            for call in calls:
                log += "tool_start", index, call["function"]["name"]
                log += "tool_args", index, call["function"]["arguments"]
                index += 1


def _ignore(*_: Any) -> None:
    pass


class _Handler(server.APIHandler):  # type: ignore[misc]
    # What the server reads from a request's body.
    requested_model = requested_draft_model = adapter = temperature = top_p = top_k = min_p = None
    xtc_probability = xtc_threshold = logit_bias = repetition_penalty = presence_penalty = None
    repetition_context_size = presence_context_size = frequency_context_size = seed = None
    frequency_penalty = max_tokens = num_draft_tokens = chat_template_kwargs = None
    stream_options = None
    logprobs, top_logprobs = False, 0
    response_generator: Any

    # `len` is the cheapest function that takes the bytes, and `tuple` the cheapest of none.
    wfile = SimpleNamespace(write=len, flush=tuple)
    _set_stream_headers = _set_completion_headers = send_header = end_headers = _ignore

    def __init__(self, context: Any, machine: Any, stream: bool) -> None:
        self.stream = stream
        self._context, self._machine = context, machine
        self._replies: list[Any] = []

    def run(self, request: Any) -> list[Any]:
        tokens = _tokens(self._replies)
        if _MATCHES_IDS:
            self.response_generator = _IdMatcher(self._context, self._machine, tokens)
        else:
            self.response_generator = SimpleNamespace(
                generate=lambda *_, **__: (self._context, tokens)
            )
        self.handle_completion(request, [])
        return self._replies

    def generate_response(
        self, text: str, *_: Any, tool_calls: Any = (), reasoning_text: str = "", **__: Any
    ) -> str:
        self._replies.append((reasoning_text, text, tool_calls))
        return ""


def _tokens(replies: list[Any]) -> Iterator[Any]:
    """Hands the replies so far to the feed that is waiting, and waits for the next one."""
    hand_over = getcurrent().parent.switch
    while True:
        tokens = hand_over(replies)
        replies.clear()
        yield from tokens
        if tokens and tokens[-1].finish_reason:
            return


class _IdMatcher(server.ResponseGenerator):  # type: ignore[misc]
    """The generating thread's part, which marks each token with the state machine's state."""

    def __init__(self, context: Any, machine: Any, tokens: Iterator[Any]) -> None:
        self._responses = self._marked(context, machine, tokens)
        self.requests = self

    def put(self, request: Any) -> None:
        request[0].get = self._responses.__next__

    @staticmethod
    def _marked(context: Any, machine: Any, tokens: Iterator[Any]) -> Iterator[Any]:
        yield context
        match, state = machine.match, machine.make_state()
        for token in tokens:
            state, token.match, token.state = match(state, token.token)
            yield token
        yield None


def _token(text: str, token: int, finish_reason: str | None) -> Any:
    unmarked = {"state": None, "match": None} if _MATCHES_IDS else {}
    return server.Response(
        text, token, logprob=0.0, finish_reason=finish_reason, top_tokens=(), **unmarked
    )


@cache
def _tokenizer(dialect: str, tokens: Vocabulary) -> Any:
    module = importlib.import_module(f"mlx_lm.tool_parsers.{_PARSERS[dialect]}")
    return TokenizerWrapper(
        tokens,
        detokenizer_class=_ignore,
        tool_call_start=module.tool_call_start,
        tool_call_end=module.tool_call_end,
        tool_parser=module.parse_tool_call,
    )


@cache
def _context(tokenizer: Any, prefill: str) -> tuple[Any, Any]:
    """What the generating thread tells the handler, and its state machine if that matches ids."""
    opened = tokenizer.has_thinking and prefill.rstrip().endswith(tokenizer.think_start)
    state = "reasoning" if opened else "normal"
    known = {"prompt": tokenizer.encode(prefill), "initial_state": state}
    known["stop_token_sequences"] = []
    arguments: Any = (SimpleNamespace(_state_machine_cache={}), None, tokenizer, [])
    machine = None
    if _MATCHES_IDS:
        machine, known["sequences"] = server.ResponseGenerator._make_state_machine(
            *arguments, state
        )
    elif _MATCHES_TEXT:
        _, known["text_sm"] = server.ResponseGenerator._make_state_machine(*arguments)
    fields = {
        field.name: known[field.name] if field.name in known else getattr(tokenizer, field.name)
        for field in dataclasses.fields(server.GenerationContext)
        if field.default is dataclasses.MISSING
    }
    return server.GenerationContext(**fields), machine
