"""Checks a plan's workloads and its corpus."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from feedbench.errors import InputError
from feedbench.jobs.check.crew import Crew
from feedbench.jobs.check.model import Check, RecordedRow
from feedbench.jobs.check.replay import replay_corpus
from feedbench.jobs.check.workloads import WorkloadCheck
from feedbench.jobs.judging import known_builds
from feedbench.progress import Progress
from feedbench.sampling.case_files import Cutting
from feedbench.sampling.corpus import Row, read_corpus
from feedbench.sampling.planning import check_limits, planned_cases, public_plan, settled
from feedbench.sampling.records import Plan
from feedbench.sampling.selection import select_dialects
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace


def check_outputs(
    workspace: Workspace,
    plan: Plan,
    targets: Sequence[Target],
    *,
    on_start: Callable[[], object] = lambda: None,
    keep: Callable[[Check], None] = lambda _: None,
    progress: Progress | None = None,
) -> Check:
    """Heeds the plan's chunks only if it has any.

    `on_start` is called once the plan is known to be good, and `keep` after each workload.
    """
    progress = progress or Progress()
    rows = _recorded_rows(plan, targets)
    usual = settled(workspace, plan, targets)
    for chunk in usual.chunks:
        check_limits(max(plan.sizes), chunk)
    workloads = planned_cases(replace(usual, sizes=usual.sizes[:1], chunks=usual.chunks[:1]))
    check = Check(
        plan=public_plan(replace(usual, chunks=plan.chunks)),
        usual_chunks=usual.chunks,
        targets=[target.identity for target in targets],
    )
    on_start()
    labels = ", ".join(target.label for target in targets)
    progress.stage(f"Checking {labels}", steps=len(workloads) + bool(rows))
    hangs: Counter[str] = Counter()
    with Crew(workspace, targets, plan.limits) as crew:
        for wanted in workloads:
            check.outcomes += WorkloadCheck(crew, wanted, hangs).run(plan, usual.chunks)
            unknown = [
                runner for label, runner in crew.runners.items() if label not in check.builds
            ]
            check.builds |= known_builds(unknown)
            keep(check)
            progress.step()
        if rows:
            cuttings = [Cutting(chunk, plan.tokenizer) for chunk in usual.chunks]
            check.replays = replay_corpus(crew, rows, cuttings)
            check.rows = [RecordedRow(r.line, r.id, r.weight, r.is_labelled) for r in rows]
        check.builds |= known_builds(list(crew.runners.values()))
    check.complete = True
    return check


def _recorded_rows(plan: Plan, targets: Sequence[Target]) -> list[Row]:
    if not plan.corpus:
        return []
    rows = read_corpus(Path(plan.corpus), select_dialects(plan.dialects)).rows
    if len(targets) == 1 and not any(row.is_labelled for row in rows):
        raise InputError(
            f"no row of {plan.corpus} has a label in the field `calls`, so there is nothing to"
            " score; name two targets to compare their outputs"
        )
    return rows
