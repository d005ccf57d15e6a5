"""In every dialect, on what the workloads' writers produce."""

import os
import random
import re

import pytest

import callstream
from feedbench_workloads import WORKLOADS, Call, Scenario
from feedbench_workloads.dialects import DIALECTS
from parser import generators
from parser.promises import (
    TOOLS,
    check_nothing_is_lost,
    chunks_of,
    exactly,
    joined,
    one_result,
    parse,
)

ROUNDS = int(os.environ.get("CALLSTREAM_ROUNDS", "40"))


@pytest.fixture(params=DIALECTS)
def dialect(request):
    return DIALECTS[request.param]


def answer(turn):
    return exactly([turn.reasoning.split(), " ".join(turn.content).split(), turn.calls])


def reading(reasoning, content, calls):
    return exactly([reasoning.split(), content.split(), calls])


def test_every_workload_is_read_rightly(dialect):
    for workload in WORKLOADS.values():
        for turn in workload.turns(1024, dialect.name):
            options = turn.tools, turn.thinking, turn.stream_tools, turn.recover, turn.finish
            result = parse(chunks_of(turn.text, 16), *options, dialect.name)
            assert reading(*result) == answer(turn), workload.name


def test_a_written_turn_comes_back_whole(dialect):
    rng = random.Random(dialect.name)
    for _ in range(ROUNDS):
        turn = dialect.write(generators.scenario(rng, dialect, TOOLS))
        if turn.scenario.layout == "tight" and dialect.name == "qwen-xml":
            continue  # it cannot write a value with a line break at an end
        chunkings = [[turn.text], turn.text, generators.random_chunks(rng, turn.text)]
        options = {"thinking": turn.thinking, "recover": rng.random() < 0.5}
        result = one_result(turn.text, chunkings, dialect=dialect.name, **options)
        assert reading(*result) == answer(turn), turn.text


def test_a_damaged_turn_loses_nothing_however_it_is_chunked(dialect):
    rng = random.Random(dialect.name)
    for _ in range(2 * ROUNDS):
        text = "".join(generators.damaged_turn(rng, dialect, TOOLS))
        check_nothing_is_lost(
            text,
            [[text], text, generators.random_chunks(rng, text)],
            dialect=dialect.name,
            thinking=rng.random() < 0.4,
            recover=rng.random() < 0.5,
            finish=rng.choice(["stop", "length"]),
        )


def test_what_has_gone_out_does_not_depend_on_the_chunks(dialect):
    """A whole text never takes the fast path, so this shows that the fast path delays nothing."""
    rng = random.Random(dialect.name)
    for _ in range(2 * ROUNDS):
        turn = dialect.write(generators.scenario(rng, dialect, TOOLS))
        text = turn.text[: rng.randrange(len(turn.text))]
        options = turn.thinking, TOOLS, True, rng.random() < 0.5, dialect.name
        sent = set()
        for chunks in ([text], text, generators.random_chunks(rng, text)):
            parser = callstream.OutputParser(*options)
            events = [event for chunk in chunks for event in parser.feed(chunk)]
            sent.add(tuple(joined(events, kind) for kind in ("reasoning", "content", "tool_args")))
        assert len(sent) == 1, text


def test_a_cut_call_is_content(dialect):
    call = Call("put", {"note": 'a "}" b', "rows": [{"a": 1}]})
    text = dialect.write(Scenario([call])).text
    results = [
        parse([text[:end]], recover=True, finish="length", dialect=dialect.name)
        for end in range(len(text) + 1)
    ]
    whole = next(end for end, result in enumerate(results) if result[2])
    assert whole > text.rindex("]") + 1
    assert results[:whole] == [("", text[:end], []) for end in range(whole)]
    assert all(result[2] == [list(call)] for result in results[whole:])


def test_the_call_after_an_unreadable_one_is_delivered(dialect):
    calls = [Call("write", {"path": "kept", "text": "b"}), Call("read", {"path": "c"})]
    text = dialect.write(Scenario(calls)).text
    # An object loses the colon after a key; a tag gets a key that no tag can hold.
    text = re.sub('(text"?):', r"\1", text) if "{" in text else text.replace("text", "te<xt")
    _, content, delivered = one_result(text, [[text], text], dialect=dialect.name)
    assert delivered == [list(calls[1])] and "kept" in content


def test_two_calls_are_never_merged(dialect):
    whole = dialect.write(Scenario([Call("write", {"text": "cut here"})])).text
    first = whole.partition(" here")[0]
    text = first + "\n" + dialect.write(Scenario([Call("read", {"path": "c"})])).text
    _, content, calls = one_result(text, [[text], text], dialect=dialect.name)
    assert calls in ([], [["read", {"path": "c"}]]) and first.strip() in content


def test_a_string_streams_as_it_arrives(dialect):
    text = dialect.write(Scenario([Call("write", {"text": "so far, and more"})])).text
    parser = callstream.OutputParser(False, TOOLS, True, dialect=dialect.name)
    events = [event for character in text.partition(", and")[0] for event in parser.feed(character)]
    assert "".join(event.text for event in events).endswith('"so far')


def test_a_call_in_code_is_an_example(dialect):
    text = f"```\n{dialect.write(Scenario([Call('ping', {})])).text}\n```"
    assert one_result(text, [[text], text], dialect=dialect.name) == ("", text, [])


# In Harmony a call is a message of its own, and so never part of the reasoning.
@pytest.mark.parametrize("dialect", [name for name in DIALECTS if name != "harmony"], indirect=True)
def test_calls_that_end_the_reasoning_count_and_drafts_do_not(dialect):
    calls = [Call("read", {"path": "a"}), Call("ping", {})]
    written = dialect.write(Scenario(calls)).text
    options = {"dialect": dialect.name, "thinking": True}
    meant, draft = dialect.thought(f"So:\n{written}"), dialect.thought(f"So:\n{written}\nNo.")
    assert reading(*one_result(meant, [[meant], meant], **options)) == reading("So:", "", calls)
    expected = reading(f"So:\n{written}\nNo.", "", [])
    assert reading(*one_result(draft, [[draft], draft], **options)) == expected
