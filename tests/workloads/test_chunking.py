import hashlib
import json
import random
import re
from functools import cache
from itertools import accumulate

import pytest

from feedbench_workloads import WORKLOADS
from feedbench_workloads.chunking import check_chunking, keeps_tags_whole, split

CHUNKINGS = ["1", "16", "1000", "whole", "random", "tokens", "tags:1", "tags:16"]
TAGS = [
    *("<think>", "</think>", "<tool_call>", "</tool_call>", "</function>", "</parameter>"),
    *("<function=read file>", "<parameter=größe>"),
]
SCRAPS = ["<", "</", ">", "<tool_", '"', " ", "\n", "\r\n", "word", "longerword", "7", "é", "🎉"]
ANY_TAG = re.compile("|".join(TAGS))


@cache
def jumbles():
    dice = random.Random(1)
    return ["".join(dice.choices(TAGS + SCRAPS, k=length)) for length in range(200)]


def cuts_a_tag(text, chunking):
    cuts = set(accumulate(map(len, split(text, chunking))))
    return any(cuts & set(range(tag.start() + 1, tag.end())) for tag in ANY_TAG.finditer(text))


@pytest.mark.parametrize("chunking", CHUNKINGS)
def test_chunks_are_not_empty_and_join_to_the_text(chunking):
    for text in jumbles():
        chunks = split(text, chunking)
        assert "".join(chunks) == text
        assert all(chunks)


@pytest.mark.parametrize("chunking", CHUNKINGS)
def test_keeps_tags_whole_tells_the_truth(chunking):
    assert keeps_tags_whole(chunking) != any(cuts_a_tag(text, chunking) for text in jumbles())


@pytest.mark.parametrize(
    ("chunking", "chunks"),
    [
        ("16", ["Reading it.\n<too", "l_call><function", "=read>12 lines, ", "no more"]),
        ("tags:16", ["Reading it.\n<tool_call>", "<function=read>1", "2 lines, no more"]),
        ("whole", ["Reading it.\n<tool_call>"]),
        ("tokens", ["Readin", "g", " it", ".", "\n", "<tool_call>", "1", "2", " lines"]),
    ],
)
def test_examples(chunking, chunks):
    assert split("".join(chunks), chunking) == chunks


@pytest.mark.parametrize(
    ("chunking", "digest"),
    [("random", "236bd61f4d74"), ("tokens", "12a97c43e7b9"), ("tags:16", "1155353c1979")],
)
def test_cuts_are_the_same_everywhere(chunking, digest):
    text = "".join(WORKLOADS[name].build(4096)[0].text for name in ("non-ascii", "typed-values"))
    assert hashlib.sha256(json.dumps(split(text, chunking)).encode()).hexdigest()[:12] == digest


@pytest.mark.parametrize("chunking", ["", "0", "-4", "1.5", "16\n", "١٦", "tags:", "tags:0", "all"])
def test_an_unknown_chunking_is_refused_with_the_choices(chunking):
    with pytest.raises(ValueError, match=re.escape(repr(chunking)) + ".*whole, random, tokens"):
        check_chunking(chunking)
