"""Makes a failing input small: by its size, to one turn, by its scenario, then by its cuts.

Every step keeps an input whose right answer is known, so what is left can go straight into a test.
"""

import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any, TypeVar

import msgspec

from callstream import OutputParser
from feedbench.errors import InputError
from feedbench.jobs.check.model import Example, Feeding
from feedbench.jobs.check.trials import Attempt, attempt, fed_turns, trial_input
from feedbench.sampling.case_files import CUTS, Cutting
from feedbench.sampling.inputs import Input, Wanted
from feedbench.sampling.runner import TargetRunner
from feedbench.worker.adapters.entry import EntryAdapter
from feedbench.worker.inspection import inspected
from feedbench_workloads import Call, Scenario, Turn
from feedbench_workloads.dialects import DIALECTS
from feedbench_workloads.scenarios.shrinking import shrink

T = TypeVar("T")

SHRINK_SECONDS = 5

_WITNESS = EntryAdapter(OutputParser)


class Shrinker:
    """Holds the smallest failure so far."""

    def __init__(
        self, runner: TargetRunner, wanted: Wanted, feeding: Feeding, failure: Attempt
    ) -> None:
        self.failure = failure
        self._runner, self._wanted, self._feeding = runner, wanted, feeding
        self._turns = fed_turns(wanted, feeding)
        self._dialect = DIALECTS[wanted.dialect]
        # A failure that took longer than all the time for shrinking, such as a hang, is left.
        self._deadline = time.monotonic() + SHRINK_SECONDS - failure.seconds

    def shrink(self) -> Example | None:
        """None if it takes several turns to fail."""
        self._shrink_size()
        turns = sorted(self._turns, key=lambda turn: len(turn.text))
        if len(turns) > 1 and not any(self._fails(self._feeding, [turn]) for turn in turns):
            return None
        if scenario := self._turns[0].scenario:
            shrink(scenario, self._fails_as_written, self._reduce)
        else:
            texts = set(filter(None, _answer_texts(self._turns[0])))
            for text in sorted(texts, key=lambda text: (-len(text), text)):
                if self._in_time():
                    self._shrink_text(text)
        if self._feeding.chunk != "complete":  # that is an entry point of its own, with no cuts
            self._reduce(list(accumulate(map(len, self._chunks())))[:-1], self._fails_cut_at)
        turn = self._turns[0]
        fields = vars(turn) | {"chunks": self._chunks(), "content": list(_passages(turn))}
        fields |= {"tools": list(map(dict, turn.tools)), "calls": list(map(tuple, turn.calls))}
        return msgspec.convert(fields, Example)

    def _in_time(self) -> bool:
        return time.monotonic() < self._deadline

    def _chunks(self) -> list[str]:
        return Cutting(self._feeding.chunk, self._wanted.tokenizer).cut(self._turns[0])[0]

    def _shrink_size(self) -> None:
        passing = 0
        while (failing := self._feeding.size) - passing > 1:
            size = (passing + failing) // 2 if passing else 1
            if not self._fails(msgspec.structs.replace(self._feeding, size=size)):
                passing = size

    def _fails_as_written(self, scenario: Scenario) -> bool:
        streams = self._turns[0].stream_tools
        turn = self._dialect.write(replace(scenario, stream_tools=streams))
        return bool(turn.text) and self._fails(self._feeding, [turn], edited=True)

    def _shrink_text(self, text: str) -> None:
        """For a turn with no scenario: make the same edit to its text and to its answer."""
        turn = self._turns[0]
        # Whole words outside markers only, or a short value would be found in the markup too.
        value = rf"(?<!\w)(?P<value>{re.escape(text)})(?!\w)"
        places = re.finditer(f"{value}|{self._dialect.tag_pattern}", turn.text)
        spans = [match.span() for match in places if match["value"]]
        edges = [0, *(edge for span in spans for edge in span), len(turn.text)]
        around = [turn.text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)]

        def fails_with(parts: Sequence[str]) -> bool:
            shorter = "".join(parts)
            smaller = replace(_with_answer(turn, text, shorter), text=shorter.join(around))
            return self._fails(self._feeding, [smaller], edited=True)

        if spans:
            self._reduce(text, fails_with)

    def _fails_cut_at(self, cuts: Sequence[int]) -> bool:
        chunk = CUTS + ",".join(map(str, cuts))
        return self._fails(msgspec.structs.replace(self._feeding, chunk=chunk), self._turns)

    def _reduce(self, items: Sequence[Any], fails: Callable[[Sequence[Any]], bool]) -> list[Any]:
        """Drop ever shorter runs of the items, wherever the failure survives that."""
        if isinstance(items, str):  # a marker goes whole or stays whole
            items = re.findall(f"(?s){self._dialect.tag_pattern}|.", items)
        kept, run = list(items), len(items)
        while run:
            start = 0
            while start < len(kept) and self._in_time():
                if fails(fewer := kept[:start] + kept[start + run :]):
                    kept = fewer
                else:
                    start += run
            run = (run + 1) // 2 if run > 1 else 0
        return kept

    def _fails(self, feeding: Feeding, turns: Sequence[Turn] = (), edited: bool = False) -> bool:
        """Whether this fails in the same way; if so, it is the new smallest."""
        if not self._in_time():
            return False
        try:
            input_ = trial_input(self._runner.workspace, self._wanted, feeding, turns)
        except InputError:  # a user's workload need not have every size
            return False
        found = attempt(self._runner, input_) if not edited or _is_sound(input_) else None
        input_.discard()
        known = self.failure
        if not found or (found.verdict, found.symptom) != (known.verdict, known.symptom):
            return False
        self.failure, self._feeding = found, feeding
        self._turns = list(turns) or fed_turns(self._wanted, feeding)
        return True


def _answer_texts(turn: Turn) -> Iterator[str]:
    yield turn.reasoning
    yield from _passages(turn)
    for call in turn.calls:
        yield from (value for value in call[1].values() if isinstance(value, str))


def _passages(turn: Turn) -> Sequence[str]:
    return [turn.content] if isinstance(turn.content, str) else turn.content


def _with_answer(turn: Turn, old: str, new: str) -> Turn:
    def edited(value: T) -> T | str:
        return new if value == old else value

    return replace(
        turn,
        reasoning=edited(turn.reasoning),
        content=list(map(edited, _passages(turn))),
        calls=[
            Call(name, {k: edited(v) for k, v in values.items()}) for name, values in turn.calls
        ],
    )


def _is_sound(input_: Input) -> bool:
    """An edit can change what the text means, say by closing a fence; callstream must agree."""
    case = json.loads(input_.published.path.read_bytes())
    return inspected(_WITNESS, case)["checked"]["fault"] is None
