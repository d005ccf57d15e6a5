"""A whole search on a real repository, from its two ends to what a report needs."""

import contextlib
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import astuple, replace

from feedbench import __version__
from feedbench.analysis.bisection import Bisection, Goal
from feedbench.analysis.comparison import comparisons
from feedbench.errors import InputError, TargetError
from feedbench.jobs.bisect.journal import Journal
from feedbench.jobs.bisect.measurer import CommitMeasurer
from feedbench.jobs.bisect.questions import cheapest, until_shown
from feedbench.jobs.bisect.search import Search
from feedbench.result.model import Result
from feedbench.sampling.records import Case, Plan
from feedbench.targets.git import Repository
from feedbench.targets.spec import Spec
from feedbench.targets.workspace import Workspace
from feedbench.units import count

_FOUND_UNAIDED = Spec(None)


def bisect(
    repository: Repository,
    good: str,
    bad: str,
    plan: Plan,
    *,
    case: Case | None = None,
    goal: Goal | None = None,
    spec: Spec = _FOUND_UNAIDED,
    tell: Callable[[str], None] = lambda _: None,
) -> Bisection:
    """Search from the ref `good` to the ref `bad`, on this one of the plan's cases or on the best.

    With no goal it seeks a slowdown, and failing that wrong output. `spec` gives the interpreter,
    entry and adapter. Raises TargetError if the two ends cannot be compared at all.
    """
    good, bad = commit_of(repository, good), commit_of(repository, bad)
    commit_count = _count_commits(repository, good, bad)
    plan = replace(plan, shard=None)
    if case:
        plan = replace(plan, sizes=[case.size], chunks=[case.chunk])
    with _inside(repository), Workspace() as workspace:
        measurer = CommitMeasurer(workspace, repository, [good, bad], plan, spec, tell)
        if case:
            measurer.follow(case)
        cases = [given.case for given in measurer.inputs]
        setting = __version__, sys.executable, str(Path.cwd()), spec, _adapter_text(spec)
        journal = measurer.journal = Journal([good, bad, goal, plan, cases, setting])
        if journal.waiting:
            tell(f"Resuming after {count(len(journal.waiting), 'measurement')}")
        ends = measurer.measure([good, bad], partial(until_shown, goal or Goal.SLOWER))
        found = judge_ends(ends, goal)
        if found.overall:
            measurer.follow(found.overall.case)
            tell(f"BAD is {found.goal} on {found.overall.case.name}")
            search = Search(repository, measurer, found.goal, plan.margin)
            found.findings = search.run(good, bad, found.overall)
            found.measured, found.skipped = measurer.results[1:], search.skipped
        journal.discard()
    if not found.overall:
        require_comparable(ends)
    found.commit_count, found.subjects = commit_count, _subjects(repository, found)
    return found


def judge_ends(ends: Result, goal: Goal | None) -> Bisection:
    good, bad = (target.label for target in ends.targets)
    goals = [goal] if goal else [Goal.SLOWER, Goal.WRONG]
    for each in goals:
        if overall := cheapest(each, ends):
            return Bisection(good, bad, each, ends, overall)
    return Bisection(good, bad, goals[0], ends)


def require_comparable(ends: Result) -> None:
    """A broken end must not pass for "no difference"."""
    if not any(each.estimate for each in comparisons(ends)):
        faults = [problem for problem in ends.problems if problem.kind != "unsupported"]
        (case, commit), kind, message = astuple((faults or ends.problems)[0])
        end = "GOOD" if commit == ends.baseline.label else "BAD"
        error = TargetError if faults else InputError
        raise error(f"{end} ({commit[:12]}) cannot be timed on {case}; {kind}: {message}")


def commit_of(repository: Repository, ref: str) -> str:
    if not ref.strip():
        raise InputError("a commit is empty; was a shell variable not set?")
    if commit := repository.commit(ref):
        return commit
    raise InputError(f"{ref!r} is no commit of this repository{repository.advice_for_missing(ref)}")


def _count_commits(repository: Repository, good: str, bad: str) -> int:
    """Refuses ends with no whole history between them."""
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
    return len(parents)


def _inside(repository: Repository) -> contextlib.AbstractContextManager[None]:
    """Refs are resolved in the current folder's repository."""
    here = Repository.holding(Path.cwd())
    already = here and here.top == repository.top.resolve()
    return contextlib.nullcontext() if already else contextlib.chdir(repository.top)


def _adapter_text(spec: Spec) -> bytes:
    file = Path((spec.adapter or "").rpartition(":")[0])
    return file.read_bytes() if file.suffix == ".py" else b""


def _subjects(repository: Repository, found: Bisection) -> dict[str, str]:
    measured = [target.label for result in found.measured for target in result.targets]
    named = {found.bad, *measured, *found.skipped, *found.candidates} - {found.good}
    places = {c: n for n, c in enumerate(repository.parents_since(found.good, found.bad), 1)}
    subjects = repository.subjects([found.good, *named])
    # A branch may have forked before GOOD.
    places[found.good] = 0
    return {c: subjects[c] for c in sorted(subjects, key=lambda c: places.get(c, -1))}
