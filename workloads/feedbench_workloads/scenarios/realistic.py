"""What models really write, in the well-formed shape that every server's parser accepts."""

import json
from typing import Any

from feedbench_workloads.model import Call, Scenario
from feedbench_workloads.scenarios import agent, texts
from feedbench_workloads.scenarios.texts import Block, Dice
from feedbench_workloads.variants import Variant

# Every turn carries its tool list, so past this many turns each one makes more calls instead.
_MOST_TURNS = 256
_DISTINCT_UPDATES = 64
# How much longer an update is in qwen-xml than its arguments are in JSON.
_UPDATE_MARKUP = 205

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


def file(name: str, block: Block, size: int, variant: Variant) -> list[Scenario]:
    arguments = variant.value({"path": name, "content": texts.document(Dice(1), block, size)})
    content = variant.reword(f"I'll write `{name}` now.")
    return [Scenario([Call("write_file", arguments)], content, tools=agent.TOOLS)]


def prose(size: int, variant: Variant) -> list[Scenario]:
    answer = texts.document(Dice(2), texts.markdown, size)
    return [Scenario(content=variant.reword(answer), tools=agent.TOOLS)]


def reasoning(size: int, variant: Variant) -> list[Scenario]:
    dice = Dice(3)
    calls = agent.calls(dice, 200, variant)
    return [
        _step(calls, texts.sentence(dice), texts.document(dice, texts.paragraph, size), variant)
    ]


def typed_values(size: int, variant: Variant) -> list[Scenario]:
    dice = Dice(4)
    updates = [_update(dice) for _ in range(_DISTINCT_UPDATES)]
    sized = [(update, len(json.dumps(update.arguments)) + _UPDATE_MARKUP) for update in updates]
    calls = []
    while size > 0:
        (name, arguments), length = dice.pick(sized)
        calls.append(Call(name, variant.value(arguments)))
        size -= length
    return [Scenario(calls, tools=[_UPDATE_RECORDS])]


def agent_run(size: int, variant: Variant) -> list[Scenario]:
    dice = Dice(5)
    calls = agent.calls(dice, size, variant)
    return [
        _step(calls[first::_MOST_TURNS], texts.sentence(dice), texts.paragraph(dice), variant)
        for first in range(min(len(calls), _MOST_TURNS))
    ]


def _step(calls: list[Call], content: str, thought: str, variant: Variant) -> Scenario:
    content, thought = variant.reword(content), variant.reword(thought)
    return Scenario(calls, content, thought, agent.TOOLS, thinking=True)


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
