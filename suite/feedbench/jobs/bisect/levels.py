"""Each measured commit's figure relative to GOOD's, from all the measurements together."""

import math
from collections.abc import Iterator

import numpy as np

from feedbench.jobs.bisect.goal import Goal, asked_name
from feedbench.jobs.bisect.model import Bisection, Trail

# The weight of a figure that is compared across measurements, between which the machine varied.
_UNPAIRED_WEIGHT = 0.1
_OVERALL_ROUNDS = 4  # the weight of GOOD against BAD: the fewest rounds that give a verdict


def levels(found: Bisection, trail: Trail) -> dict[str, float]:
    """A least-squares fit, so that a commit's hasty first placement gives way to later ones."""
    ratios = list(_ratios(found, trail))
    commits = list(dict.fromkeys(commit for pair, _, _ in ratios for commit in pair))
    if not commits:
        return {}
    steps = np.zeros((len(ratios), len(commits)))
    for row, ((before, after), _, weight) in zip(steps, ratios, strict=True):
        row[commits.index(before)] -= weight
        row[commits.index(after)] += weight
    logs = np.linalg.lstsq(steps, [math.log(ratio) * weight for _, ratio, weight in ratios])[0]
    logs -= logs[commits.index(found.good)]
    return {
        c: math.exp(log) for c, log in zip(commits, logs, strict=True) if c not in trail.skipped
    }


def shares(found: Bisection, trail: Trail) -> list[float | None]:
    """Each culprit's part of what was lost or won between the ends."""
    level, sign = levels(found, trail), -1 if found.goal is Goal.FASTER else 1
    whole = level.get(found.bad, 1) - 1
    return [
        level[each.change.since] * math.expm1(sign * each.amount) / whole
        if whole and each.change.since in level
        else None
        for each in trail.culprits
    ]


def verdicts(found: Bisection, trail: Trail) -> dict[str, str]:
    """For a goal that is not measured: which of the commits tried show it."""
    goal, bad = found.goal, {found.bad}
    if goal.is_measured:
        return {}
    for result in found.measurements_of(trail):
        shown = [each for each in goal.shown_in(result) if asked_name(each.case) == trail.case.name]
        bad |= {each.target for each in shown}
    tried = (commit for commit in found.tried_on(trail) if commit not in trail.skipped)
    return {commit: goal.value if commit in bad else "as before" for commit in tried}


def _ratios(found: Bisection, trail: Trail) -> Iterator[tuple[tuple[str, str], float, float]]:
    """Two commits, the second's figure over the first's, and the weight of that evidence."""
    goal, overall = found.goal, trail.overall
    if not (goal.is_measured and overall.ratio and overall.before):
        return
    yield (found.good, found.bad), overall.ratio, math.sqrt(_OVERALL_ROUNDS)
    for result in found.measurements_of(trail):
        for each in goal.comparisons(result):
            if each.estimate and asked_name(each.case) == trail.case.name:
                pair = each.before.target, each.target
                yield pair, each.estimate.ratio, math.sqrt(len(each.log_ratios))
        for commit, figure in goal.figures(result, trail.case).items():
            yield (found.good, commit), figure / overall.before, _UNPAIRED_WEIGHT
