"""Token ids for the parsers whose servers pass them, without a model's tokenizer."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache
from itertools import accumulate, pairwise, product
from typing import Any

from feedbench.worker.adapters import Options

#: A chunk as an engine delivers it: its text and its tokens' ids.
Piece = tuple[str, list[int]]
Ids = list[list[int]]

_WORD = re.compile(".{1,16}", re.DOTALL)
# Harmony's stop tokens would have ended the message, so the model spelled these out.
_STOP_INSIDE_MESSAGE = re.compile(r"<\|(?:call|return)\|>(?!<\|start\|>|$)")
_SPACE = "Ġ"  # as byte-level vocabularies write it
_END_OF_TURN = "<|end_of_made_up_turn|>"
# Parsers look these up too. Reasoning opens with two tokens, of which `thought` is the second.
_GEMMA_TOKENS = ("<|turn>", "<|tool_response>", "thought")
_FIRST_MADE_UP_ID = 1_000_000  # above every real vocabulary


def recut(single_tokens: Iterable[str], chunks: list[str]) -> list[str]:
    """No engine cuts a token, so a single token goes whole with the chunk in which it ends."""
    text = "".join(chunks)
    ends = list(accumulate(map(len, chunks)))
    for token in _any_of(single_tokens).finditer(text):
        for cut in range(bisect_left(ends, token.start() + 1), bisect_left(ends, token.end())):
            ends[cut] = token.start()
    return [text[start:end] for start, end in pairwise([0, *ends])]


def _any_of(tokens: Iterable[str]) -> re.Pattern[str]:
    return re.compile(f"({'|'.join(map(re.escape, sorted(tokens, key=len, reverse=True)))})")


class Vocabulary:
    """Each of a dialect's single tokens has an id. Any other text gets one when it is first met.

    The public names are those of a Hugging Face tokenizer, as far as parsers ask for them.
    """

    chat_template = apply_chat_template = None
    eos_token = _END_OF_TURN

    def __init__(self, single_tokens: Iterable[str]) -> None:
        self._ids: dict[str, int] = {}
        self._texts: dict[int, str] = {}
        self._added = {token: self._id(token) for token in (self.eos_token, *single_tokens)}
        self._single_token = _any_of(self._added)
        self.eos_token_id = self._added[self.eos_token]
        self.all_special_tokens = [self.eos_token]
        self.all_special_ids = [self.eos_token_id]

    def pieces(self, options: Options, chunks: list[str], ids: Ids | None) -> list[Piece]:
        """A chunk's text is one token, or several where it holds a single token."""
        texts = recut(self._added, chunks)
        for text, chunk, real in zip(texts, chunks, ids or (), strict=False):
            if text == chunk and len(real) == 1:
                self._adopt(text, real[0])
        if options["complete"]:  # the model wrote it in tokens all the same
            words = recut(self._added, _WORD.findall("".join(chunks)))
            return [("".join(words), [i for word in words for i in self.encode(word)])]
        return [(text, self.encode(text)) for text in texts]

    def _adopt(self, text: str, real_id: int) -> None:
        if text not in self._added and self._texts.setdefault(real_id, text) == text:
            self._ids[text] = real_id

    def _id(self, text: str) -> int:
        if text not in self._ids:
            self._ids[text] = made_up = _FIRST_MADE_UP_ID + len(self._texts)
            self._texts[made_up] = text
        return self._ids[text]

    def encode(self, text: str, **_: Any) -> list[int]:
        if text and not self._single_token.search(text):  # as nearly every chunk is
            return [self._id(text)]
        return [self._id(token) for token in self._single_token.split(text) if token]

    def decode(self, ids: int | Iterable[int], **_: Any) -> str:
        return self._texts[ids] if isinstance(ids, int) else "".join([self._texts[i] for i in ids])

    def get_vocab(self) -> dict[str, int]:
        return self._added

    def convert_tokens_to_ids(self, token: str) -> int | None:
        return self._added.get(token)

    def convert_ids_to_tokens(self, token_id: int) -> str:
        return self.decode(token_id)


class HarmonyVocabulary(Vocabulary):
    """gpt-oss's real ids, since its parsers decode with a library that knows no others."""

    eos_token = "<|return|>"

    def __init__(self, single_tokens: Iterable[str]) -> None:
        import openai_harmony

        name = openai_harmony.HarmonyEncodingName.HARMONY_GPT_OSS
        self._encoding = openai_harmony.load_harmony_encoding(name)
        super().__init__(single_tokens)
        self._specials = set(self._added)

    def pieces(self, options: Options, chunks: list[str], ids: Ids | None) -> list[Piece]:
        spelled = set(_STOP_INSIDE_MESSAGE.findall("".join(chunks)))
        self._specials = self._added.keys() - spelled
        return super().pieces(options, chunks, None)

    def _id(self, text: str) -> int:
        return int(self._encoding.encode(text, allowed_special="all")[0])

    def encode(self, text: str, **_: Any) -> list[int]:
        ids: list[int] = self._encoding.encode(
            text, allowed_special=self._specials, disallowed_special=()
        )
        return ids

    def decode(self, ids: int | Iterable[int], **_: Any) -> str:
        return str(self._encoding.decode([ids] if isinstance(ids, int) else list(ids)))


def harmony_stop(options: Options, chunks: list[str]) -> str:
    """The token that ended a Harmony turn, which servers pass on. Other turns have none."""
    if options["dialect"] != "harmony" or options["finish"] != "stop":
        return ""
    header, _, body = "".join(chunks).rpartition("<|start|>")[2].partition("<|message|>")
    if body.endswith(("<|call|>", "<|return|>")):
        return ""
    return "<|call|>" if "to=functions." in header else "<|return|>"


def vocabulary(options: Options) -> Vocabulary:
    """The same one for all of a dialect's turns, as a server has one tokenizer."""
    return _vocabulary(options["dialect"], tuple(options["single_tokens"]))


@cache
def _vocabulary(dialect: str, single_tokens: tuple[str, ...]) -> Vocabulary:
    if dialect == "harmony":
        return HarmonyVocabulary(single_tokens)
    return Vocabulary([*single_tokens, *(_GEMMA_TOKENS if dialect == "gemma-4" else ())])


@cache
def rust_tokenizer(single_tokens: tuple[str, ...]) -> Any:
    """For parsers that decode with Hugging Face's library, whose vocabulary cannot grow.

    It has the single tokens, every byte, and every pair of printable ASCII characters.
    """
    from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers

    # The peers have a version before 1.0, whose classes differ from those that mypy sees.
    byte_level = pre_tokenizers.ByteLevel  # type: ignore[attr-defined]
    alphabet = sorted(byte_level.alphabet())
    printable = [letter for letter in alphabet if letter.isascii() or letter == _SPACE]
    pairs = list(product(printable, repeat=2))
    ids = {token: number for number, token in enumerate([*alphabet, *map("".join, pairs)])}
    tokenizer = Tokenizer(models.BPE(ids, pairs))
    tokenizer.pre_tokenizer = byte_level(add_prefix_space=False, use_regex=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_tokens([AddedToken(token, normalized=False) for token in single_tokens])
    return tokenizer


def rust_ids(options: Options, chunks: list[str]) -> Ids:
    """Each chunk's ids in `rust_tokenizer`."""
    encode = rust_tokenizer(tuple(options["single_tokens"])).encode
    return [encode(text).ids for text in recut(options["single_tokens"], chunks)]
