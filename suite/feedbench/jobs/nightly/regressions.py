"""Decides which regressions are open."""

import math
from collections.abc import Iterable

from feedbench.jobs.bisect.model import Change
from feedbench.jobs.nightly.model import Quantity, Regression


def open_regressions(
    tonight: tuple[str, str],
    carried: Iterable[Regression],
    step: Change | None,
    drift: Change | None,
    margin: float,
    quantity: Quantity = "time",
) -> list[Regression]:
    """For one case and quantity. Each of `carried` has tonight's measurement as its `now`."""
    still = [each for each in carried if not _fixed(each, margin)]
    known = {each.found.since for each in still}
    if step and step.verdict == "slower" and step.since not in known:
        return [*still, Regression("step", tonight, step, step, quantity=quantity)]
    # Against itself, as on the first night, a commit can be slower only by chance.
    if drift and drift.verdict == "slower" and not still and drift.since != tonight[1]:
        return [Regression("creep", tonight, drift, drift, quantity=quantity)]
    return still


def _fixed(regression: Regression, margin: float) -> bool:
    """A night too noisy to see the slowdown does not show that it has gone."""
    now, found = regression.now, regression.found
    if not (now and now.ratio and now.high and found.ratio) or now.verdict == "slower":
        return False
    mostly_gone = now.high < math.sqrt(found.ratio)
    return mostly_gone or (now.ratio <= 1 + margin and now.high < found.ratio)
