"""Builds regular expressions that also match markup which the text's end cuts short.

A pattern is a row of steps. Each step matches in full, or in part up to the end of the text, after
which the remaining steps match nothing. Only the last step has named groups, so `lastgroup` says
what was found, and is None while it is too early to tell. A name is in group 1.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Final

BLANK: Final = " \t\r\n"
NEWLINES: Final = "\r\n"
NAME_PADDING: Final = " \t\r"
NAME_LIMIT: Final = 256

Match = re.Match[str]
Pattern = re.Pattern[str]

ANY_BLANK: Final = f"[{BLANK}]*"
# A name that nothing encloses. The ASCII ranges only save time.
WORD: Final = rf"(\w[a-zA-Z0-9_.:/\-\w]{{0,{NAME_LIMIT - 1}}}|\Z)"

_OR_END: Final = r"|\Z)"
_FIRST_STEP: Final = re.compile(r"\(\?:(?P<first>\\?.)(?P<rest>.*?)\|\\Z(?P<cut>\|(?P=first))?")
_NOT_BLANK: Final = re.compile(f"[^{BLANK}]")
_NOT_NEWLINE: Final = re.compile(f"[^{NEWLINES}]")


def outcome(found: str) -> str:
    return f"(?P<{found}>)" if found else ""


def either(*choices: str) -> str:
    return f"(?:{'|'.join(choices)})"


def start_of(word: str) -> str:
    """Less than all of the word, and then the text's end."""
    return f"(?:{re.escape(word[0])}{start_of(word[1:])}{_OR_END}" if len(word) > 1 else r"\Z"


def tag(text: str, found: str = "") -> str:
    """The step for fixed text: all of it, none of it, or its start."""
    cut = [re.escape(text[0]) + start_of(text[1:])] if len(text) > 1 else []
    return either(re.escape(text) + outcome(found), r"\Z", *cut)


def ahead(text: str, found: str) -> str:
    """As `tag`, but whole text is left for the next pattern."""
    return either(f"(?={re.escape(text)}){outcome(found)}", start_of(text))


def any_whole(texts: Sequence[str]) -> str:
    return either(*[re.escape(text) for text in texts]) if texts else "(?!)"


def any_tag(texts: Sequence[str], found: str) -> str:
    return either(any_whole(texts) + outcome(found), *[start_of(text) for text in texts])


def name(excluded: str = "") -> str:
    """The step for a name that the next step ends."""
    character = rf"[^<>\n{excluded}]"
    has_text = rf"(?![{NAME_PADDING}]*[<>\n{excluded}])"
    return rf"({has_text}{character}{{1,{NAME_LIMIT}}}|\Z)"


def _by_first_character(rows: Iterable[str]) -> dict[str, str]:
    """For each character that starts a row, the pattern for what may follow it."""
    rests: dict[str, list[str]] = {}
    for row in rows:
        step = _FIRST_STEP.match(row)
        assert step, "a row starts with a tag"
        rest = f"(?:{step['rest']}{'|' if step['cut'] else ''}{row[step.end() :]}"
        rests.setdefault(step["first"], []).append(rest.removeprefix("(?:)"))
    return {character: either(*choices) for character, choices in rests.items()}


def any_row(*rows: str) -> str:
    """Any of the rows, whose tags all start with one character. Itself the start of a row."""
    [(character, rest)] = _by_first_character(rows).items()
    return f"(?:{character}{_OR_END}{rest}"


def searchable(*rows: str) -> Pattern:
    """Any of the rows, behind plain first characters that let a search skip ahead quickly."""
    return re.compile("|".join([first + rest for first, rest in _by_first_character(rows).items()]))


def any_start(words: Iterable[str]) -> str:
    """Any of the words, or its start at the text's end, with shared starts tested once."""
    rests: dict[str, list[str]] = {}
    for word in words:
        rests.setdefault(word[:1], []).append(word[1:])
    if "" in rests:
        return ""
    return either(*[re.escape(first) + any_start(rest) for first, rest in rests.items()], r"\Z")


def skip_blank(text: str, at: int) -> int:
    found = _NOT_BLANK.search(text, at)
    return found.start() if found else len(text)


def skip_newlines(text: str, at: int) -> int:
    found = _NOT_NEWLINE.search(text, at)
    return found.start() if found else len(text)
