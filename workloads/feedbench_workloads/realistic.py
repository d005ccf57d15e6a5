"""What models really write, in the well-formed shape that every server's parser accepts."""

from functools import partial
from typing import Any

from feedbench_workloads import agent, texts
from feedbench_workloads.markup import spaced_call
from feedbench_workloads.model import Call, Turn, Workload
from feedbench_workloads.texts import Block, Dice

# Every turn carries its tool list, so past this many turns each one makes more calls instead.
_MOST_TURNS = 256
_DISTINCT_UPDATES = 64

_UPDATE_RECORDS = {
    "name": "update_records",
    "parameters": {
        "type": "object",
        "properties": {
            "table": {"type": "string"},
            "version": {"type": "string"},
            "limit": {"type": "integer"},
            "threshold": {"type": "number"},
            "dry_run": {"type": "boolean"},
            "where": {"type": "object"},
            "records": {"type": "array", "items": {"type": "object"}},
        },
    },
}


def _turn(calls: list[Call], content: str, reasoning: str = "") -> Turn:
    """Reasoning if there is any, a few words, then the calls."""
    thought = f"{reasoning}\n</think>\n\n" if reasoning else ""
    return Turn(
        f"{thought}{content}\n\n" + "\n".join(map(spaced_call, calls)),
        calls=calls,
        content=[content],
        reasoning=f"{reasoning}\n" if reasoning else "",
        tools=agent.TOOLS,
        thinking=bool(reasoning),
        stream_tools=True,
    )


def _file(name: str, block: Block, size: int) -> list[Turn]:
    call = Call("write_file", {"path": name, "content": texts.document(Dice(1), block, size)})
    return [_turn([call], f"I'll write `{name}` now.")]


def _prose(size: int) -> list[Turn]:
    answer = texts.document(Dice(2), texts.markdown, size)
    return [Turn(answer, content=[answer], tools=agent.TOOLS, stream_tools=True)]


def _reasoning(size: int) -> list[Turn]:
    dice = Dice(3)
    calls = agent.calls(dice, 200)
    return [_turn(calls, texts.sentence(dice), texts.document(dice, texts.paragraph, size))]


def _record(dice: Dice) -> dict[str, Any]:
    return {
        "id": dice.below(100_000),
        "note": texts.sentence(dice),
        "tags": [texts.noun(dice) for _ in range(dice.below(4))],
        "owner": dice.pick((None, {"name": texts.noun(dice), "active": True})),
    }


def _update(dice: Dice) -> Call:
    arguments = {
        "table": texts.noun(dice),
        "version": f"{dice.below(9)}.10",  # looks like a number, and must stay text
        "limit": dice.below(1000) - 1,
        "threshold": dice.below(100) + 0.25,
        "dry_run": dice.pick((True, False)),
        "where": {"any": [{texts.noun(dice): {"above": dice.below(50)}}, {"deleted": False}]},
        "records": [_record(dice) for _ in range(1 + dice.below(8))],
    }
    return Call("update_records", arguments)


def _typed_values(size: int) -> list[Turn]:
    dice = Dice(4)
    updates = [(call, spaced_call(call)) for call in map(_update, [dice] * _DISTINCT_UPDATES)]
    chosen = []
    while size > 0:
        chosen.append(dice.pick(updates))
        size -= len(chosen[-1][1])
    text = "\n".join(written for _, written in chosen)
    calls = [call for call, _ in chosen]
    return [Turn(text, calls=calls, tools=[_UPDATE_RECORDS], stream_tools=True)]


def _agent(size: int) -> list[Turn]:
    dice = Dice(5)
    calls = agent.calls(dice, size)
    return [
        _turn(calls[first::_MOST_TURNS], texts.sentence(dice), texts.paragraph(dice))
        for first in range(min(len(calls), _MOST_TURNS))
    ]


_workload = partial(Workload, group="realistic")

REALISTIC = [
    _workload(
        "source-code",
        partial(_file, "src/orders.py", texts.code),
        "a Python file as an argument, with quotes, backslashes and indentation",
    ),
    _workload(
        "html",
        partial(_file, "site/index.html", texts.html),
        "an HTML page as an argument, full of tags that are not the format's",
    ),
    _workload(
        "non-ascii",
        partial(_file, "locale/messages.txt", texts.non_ascii),
        "an argument in many scripts, with emoji and combining marks",
    ),
    _workload("prose", _prose, "a Markdown answer with lists, fences and inline code; no call"),
    _workload("reasoning", _reasoning, "long reasoning, then a sentence and a small call"),
    _workload("typed-values", _typed_values, "calls with numbers, booleans and nested JSON"),
    _workload("agent", _agent, "an agent's turns, with 24 tools and calls of real sizes"),
]
