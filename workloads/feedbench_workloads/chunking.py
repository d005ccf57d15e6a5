"""The ways to cut a text into the chunks that a parser is fed."""

import random
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

from feedbench_workloads.dialects import DEFAULT_DIALECT, DIALECTS, Dialect

# ASCII classes only: what Unicode counts as a letter changes between Python versions.
_TOKEN = re.compile(r" ?[A-Za-z]{1,6}|[ \t\r\n]{2,8}| ?[!-/:;=-@\[-`{-~]{1,2}|.", re.DOTALL)
_SIZED = re.compile(r"(tags:)?([1-9][0-9]{0,17})")
_LONGEST_RANDOM_CHUNK = 64


def split(text: str, chunking: str, dialect: str = DEFAULT_DIALECT) -> list[str]:
    """Non-empty chunks that join to `text`; the same ones on every platform."""
    if dialect not in DIALECTS:
        raise ValueError(f"unknown dialect {dialect!r}: use one of {', '.join(DIALECTS)}")
    return _splitter(chunking, DIALECTS[dialect])(text)


def check_chunking(chunking: str) -> None:
    """Raise ValueError unless `chunking` names a way to split."""
    _splitter(chunking, DIALECTS[DEFAULT_DIALECT])


def keeps_tags_whole(chunking: str) -> bool:
    """Whether no chunk ever ends inside one of a dialect's single tokens."""
    return chunking in ("whole", "complete", "tokens") or chunking.startswith("tags:")


def _splitter(chunking: str, dialect: Dialect) -> Callable[[str], list[str]]:
    if chunking in ("whole", "complete"):
        return lambda text: [text] if text else []
    if chunking == "tokens":
        return partial(_tokens, single_token=dialect.token_pattern)
    if chunking == "random":
        return lambda text: _cut(text, _random_starts(text))
    if not (sized := _SIZED.fullmatch(chunking)):
        raise ValueError(
            f"unknown chunking {chunking!r}: use a positive number of characters such as 16, "
            "or whole, random, tokens, tags:16 or complete"
        )
    if sized[1]:
        return lambda text: _cut(text, _starts_outside(dialect.tag_pattern, text, int(sized[2])))
    return partial(_fixed, size=int(sized[2]))


def _tokens(text: str, single_token: str) -> list[str]:
    chunks: list[str] = []
    for index, part in enumerate(re.split(f"({single_token})", text)):
        chunks += [part] if index % 2 else _TOKEN.findall(part)
    return chunks


def _fixed(text: str, size: int) -> list[str]:
    return [text[start : start + size] for start in range(0, len(text), size)]


def _cut(text: str, starts: Iterator[int]) -> list[str]:
    return [text[start:end] for start, end in pairwise([*starts, len(text)])]


def _random_starts(text: str) -> Iterator[int]:
    """Mostly short chunks, 16 characters on average."""
    fraction = random.Random(0).random
    start = 0
    while start < len(text):
        yield start
        start += 1 + int(fraction() * fraction() * _LONGEST_RANDOM_CHUNK)


def _starts_outside(tag_pattern: str, text: str, size: int) -> Iterator[int]:
    """A chunk that would end inside a tag runs on to the tag's end."""
    start = 0
    for tag in re.finditer(tag_pattern, text):
        while start <= tag.start():
            yield start
            start += size
        start = max(start, tag.end())
    yield from range(start, len(text), size)
