"""A whole night, from the history so far to the record that it gains."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from feedbench.analysis.nights import in_order
from feedbench.errors import InputError
from feedbench.jobs.bisect.job import commit_of
from feedbench.jobs.history.folder import History
from feedbench.jobs.nightly import checks
from feedbench.jobs.nightly.past import Commits, Past
from feedbench.jobs.nightly.timing import TONIGHT, Bench, Timings
from feedbench.report.command import reproducing_command
from feedbench.report.facts import facts
from feedbench.result.folder import claim_folder
from feedbench.result.night import Growth, Night
from feedbench.sampling.planning import planned_inputs
from feedbench.sampling.records import Plan
from feedbench.targets.git import Repository
from feedbench.targets.spec import Spec
from feedbench.targets.workspace import Workspace


@dataclass(frozen=True)
class Request:
    name: str | None  # None: today's date
    platform: str
    anchor: str | None  # None: as it was
    remote: str
    spec: Spec
    plan: Plan
    scaling: Plan | None
    fail_on_superlinear: bool
    out: Path | None


def run_night(
    repository: Repository, history: History, request: Request, tell: Callable[[str], None]
) -> tuple[Night, Path]:
    """Measures HEAD. The caller adds the night to the history."""
    if repository.shallow:
        raise InputError(
            "this clone is shallow, and a night needs the commits of earlier ones; check out with"
            " fetch-depth: 0, or run: git fetch --unshallow"
        )
    started = datetime.now(UTC).isoformat(timespec="milliseconds")
    commit = commit_of(repository, "HEAD")
    pinned = None if request.anchor is None else commit_of(repository, request.anchor)
    key = request.name or started[:10], commit
    with Workspace() as workspace:
        commits = Commits(repository, request.remote, request.spec, workspace)
        tonight = commits.target(commit)
        past = Past(in_order(history.read()), key, request.platform, commits, pinned)
        plan, inputs = planned_inputs(
            workspace, request.plan, [commits.target(past.anchor), tonight]
        )
        folder = claim_folder(request.out, "nightly")
        bench = Bench(workspace, commits, key, request.plan, folder, tell, past.notes)

        timings = Timings(bench, past, plan, inputs)
        rows = timings.rows()
        failures = [*checks.timing_failures(bench, timings), *checks.output_failures(bench)]
        growth: list[Growth] = []
        if request.scaling:
            strict = request.fail_on_superlinear
            growth, more = checks.scaling(bench, request.scaling, past.anchor, strict)
            failures += more

    described, anchor = commits.described([commit, past.anchor])
    night = Night(
        name=key[0],
        started=started,
        platform=request.platform,
        shard=plan.shard,
        commit=described,
        anchor=anchor,
        pin=past.pin,
        margin=plan.margin,
        rows=rows,
        growth=growth,
        faults=checks.as_faults(failures),
        notes=list(dict.fromkeys([*bench.notes, *_untimed(timings)])),
        facts=list(_facts(timings, past.anchor, growth)),
    )
    return night, folder


def _untimed(timings: Timings) -> Iterator[str]:
    """Why a cell is empty, where that is no fault of tonight's commit."""
    for commit, result in timings.results.items():
        workloads = {case.name: case.workload for case in result.cases}
        for problem in result.problems:
            case, target = problem.cell
            if target != TONIGHT or problem.kind == "unsupported":
                who = "Tonight's commit" if target == TONIGHT else commit[:10]
                yield f"{who} was not timed on {workloads[case]}: {problem.message}"


def _facts(timings: Timings, anchor: str, growth: list[Growth]) -> Iterator[tuple[str, str]]:
    yield from (fact for fact in facts(timings.results[anchor]) if fact[0] in ("Machine", "Method"))
    if growth:
        curves = (f"{each.workload} {each.exponent:.2f} {each.verdict}" for each in growth)
        yield "Exponents", f"{', '.join(curves)}."
    yield from (("To repeat", reproducing_command(each)) for each in timings.results.values())
