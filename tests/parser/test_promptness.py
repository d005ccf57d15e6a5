"""Nothing waits without cause, and what has gone out is not kept."""

import json
import random
import tracemalloc

import pytest

from callstream import OutputParser
from parser import generators, reference
from parser.promises import TOOLS, chunks_of, joined

CALL = "<tool_call><function=ping></function>"
OPENING = "<tool_call><function=write><parameter=text>"
CLOSING = "</parameter></function></tool_call>"

# Between them, these settle any unfinished markup both ways.
ENDINGS = {
    whole[at:] + last
    for whole in (CALL, OPENING + CLOSING, "<think>", "</think>")
    for at in range(len(whole) + 1)
    for last in ("", "!")
} | {"\n" + CALL, "!" + CLOSING, "a" + OPENING[-17:] + CLOSING}


def common_start(texts):
    start = texts[0]
    while not all(text.startswith(start) for text in texts):
        start = start[:-1]
    return start


def fed(text, thinking=False, recover=False):
    """The events so far, which must not depend on the chunking either."""
    results = []
    for chunks in ([text], text):
        parser = OutputParser(thinking, TOOLS, True, recover)
        results.append([event for chunk in chunks for event in parser.feed(chunk)])
    for kind in ("reasoning", "content", "tool_args"):
        assert joined(results[0], kind) == joined(results[1], kind)
    return results[1]


@pytest.mark.parametrize("thinking", [False, True])
def test_text_goes_out_once_no_ending_could_make_it_markup(thinking):
    rng = random.Random(0)
    pieces = ["a", " ", "\n", "\r", "`", "<", "<b", "</", "<tool_", "<tool_call>", "</thi", "<func"]
    pieces += ["<tool_call>\n<function=ping>", "<parameter=", "</function>"]
    for _ in range(150):
        text = "".join(generators.soup(rng, 4, pieces))
        if text.count("<tool_call>\n<function=ping><parameter=") or "\n```" in "\n" + text:
            continue
        outcomes = [reference.read(text + end, TOOLS, thinking, False, "stop") for end in ENDINGS]
        certain = common_start([outcome[not thinking] for outcome in outcomes])
        sent = joined(fed(text, thinking), "reasoning" if thinking else "content")
        assert sent == certain, text


@pytest.mark.parametrize("recover", [False, True])
def test_a_string_streams_as_it_arrives(recover):
    rng = random.Random(0)
    for _ in range(200):
        value = "".join(generators.soup(rng, 8)).replace("\r", "") + "<."
        if "</parameter>" in value or "<parameter=" in value:
            continue
        events = fed(f"{OPENING}\n{value}\n", recover=recover)
        assert json.loads(joined(events, "tool_args") + '"}') == {"text": value}


@pytest.mark.parametrize(
    ("key", "value", "streamed"),
    [("note", "nu", ""), ("note", "nut", '{"note":"nut'), ("other", "Hi", '{"other":"Hi')],
)
def test_a_value_that_might_be_typed_streams_once_it_cannot_be(key, value, streamed):
    assert (
        joined(fed(f"<tool_call><function=put><parameter={key}>{value}"), "tool_args") == streamed
    )


@pytest.mark.parametrize("recover", [False, True])
@pytest.mark.parametrize("blank", ["", "\n", " \n" * 400], ids=len)
def test_call_events_come_with_the_character_that_makes_them_certain(blank, recover):
    head = f"<tool_call>{blank}<function=write>{blank}<parameter="
    text = f"{head}text>v</parameter>{blank}</function>"
    parser = OutputParser(False, TOOLS, True, recover)
    times = {e.kind: at for at, character in enumerate(text, 1) for e in parser.feed(character)}
    assert (times["tool_start"], times["tool_call"]) == (len(head), len(text))


def test_a_call_to_an_undeclared_tool_in_reasoning_does_not_wait():
    text = f"{CALL}\n<tool_call><function=fly><parameter=to>Mars"
    assert joined(fed(text, thinking=True), "reasoning") == text


def peak_memory(text, size, **options):
    chunks = [chunk.encode() for chunk in chunks_of(text, size)]
    parser = OutputParser(tools=TOOLS, **options)
    tracemalloc.start()
    try:
        for chunk in chunks:
            parser.feed(chunk.decode())
        parser.finish()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("size", [16, 4096])
@pytest.mark.parametrize("thinking", [False, True])
@pytest.mark.parametrize("unit", ["a", "`", "- ", "a `b`\n"])
def test_text_already_sent_is_not_kept(unit, thinking, size):
    assert peak_memory(unit * (200_000 // len(unit)), size, thinking=thinking) < 60_000


@pytest.mark.parametrize(
    "options", [{"thinking": True}, {"thinking": False, "recover": True, "stream_tools": True}]
)
@pytest.mark.parametrize(
    ("before", "unit", "after"),
    [(OPENING, "a", CLOSING), ("<tool_call>", " ", CALL[11:]), ("", CALL + "\n", "No.")],
)
def test_held_text_takes_at_most_three_times_its_size(before, unit, after, options):
    text = before + unit * (100_000 // len(unit)) + after
    assert peak_memory(text, 16, **options) < 3 * len(text)
