"""What a table's verdicts add up to."""

from feedbench.analysis.comparison import comparisons, timings
from feedbench.errors import Exit
from feedbench.result.model import Result
from feedbench.sampling.quantities import asked_for


def exit_code(result: Result, fail_on_slower: bool = False) -> Exit:
    """A run that compared nothing is never a pass."""
    if not result.candidates:
        return _of_one_target(result)
    found = comparisons(result)
    verdicts = {each.verdict for each in found if not each.unavailable}
    if verdicts & {"wrong", "failed"}:
        return Exit.TARGET_FAILED
    if fail_on_slower and (verdicts & {"slower", "lost"} or _worse_in_a_column(result)):
        return Exit.GATE_TRIPPED
    if "fixed" in verdicts or any(each.estimate for each in found):
        return Exit.DONE
    return Exit.GATE_TRIPPED if "lost" in verdicts else _nothing_measured(result)


def _worse_in_a_column(result: Result) -> bool:
    quantities = asked_for(result.plan.columns)
    return any(each.verdict == "slower" for q in quantities for each in comparisons(result, q.name))


def _of_one_target(result: Result) -> Exit:
    """Wrong output fails only the user's own work, not a published version."""
    found, target = timings(result).values(), result.baseline
    if any(problem.kind != "unsupported" for problem in result.problems):
        return Exit.TARGET_FAILED
    if any(each.fault for each in found) and not target.is_published:
        return Exit.TARGET_FAILED
    return Exit.DONE if any(each.by_round for each in found) else _nothing_measured(result)


def _nothing_measured(result: Result) -> Exit:
    failed = any(problem.kind != "unsupported" for problem in result.problems)
    return Exit.TARGET_FAILED if failed else Exit.BAD_INPUT
