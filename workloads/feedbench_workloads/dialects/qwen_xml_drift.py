"""Calls that stray from qwen-xml in the ways that real models do."""

import json
import re
from collections.abc import Callable
from functools import partial

from feedbench_workloads.dialects.qwen_xml import QWEN_XML, spaced_call
from feedbench_workloads.model import Call, Turn, Workload, Writer, written
from feedbench_workloads.scenarios import agent, texts
from feedbench_workloads.scenarios.texts import Dice
from feedbench_workloads.variants import Variant

_NAMED_TAG = re.compile(r"<(function|parameter)=(\w+)>")


def _drifting(
    write: Callable[[Call], str], size: int, variant: Variant, recover: bool = True
) -> list[Turn]:
    """An agent's calls, every one of them written by `write`."""
    calls = agent.calls(Dice(6), size, variant)
    text = "\n".join(map(write, calls))
    return [Turn(text, calls=calls, tools=agent.TOOLS, stream_tools=True, recover=recover)]


def _without_call_closer(call: Call) -> str:
    return spaced_call(call).removesuffix("\n</tool_call>")


def _without_wrapper(call: Call) -> str:
    return _without_call_closer(call).removeprefix("<tool_call>\n")


def _with_parameter_opener(call: Call) -> str:
    return spaced_call(call).replace("<function=", "<parameter=")


def _as_json(call: Call) -> str:
    return f"<tool_call>\n{json.dumps(call._asdict())}\n</tool_call>"


def _with_quoted_names(call: Call) -> str:
    return _NAMED_TAG.sub(r'<\1="\2">', spaced_call(call))


def _with_broken_tags(call: Call) -> str:
    return _NAMED_TAG.sub(r"<\1=\2", spaced_call(call))


def _without_value_closers(call: Call) -> str:
    return spaced_call(call).replace("</parameter>\n<parameter=", "<parameter=")


def _early_stop(size: int, variant: Variant) -> list[Turn]:
    """Only a turn's last call can drift this way, so each closer that it may lack has a turn."""
    source = texts.document(Dice(7), texts.code, (size + 1) // 2)
    turns = []
    for ending in ("</function>\n</tool_call>", "</parameter>\n</tool_call>"):
        call = Call("write_file", variant.value({"path": "src/orders.py", "content": source}))
        text = spaced_call(call).removesuffix("</parameter>\n</function>\n</tool_call>") + ending
        turns.append(Turn(text, calls=[call], tools=agent.TOOLS, stream_tools=True, recover=True))
    return turns


def _workload(name: str, writer: Writer, summary: str) -> Workload:
    return written(name, {QWEN_XML.name: writer}, summary, group="drift")


DRIFT = [
    _workload(
        "no-call-closer",
        partial(_drifting, _without_call_closer, recover=False),
        "calls with no </tool_call>; needs no recovery",
    ),
    _workload(
        "no-wrapper",
        partial(_drifting, _without_wrapper),
        "calls with neither <tool_call> nor </tool_call>",
    ),
    _workload(
        "parameter-opener",
        partial(_drifting, _with_parameter_opener),
        "<parameter=NAME> in place of the function tag",
    ),
    _workload("json-calls", partial(_drifting, _as_json), "a JSON object inside <tool_call>"),
    _workload("quoted-names", partial(_drifting, _with_quoted_names), "names and keys in quotes"),
    _workload(
        "broken-tags",
        partial(_drifting, _with_broken_tags),
        "a line break in place of the > after each name and key",
    ),
    _workload(
        "no-value-closer",
        partial(_drifting, _without_value_closers),
        "no </parameter> before the next parameter",
    ),
    _workload("early-stop", _early_stop, "a turn that stops with one of its last closers missing"),
]
