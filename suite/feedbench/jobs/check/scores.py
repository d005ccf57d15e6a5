"""What each target made of a corpus, in numbers. Turns are weighted by each row's count."""

from collections.abc import Iterable
from dataclasses import dataclass

from feedbench.jobs.check.model import AS_INTENDED, CHANGED, RAISED, WRONG_CALL, Check, Replay


@dataclass(frozen=True)
class Score:
    target: str
    turns: int  # these two count what has a label
    shapes: int
    as_intended: int | None = None
    shapes_as_intended: int | None = None
    wrong_calls: int | None = None
    raised: int | None = None
    fixed: int | None = None  # these two against the baseline, as `changed` is
    broke: int | None = None
    problem: str | None = None
    unlabelled: int = 0
    changed: int | None = None


def scores(check: Check) -> list[Score]:
    return [_score(check, replay, check.replays[0]) for replay in check.replays]


def _score(check: Check, replay: Replay, baseline: Replay) -> Score:
    def turns(chosen: Iterable[bool]) -> int:
        return sum(row.weight for row, counts in zip(check.rows, chosen, strict=True) if counts)

    labelled = [row.is_labelled for row in check.rows]
    totals = replay.target, turns(labelled), sum(labelled)
    unlabelled = turns(not each for each in labelled)
    if not replay.readings:
        problem = replay.fault.message if replay.fault else None
        return Score(*totals, problem=problem, unlabelled=unlabelled)
    right = [reading == AS_INTENDED for reading in replay.readings]
    fixed = broke = changed = None
    if baseline is not replay and baseline.readings:
        pairs = list(zip(baseline.readings, right, strict=True))
        fixed = turns(now and before != AS_INTENDED for before, now in pairs)
        broke = turns(before == AS_INTENDED and not now for before, now in pairs)
        changed = turns(reading == CHANGED for reading in replay.readings)
    return Score(
        *totals,
        as_intended=turns(right),
        shapes_as_intended=sum(right),
        wrong_calls=turns(reading == WRONG_CALL for reading in replay.readings),
        raised=turns(reading.startswith(RAISED) for reading in replay.readings),
        fixed=fixed,
        broke=broke,
        unlabelled=unlabelled,
        changed=changed,
    )
