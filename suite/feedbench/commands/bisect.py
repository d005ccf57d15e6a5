"""`bisect` and `bisect-step`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option
from typer import Exit as Stop

from feedbench.commands.options import (
    CaseOptions,
    CorpusOption,
    OutputOptions,
    SamplingOptions,
    TargetOptions,
    tell,
)
from feedbench.errors import InputError
from feedbench.sampling.records import Plan
from feedbench.targets.git import Repository


class Find(StrEnum):
    SLOWER = "slower"
    FASTER = "faster"
    WRONG = "wrong"


FindOption = Annotated[
    Find | None, Option(help="What sets BAD apart.", show_default="slower, or else wrong")
]


def bisect(
    good: Annotated[str, Argument(metavar="GOOD", help="A commit from before the change.")],
    bad: Annotated[str, Argument(metavar="BAD", help="A commit from after it.")],
    *,
    find: FindOption = None,
    cases: CaseOptions,
    corpus: CorpusOption = None,
    sampling: SamplingOptions,
    targets: TargetOptions,
    output: OutputOptions,
) -> None:
    """Find the first slow commit. Nothing is checked out; run it again to resume it."""
    from feedbench.analysis.bisection import Goal
    from feedbench.jobs.bisect import job
    from feedbench.report.bisection import bisection_report, write_bisection_report
    from feedbench.result.folder import claim_folder

    repository, plan = _repository(), _plan(cases, corpus, sampling, targets)
    [spec] = targets.specs([None])
    if output.out:  # fail early on a bad folder, but leave it free for a resumed search
        (claim_folder(output.out, "bisect") / ".gitignore").unlink()
    try:
        goal = Goal(find) if find else None
        found = job.bisect(repository, good, bad, plan, goal=goal, spec=spec, tell=tell)
    except KeyboardInterrupt:
        tell("Stopped. Run the same command again to resume.")
        raise
    bisection_report(found, plan, spec).print(output.format)
    folder = claim_folder(output.out, "bisect")
    write_bisection_report(folder, found, plan, spec)
    tell(f"Wrote {folder / 'report.html'}")


def bisect_step(
    good: Annotated[
        str | None, Argument(metavar="[GOOD]", help="By default git's good commit.")
    ] = None,
    bad: Annotated[str | None, Argument(metavar="[BAD]", help="By default git's bad one.")] = None,
    *,
    find: FindOption = None,
    cases: CaseOptions,
    corpus: CorpusOption = None,
    sampling: SamplingOptions,
    targets: TargetOptions,
) -> None:
    """Judge the current commit, for `git bisect run`.

    Exits with 0 if it is like GOOD, 1 if like BAD, 125 to skip it, and 128 to stop git.
    """
    from feedbench.analysis.bisection import Goal
    from feedbench.jobs.bisect.step import step

    plan, [spec] = _plan(cases, corpus, sampling, targets), targets.specs([None])
    answer = step(_repository(), good, bad, plan, Goal(find) if find else None, spec, tell)
    print(answer.name.lower())
    raise Stop(answer)


def _repository() -> Repository:
    if repository := Repository.holding(Path.cwd()):
        return repository
    raise InputError("bisecting needs git, and to be run inside the parser's repository")


def _plan(
    cases: CaseOptions, corpus: Path | None, sampling: SamplingOptions, targets: TargetOptions
) -> Plan:
    if sampling.shard:
        raise InputError("a search cannot be sharded; narrow it with -w and --size")
    return sampling.plan(cases, targets.limits(), corpus)
