"""Makes a scenario smaller, part by part. A dialect can write every step."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from feedbench_workloads.model import Call, Scenario

#: Given items and a test of a selection, returns the fewest that it finds to pass the test.
Reduce = Callable[[Sequence[Any], Callable[[Sequence[Any]], bool]], Sequence[Any]]
Test = Callable[[Any], bool]


def shrink(scenario: Scenario, fails: Callable[[Scenario], bool], reduce: Reduce) -> Scenario:
    """Fewer calls, then less of each call, the content and the reasoning, while it still fails.

    Dropping characters can make markup of what was text, so `fails` must not trust the answer
    of a scenario that a right parser reads otherwise.
    """
    calls = list(reduce(scenario.calls, lambda fewer: fails(replace(scenario, calls=fewer))))
    scenario = replace(scenario, calls=calls)
    if scenario.thinking and fails(plain := replace(scenario, thinking=False, reasoning="")):
        scenario = plain

    def edited(parts: Sequence[Any]) -> Scenario:
        *arguments, content, reasoning = parts
        smaller = [Call(call.name, each) for call, each in zip(calls, arguments, strict=True)]
        return replace(scenario, calls=smaller, content=content, reasoning=reasoning)

    parts = [*(call.arguments for call in calls), scenario.content, scenario.reasoning]
    return edited(_shrink_each(parts, lambda smaller: fails(edited(smaller)), reduce))


def _shrink_value(value: Any, fails: Test, reduce: Reduce) -> Any:
    match value:
        case str():
            return "".join(reduce(value, lambda fewer: fails("".join(fewer))))
        case list():
            return _shrink_each(reduce(value, lambda fewer: fails(list(fewer))), fails, reduce)
        case dict():
            kept = dict(reduce(list(value.items()), lambda fewer: fails(dict(fewer))))

            def keyed(values: Sequence[Any]) -> dict[str, Any]:
                return dict(zip(kept, values, strict=True))

            return keyed(_shrink_each(list(kept.values()), lambda new: fails(keyed(new)), reduce))
    return value


def _shrink_each(values: Sequence[Any], fails: Test, reduce: Reduce) -> list[Any]:
    kept = list(values)
    for place, value in enumerate(values):

        def fails_with(smaller: Any, place: int = place) -> bool:
            return fails([*kept[:place], smaller, *kept[place + 1 :]])

        kept[place] = _shrink_value(value, fails_with, reduce)
    return kept
