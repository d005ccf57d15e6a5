"""The six workloads of the default table."""

from feedbench_workloads.markup import WRITE, filler, tight_call
from feedbench_workloads.model import Call, Turn, Workload


def _write(value: str, times: int = 1, stream_tools: bool = True, recover: bool = False) -> Turn:
    call = Call("write", {"text": value})
    return Turn(
        tight_call(call) * times,
        calls=[call] * times,
        tools=[WRITE],
        stream_tools=stream_tools,
        recover=recover,
    )


def _unbroken_line(size: int) -> list[Turn]:
    line = filler(4 * size)
    return [Turn(line, content=[line], tools=[WRITE], stream_tools=True)]


STANDARD = [
    Workload(
        "buffered",
        lambda size: [_write(filler(size), stream_tools=False)],
        "one large argument, delivered whole",
        "standard",
    ),
    Workload(
        "streamed",
        lambda size: [_write(filler(size))],
        "one large argument, streamed as it arrives",
        "standard",
        needs_streaming=True,
    ),
    Workload(
        "many-calls",
        lambda size: [_write(filler(16), times=max(1, size // 256))],
        "one small call for every 256 characters of the size",
        "standard",
    ),
    Workload(
        "literal-closer",
        lambda size: [_write("</tool_call>" + filler(size))],
        "one large argument that starts with a literal </tool_call>",
        "standard",
    ),
    Workload(
        "recovery",
        lambda size: [_write(filler(size), recover=True)],
        "one large argument, with recovery on",
        "standard",
    ),
    Workload(
        "unbroken-line",
        _unbroken_line,
        "plain content with no line break, four times the size",
        "standard",
    ),
]
