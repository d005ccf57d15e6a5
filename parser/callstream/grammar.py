"""What every dialect has: markers around its reasoning and its calls, as patterns."""

import re
from collections.abc import Sequence
from typing import Final

from .lanes import marker_guard
from .markup import ANY_BLANK, NEWLINES, any_row, any_tag, any_whole, either, searchable, tag

THINK: Final = ("<think>", "</think>")


class Grammar:
    """A call starts with the tag `call`, and `head` is the steps from there to its arguments.

    `block` is a tag that must come before the first of several calls. `closers` are dropped after
    a call, and `stops` at the turn's end. `markers` are the further tags that a pattern looks for.
    """

    def __init__(
        self,
        *,
        call: str,
        head: str,
        block: str = "",
        closers: Sequence[str] = (),
        markers: Sequence[str] = (),
        think: tuple[str, str] = THINK,
        stops: Sequence[str] = (),
    ) -> None:
        first = tag(block) + ANY_BLANK + tag(call) if block else tag(call)
        last_words = [tag(stop) + r"\Z" for stop in stops]
        self.opening = self.reopening = searchable(first + head, *last_words)
        after_call = f"[{NEWLINES}]*{first}"
        if block:  # once one has opened, whatever became of its first call, `reopening` applies
            self.opening = searchable(first + head, tag(block, "block"), *last_words)
            self.reopening = searchable(any_row(first, tag(call)) + head, *last_words)
            after_call = either(ANY_BLANK + tag(call), after_call)
        # Closers often start as a call does, so ruling them out first saves time.
        next_call = f"(?!{ANY_BLANK}{any_whole(closers)}){after_call}{head}"
        self.sequel = re.compile(either(next_call, ANY_BLANK + any_tag(closers, "closer")))
        self.line_start_tags: tuple[str, ...] = ()  # openings that count only at a line's start
        self.stops = tuple(stops)

        self.think_start = re.compile(ANY_BLANK + tag(think[0], "start"))
        self.think_end = searchable(tag(think[1], "end"))
        self.may_think_unasked = True  # whether `think_start` counts without `thinking`

        self.markers = [block or call, call, think[1], *markers]
        self.content_guard = marker_guard([*self.markers, *stops], NEWLINES)
        self.reasoning_guard = marker_guard([*self.markers, *stops])
        self.value_guard = marker_guard(self.markers)
