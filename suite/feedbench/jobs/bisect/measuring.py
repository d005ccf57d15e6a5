"""A whole search on a real repository, from its two ends to what a report needs."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from feedbench import __version__
from feedbench.analysis.comparison import comparisons
from feedbench.errors import InputError, TargetError
from feedbench.jobs.bisect.goal import Goal, fault_kind, fault_of
from feedbench.jobs.bisect.journal import Journal
from feedbench.jobs.bisect.measurer import Bench, CommitMeasurer
from feedbench.jobs.bisect.model import Bisection, Culprit, Trail
from feedbench.jobs.bisect.trails import follow, judge_ends
from feedbench.result.model import Result
from feedbench.sampling.planning import public_plan
from feedbench.sampling.records import Column
from feedbench.targets.anonymity import public_path
from feedbench.targets.git import Repository
from feedbench.targets.spec import Spec
from feedbench.targets.workspace import Workspace
from feedbench.units import count


def bisect(
    bench: Bench,
    good: str,
    bad: str,
    goal: Goal | None = None,
    *,
    trails: Sequence[Trail] = (),
    known: Sequence[Culprit] = (),
    keep: Callable[[Bisection], None] = lambda _: None,
) -> Bisection:
    """Search from the ref `good` to the ref `bad`. Raises TargetError if they cannot be compared.

    `trails` are cases known to show the goal; without them the ends are compared on the plan's.
    `known` culprits are tried before any search, and `keep` gets the search after each step.
    """
    repository, spec = bench.commits.repository, bench.commits.spec
    good, bad = repository.require_commit(good), repository.require_commit(bad)
    order = [good, *_commits_between(repository, good, bad)]
    bench = with_columns_for(goal, bench)
    found = Bisection(
        good=good,
        bad=bad,
        goal=goal or Goal.SLOWER,
        plan=public_plan(bench.plan),
        target_options=_public_options(spec, bench.workspace),
        commit_count=len(order) - 1,
        trails=list(trails),
    )

    def record(result: Result) -> None:
        if found.trails:
            found.measurements.append(result)
        else:
            found.ends = result
            found.goal, found.trails = judge_ends(result, goal)
        found.subjects = _subjects(repository, found, order)
        keep(found)

    measurer = CommitMeasurer(bench, [good, bad], record)
    setting = __version__, sys.executable, str(Path.cwd()), spec, _adapter_text(spec)
    journal = measurer.journal = Journal([found, bench.plan, measurer.cases, setting])
    if journal.waiting:
        bench.tell(f"Resuming after {count(len(journal.waiting), 'measurement')}")
    if not trails:
        measurer.compare([good, bad], found.goal)
    follow(found, repository, measurer, known)
    journal.discard()
    if found.ends and not found.trails:
        require_comparable(found.ends, found.goal)
    found.subjects, found.complete = _subjects(repository, found, order), True
    return found


def with_columns_for(goal: Goal | None, bench: Bench) -> Bench:
    """Memory is measured only where it is what is sought."""
    columns: list[Column] = ["memory"] if goal and goal.quantity != "time" else []
    return replace(bench, plan=structs.replace(bench.plan, columns=columns))


def require_comparable(ends: Result, goal: Goal) -> None:
    """Raise if no case could be timed on both ends, which must not pass for "no difference"."""
    if any(each.estimate and goal.can_follow(each) for each in comparisons(ends)):
        return
    sides = [side for each in comparisons(ends) for side in (each.after, each.before)]
    broken = [side for side in sides if side.problem] or sides
    side = min(broken, key=lambda side: fault_kind(side) == "unsupported")
    end = "GOOD" if side.target == ends.baseline.label else "BAD"
    error = InputError if fault_kind(side) == "unsupported" else TargetError
    raise error(
        f"{end} ({side.target[:12]}) cannot be timed on {side.case.name};"
        f" {fault_kind(side)}: {fault_of(side)}"
    )


def _commits_between(repository: Repository, good: str, bad: str) -> list[str]:
    """Oldest first. Refuses ends that lack a whole history between them."""
    fork, parents = repository.fork(good, bad), repository.parents_since(good, bad)
    if good == bad:
        raise InputError("GOOD and BAD are the same commit")
    if fork == bad:
        raise InputError("BAD is older than GOOD; swap them, and add --find faster for a speed-up")
    if not (fork and all(parents.values())) and repository.shallow:
        raise InputError(
            "this clone is shallow and lacks commits between GOOD and BAD; run: git fetch"
            " --unshallow"
        )
    if not fork:
        raise InputError("GOOD and BAD have no history in common")
    return list(parents)


def _public_options(spec: Spec, workspace: Workspace) -> dict[str, str]:
    options = {
        "--entry": spec.entry,
        "--adapter": spec.adapter and public_path(spec.adapter),
        "--python": spec.python and Path(spec.python).name,
        "--build": spec.build and workspace.anonymous(spec.build),
        "--program": spec.program and workspace.anonymous(spec.program),
    }
    return {option: value for option, value in options.items() if value}


def _adapter_text(spec: Spec) -> bytes:
    file = Path((spec.adapter or "").rpartition(":")[0])
    return file.read_bytes() if file.suffix == ".py" else b""


def _subjects(repository: Repository, found: Bisection, order: Sequence[str]) -> dict[str, str]:
    named = (found.tried(trail).union(trail.candidates) for trail in found.trails)
    subjects = repository.subjects({found.good, found.bad}.union(*named))
    places = {commit: place for place, commit in enumerate(order)}
    # A branch may have forked before GOOD.
    return {c: subjects[c] for c in sorted(subjects, key=lambda c: places.get(c, -1))}
