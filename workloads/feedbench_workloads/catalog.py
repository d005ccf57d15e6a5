"""The built-in workloads: which scenario is written in which dialects, under what name."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from feedbench_workloads.dialects import DEFAULT_DIALECT, DIALECTS, Dialect
from feedbench_workloads.dialects import qwen_xml_hostile as qwen_xml
from feedbench_workloads.dialects.qwen_xml_drift import DRIFT
from feedbench_workloads.model import Scenario, Turn, Workload, Writer, written
from feedbench_workloads.scenarios import hostile, realistic, standard, texts
from feedbench_workloads.variants import Variant

Scenarios = Callable[[int, Variant], Sequence[Scenario]]


def _write(dialect: Dialect, scenarios: Scenarios, size: int, variant: Variant) -> list[Turn]:
    return [turn for each in scenarios(size, variant) for turn in dialect.live_turns(each)]


def _fitted(scenarios_for: Callable[[Dialect], Scenarios]) -> dict[str, Writer]:
    """For scenarios whose text quotes the markers of the dialect that writes them."""
    return {name: partial(_write, each, scenarios_for(each)) for name, each in DIALECTS.items()}


def _everywhere(scenarios: Scenarios) -> dict[str, Writer]:
    return _fitted(lambda _: scenarios)


def _laid_out(layout: str, dialect: str, summary: str) -> Workload:
    def scenarios(size: int, variant: Variant) -> list[Scenario]:
        return [replace(each, layout=layout) for each in realistic.agent_run(size, variant)]

    return written(layout, {dialect: _everywhere(scenarios)[dialect]}, summary, group="drift")


def _quoting_markers(dialect: Dialect) -> Scenarios:
    markers = [marker for marker in dialect.markers if marker not in dialect.reserved]
    return partial(hostile.markers_in_strings, markers)


_standard = partial(written, group="standard")
_realistic = partial(written, group="realistic")
_hostile = partial(written, group="hostile")

_ALL = [
    _standard("buffered", _everywhere(standard.buffered), "one large argument, delivered whole"),
    _standard(
        "streamed",
        _everywhere(standard.streamed),
        "one large argument, streamed as it arrives",
        needs_streaming=True,
    ),
    _standard(
        "many-calls",
        _everywhere(standard.many_calls),
        "one small call for every 256 characters of the size",
    ),
    _standard(
        "literal-closer",
        _fitted(lambda dialect: partial(standard.literal_closer, dialect.closer)),
        "one large argument that starts with a literal closer, such as </tool_call>",
    ),
    _standard("recovery", _everywhere(standard.recovery), "one large argument, with recovery on"),
    _standard(
        "unbroken-line",
        _everywhere(standard.unbroken_line),
        "plain content with no line break, four times the size",
    ),
    _realistic(
        "source-code",
        _everywhere(partial(realistic.file, "src/orders.py", texts.code)),
        "a Python file as an argument, with quotes, backslashes and indentation",
    ),
    _realistic(
        "html",
        _everywhere(partial(realistic.file, "site/index.html", texts.html)),
        "an HTML page as an argument, full of tags that are not the format's",
    ),
    _realistic(
        "non-ascii",
        _everywhere(partial(realistic.file, "locale/messages.txt", texts.non_ascii)),
        "an argument in many scripts, with emoji and combining marks",
    ),
    _realistic(
        "prose",
        _everywhere(realistic.prose),
        "a Markdown answer with lists, fences and inline code; no call",
    ),
    _realistic(
        "reasoning",
        _everywhere(realistic.reasoning),
        "long reasoning, then a sentence and a small call",
    ),
    _realistic(
        "typed-values",
        _everywhere(realistic.typed_values),
        "calls with numbers, booleans and nested JSON",
    ),
    _realistic(
        "agent",
        _everywhere(realistic.agent_run),
        "an agent's turns, with 24 tools and calls of real sizes",
    ),
    *DRIFT,
    _laid_out("call-ids", "mistral", "an agent's turns with [CALL_ID], as tokenizer v11 has it"),
    _laid_out("recipient-first", "harmony", "an agent's turns with to= before the channel"),
    _hostile(
        "blank-runs",
        _everywhere(hostile.blank_runs) | {DEFAULT_DIALECT: qwen_xml.blank_runs},
        "long whitespace in content, a value, a call, reasoning",
    ),
    _hostile(
        "many-parameters",
        _everywhere(hostile.many_parameters),
        "one call with a parameter per 43 characters",
    ),
    _hostile(
        "many-closers",
        {DEFAULT_DIALECT: qwen_xml.many_closers},
        "values full of closing tags that close nothing",
    ),
    _hostile(
        "quoted-calls",
        {DEFAULT_DIALECT: qwen_xml.quoted_calls},
        "values that quote whole calls, also nested",
    ),
    _hostile(
        "calls-in-code",
        {DEFAULT_DIALECT: qwen_xml.calls_in_code},
        "calls in fences and inline code; a backtick run",
    ),
    _hostile(
        "calls-in-reasoning",
        {DEFAULT_DIALECT: qwen_xml.calls_in_reasoning},
        "drafted calls that stay reasoning",
    ),
    _hostile(
        "false-starts",
        _fitted(lambda dialect: partial(hostile.false_starts, dialect.opener))
        | {DEFAULT_DIALECT: qwen_xml.false_starts},
        "content that keeps looking like a call's start",
    ),
    _hostile(
        "json-body",
        {DEFAULT_DIALECT: qwen_xml.json_body},
        "one large JSON call, full of braces and escapes",
    ),
    _hostile(
        "one-chunk",
        {name: each for name, each in _everywhere(hostile.one_chunk).items() if name != "harmony"},
        "many calls that arrive in one chunk",
        chunking="whole",
    ),
    _hostile("short-strings", _everywhere(hostile.short_strings), "an array of two-letter strings"),
    _hostile("deep-nesting", _everywhere(hostile.deep_nesting), "values nested 64 deep"),
    _hostile(
        "dense-escapes",
        _everywhere(hostile.dense_escapes),
        "a string of quotes, backslashes and control characters",
    ),
    _hostile(
        "markers-in-strings", _fitted(_quoting_markers), "a string full of the dialect's markers"
    ),
    _hostile("long-object", _everywhere(hostile.long_object), "one object with very many keys"),
]

#: Every built-in workload by name, in display order.
WORKLOADS: dict[str, Workload] = {workload.name: workload for workload in _ALL}
