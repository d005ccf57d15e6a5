"""`bisect` and `bisect-step`."""

import contextlib
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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

if TYPE_CHECKING:
    from feedbench.jobs.bisect.measurer import Bench
    from feedbench.progress import Progress
    from feedbench.targets.workspace import Workspace


class Find(StrEnum):
    """The values of `Goal`, which is too slow to import for `--help`."""

    SLOWER = "slower"
    FASTER = "faster"
    MEMORY = "memory"
    RETAINED = "retained"
    WRONG = "wrong"
    LOST = "lost"


FindOption = Annotated[
    Find | None, Option(help="What sets BAD apart.", show_default="slower, or else wrong or lost")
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
    from feedbench.commands.runner import Run, run_job
    from feedbench.jobs.bisect import JOB, measuring
    from feedbench.jobs.bisect.goal import Goal
    from feedbench.jobs.bisect.model import Bisection

    def measure(run: Run[Bisection]) -> Bisection:
        bench = bench_on(repository_here(), run.workspace, run.progress, plan, targets)
        run.folder()
        try:
            return measuring.bisect(bench, good, bad, Goal(find) if find else None, keep=run.keep)
        except KeyboardInterrupt:
            tell("Run the same command again to resume.")
            raise

    plan = _plan(cases, corpus, sampling, targets)
    if output.out:
        _free_for_resuming(output.out)
    run_job(JOB, measure, output)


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
    from feedbench.jobs.bisect.goal import Goal
    from feedbench.jobs.bisect.step import step
    from feedbench.progress import Progress
    from feedbench.targets.workspace import Workspace

    plan = _plan(cases, corpus, sampling, targets)
    with Workspace() as workspace:
        bench = bench_on(repository_here(), workspace, Progress(), plan, targets)
        answer = step(bench, good, bad, Goal(find) if find else None)
    print(answer.name.lower())
    raise Stop(answer)


def repository_here() -> Repository:
    if repository := Repository.holding(Path.cwd()):
        return repository
    raise InputError("this command needs git, and to be run inside the parser's repository")


def bench_on(
    repository: Repository,
    workspace: "Workspace",
    progress: "Progress",
    plan: Plan,
    targets: TargetOptions,
    remote: str | None = None,
) -> "Bench":
    from feedbench.jobs.bisect.measurer import Bench
    from feedbench.targets.commits import Commits

    [spec] = targets.specs([None])
    return Bench(workspace, Commits(repository, spec, workspace, remote), plan, progress, tell)


def _plan(
    cases: CaseOptions, corpus: Path | None, sampling: SamplingOptions, targets: TargetOptions
) -> Plan:
    if sampling.shard:
        raise InputError("a search cannot be sharded; narrow it with -w and --size")
    return sampling.plan(cases, targets.limits(), corpus)


def _free_for_resuming(out: Path) -> None:
    """Empty a folder that holds only an unfinished search, whose samples are in the journal."""
    from feedbench.jobs.bisect import JOB
    from feedbench.result import store
    from feedbench.result.folder import release_folder

    file = store.file_of(out, JOB.kind)
    with contextlib.suppress(InputError, OSError):
        if set(out.iterdir()) == {file, out / ".gitignore"} and not JOB.load(out).complete:
            file.unlink()
            release_folder(out)
