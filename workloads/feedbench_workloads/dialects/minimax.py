"""MiniMax M2: a block of `invoke` and `parameter` elements."""

from feedbench_workloads.dialects.base import THINK_TAGS, Dialect, as_text, joined
from feedbench_workloads.model import Scenario


class MiniMax(Dialect):
    name = "minimax-m2"
    opener, closer = "<minimax:tool_call>", "</minimax:tool_call>"
    single_tokens = (opener, closer, *THINK_TAGS)
    markers = (*single_tokens, '<invoke name="', "</invoke>", '<parameter name="', "</parameter>")
    stop = "[e~["
    thinking_prefill = "<think>\n"

    def thought(self, reasoning: str) -> str:
        return f"{reasoning}\n</think>\n\n"

    def with_calls(self, scenario: Scenario) -> str:
        lines = [scenario.content, self.opener]
        for call in scenario.calls:
            lines.append(f'<invoke name="{call.name}">')
            for key, value in call.arguments.items():
                lines.append(f'<parameter name="{key}">{as_text(value)}</parameter>')
            lines.append("</invoke>")
        return joined("\n", *lines, self.closer)
