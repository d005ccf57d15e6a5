"""Whatever a document holds, each renderer shows it as text."""

import csv
import io
import random
import re
import sys

import pytest
from markdown_it import MarkdownIt

from feedbench.errors import InputError
from feedbench.report import html, markdown
from feedbench.report.document import (
    Code,
    Column,
    Document,
    Folded,
    Heading,
    Notes,
    Only,
    Paragraph,
    Span,
    Table,
    marked,
    plain,
)
from feedbench.report.publishing import csv_text, print_document, write_document
from feedbench.report.wording import change
from reading import Page, words_beside_tables

PIECES = [
    *"*_`|[]()<>!#&$~\\-+=:.@ ",
    "```",
    "1.",
    "<b>",
    "&amp;",
    "[1, 2]",
    "http://a.b",
    "x",
    "7",
]


def everywhere(text):
    table = Table([text], [[text], [Span(text, "strong")], [Span(text, "code")], [marked([text])]])
    blocks = [Paragraph(text), Heading(text), table, Notes([text]), Folded(text, [Code(text)])]
    return Document("title", blocks)


def test_any_text_stays_text():
    choices, parser = random.Random(1), MarkdownIt().enable(["table", "strikethrough"])
    for _ in range(300):
        text = "".join(choices.choices(PIECES, k=6)).strip() + "z"
        document = everywhere(text)
        for page in map(
            Page, (parser.render(markdown.render(document)), html.render(document, id))
        ):
            assert page.text.replace("\u200b", "").count(text) == 10, text
            assert not page.tags & {"b", "em", "s", "img", "blockquote", "hr"}, text
            assert all(address.startswith(("data:", "#")) for address in page.addresses), text


def test_github_finds_no_mention_reference_or_link():
    text = markdown.render(Document("", [Paragraph("by @ada in #12, GH-3 :tada: at www.a.b")]))
    assert not re.search(r"@\w|(?<!&)#\d|GH-\d|:tada|www\.", text)


def test_what_cannot_be_printed_is_spelled_out(tmp_path, capsys):
    text = "a\ud800b\x1b[2J\u202e"
    document = Document(text, everywhere(text).blocks, {text: text}, [{text: text}])
    write_document(tmp_path, document)
    print_document(document, "table")
    for shown in (capsys.readouterr().out, *(f.read_text("utf-8") for f in tmp_path.iterdir())):
        assert "ud800b" in shown and "\x1b" not in shown and "\u202e" not in shown


def test_a_link_is_never_a_script():
    links = ["javascript:x", " javascript:x", "//elsewhere", "https://a.b/c", "../up.html#here"]
    document = Document("", [Notes([Span("x", link=link) for link in links])])
    assert Page(html.render(document, id)).addresses[1:] == links[-2:]
    assert re.findall(r"\]\((.*)\)", markdown.render(document)) == ["https://a.b/c"]


def test_a_spreadsheet_finds_no_formula():
    rows = csv.DictReader(io.StringIO(csv_text([{"a": " =1+1", "b": -1}, {"c": "@x"}])))
    assert list(rows) == [{"a": "' =1+1", "b": "-1", "c": ""}, {"a": "", "b": "", "c": "'@x"}]


def test_a_footnote_is_stated_once_and_only_where_a_cell_points_to_it():
    rows = [[["a", marked(["first", "second"])]], [["b", marked(["first"])]]]
    hidden = Only(["html"], [Paragraph(marked(["third"]))])
    text = markdown.render(Document("", [hidden, Table(["h"], rows)]))
    assert text.endswith(
        "| a<sup>1,2</sup> |\n| b<sup>1</sup> |\n\n<sup>1</sup> first\n\n<sup>2</sup> second\n"
    )


def test_footnotes_beyond_eighty_words_are_folded():
    notes = [f"note {number} {'word ' * 15}" for number in range(9)]
    text = markdown.render(Document("", [Paragraph("a " * 30), Table(["h"], [[marked(notes)]])]))
    assert 60 < words_beside_tables(text) <= 80
    assert all(note.strip() in text for note in notes)


@pytest.mark.parametrize("limit", [100, 2000])
def test_markdown_keeps_to_a_limit_and_says_so(limit):
    document = Document("", [Table(["h"], [["é" * 30]] * 500), Paragraph("The end.")])
    text = markdown.render(document, limit)
    assert len(text.encode()) <= limit and "Cut short" in text
    assert text.endswith("The end.\n") == (limit > 100)


def test_a_wide_table_goes_on_below_with_its_keys(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    cells = [f"{letter * 14} {letter * 14}" for letter in "abcde"]
    table = Table(["key", *map(Column, "vwxyz")], [["row", *cells]])
    print_document(Document("", [table]), "table")
    lines = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) <= 80
    assert all(any(line.startswith("row") and cell in line for line in lines) for cell in cells)


@pytest.mark.parametrize(
    ("estimate", "verdict", "shown"),
    [
        ((1.04, 1.03, 1.05), "slower", "1.04× slower [1.03, 1.05]"),
        ((0.25, 0.2, 0.4), "faster", "4.00× faster [2.50, 5.00]"),
        ((160, 99.96, 2000), "slower", "160× slower [100, 2,000]"),
        ((0.995, 0.98, 1.01), "same", "same (1.01× faster [0.99, 1.02])"),
        ((4.2, 0.49, 36), "unsure", "unsure"),
        ((1.1, None, None), "unsure", "unsure"),
        (None, "wrong", "wrong"),
    ],
)
def test_a_change_has_one_notation(estimate, verdict, shown):
    assert plain(change(estimate, verdict)) == shown


@pytest.mark.skipif(sys.platform == "win32", reason="making a link needs a privilege")
def test_no_link_leads_a_write_out_of_its_folder(tmp_path):
    (folder := tmp_path / "received").mkdir()
    (notes := tmp_path / "notes.txt").write_text("mine")
    for name in ("report.md", ".report.md.draft", "report.html"):
        (folder / name).symlink_to(notes)
    (folder / "pages").symlink_to(tmp_path)
    write_document(folder, Document("", []))
    for path in ("pages/notes.txt", "pages/new/notes.txt", "../notes.txt", str(notes)):
        with pytest.raises(InputError, match="would be outside"):
            write_document(folder, Document("", [], files=lambda path=path: {path: b"theirs"}))
    assert notes.read_text() == "mine"
    assert {file.name for file in tmp_path.iterdir()} == {"received", "notes.txt"}
