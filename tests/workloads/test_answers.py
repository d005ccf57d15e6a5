"""The answers are written down beside the inputs; callstream must arrive at the same ones."""

import dataclasses
import json

import pytest

from callstream import OutputParser
from feedbench_workloads import WORKLOADS
from feedbench_workloads.chunking import split


def parsed(turn, chunking):
    parser = OutputParser(turn.thinking, list(turn.tools), turn.stream_tools, turn.recover)
    events = [event for chunk in split(turn.text, chunking) for event in parser.feed(chunk)]
    events += parser.finish(turn.finish)
    calls = [(e.call.name, e.call.arguments) for e in events if e.kind == "tool_call"]
    texts = ["".join(e.text for e in events if e.kind == kind) for kind in ("reasoning", "content")]
    return [*texts, json.dumps(calls)]  # as JSON, since 1 == 1.0 == True


def answer(turn):
    return [turn.reasoning, "".join(turn.content), json.dumps(list(turn.calls))]


@pytest.mark.parametrize("name", WORKLOADS)
def test_every_chunking_gives_the_answer(name):
    for size in (1, 700, 6000):
        for turn in WORKLOADS[name].build(size):
            for chunking in ("1", "16", "whole", "random", "tokens", "tags:16"):
                assert parsed(turn, chunking) == answer(turn), (size, chunking)


@pytest.mark.parametrize("name", WORKLOADS)
def test_the_answer_holds_wherever_the_size_cuts_the_text(name):
    for size in [*range(2, 500, 7), 32 << 10, 128 << 10]:
        for turn in WORKLOADS[name].build(size):
            assert parsed(turn, "64") == answer(turn), size


@pytest.mark.parametrize("name", [name for name, w in WORKLOADS.items() if w.group == "drift"])
def test_drift_switches_recovery_on_only_where_it_is_needed(name):
    for turn in WORKLOADS[name].build(6000):
        strict = dataclasses.replace(turn, recover=False)
        assert (parsed(strict, "16") != answer(turn)) == turn.recover
