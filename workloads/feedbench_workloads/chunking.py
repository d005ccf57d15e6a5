"""The ways to cut a text into the chunks that a parser is fed."""

import random
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

_TAG = re.compile(r"</?(?:think|tool_call|function|parameter)(?:=[^<>\n]{1,256})?>")
# ASCII classes only: what Unicode counts as a letter changes between Python versions.
_TOKEN = re.compile(
    _TAG.pattern + r"| ?[A-Za-z]{1,6}|[ \t\r\n]{2,8}| ?[!-/:;=-@\[-`{-~]{1,2}|.", re.DOTALL
)
_SIZED = re.compile(r"(tags:)?([1-9][0-9]{0,17})")
_LONGEST_RANDOM_CHUNK = 64


def split(text: str, chunking: str) -> list[str]:
    """Non-empty chunks that join to `text`; the same ones on every platform."""
    return _splitter(chunking)(text)


def check_chunking(chunking: str) -> None:
    """Raise ValueError unless `chunking` names a way to split."""
    _splitter(chunking)


def keeps_tags_whole(chunking: str) -> bool:
    """Whether no chunk ever ends inside one of the format's tags."""
    return chunking in ("whole", "tokens") or chunking.startswith("tags:")


def _splitter(chunking: str) -> Callable[[str], list[str]]:
    if chunking == "whole":
        return lambda text: [text] if text else []
    if chunking == "tokens":
        return _TOKEN.findall
    if chunking == "random":
        return lambda text: _cut(text, _random_starts(text))
    if sized := _SIZED.fullmatch(chunking):
        return partial(_around_tags if sized[1] else _fixed, size=int(sized[2]))
    raise ValueError(
        f"unknown chunking {chunking!r}: use a positive number of characters such as 16, "
        "or whole, random, tokens or tags:16"
    )


def _fixed(text: str, size: int) -> list[str]:
    return [text[start : start + size] for start in range(0, len(text), size)]


def _around_tags(text: str, size: int) -> list[str]:
    return _cut(text, _starts_outside_tags(text, size))


def _cut(text: str, starts: Iterator[int]) -> list[str]:
    return [text[start:end] for start, end in pairwise([*starts, len(text)])]


def _random_starts(text: str) -> Iterator[int]:
    """Mostly short chunks, 16 characters on average."""
    fraction = random.Random(0).random
    start = 0
    while start < len(text):
        yield start
        start += 1 + int(fraction() * fraction() * _LONGEST_RANDOM_CHUNK)


def _starts_outside_tags(text: str, size: int) -> Iterator[int]:
    """A chunk that would end inside a tag runs on to the tag's end."""
    start = 0
    for tag in _TAG.finditer(text):
        while start <= tag.start():
            yield start
            start += size
        start = max(start, tag.end())
    yield from range(start, len(text), size)
