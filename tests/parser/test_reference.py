"""On random text, every chunking gives what a plain reading of the contract gives."""

import random

import pytest

from parser import generators
from parser.promises import check_against_reference


@pytest.mark.parametrize("recover", [False, True])
@pytest.mark.parametrize("thinking", [False, True])
@pytest.mark.parametrize(
    ("generate", "count"),
    [
        (generators.sound_calls, 200),
        (generators.damaged_calls, 400),
        (generators.tag_soup, 300),
        (generators.markdown_then_call, 400),
        (generators.think_closers_in_code, 200),
        (generators.long_runs, 20),
    ],
)
def test_agrees_with_the_reference(generate, count, thinking, recover):
    rng = random.Random(f"{thinking}{recover}")
    for _ in range(count):
        text = "".join(generate(rng))
        chunkings = [[text], list(text), generators.random_chunks(rng, text)]
        finish = rng.choice(["stop", "stop", "length"])
        check_against_reference(text, chunkings, thinking=thinking, recover=recover, finish=finish)
