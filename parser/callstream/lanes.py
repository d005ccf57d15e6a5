"""The fast path. Most chunks hold no markup and change no state.

After each chunk a reader names its *lane*, which says what it would make of such a chunk, and a
*guard* that tells such a chunk from the others. The parser then makes the event itself.
"""

import re
from collections.abc import Callable, Sequence
from typing import Final

from .markup import any_start

# Besides these, the kinds `content` and `reasoning` are lanes.
SILENT: Final = "silent"  # no event
ESCAPED: Final = "escaped"  # `tool_args` with the text escaped
VERBATIM: Final = "verbatim"  # `tool_args` with the text as it is

_TELLING_LENGTH: Final = 7  # little but a marker starts with this much of one


class Guard:
    """A chunk that it lets pass holds no markup, whole or begun. It may stop a harmless one."""

    def __init__(
        self,
        mark: str,
        pattern: str,
        endings: str = "",
        held: Sequence[str] = (),
        looks_back: bool = False,
    ) -> None:
        self.mark = mark  # only a chunk that has it is searched; every chunk has the empty one
        self.search: Callable[..., object] = re.compile(pattern).search
        self.endings = endings  # last characters that the next chunk may show to be markup
        # `held` is markup that the reader is sure to hold back for as long as it is unfinished.
        self.starts = frozenset([markup[:end] for markup in held for end in range(1, len(markup))])
        self.looks_back = looks_back  # whether the text before a chunk may let it pass after all

    def search_after(self, passed: list[str], text: str) -> object:
        before = "".join(passed[-2:])
        return self.search(before + text, len(before))


def marker_guard(markers: Sequence[str], endings: str = "", held: Sequence[str] = ()) -> Guard:
    marks = sorted({marker[0] for marker in markers})
    choices = [
        re.escape(mark) + any_start([m[1:_TELLING_LENGTH] for m in markers if m[0] == mark])
        for mark in marks
    ]
    return Guard(marks[0] if len(marks) == 1 else "", "|".join(choices), endings, held)
