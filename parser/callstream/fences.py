"""Knows whether the text so far ends inside Markdown code, where a call is only an example."""

import re
from typing import Final

from .markup import BLANK

_BATCH: Final = 2048
_RUN: Final = re.compile(r"``*|~~*")  # unlike with +, a search can skip to the first character
_REPEATS: Final = re.compile(r"(?<=[ \t])[ \t]+|(?<=[0-9])[0-9]+")
_FENCE_INDENT: Final = re.compile(r"[ \t]?(?:(?:[-*+]|[0-9]\.) )?")
_INDENT_CHARACTERS: Final = " \t-*+.0123456789"
_LONGEST_INDENT: Final = len(" 1. ")


class _Line:
    """What matters about a line, in constant space however long the line is."""

    def __init__(self) -> None:
        self.margin = ""  # the first four characters
        self.indent = ""  # the text before the first run, without repeats and cut short
        self.has_text = False  # anything but blank and the first run
        self.first_mark, self.first_length = "", 0
        self.mark, self.length = "", 0  # the run in progress
        self.opens_fence = False
        self.span = 0  # the length of the run that opened inline code

    def extend(self, text: str) -> None:
        at = 0
        if len(self.margin) < 4:
            self.margin = (self.margin + text[:4])[:4]
        if "`" in text or "~" in text:
            for run in _RUN.finditer(text):
                self._add_gap(text[at : run.start()])
                if text[run.start()] != self.mark:
                    self.end_run()
                self.mark = text[run.start()]
                self.length += run.end() - run.start()
                at = run.end()
        self._add_gap(text[at:])

    def _add_gap(self, gap: str) -> None:
        if not gap:
            return
        self.end_run()
        self.has_text = self.has_text or bool(gap.strip(" \t\r"))
        if not self.first_mark and len(self.indent) <= _LONGEST_INDENT:
            lead = len(gap) - len(gap.lstrip(_INDENT_CHARACTERS))  # the next rules out a fence
            self.indent = _REPEATS.sub("", self.indent + gap[: lead + 1])[: _LONGEST_INDENT + 1]

    def end_run(self) -> None:
        if not self.mark:
            return
        if not self.first_mark:
            self.first_mark, self.first_length = self.mark, self.length
            self.opens_fence = self.length >= 3 and bool(_FENCE_INDENT.fullmatch(self.indent))
        else:
            self.has_text = True
            if self.mark == self.first_mark == "`":
                self.opens_fence = False
        if self.mark == "`" and self.span in (0, self.length):
            self.span = 0 if self.span else self.length
        self.mark, self.length = "", 0

    def closes(self, opener: "_Line") -> bool:
        return (
            not self.has_text
            and self.first_mark == opener.first_mark
            and self.first_length >= opener.first_length
        )

    def is_indented(self) -> bool:
        return self.margin == "    " or self.margin.lstrip(" ").startswith("\t")

    def outdents(self, opener: "_Line") -> bool:
        """Whether an indented fence ends before this line."""
        return self.margin[0] not in BLANK and opener.is_indented()

    def closed_in(self, ahead: str, is_all: bool) -> bool | None:
        """Whether the text ahead closes the fence that this line opened. None if it may yet."""
        run = self.first_mark * self.first_length
        outdent = f"|\n[^{BLANK}{self.first_mark}]" if self.is_indented() else ""
        line = re.search(rf"\n[ \t]*{run}{self.first_mark}*[ \t\r]*(\n|\Z)?{outdent}", ahead)
        if line is None or (line[1] == "" and not is_all):
            return None
        return line[1] is not None

    def span_closed_in(self, ahead: str, is_all: bool) -> bool | None:
        """The same for the inline code that is open on this line."""
        found = re.search(f"\n|(?<!`)`{{{self.span}}}(?!`)", ahead)
        if found is None or (found.end() == len(ahead) and found[0] != "\n" and not is_all):
            return None
        return found[0] != "\n"


def _leaves_no_code_open(lines: str) -> bool:
    """A quick test. Where it says no, the lines must be judged one by one."""
    return lines.rfind("`") <= lines.rfind("\n") and "```" not in lines and "~~~" not in lines


class CodeTracker:
    """Takes note of the text outside calls, and judges it in batches or when asked."""

    def __init__(self) -> None:
        self._unjudged = ""
        self._line: _Line | None = None  # None at a line's start
        self._fence: _Line | None = None  # the line that opened it

    def note(self, text: str) -> None:
        self._unjudged += text
        if len(self._unjudged) > _BATCH:
            self._judge()

    def note_call(self) -> None:
        """A call ends its line. It began outside code, so that line opened no fence."""
        self._unjudged = ""
        self._line = self._fence = None

    def in_code(self) -> bool:
        """Whether a tag that came next would be in code."""
        text = self._unjudged
        if self._line is None and self._fence is None and (not text or _leaves_no_code_open(text)):
            return False
        if text:
            self._judge()
        line = self._line
        if line is None:
            return self._fence is not None and not self._fence.is_indented()
        line.end_run()
        if self._fence is not None and line.outdents(self._fence):
            self._fence = None
        return self._fence is not None or line.opens_fence or line.span > 0

    def closes(self, ahead: str, is_all: bool) -> bool | None:
        """Whether the code that a tag is in closes in the text after it. None if it may yet.

        `is_all` says that the turn ends with that text.
        """
        line = self._line
        if self._fence is not None:
            return self._fence.closed_in(ahead, is_all)
        assert line is not None, "asked outside code"
        if line.opens_fence and (line.first_mark == "~" or "`" not in ahead.partition("\n")[0]):
            return line.closed_in(ahead, is_all)
        return line.span_closed_in(ahead, is_all)

    def at_line_start(self) -> bool:
        return self._unjudged.endswith("\n") if self._unjudged else self._line is None

    def _judge(self) -> None:
        text, self._unjudged = self._unjudged, ""
        marks = text.replace("~", "`")
        at = 0
        while (end := text.find("\n", at)) >= 0:
            self._extend_line(text[at:end])
            self._end_line()
            at = end + 1
            if self._fence is not None and self._fence.is_indented():
                continue
            # Any other finished line matters only if it opens or closes a fence.
            run = marks.find("```", end)
            at = text.rfind("\n", end, run if run >= 0 else len(text)) + 1
        self._extend_line(text[at:])

    def _extend_line(self, text: str) -> None:
        if text:
            self._line = self._line or _Line()
            self._line.extend(text)

    def _end_line(self) -> None:
        line, self._line = self._line, None
        if line is None:
            return
        line.end_run()
        if self._fence is not None and line.closes(self._fence):
            self._fence = None
        elif self._fence is None or line.outdents(self._fence):
            self._fence = line if line.opens_fence else None
