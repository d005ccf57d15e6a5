"""Makes a failing input small: by its size, to one turn, by its texts, then by its cuts.

Every step keeps an input whose right answer is known, so what is left can go straight into a test.
"""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import TypeVar

from callstream import OutputParser
from feedbench.errors import InputError
from feedbench.jobs.check.trials import Outcome, Trial, attempt
from feedbench.sampling.inputs import turn_data
from feedbench.sampling.lasting import LastingWorker
from feedbench.worker.adapters.native import Native
from feedbench.worker.checking import examine_turns, pieces
from feedbench_workloads import Call, Turn
from feedbench_workloads.chunking import split

T = TypeVar("T")

_WITNESS = Native(OutputParser)


@dataclass(frozen=True)
class Example:
    turn: Turn
    chunks: list[str]


class Shrinker:
    """Holds the smallest failure so far. It stops trying at `deadline`, on the monotonic clock."""

    def __init__(
        self, worker: LastingWorker, trial: Trial, outcome: Outcome, deadline: float
    ) -> None:
        self.outcome = outcome
        self._worker = worker
        self._trial = trial
        self._deadline = deadline

    def shrink(self) -> Example | None:
        """None if it takes several turns to fail."""
        self._shrink_size()
        whole = self._trial
        turns = sorted(whole.turns(), key=lambda turn: len(turn.text))
        if len(turns) > 1 and not any(self._fails(whole.of(turn)) for turn in turns):
            return None
        texts = set(filter(None, _answer_texts(self._turn)))
        for text in sorted(texts, key=lambda text: (-len(text), text)):
            if self._in_time():
                self._shrink_text(text)
        return Example(self._turn, self._fewest_chunks())

    def _in_time(self) -> bool:
        return time.monotonic() < self._deadline

    @property
    def _turn(self) -> Turn:
        return self._trial.turns()[0]

    def _shrink_size(self) -> None:
        passing = 0
        while (failing := self._trial.size) - passing > 1:
            size = (passing + failing) // 2 if passing else 1
            if not self._fails(self._trial._replace(size=size)):
                passing = size

    def _shrink_text(self, text: str) -> None:
        turn, trial = self._turn, self._trial
        # Whole words only, or a value of one letter would be found inside the tags too.
        around = re.split(rf"(?<!\w){re.escape(text)}(?!\w)", turn.text)

        def fails_with(characters: Sequence[str]) -> bool:
            shorter = "".join(characters)
            edited = replace(_with_answer(turn, text, shorter), text=shorter.join(around))
            return _is_sound(edited) and self._fails(trial.of(edited))

        if len(around) > 1:
            self._reduce(text, fails_with)

    def _fewest_chunks(self) -> list[str]:
        text = self._turn.text
        cuts = list(accumulate(map(len, split(text, self._trial.chunk))))[:-1]
        kept = self._reduce(cuts, lambda fewer: self._fails(self._trial, list(fewer)))
        return pieces(text, kept)

    def _reduce(self, items: Sequence[T], fails: Callable[[Sequence[T]], bool]) -> list[T]:
        """Drop ever shorter runs of the items, wherever the failure survives that."""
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

    def _fails(self, trial: Trial, cuts: list[int] | None = None) -> bool:
        """Whether this fails in the same way; if so, it is the new smallest."""
        if not self._in_time():
            return False
        try:
            given = trial.input(self._worker.workspace)
        except InputError:  # a user's workload need not have every size
            return False
        outcome = attempt(self._worker, given, cuts)
        given.file.unlink()
        if _symptom(outcome) != _symptom(self.outcome):
            return False
        self._trial, self.outcome = trial, outcome
        return True


def _symptom(outcome: Outcome) -> tuple[str, str]:
    """A message's first word is the exception, or the part of the output that differs."""
    return outcome.verdict, re.split(r"\W", outcome.message, maxsplit=1)[0]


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


def _is_sound(turn: Turn) -> bool:
    """An edit can change what the text means, say by closing a fence; callstream must agree."""
    return examine_turns(_WITNESS, [turn_data(turn, "whole")])["difference"] is None
