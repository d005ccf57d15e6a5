"""A repeat spends its budget on whether the claims hold, not on a table of its own."""

from feedbench.analysis.comparison import comparisons
from feedbench.analysis.stopping import CASE_SHARE, affordable, overdue, unsettled
from feedbench.jobs.compare.model import Place, Record, record_of
from feedbench.jobs.reproduce.claims import claims
from feedbench.result.model import Result
from feedbench.sampling.records import Cell


def open_claims(original: Record, repeat: Result) -> set[Cell]:
    """The cells to go on sampling. A plainly large change is followed up even with no claim."""
    judged = {(c.row.place, c.row.target): c for c in claims(original, record_of(repeat))}
    imprecise = unsettled(repeat)
    in_doubt = [
        each
        for each in comparisons(repeat)
        if (claim := judged.get((Place.of(each.case), each.target)))
        and (claim.outcome == "unsure" or (claim.may_be_weaker and each.after.cell in imprecise))
    ]
    share = max(CASE_SHARE, 1 / max(len(in_doubt), 1))  # the fewer are left, the more each gets
    chosen = [each for each in in_doubt if affordable(each, repeat, share)]
    return overdue(repeat) | {side.cell for each in chosen for side in (each.before, each.after)}
