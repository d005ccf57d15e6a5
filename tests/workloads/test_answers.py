"""The answers are written down beside the inputs; callstream must arrive at the same ones."""

import dataclasses
import json

import pytest

from callstream import OutputParser
from feedbench_workloads import WORKLOADS
from feedbench_workloads.chunking import split


def parsed(turn, chunking):
    switches = turn.thinking, list(turn.tools), turn.stream_tools, turn.recover
    parser = OutputParser(*switches, dialect=turn.dialect)
    chunks = split(turn.text, chunking, turn.dialect)
    events = [event for chunk in chunks for event in parser.feed(chunk)]
    events += parser.finish(turn.finish)
    calls = [(e.call.name, e.call.arguments) for e in events if e.kind == "tool_call"]
    texts = ["".join(e.text for e in events if e.kind == kind) for kind in ("reasoning", "content")]
    return comparable(turn, texts, calls)


def answer(turn):
    return comparable(turn, [turn.reasoning, "".join(turn.content)], list(turn.calls))


def comparable(turn, texts, calls):
    """As JSON, since 1 == 1.0 == True. Only qwen-xml fixes the whitespace at a text's ends."""
    exact = turn.dialect == "qwen-xml"
    return [text if exact else text.strip() for text in texts], json.dumps(calls, sort_keys=True)


@pytest.mark.parametrize("name", WORKLOADS)
def test_every_dialect_variant_and_chunking_gives_the_answer(name):
    for dialect in WORKLOADS[name].dialects:
        for size, variant, chunkings in (
            (1, 0, ["whole"]),
            (1, 1, ["1"]),
            (700, 0, ["16", "tokens"]),
            (2500, 2, ["random", "tags:16"]),
        ):
            for turn in WORKLOADS[name].turns(size, dialect, variant):
                for chunking in chunkings:
                    assert parsed(turn, chunking) == answer(turn), (dialect, size, chunking)


@pytest.mark.parametrize("name", WORKLOADS)
def test_the_answer_holds_wherever_the_size_cuts_the_text(name):
    workload = WORKLOADS[name]
    for variant, size in enumerate([32 << 10, *range(2, 500, 13)]):
        dialect = workload.dialects[variant % len(workload.dialects)]
        for turn in [*workload.build(size), *workload.turns(size, dialect, variant + 1)]:
            assert parsed(turn, "64") == answer(turn), (turn.dialect, size)


@pytest.mark.parametrize("name", [name for name, w in WORKLOADS.items() if w.group == "drift"])
def test_drift_switches_recovery_on_only_where_it_is_needed(name):
    for turn in WORKLOADS[name].build(6000):
        strict = dataclasses.replace(turn, recover=False)
        assert (parsed(strict, "16") != answer(turn)) == turn.recover
