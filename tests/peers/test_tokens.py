import random
from itertools import pairwise

import pytest

from feedbench.worker.adapters.tokens import Vocabulary, harmony_stop

TOKENS = ["<a>", "</a>", "<a>>"]
OPTIONS = {"single_tokens": TOKENS, "complete": False}


@pytest.mark.parametrize("complete", [False, True])
def test_ids_decode_to_their_text_and_no_single_token_is_cut(complete):
    rng, vocabulary = random.Random(1), Vocabulary(TOKENS)
    for _ in range(300):
        text = "".join(rng.choices([*TOKENS, "x", "<", "/", "a", "é\n"], k=30))
        cuts = [] if complete else sorted(rng.sample(range(1, len(text)), 20))
        chunks = [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]

        pieces = vocabulary.pieces({**OPTIONS, "complete": complete}, chunks, None)

        assert len(pieces) == len(chunks)
        assert "".join(piece for piece, _ in pieces) == text
        assert all(vocabulary.decode(ids) == piece for piece, ids in pieces)
        closer = vocabulary.get_vocab()["</a>"]
        assert sum(ids.count(closer) for _, ids in pieces) == text.count("</a>")


def test_a_real_tokenizers_ids_are_kept_where_they_stand_for_one_text():
    vocabulary = Vocabulary(TOKENS)
    pieces = vocabulary.pieces(OPTIONS, ["<a>", "one", "é", "two"], [[5], [6], [7, 8], [6]])
    assert pieces[:2] == [("<a>", [vocabulary.get_vocab()["<a>"]]), ("one", [6])]
    assert [vocabulary.decode(ids) for _, ids in pieces] == ["<a>", "one", "é", "two"]


@pytest.mark.parametrize(
    ("text", "finish", "stop"),
    [
        ("<|channel|>commentary to=functions.f<|message|>{}", "stop", "<|call|>"),
        ("<|channel|>commentary to=functions.f<|message|>{}<|call|>", "stop", ""),
        ("<|channel|>commentary to=functions.f<|message|>{", "length", ""),
        ("<|channel|>final<|message|>to=functions.f", "stop", "<|return|>"),
    ],
)
def test_a_harmony_turn_ends_as_its_last_message_does(text, finish, stop):
    assert harmony_stop({"dialect": "harmony", "finish": finish}, [text]) == stop
