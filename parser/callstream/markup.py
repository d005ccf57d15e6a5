"""The grammar, as regular expressions that also match markup which the text's end cuts short.

A pattern is a row of steps. Each step matches in full, or in part up to the end of the text, after
which the remaining steps match nothing. Only the last step has named groups, so `lastgroup` says
what was found, and is None while it is too early to tell.
"""

import re

BLANK = " \t\r\n"
NEWLINES = "\r\n"
NAME_PADDING = " \t\r"
NAME_LIMIT = 256

Match = re.Match[str]

_BRACKET = r"(?:<|\Z)"
_BLANK = f"[{BLANK}]*"
_NAME_CHARACTER = r"[^<>\n]"
_NAME = rf"(?![{NAME_PADDING}]*[>\n]){_NAME_CHARACTER}{{1,{NAME_LIMIT}}}"
_CUT_NAME = rf"{_NAME_CHARACTER}{{0,{NAME_LIMIT}}}"


def _either(*choices: str) -> str:
    return f"(?:{'|'.join(choices)})"


def _start_of(word: str) -> str:
    return f"(?:{word[0]}{_start_of(word[1:])}|\\Z)" if len(word) > 1 else r"\Z"


def _tag(tag: str, found: str = "", *, peek: bool = False) -> str:
    """The step for a tag's fixed text. With `peek`, a whole one is left for the next pattern."""
    rest = tag.removeprefix("<")
    outcome = f"(?P<{found}>)" if found else ""
    cut = _start_of(rest)
    if peek:
        return _either(f"(?={tag}){outcome}", _BRACKET + cut)
    return _BRACKET + _either(rest + outcome, cut)


def _name(found: str = "", *, loose: bool = False) -> str:
    """The step for a name, in an unnamed group, and its `>`. If `loose`, a line break will do."""
    outcome = f"(?P<{found}>)" if found else ""
    if loose:
        return _either(rf"({_NAME}?)(?:>|(?=\r?\n)){outcome}", rf"{_CUT_NAME}\r?\Z")
    return _either(f"({_NAME})>{outcome}", rf"{_CUT_NAME}\Z")


def _any_row(*rows: str) -> str:
    return _BRACKET + _either(*(row.removeprefix(_BRACKET) for row in rows))


def _searchable(*rows: str) -> re.Pattern[str]:
    """Any of the rows, behind a plain `<` that lets a search skip ahead quickly."""
    return re.compile("<" + _any_row(*rows).removeprefix(_BRACKET))


def _body(parameter: str, end: str, *, peek: bool = False) -> str:
    """What must follow a function tag or a value: a parameter, or the end of the call."""
    return _BLANK + _either(
        r"\Z",  # the other two would match it as well, but more slowly
        _tag("<parameter=", parameter, peek=True),
        _tag("</function>", end, peek=peek),
    )


_WRAPPER = _tag("<tool_call>") + _BLANK
_FUNCTION = _tag("<function=")
_PARAMETER = _tag("<parameter=")
_BODY = _body("parameter", "end")
_VALUE_END = _tag("</parameter>") + _BODY
_QUOTED_BODY = _body("quotation", "empty_quotation", peek=True)
_QUOTATION = _any_row(_FUNCTION, _WRAPPER + _PARAMETER) + _name() + _QUOTED_BODY
_CLOSERS = [_tag(f"</{name}>", f"{name}_closer") for name in ("tool_call", "function", "parameter")]

OPENING = _searchable(_WRAPPER + _FUNCTION + _name() + _BODY)
KEY = re.compile("<parameter=" + _name("key"))
IN_VALUE = _searchable(_VALUE_END, _QUOTATION)
IN_QUOTATION = _searchable(_tag("</function>", "end"), _QUOTATION)
CLOSER = re.compile(_BLANK + _any_row(*_CLOSERS))
THINK_END = _searchable(_tag("</think>", "end"))

_NAME_TAG = _any_row(_FUNCTION, _PARAMETER)
LOOSE_OPENING = _searchable(
    _any_row(_WRAPPER + _NAME_TAG, _NAME_TAG) + _name(loose=True) + _BODY,
    _WRAPPER + r"(?=\{)(?P<json>)",
)
LOOSE_KEY = re.compile("<parameter=" + _name("key", loose=True))
LOOSE_IN_VALUE = _searchable(
    _VALUE_END, _QUOTATION, _PARAMETER + _name("key", loose=True), *_CLOSERS
)

# A quick test that errs on one side only: no pattern above finds a tag in text that fails it.
_WORDS = [_either(word, _start_of(word)) for word in ("tool_", "func", "param", "think")]
may_hold_tag = re.compile("<(?:/|)(?![^tfp])" + _either(*_WORDS)).search

_NOT_BLANK = re.compile(f"[^{BLANK}]")
_NOT_NEWLINE = re.compile(f"[^{NEWLINES}]")


def skip_blank(text: str, at: int) -> int:
    found = _NOT_BLANK.search(text, at)
    return found.start() if found else len(text)


def skip_newlines(text: str, at: int) -> int:
    found = _NOT_NEWLINE.search(text, at)
    return found.start() if found else len(text)
