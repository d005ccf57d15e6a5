"""The two built-ins that are the harness's known answer."""

import json
import random

import pytest

from feedbench.targets.rescan_cursor import Cursor, Rescan

PIECES = ["a", "bc ", "\n", '"', "\\", "é", "<", "</tool_call>", "</parameter>x", "</function>"]


def call(name, arguments, gap=""):
    body = "".join(f"<parameter={k}>{gap}{v}{gap}</parameter>{gap}" for k, v in arguments.items())
    return f"<tool_call>{gap}<function={name}>{gap}{body}</function>{gap}</tool_call>"


def without_ids(events):
    return [(e.kind, e.text, e.call and (e.call.name, e.call.arguments)) for e in events]


class CountingCursor(Cursor):
    walks = 0

    def _walk(self):
        self.walks += 1
        return super()._walk()


@pytest.mark.parametrize("recover", [False, True])
@pytest.mark.parametrize("stream_tools", [False, True])
@pytest.mark.parametrize("seed", range(25))
def test_they_agree_after_every_fragment_and_are_right(seed, stream_tools, recover):
    rng = random.Random(seed)
    written = [
        {
            key: f"[{''.join(rng.choices(PIECES, k=8))}]"
            for key in rng.sample("xyz", rng.randrange(4))
        }
        for _ in range(3)
    ]
    text = "".join(
        f"a < {n}" + call("f", each, rng.choice(["", "\n"])) for n, each in enumerate(written)
    )
    rescan, cursor = (cls(stream_tools=stream_tools, recover=recover) for cls in (Rescan, Cursor))
    events = []
    while text:
        cut = rng.randrange(1, 20)
        fragment, text = text[:cut], text[cut:]
        new = rescan.feed(fragment)
        assert without_ids(cursor.feed(fragment)) == without_ids(new)
        events += new
    assert rescan.finish() == cursor.finish() == []
    assert [e.call.arguments for e in events if e.kind == "tool_call"] == written
    assert "".join(e.text for e in events if e.kind == "content") == "a < 0a < 1a < 2"
    streamed = "".join(e.text for e in events if e.kind == "tool_args")
    compact = "".join(json.dumps(each, separators=(",", ":")) for each in written)
    assert streamed == (compact if stream_tools else "")


def test_cursor_does_not_walk_until_a_closer_is_whole():
    cursor, text = CountingCursor(), call("f", {"x": "a" * 100})
    assert [event for character in text[:-1] for event in cursor.feed(character)] == []
    assert cursor.walks == 0
    assert [event.kind for event in cursor.feed(text[-1])] == ["tool_call"]
    assert cursor.walks == 1


def test_cursor_walks_on_after_a_literal_closer_and_starts_afresh_with_the_next_call():
    cursor, first = CountingCursor(), call("f", {"x": "</tool_call>" + "a" * 50})
    for character in first:
        cursor.feed(character)
    assert cursor.walks == len(first.partition("</tool_call>")[2]) + 1
    cursor.walks = 0
    for character in call("f", {"x": "a" * 50}):
        cursor.feed(character)
    assert cursor.walks == 1


def test_cursor_always_walks_with_recover():
    cursor = CountingCursor(recover=True)
    for fragment in ("<tool_call>", "<function=f>", "<parameter=x>", "a"):
        cursor.feed(fragment)
    assert cursor.walks == 4


@pytest.mark.parametrize("parser", [Rescan(), Cursor()])
def test_a_cut_call_comes_back_as_content(parser):
    text = "Hi<tool_call><function=f><parameter=x>a"
    assert "".join(event.text for event in parser.feed(text) + parser.finish("length")) == text
