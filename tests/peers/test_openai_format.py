import pytest

from feedbench.worker.adapters.openai_format import Reply


def test_pieces_join_by_their_calls_index():
    reply = Reply()
    reply.add_text(reasoning="Hm.")
    reply.add_call_piece(0, "read", None)
    reply.add_call_piece(1, "stop", "{")
    reply.add_text(content="Reading.")
    reply.add_call_piece(0, None, '{"line": 1.0}')
    reply.add_call_piece(1, None, "}")
    assert reply.output() == {
        "reasoning": "Hm.",
        "content": "Reading.",
        "calls": [["read", {"line": 1.0}], ["stop", {}]],
        "streamed": ['{"line": 1.0}', "{}"],
    }


@pytest.mark.parametrize(
    "arguments",
    ["", '{"text": "cut', "{}}", "[" * 100_000, "9" * 5000],
    ids=["empty", "cut", "closed twice", "deep", "huge integer"],
)
def test_unreadable_json_stays_a_string(arguments):
    reply = Reply()
    reply.add_call("write", arguments)
    assert reply.output()["calls"] == [["write", arguments]]
