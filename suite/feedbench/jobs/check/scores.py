"""What each target made of a corpus, in numbers. Turns are weighted by each row's count."""

from collections.abc import Iterable
from dataclasses import dataclass

from feedbench.jobs.check.job import Check
from feedbench.jobs.check.replay import AS_INTENDED, WRONG_CALL, Replay, has_raised
from feedbench.sampling.corpus import Corpus


@dataclass(frozen=True)
class Score:
    target: str
    turns: int
    shapes: int
    as_intended: int | None = None
    shapes_as_intended: int | None = None
    wrong_calls: int | None = None
    raised: int | None = None
    fixed: int | None = None  # these two against the baseline
    broke: int | None = None
    problem: str | None = None


def scores(check: Check) -> list[Score]:
    replays, corpus = check.replays, check.corpus
    return [_score(corpus, replay, replays[0]) for replay in replays] if corpus else []


def _score(corpus: Corpus, replay: Replay, baseline: Replay) -> Score:
    def turns(chosen: Iterable[bool]) -> int:
        return sum(row.weight for row, counts in zip(corpus.rows, chosen, strict=True) if counts)

    totals = replay.target, sum(row.weight for row in corpus.rows), len(corpus.rows)
    if replay.problem:
        return Score(*totals, problem=str(replay.problem))
    right = [reading == AS_INTENDED for reading in replay.readings]
    fixed = broke = None
    if baseline is not replay and not baseline.problem:
        pairs = list(zip(baseline.readings, right, strict=True))
        fixed = turns(now and before != AS_INTENDED for before, now in pairs)
        broke = turns(before == AS_INTENDED and not now for before, now in pairs)
    return Score(
        *totals,
        as_intended=turns(right),
        shapes_as_intended=sum(right),
        wrong_calls=turns(reading == WRONG_CALL for reading in replay.readings),
        raised=turns(map(has_raised, replay.readings)),
        fixed=fixed,
        broke=broke,
    )
