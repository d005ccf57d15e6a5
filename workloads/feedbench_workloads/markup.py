"""Write calls as a model does, and declare their tools."""

import json
from typing import Any

from feedbench_workloads.model import Call

WRITE: dict[str, Any] = {
    "name": "write",
    "parameters": {"type": "object", "properties": {"text": {"type": "string"}}},
}


def filler(size: int) -> str:
    return ("abcdefgh" * (size // 8 + 1))[:size]


def tight_call(call: Call) -> str:
    """A call with nothing between its tags."""
    return _call(call, "")


def spaced_call(call: Call) -> str:
    """A call as Qwen's chat template writes it, with each tag and value on its own line."""
    return _call(call, "\n")


def _call(call: Call, gap: str) -> str:
    parts = ["<tool_call>", f"<function={call.name}>"]
    for key, value in call.arguments.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        parts += f"<parameter={key}>", text, "</parameter>"
    return gap.join([*parts, "</function>", "</tool_call>"])
