"""A whole night, from the history so far to the record that it gains."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from msgspec import structs

from feedbench.analysis.comparison import comparisons
from feedbench.errors import InputError
from feedbench.jobs.bisect.measurer import Bench
from feedbench.jobs.bisect.model import Commit
from feedbench.jobs.bisect.wording import workload_label
from feedbench.jobs.nightly import checks
from feedbench.jobs.nightly.blame import Blame
from feedbench.jobs.nightly.model import Night
from feedbench.jobs.nightly.past import Past
from feedbench.jobs.nightly.timing import Timings
from feedbench.jobs.nightly.tonight import Tonight
from feedbench.report import wording
from feedbench.report.command import reproducing_command
from feedbench.sampling.planning import planned_inputs, settled
from feedbench.sampling.records import Plan
from feedbench.targets.git import Repository
from feedbench_workloads.dialects import DIALECTS

_METHOD = (
    "Each sample is from a fresh process, and the two commits take turns until a case has its"
    " verdict. A case that is newly worse is measured again, and that measurement decides."
)


@dataclass(frozen=True)
class Request:
    platform: str
    name: str | None = None  # None: the date
    anchor: str | None = None  # None: the same as last night
    scaling: Plan | None = None
    fail_on_superlinear: bool = False
    repository_url: str | None = None
    commit: str = "HEAD"
    backdated: datetime | None = None  # a past commit is only timed, and its night has this date


def run_night(
    bench: Bench,
    nights: Sequence[Night],
    request: Request,
    folder: Path,
    keep: Callable[[Night], None] = lambda _: None,
) -> Night:
    """`nights` are the history's, in order. `keep` gets the night as each part is finished."""
    commits, repository = bench.commits, bench.commits.repository
    require_whole_history(repository)
    started = (request.backdated or datetime.now(UTC)).isoformat(timespec="milliseconds")
    commit = repository.require_commit(request.commit)
    pinned = None if request.anchor is None else repository.require_commit(request.anchor)
    key = request.name or started[:10], commit
    commits.target(commit)  # refuses a commit with no parser before anything is fetched
    past = Past(nights, key, request.platform, commits, pinned)
    named_chunks = bench.plan.chunks
    bench = replace(bench, plan=_tonights_plan(bench, past, commit))
    tonight = Tonight(bench, key, past.anchor, folder, past.notes, bool(request.backdated))
    plan, inputs = planned_inputs(bench.workspace, bench.plan, tonight.against(past.anchor))
    timings = Timings(tonight, past, plan, inputs)
    subjects = repository.subjects([commit, past.anchor])
    night = Night(
        name=key[0],
        started=started,
        platform=request.platform,
        shard=plan.shard,
        commit=Commit(commit, subjects[commit]),
        anchor=Commit(past.anchor, subjects[past.anchor]),
        pin=past.pin,
        margin=plan.margin,
        rows=timings.rows(),
        notes=tonight.notes,
        setting=list(_setting(timings, past.anchor)),
        repository_url=request.repository_url,
        backfilled=tonight.backfilled,
        complete=False,
    )
    night.notes += _untimed(timings)
    if (reach := plan.reach) and reach.ran + reach.set_up < reach.changed:
        night.notes.append(
            f"The cases ran {reach.ran + reach.set_up:,} of the parser's {reach.changed:,} lines"
            " that have changed since the anchor; `feedbench report` on anchor/ lists the rest."
        )
    keep(night)
    blame = Blame(tonight, timings, night.rows)
    night.rows = list(map(blame.with_suspects, night.rows))
    failures = list(checks.timing_failures(timings, blame))
    if not failures:
        failures += checks.nothing_compared(tonight, timings)
    night.faults = checks.as_faults(failures)
    if not tonight.backfilled:
        keep(night)
        failures += checks.output_failures(tonight, named_chunks)
    if request.scaling:
        night.faults = checks.as_faults(failures)
        keep(night)
        night.growth, more = checks.scaling(tonight, request.scaling, request.fail_on_superlinear)
        failures += more
    night.faults, night.notes = checks.as_faults(failures), list(dict.fromkeys(night.notes))
    night.complete = True
    return night


def require_whole_history(repository: Repository) -> None:
    if repository.shallow:
        raise InputError(
            "this clone is shallow, and a night needs the commits of earlier ones; check out with"
            " fetch-depth: 0, or run: git fetch --unshallow"
        )


def _tonights_plan(bench: Bench, past: Past, commit: str) -> Plan:
    """Its dialects are the user's, or else the earlier nights' and those that run changed lines."""
    ends = [bench.commits.target(past.anchor, "earlier"), bench.commits.target(commit, "tonight")]
    plan = settled(bench.workspace, bench.plan, ends)
    wanted = {*plan.dialects, *(() if bench.plan.dialects else past.dialects())}
    dialects = [dialect for dialect in DIALECTS if dialect in wanted]
    return structs.replace(plan, dialects=dialects, columns=["memory"])


def _untimed(timings: Timings) -> Iterator[str]:
    """Notes on the cases that an earlier commit cannot run, which leave cells empty."""
    for commit, result in timings.results.items():
        reasons: dict[str, dict[str, str]] = {}
        for each in comparisons(result):
            if each.before.problem and not each.before.measured:
                who = "Neither commit can" if each.unavailable else f"{commit[:10]} cannot"
                label = workload_label(each.case.workload, each.case.dialect)
                reasons.setdefault(who, {})[label] = each.before.problem.message
        for who, found in reasons.items():
            why = wording.listed(found.values(), most=2)
            yield f"{who} run {wording.listed(found)}: {why}"


def _setting(timings: Timings, anchor: str) -> Iterator[tuple[str, str]]:
    described = wording.setting(timings.results[anchor], _METHOD)
    yield from (entry for entry in described if entry[0] != "Target")
    yield from (("To repeat", reproducing_command(each)) for each in timings.results.values())
