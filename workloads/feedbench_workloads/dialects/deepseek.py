"""DeepSeek's DSML: a block of elements, where each value says whether it is a string."""

from feedbench_workloads.dialects.base import THINK_TAGS, Dialect, as_json, as_text
from feedbench_workloads.model import Scenario

_MARK = "｜DSML｜"


class DeepSeek(Dialect):
    single_tokens = (_MARK, *THINK_TAGS)
    stop = "<｜end▁of▁sentence｜>"
    thinking_prefill = "<think>"

    def __init__(self, name: str, block: str, gap: str = "") -> None:
        self.name = name
        self._mark = mark = _MARK + gap
        self.opener, self.closer = f"<{mark}{block}>", f"</{mark}{block}>"
        self.markers = (
            *(self.opener, self.closer, *THINK_TAGS),
            *(f'<{mark}invoke name="', f"</{mark}invoke>"),
            *(f'<{mark}parameter name="', f"</{mark}parameter>"),
        )

    @property
    def token_pattern(self) -> str:
        """Tags are cut where DeepSeek's tokenizer cuts them, since parsers rely on those places."""
        start = f"</(?={_MARK})|(?<={_MARK})(?:inv|function| ?parameter)"
        return f"{super().token_pattern}|{start}|(?<={_MARK}tool)_c|(?<={_MARK}function)_c"

    def with_calls(self, scenario: Scenario) -> str:
        mark = self._mark
        lines = [scenario.content, "", self.opener]
        for call in scenario.calls:
            lines.append(f'<{mark}invoke name="{call.name}">')
            for key, value in call.arguments.items():
                tag = f'<{mark}parameter name="{key}" string="{as_json(isinstance(value, str))}">'
                lines.append(f"{tag}{as_text(value)}</{mark}parameter>")
            lines.append(f"</{mark}invoke>")
        return "\n".join([*lines, self.closer])
