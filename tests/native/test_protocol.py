"""The harness checks what a program says, and survives whatever that is."""

import json
import os
import random

import pytest

from feedbench.errors import TargetError
from feedbench.sampling import replies
from native.reply_fuzzing import CASE, READERS, VALID, damaged

PROSE = {"workloads": ["prose"], "sizes": [256]}


def lying(statement):
    """Code that changes the `value` of each parse's reply."""
    return f"""
def line_for(operation, value):
    if operation != "load":
        {statement}
    return json.dumps(["ok", value])
"""


def test_raw_events_hash_as_a_python_parsers_output_does(measured, speaker):
    result = measured("callstream", speaker(), **PROSE)
    ours, theirs = result.behaviours
    assert (theirs.output_hash, theirs.fault) == (ours.output_hash, None)
    assert result.builds["program"].runtime == "a script"
    times = [s.values["cpu"] for s in result.samples if s.cell == theirs.cell]
    assert times == pytest.approx([1e-3, 1e-3])


def test_wrong_events_are_caught(measured, speaker):
    wrong = speaker(lying('value["events"][0][1][2] = "?"'))
    (behaviour,) = measured(wrong, **PROSE).behaviours
    assert behaviour.fault.startswith("content, character 16: expected")


def test_a_program_gets_no_turn_that_it_cannot_read(measured, speaker):
    (problem,) = measured(speaker(), dialects=["hermes"], **PROSE).problems
    assert (problem.kind, problem.message) == ("unsupported", "it does not read hermes")


def test_one_that_needs_whole_tags_gets_them(measured, speaker):
    result = measured(speaker('ABILITIES["whole_tags"] = True'), **PROSE)
    assert (result.plan.chunks, result.problems) == (["tags:16"], [])


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ('GREETING["protocol"] = 2', "it speaks protocol 2, not 1"),
        ("GREETING = 7", "breaks the protocol: Expected `object`, got `int`"),
        ("ABILITIES = {}", "missing required field `dialects`"),
        ('line_for = lambda *_: "{"', "breaks the protocol: it is no JSON"),
        (lying('value["events"] = []'), "`events` has 0 items, and the case 1 turns"),
        (lying('value["events"][0][0][0] = "text"'), "Invalid enum value 'text'"),
        (lying('value["cpu"] = [float("nan")]'), "at `$.cpu[0]`"),
        (lying("sys.exit('out of luck')"), "exited with 1: out of luck"),
    ],
)
def test_a_malformed_reply_fails_the_target_in_one_line(measured, speaker, code, words):
    (problem,) = measured(speaker(code), **PROSE).problems
    assert problem.kind == "failed"
    assert words in problem.message
    assert "\n" not in problem.message


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="needs Linux's affinities")
def test_a_process_that_the_program_did_not_start_is_left_alone(measured, speaker):
    before = os.sched_getaffinity(0)
    result = measured(speaker(f'GREETING["pid"] = {os.getpid()}'), **PROSE)
    assert (os.sched_getaffinity(0), result.problems) == (before, [])


def test_pyperfs_protocol_is_refused(feedbench, speaker):
    done = feedbench("run", speaker(), "--protocol", "pyperf", exits=2)
    assert "only parsers in Python" in done.stderr


@pytest.mark.parametrize("reader", READERS, ids=lambda reader: reader.__name__)
def test_a_damaged_reply_is_read_or_refused(reader):
    abilities, chance, refused = replies.Abilities(["qwen-xml"]), random.Random(1), 0
    assert reader(VALID, CASE, abilities)
    for _ in range(300):
        try:
            json.dumps(reader(damaged(VALID, chance), CASE, abilities), allow_nan=False)
        except TargetError:
            refused += 1
    assert 0 < refused < 300
