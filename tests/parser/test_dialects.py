"""Each dialect's example, and the rules that only some dialects have."""

import json
from pathlib import Path

import pytest

from callstream import DIALECTS
from parser.promises import exactly, parse

LINES = Path(__file__).with_name("examples.jsonl").read_text(encoding="utf-8").splitlines()
EXAMPLES = [json.loads(line) for line in LINES]


def test_every_dialect_has_an_example():
    assert {example["dialect"] for example in EXAMPLES} == set(DIALECTS)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example["model"])
def test_example_at_every_split(example):
    dialect = example["dialect"]
    text = example["text"] + ("" if dialect == "qwen-xml" else example["stop"])
    expected = exactly([example["reasoning"], example["content"], example["calls"]])
    chunkings = [text, [example["text"]], *([text[:at], text[at:]] for at in range(len(text)))]
    for stream_tools in (True, False):
        for chunks in chunkings:
            options = example["tools"], example["thinking"], stream_tools
            reasoning, content, calls = parse(chunks, *options, dialect=dialect)
            assert exactly([reasoning.strip(), content.strip(), calls]) == expected, chunks
