"""From 0.5.23, SGLang gives DeepSeek V4's token ids to deepseek-recipe instead of a detector."""

from functools import cache
from importlib.util import find_spec
from typing import Any

from feedbench.errors import UnsupportedError
from feedbench.worker.adapters import Feed, Finish, Log, Options, Start
from feedbench.worker.adapters.tokens import rust_tokenizer

#: Its names for the dialects that go this way.
SPECS = {"deepseek-v4": "dsv4", "deepseek-v4.1": "dsv41"}
if find_spec("sglang.srt.parser.deepseek_recipe_output"):
    from sglang.srt.parser.deepseek_recipe_output import DeepSeekRecipeOutputParser
    from sglang.srt.parser.deepseek_recipe_renderer import DeepSeekRecipe
else:
    SPECS = {}


def prepare(options: Options) -> Start:
    if not find_spec("deepseek_recipe"):
        raise UnsupportedError("it needs deepseek-recipe, which this interpreter lacks")
    recipe = _recipe(SPECS[options["dialect"]], tuple(options["single_tokens"]))
    stage = recipe.parse_start(thinking=options["thinking"])
    reason = {"type": "stop" if options["finish"] == "stop" else "length"}

    def start() -> tuple[Feed, Finish]:
        parser = DeepSeekRecipeOutputParser(
            recipe, thinking_stage=stage, parse_tool_calls=bool(options["tools"])
        )
        if options["complete"]:
            return lambda ids: (parser.finish(ids, reason),), tuple
        return lambda ids: (parser.feed(ids),), lambda: (parser.finish([], reason),)

    return start


def relay(delta: Any, log: Log) -> None:
    if delta.reasoning:
        log += "reasoning", None, delta.reasoning
    if delta.content:
        log += "content", None, delta.content
    for call in delta.tool_calls:
        if call.name:
            log += "tool_start", call.index, call.name
        if call.arguments:
            log += "tool_args", call.index, call.arguments


@cache
def _recipe(spec: str, single_tokens: tuple[str, ...]) -> Any:
    return DeepSeekRecipe(spec, rust_tokenizer(single_tokens))
