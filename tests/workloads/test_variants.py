import hashlib
import json
import re
from collections import Counter

import pytest

from feedbench_workloads import WORKLOADS
from feedbench_workloads.chunking import split

SIZE = 8 << 10
STANDARD, REALISTIC = (
    [name for name, workload in WORKLOADS.items() if workload.group == group]
    for group in ("standard", "realistic")
)


def shape(turn):
    """All but which letters and digits it has, and so all that a parser's cost depends on."""
    text = re.sub(r"[0-9]", "0", re.sub(r"[A-Za-z]", "a", turn.text))
    return re.sub(r"[\u0400-\ud7a3]", "я", text), len(turn.text.encode()), turn.tools


def free_texts(name, size=SIZE, variant=1):
    def strings(value):
        if isinstance(value, dict):
            value = list(value.values())
        if isinstance(value, list):
            return [text for item in value for text in strings(item)]
        return [value] if isinstance(value, str) else []

    turns = WORKLOADS[name].turns(size, variant=variant)
    return strings([[t.reasoning, *t.content, *(c.arguments for c in t.calls)] for t in turns])


@pytest.mark.parametrize("name", WORKLOADS)
def test_a_variant_has_the_same_shape_and_other_text_in_every_turn(name):
    workload = WORKLOADS[name]
    assert workload.turns(SIZE, workload.dialects[0]) == workload.build(SIZE)
    for dialect in workload.dialects:
        variants = [workload.turns(SIZE // 4, dialect, variant) for variant in range(3)]
        for turns in zip(*variants, strict=True):
            assert shape(turns[0]) == shape(turns[1]) == shape(turns[2])
            assert len({turn.text for turn in turns}) == 3


@pytest.mark.parametrize("name", STANDARD)
def test_filler_never_repeats(name):
    chunks = [chunk for text in free_texts(name, 128 << 10) for chunk in split(text, "16")]
    assert len(set(chunks)) == len(chunks) >= 512


def test_no_value_or_long_text_comes_twice_in_any_variant_workload_or_size():
    texts = [
        text
        for name in STANDARD + REALISTIC
        for size, variant in ((SIZE, 1), (SIZE, 2), (2 * SIZE, 1))
        for text in free_texts(name, size, variant)
        if len(text) > 4
    ]
    passages = [text[at : at + 96] for text in texts for at in range(len(text) - 95)]
    assert Counter(texts + passages).most_common(1)[0][1] == 1


def test_common_tokens_recur_as_on_a_real_server():
    first, second = (split(*free_texts("prose", variant=n)[1:], "tokens") for n in (1, 2))
    known = set(first)
    assert sum(token in known for token in second) > 0.8 * len(second)


def test_variants_and_dialects_are_the_same_everywhere():
    texts = [
        turn.text
        for workload in WORKLOADS.values()
        for dialect in workload.dialects
        for variant in (0, 7)
        for turn in workload.turns(1500, dialect, variant)
    ]
    assert hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:12] == "ed7d9f05c450"
