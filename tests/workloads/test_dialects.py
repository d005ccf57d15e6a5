import json
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import pytest

from feedbench_workloads import WORKLOADS, Call, Scenario, Turn, Workload
from feedbench_workloads.chunking import split
from feedbench_workloads.dialects import DIALECTS
from feedbench_workloads.scenarios.shrinking import shrink

EXAMPLES_FILE = Path(__file__).parents[1] / "parser" / "examples.jsonl"
EXAMPLES = list(map(json.loads, EXAMPLES_FILE.read_text(encoding="utf-8").splitlines()))


def layout_of(text):
    if "[CALL_ID]" in text:
        return "call-ids"
    return "recipient-first" if "assistant to=" in text else "template"


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example["model"])
def test_writers_give_what_the_chat_templates_do(example):
    dialect, thinking = DIALECTS[example["dialect"]], example["thinking"]
    calls = [Call(*call) for call in example["calls"]]
    texts = example["content"], example["reasoning"]
    scenario = Scenario(calls, *texts, thinking=thinking, layout=layout_of(example["text"]))
    turn = dialect.write(scenario)
    assert (turn.text, turn.dialect, turn.scenario) == (example["text"], dialect.name, scenario)
    assert (dialect.prefill(thinking), dialect.stop) == (example["prefill"], example["stop"])


def test_every_dialect_has_an_example_and_every_standard_and_realistic_workload():
    assert {example["dialect"] for example in EXAMPLES} == set(DIALECTS)
    for workload in WORKLOADS.values():
        if workload.group in ("standard", "realistic"):
            assert workload.dialects == tuple(DIALECTS)


@pytest.mark.parametrize("name", ["many-calls", "typed-values"])
def test_a_harmony_turn_stops_at_its_call_and_no_call_is_lost(name):
    turns = WORKLOADS[name].turns(4096, "harmony")
    assert [turn.calls for turn in turns] == [[c] for c in WORKLOADS[name].build(4096)[0].calls]
    assert not any("<|call|>" in turn.text for turn in turns)


def test_a_users_workload_exists_in_the_dialects_of_its_turns():
    turns = [Turn("a", dialect="hermes"), Turn("b"), Turn("c", dialect="hermes")]
    workload = Workload("own", lambda size: turns)
    assert (workload.dialects, workload.varies) == (("hermes", "qwen-xml"), False)
    assert workload.turns(9, "hermes", variant=3) == turns[::2]
    assert workload.turns(9, "mistral") == WORKLOADS["json-calls"].turns(9, "mistral") == []


def test_a_built_in_workload_given_another_build_is_the_users():
    own = replace(WORKLOADS["streamed"], build=lambda size: [Turn("a")])
    assert (own.varies, own.turns(9, variant=1)) == (False, [Turn("a")])


def is_cut(literal, chunks):
    text, cuts = "".join(chunks), set(accumulate(map(len, chunks)))
    starts = [start for start in range(len(text)) if text.startswith(literal, start)]
    return any(cuts.intersection(range(start + 1, start + len(literal))) for start in starts)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example["model"])
def test_chunkings_know_markers_and_single_tokens(example):
    dialect, text = DIALECTS[example["dialect"]], example["text"]
    by_tags, by_tokens = (split(text, chunking, dialect.name) for chunking in ("tags:1", "tokens"))
    assert "".join(by_tags) == "".join(by_tokens) == text
    assert not any(is_cut(marker, by_tags) for marker in dialect.markers)
    assert {token for token in dialect.single_tokens if token in text} <= set(by_tokens)


@pytest.mark.parametrize(
    ("dialect", "tokens"),
    [
        ("deepseek-v4", '<,｜DSML｜,inv,oke, name,=",read,">'),
        ("deepseek-v4", "</,｜DSML｜,parameter,>"),
        ("deepseek-v4", "</,｜DSML｜,tool,_c,alls,>"),
        ("deepseek-v3.2", "<,｜DSML｜,function,_c,alls,>"),
    ],
)
def test_tokens_cut_a_tag_where_its_tokenizer_does(dialect, tokens):
    tag = tokens.replace(",", "")
    assert split(tag, "tags:1", dialect) == [tag]
    assert split(tag, "tokens", dialect) == tokens.split(",")


def drop_one_at_a_time(items, fails):
    kept = list(items)
    for place in reversed(range(len(kept))):
        if fails(fewer := kept[:place] + kept[place + 1 :]):
            kept = fewer
    return kept


def test_shrinking_keeps_only_what_the_failure_needs():
    calls = [Call("a", {"n": 1}), Call("b", {"x": "y", "deep": {"list": ["no", 'say "hi', 2]}})]
    scenario = Scenario(calls, "On it.", "Hmm.", thinking=True)

    def fails(smaller):
        return '\\"' in DIALECTS["hermes"].write(smaller).text

    smallest = shrink(scenario, fails, drop_one_at_a_time)
    assert smallest == Scenario([Call("b", {"deep": {"list": ['"']}})])
