"""The rules by which an output counts as right."""

import pytest

from feedbench.worker.answers import digest, expected, first_difference, observed

ANSWER = {
    "reasoning": "Hm.\n",
    "content": ["One  two.", "End."],
    "calls": [["f", {"a": 1, "b": "é"}]],
}
RIGHT = {
    "reasoning": "Hm.\n",
    "content": "One  two.End.",
    "calls": [["f", {"a": 1, "b": "é"}]],
    "streamed": ['{"a":1,"b":"\\u00e9"}'],
}


def difference(answer=ANSWER, **changes):
    want, got = expected(answer), observed(RIGHT | changes, answer)
    found = first_difference(want, got)
    assert (digest(want) == digest(got)) == (found is None)
    return found


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"content": "\n\nOne  two.\n\n\nEnd.\n"},
        {"reasoning": "\nHm."},
        {"streamed": ['{"b": "é", "a": 1}']},
    ],
)
def test_what_right_parsers_may_differ_on(changes):
    assert difference(**changes) is None


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"content": "One two.End."}, "content, character 4: expected 'One  two.End.', got 'One "),
        ({"content": "One  two.End.!"}, "content, character 13"),
        ({"reasoning": ""}, "reasoning, character 0"),
        ({"calls": [], "streamed": []}, "calls: expected 1, got 0"),
        ({"calls": [["g", {"a": 1, "b": "é"}]]}, "calls[0][0], character 0"),
        ({"calls": [["f", {"a": 1.0, "b": "é"}]]}, "calls[0][1].a: expected 1, got 1.0"),
        ({"calls": [["f", {"a": True, "b": "é"}]]}, "calls[0][1].a: expected 1, got True"),
        ({"calls": [["f", {"a": 1, "b": "é "}]]}, "calls[0][1].b, character 1"),
        ({"streamed": ['{"a":1,"b":"é"']}, "got 'not JSON: "),
        ({"streamed": ['{"a":2,"b":"é"}']}, "streamed[0].a: expected 1, got 2"),
    ],
)
def test_what_is_wrong(changes, message):
    assert message in difference(**changes)


def test_whitespace_counts_where_there_is_no_call_or_reasoning():
    prose = {"reasoning": "", "content": ["Hi.\n"], "calls": []}
    assert "character 3" in difference(prose, content="Hi.", reasoning="", calls=[], streamed=[])
