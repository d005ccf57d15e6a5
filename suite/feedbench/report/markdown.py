"""A document as GitHub's Markdown."""

import html
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from urllib.parse import quote

from feedbench.report.document import (
    Block,
    Code,
    Document,
    Folded,
    FootnoteNumbers,
    Heading,
    Notes,
    Paragraph,
    Span,
    Table,
    Text,
    plain,
    printable,
    shown,
    spans,
)

# The most words that a paste shows outside its tables and folds. Further footnotes are folded.
_WORDS_SHOWN = 80
_CUT = "\n\nCut short to fit; report.html has the rest.\n"

# An interval cannot be taken for a link, and is easier to read without backslashes.
_INTERVAL = r"\[[\d.,−-]+, [\d.,−-]+\](?![(\[:])"
# An underscore inside a word is plain text already.
_SYNTAX = re.compile(
    rf"({_INTERVAL})|[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE
)
# GitHub finds mentions, references and emoji after parsing, so no backslash stops it.
_LIVE = re.compile(r"@(?=\w)|(?:#|\bGH-)(?=\d)|:(?=[a-z+-][\w+-]*:)", re.IGNORECASE)
_BLOCK_START = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[#+=-]))")


def render(document: Document, limit: int | None = None) -> str:
    """To stay within `limit` bytes, long tables, lists and code are cut, with a word to say so."""
    most = sys.maxsize
    while True:
        text = "\n\n".join(_Writer(document, most).blocks(document.blocks)) + "\n"
        if limit is None or len(text.encode()) <= limit:
            return text
        if most == 1:
            return text.encode()[: max(limit - len(_CUT), 0)].decode(errors="ignore") + _CUT
        most = max(min(most, text.count("\n")) * 2 // 3, 1)


def words_to_spare(blocks: Iterable[Block]) -> int:
    """How many more words a paste may show. One is kept for the title of the footnotes' fold."""
    return _WORDS_SHOWN - 1 - sum(map(_words, shown(blocks, "markdown")))


class _Writer:
    def __init__(self, document: Document, most_lines: int) -> None:
        self._most_lines = most_lines
        self._footnotes = FootnoteNumbers()
        self._words_left = words_to_spare(document.blocks)

    def blocks(self, blocks: Iterable[Block], folded: bool = False) -> Iterator[str]:
        surplus: list[str] = []
        for block in shown(blocks, "markdown"):
            if surplus and not isinstance(block, Table | Paragraph):
                yield _details("Footnotes", surplus)
                surplus = []
            fitted = _first_lines(block, self._most_lines)
            yield self._block(fitted or block)
            if fitted:
                yield _CUT.strip()
            for number, text in self._footnotes.unstated():
                line = f"<sup>{number}</sup> {_escaped(text)}"
                self._words_left -= 0 if folded else len(line.split())
                if folded or self._words_left >= 0:
                    yield line
                else:
                    surplus.append(line)
        if surplus:
            yield _details("Footnotes", surplus)

    def _block(self, block: Block) -> str:
        match block:
            case Heading():
                return f"{'#' * (3 + block.level)} {self._line(block.text)}"
            case Paragraph():
                return f"> {self._line(block.text)}" if block.warning else self._line(block.text)
            case Notes():
                return "\n".join(f"- {self._line(item)}" for item in block.items)
            case Code():
                fence = _fence(block.text, 3)
                return "\n".join([fence, printable(block.text, keep="\n\t"), fence])
            case Folded():
                return _details(block.summary, self.blocks(block.blocks, folded=True))
        assert isinstance(block, Table)
        columns, rows = block.filled()
        lines = [
            [_escaped(column.heading) for column in columns],
            ["--:" if column.right else "---" for column in columns],
            *([self._text(cell.text, block) for cell in row] for row in rows),
        ]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def _line(self, text: Text) -> str:
        return _BLOCK_START.sub(r"\1\\", self._text(text).strip())

    def _text(self, text: Text, table: Table | None = None) -> str:
        return "".join(self._span(span, table) for span in spans(text))

    def _span(self, span: Span, table: Table | None) -> str:
        if span.style == "gap" and table and table.stacked:
            return "<br>"
        text = _escaped(span.text)
        if span.style == "code" and text.strip():
            fence, code = _fence(span.text, 1), printable(span.text)
            code = code.replace("|", "\\|") if table else code
            text = f"{fence} {code} {fence}" if "`" in code else f"`{code}`"
        elif span.style in ("strong", "good", "bad", "fault"):
            text = re.sub(r"\S(.*\S)?", r"**\g<0>**", text)
        if span.link and span.link.startswith(("https://", "http://")):
            text = f"[{text}]({quote(span.link, safe=':/#?=&%@+', errors='replace')})"
        numbers = ",".join(map(str, self._footnotes.numbers(span)))
        return f"{text}<sup>{numbers}</sup>" if numbers else text


def _first_lines(block: Block, most: int) -> Block | None:
    """The block cut to this many lines, or None if it is no longer than that."""
    match block:
        case Table(rows=rows) if len(rows) > most:
            return replace(block, rows=rows[:most])
        case Notes(items) if len(items) > most:
            return Notes(items[:most])
        case Code(text) if text.count("\n") >= most:
            return Code("\n".join(text.split("\n")[:most]))
    return None


def _escaped(text: str) -> str:
    return _unlinked(_SYNTAX.sub(lambda match: match[1] or f"\\{match[0]}", printable(text)))


def _unlinked(text: str) -> str:
    """A space of no width keeps GitHub from seeing a mention, a reference or an emoji."""
    return _LIVE.sub(r"\g<0>&#8203;", text)


def _fence(code: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])


def _details(summary: str, parts: Iterable[str]) -> str:
    shown_text = _unlinked(html.escape(printable(summary), quote=False))
    return "\n\n".join([f"<details><summary>{shown_text}</summary>", *parts, "</details>"])


def _words(block: Block) -> int:
    match block:
        case Heading(text) | Paragraph(text) | Code(text) | Folded(text):
            return len(plain(text).split())
        case Notes():
            return sum(len(plain(item).split()) for item in block.items)
    return 0
