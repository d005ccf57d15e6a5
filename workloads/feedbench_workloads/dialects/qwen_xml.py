"""Qwen3-Coder and later: a tag for the function and one for each parameter."""

from dataclasses import replace

from feedbench_workloads.dialects.base import THINK_TAGS, Dialect, as_text, joined
from feedbench_workloads.model import DEFAULT_DIALECT, Call, Scenario, Turn


def tight_call(call: Call) -> str:
    """A call with nothing between its tags."""
    return _call(call, "")


def spaced_call(call: Call) -> str:
    """A call as Qwen's chat template writes it, with each tag and value on its own line."""
    return _call(call, "\n")


def _call(call: Call, gap: str) -> str:
    parts = ["<tool_call>", f"<function={call.name}>"]
    for key, value in call.arguments.items():
        parts += f"<parameter={key}>", as_text(value), "</parameter>"
    return gap.join([*parts, "</function>", "</tool_call>"])


class QwenXml(Dialect):
    name = DEFAULT_DIALECT
    opener, closer = "<tool_call>", "</tool_call>"
    single_tokens = (opener, closer, *THINK_TAGS)
    markers = (*single_tokens, "<function=", "</function>", "<parameter=", "</parameter>")
    stop = "<|im_end|>"
    thinking_prefill = "<think>\n"
    # `tokens` keeps every tag whole here, since the hashes of stored inputs depend on those cuts.
    tag_pattern = token_pattern = r"</?(?:think|tool_call|function|parameter)(?:=[^<>\n]{1,256})?>"

    def write(self, scenario: Scenario) -> Turn:
        turn = super().write(scenario)
        return replace(turn, reasoning=f"{turn.reasoning}\n") if scenario.thinking else turn

    def thought(self, reasoning: str) -> str:
        return f"{reasoning}\n</think>\n\n"

    def with_calls(self, scenario: Scenario) -> str:
        gap = "" if scenario.layout == "tight" else "\n"
        calls = gap.join(_call(call, gap) for call in scenario.calls)
        return joined("\n\n", scenario.content, calls)


QWEN_XML = QwenXml()
