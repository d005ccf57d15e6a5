"""Puts the stored nights in order, and decides which regressions are open."""

import math
from collections.abc import Iterable, Sequence

from feedbench.result.night import Change, Night, Regression


def in_order(records: Iterable[Night]) -> list[Night]:
    """Oldest first. A rerun takes the place of the job that it repeats."""
    nights: dict[tuple[str, str], dict[tuple[str, int], Night]] = {}
    for record in sorted(records, key=lambda record: record.started):
        nights.setdefault(record.key, {})[record.platform, shard_of(record)[0]] = record
    return [jobs[job] for jobs in nights.values() for job in sorted(jobs)]


def shard_of(night: Night) -> tuple[int, int]:
    return (night.shard.number, night.shard.of) if night.shard else (1, 1)


def standing(nights: Sequence[Night]) -> list[Night]:
    """The newest word from each platform and shard, even one that has since fallen silent."""
    shard_counts = {night.platform: shard_of(night)[1] for night in nights}
    newest = {
        (night.platform, shard_of(night)): night
        for night in nights
        if shard_of(night)[1] == shard_counts[night.platform]
    }
    return [newest[job] for job in sorted(newest)]


def absent(nights: Sequence[Night]) -> list[tuple[str, tuple[int, int]]]:
    """The platforms and shards that the newest night lacks."""
    current = standing(nights)
    expected = {
        (night.platform, (number, shard_of(night)[1]))
        for night in current
        for number in range(1, shard_of(night)[1] + 1)
    }
    present = {(n.platform, shard_of(n)) for n in current if n.key == nights[-1].key}
    return sorted(expected - present)


def open_regressions(
    tonight: tuple[str, str],
    carried: Iterable[Regression],
    step: Change | None,
    drift: Change | None,
    margin: float,
) -> list[Regression]:
    """One case's. Those carried from earlier nights come with tonight's measurement as `now`."""
    still = [each for each in carried if not _fixed(each, margin)]
    known = {each.found.since for each in still}
    if step and step.verdict == "slower" and step.since not in known:
        return [*still, Regression("step", tonight, step, step)]
    # Against itself, as on the first night, a commit can be slower only by chance.
    if drift and drift.verdict == "slower" and not still and drift.since != tonight[1]:
        return [Regression("creep", tonight, drift, drift)]
    return still


def _fixed(regression: Regression, margin: float) -> bool:
    """A night too noisy to see the slowdown does not show that it has gone."""
    now, found = regression.now, regression.found
    if not (now and now.ratio and now.high and found.ratio) or now.verdict == "slower":
        return False
    mostly_gone = now.high < math.sqrt(found.ratio)
    return mostly_gone or (now.ratio <= 1 + margin and now.high < found.ratio)
