"""transformers, as `transformers serve` runs a Qwen3.5 model."""

from types import SimpleNamespace
from typing import Any

from transformers.cli.serving import utils as serving
from transformers.utils.chat_parsing import ResponseParser

from feedbench.worker.adapters import Adapter, Feed, Finish, Options, Output, Start
from feedbench.worker.adapters.openai_format import Reply, function_tools


class PeerAdapter(Adapter):
    def prepare(self, options: Options) -> Start:
        template = serving.get_response_template(None, SimpleNamespace(model_type="qwen3_5"))
        prompt = "<|im_start|>assistant\n" + ("<think>\n" if options["thinking"] else "")
        tools = function_tools(options)

        def start() -> tuple[Feed, Finish]:
            parser = ResponseParser(template, prefix=prompt, tools=tools)
            return parser.feed, lambda: _last_events(parser)

        return start

    def read(self, emitted: list[Any]) -> Output:
        reply = Reply()
        for item in serving.response_events_to_chunks(emitted):
            if isinstance(item, serving.ToolCall):
                reply.add_call(item.name, item.arguments)
            elif isinstance(item, serving.ReasoningText):
                reply.add_text(reasoning=item)
            else:
                reply.add_text(content=item)
        return reply.output()


def _last_events(parser: Any) -> Any:
    try:
        return parser.finalize()[1]
    except (ValueError, RuntimeError):  # the server drops a tail that it cannot read
        return ()
