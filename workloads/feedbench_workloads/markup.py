"""Write calls as a model does, and declare their tools."""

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
    body = "".join(f"<parameter={key}>{value}</parameter>" for key, value in call.arguments.items())
    return f"<tool_call><function={call.name}>{body}</function></tool_call>"
