"""The model-written examples of every rule, at many chunkings."""

import json
from pathlib import Path

import pytest

from parser.promises import chunks_of, exactly, parse

LINES = Path(__file__).with_name("cases.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case):
    text = case["text"]
    chunkings = [chunks_of(text, size) for size in (1, 3, 7)]
    chunkings += [[text[:at], text[at:]] for at in range(len(text))]
    expected = exactly([case["reasoning"], case["content"], case["calls"]])
    for recover in (True, False) if case["recover"] is None else (case["recover"],):
        for stream_tools in (True, False):
            options = case["tools"], case["thinking"], stream_tools, recover, case["finish"]
            for chunks in chunkings:
                assert exactly(parse(chunks, *options)) == expected, (chunks, options)
