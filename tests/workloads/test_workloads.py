import hashlib
import json
from pathlib import Path

import pytest

from feedbench_workloads import WORKLOADS, Call
from feedbench_workloads.chunking import check_chunking

# A changed workload makes stored results incomparable, so change these only on purpose.
DIGESTS = {
    "buffered": "6e3c4bc5b858",
    "streamed": "97da7548978c",
    "many-calls": "aa512f8263c4",
    "literal-closer": "c6a8440f1699",
    "recovery": "fd5aa285ad13",
    "unbroken-line": "497a81e41301",
    "source-code": "c362c3ac5b5d",
    "html": "d54136d5185e",
    "non-ascii": "72aeaefc1070",
    "prose": "13c2eac786dd",
    "reasoning": "e4d4a8e25291",
    "typed-values": "0897d13a4f53",
    "agent": "f8f7f1d2bfc6",
    "no-call-closer": "9a26a7821ff0",
    "no-wrapper": "2366f06e8feb",
    "parameter-opener": "a83ce18432db",
    "json-calls": "3f5ba2cb961b",
    "quoted-names": "4d5735c26ce5",
    "broken-tags": "07aa08b24d4e",
    "no-value-closer": "59811fa6697e",
    "early-stop": "d37c0b9d4f2d",
    "blank-runs": "07aa3c0b1f80",
    "many-parameters": "d5d4ac35b1ef",
    "many-closers": "51f7addb3e7d",
    "quoted-calls": "818cdf3f5f2c",
    "calls-in-code": "f0eb07f5bece",
    "calls-in-reasoning": "f6c69eeee2e4",
    "false-starts": "20cbc0d3a3ed",
    "json-body": "89905ecd83d6",
    "one-chunk": "c0635db0443e",
}
FIELDS = (
    *("text", "calls", "content", "reasoning", "tools"),
    *("thinking", "stream_tools", "recover", "finish"),
)


def digest(name):
    turns = [turn for size in (1, 32 << 10, 128 << 10) for turn in WORKLOADS[name].build(size)]
    dumped = json.dumps([{field: getattr(turn, field) for field in FIELDS} for turn in turns])
    return hashlib.sha256(dumped.encode()).hexdigest()[:12]


def test_inputs_and_answers_are_the_same_everywhere():
    assert {name: digest(name) for name in DIGESTS} == DIGESTS


def test_the_standard_six():
    def call(value):
        return (
            f"<tool_call><function=write><parameter=text>{value}</parameter></function></tool_call>"
        )

    filler = "abcdefgh" * 64
    standard = {name: w.build(512) for name, w in WORKLOADS.items() if w.group == "standard"}
    assert [(name, t.text, t.stream_tools, t.recover) for name, (t,) in standard.items()] == [
        ("buffered", call(filler), False, False),
        ("streamed", call(filler), True, False),
        ("many-calls", call("abcdefghabcdefgh") * 2, True, False),
        ("literal-closer", call("</tool_call>" + filler), True, False),
        ("recovery", call(filler), True, True),
        ("unbroken-line", filler * 4, True, False),
    ]
    assert standard["buffered"][0].calls == [Call("write", {"text": filler})]


@pytest.mark.parametrize("name", [name for name, w in WORKLOADS.items() if w.group != "standard"])
@pytest.mark.parametrize("size", [32 << 10, 1 << 20])
def test_the_text_is_about_the_size_asked_for(name, size):
    assert 0.9 < sum(len(turn.text) for turn in WORKLOADS[name].build(size)) / size < 1.25


def test_an_agents_calls_have_the_real_size_mix():
    turns = WORKLOADS["agent"].build(4 << 20)
    calls = [call for turn in turns for call in turn.text.split("<tool_call>")[1:]]
    sizes = sorted(map(len, calls))
    quantiles = [sizes[int(len(sizes) * share)] for share in (0.5, 0.9, 0.99)]
    assert quantiles == pytest.approx([238, 2000, 13_000], rel=0.25)


def test_names_groups_and_fixed_chunkings_can_be_told_apart_and_used():
    groups = {workload.group for workload in WORKLOADS.values()}
    assert groups == {"standard", "realistic", "drift", "hostile"}
    assert not groups & set(WORKLOADS)
    for workload in WORKLOADS.values():
        check_chunking(workload.chunking or "16")


def test_the_manual_lists_every_workload():
    manual = (Path(__file__).parents[2] / "docs" / "workloads.md").read_text(encoding="utf-8")
    assert [name for name in WORKLOADS if f"`{name}`" not in manual] == []
