"""Other text of exactly the same shape, so that no cache has seen it and no parser minds.

Only letters and digits change, and never their number. Whitespace, punctuation, markup and
escapes stay where they are, so a variant costs a parser what the original does.
"""

import hashlib
import re
from functools import cache
from itertools import count, cycle, islice
from operator import getitem
from string import ascii_lowercase
from typing import Any

from feedbench_workloads.vocabulary import WORDS_BY_LENGTH

_BYTE_VALUES = 256
_LETTER_OF_BYTE = bytes(islice(cycle(ascii_lowercase.encode()), _BYTE_VALUES))
# Words of up to three letters stay, as common tokens do. So do tag names and escapes, whose
# first letters decide how long a parser takes them for markup.
_WORD = re.compile(r"([A-Za-z](?<![A-Za-z</\\].)[a-z]{3,}|[1-9][0-9]|[\u0400-\ud7a3]{2,})")
_LETTERS = re.compile(r"[a-z](?<![a-z<\\].)[a-z]*")
# Text shorter than this has too few words for other words to make it unique.
_SHORT_TEXT = 48
_FREE_TEXT_MARKS = re.compile("[«»]")


class Variant:
    """The source of one workload's free text. With no seed it changes nothing: variant 0."""

    def __init__(self, seed: str | None = None) -> None:
        self._seed = seed
        self._draws = count()

    def filler(self, size: int) -> str:
        """`abcdefgh` repeated, or letters that do not repeat."""
        if self._seed is None:
            return ("abcdefgh" * (size // 8 + 1))[:size]
        return self._letters(size).decode()

    def repeat(self, unit: str, times: int) -> str:
        """Copies of `unit`, each with letters of its own wherever the unit has «some»."""
        parts = [part.encode() for part in _FREE_TEXT_MARKS.split(unit)]
        copies = bytearray(b"".join(parts) * times)
        if self._seed is not None:
            is_free = [index % 2 for index, part in enumerate(parts) for _ in part]
            for place in (place for place, free in enumerate(is_free) if free):
                copies[place :: len(is_free)] = self._letters(times)
        return copies.decode()

    def reword(self, text: str) -> str:
        """The text with other words of the same lengths."""
        if self._seed is None:
            return text
        if len(text) < _SHORT_TEXT:
            return _LETTERS.sub(lambda letters: self.filler(len(letters[0])), text)
        parts = _WORD.split(text)
        parts[1::2] = map(getitem, map(_substitutes, parts[1::2]), self._bytes(len(parts) // 2))
        return "".join(parts)

    def value(self, value: Any) -> Any:
        """A JSON value with the same keys and types, which is as long when written."""
        if self._seed is None:
            return value
        match value:
            case str():
                return self.reword(value)
            case dict():
                return {key: self.value(item) for key, item in value.items()}
            case list():
                return list(map(self.value, value))
            case int() | float() if value >= 10:
                least = 10 ** (len(str(int(value))) - 1)
                return least + int.from_bytes(self._bytes(8), "big") % (9 * least) + value % 1
        return value

    def _letters(self, size: int) -> bytes:
        return self._bytes(size).translate(_LETTER_OF_BYTE)

    def _bytes(self, size: int) -> bytes:
        # A standard fixes SHAKE's output, whereas Python may change that of `randbytes`.
        return hashlib.shake_128(f"{self._seed} {next(self._draws)}".encode()).digest(size)


@cache
def _substitutes(word: str) -> tuple[str, ...]:
    """One for each value of a byte. Real words, so that a real tokenizer cuts them as words."""
    if word.isdigit():
        others = list(map(str, range(10, 100)))
    elif word.isascii() and len(word) in WORDS_BY_LENGTH:
        others = [
            other if word.islower() else other.title() for other in WORDS_BY_LENGTH[len(word)]
        ]
    else:
        others = [word[turn:] + word[:turn] for turn in range(len(word))]
    return tuple(islice(cycle(others), _BYTE_VALUES))
