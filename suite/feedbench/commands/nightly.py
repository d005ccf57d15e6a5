"""`nightly` and `backfill`."""

import contextlib
import platform as this_machine
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec.structs import replace
from typer import Argument, Option

from feedbench.commands.bisect import bench_on, repository_here
from feedbench.commands.history import USUAL_FOLDER, RemoteOptions
from feedbench.commands.options import (
    CaseOptions,
    OutputOptions,
    SamplingOptions,
    TargetOptions,
    seconds,
    tell,
)
from feedbench.errors import InputError
from feedbench.sampling.records import Plan

if TYPE_CHECKING:
    from feedbench.jobs.history.folder import History
    from feedbench.report.document import Document
    from feedbench.targets.git import Repository

_SUMMARY_BYTES = 1 << 20  # GitHub drops a step's summary that is any longer


@dataclass(frozen=True)
class HistoryOptions(RemoteOptions):
    history: Annotated[
        Path | None,
        Option(metavar="DIR", help="The history's folder.", show_default=str(USUAL_FOLDER)),
    ] = None
    platform: Annotated[
        str | None,
        Option(metavar="NAME", help="This job's name in the history.", show_default="the OS"),
    ] = None
    summary: Annotated[
        Path | None,
        Option(metavar="FILE", envvar="GITHUB_STEP_SUMMARY", help="Append the Markdown to this."),
    ] = None

    @property
    def job_name(self) -> str:
        return " ".join((self.platform or "").split()) or this_machine.system()

    def opened(self, repository: "Repository") -> "History":
        """What cannot be written to is refused before anything is measured."""
        from feedbench.result.folder import claim_folder

        if self.summary:
            self.summary.open("a").close()
        if not self.history and self.branch is None:
            with contextlib.suppress(InputError):  # an earlier night has done so
                claim_folder(USUAL_FOLDER, "history")  # which keeps it out of git
        return self.storage(self.history, repository)

    def post(self, document: "Document") -> None:
        from feedbench.report import markdown

        if self.summary:
            with self.summary.open("ab") as page:
                page.write(markdown.render(document, _SUMMARY_BYTES - page.tell()).encode())


@dataclass(frozen=True)
class ScalingOptions:
    scale_budget: Annotated[
        float | None,
        Option(
            metavar="SECONDS",
            help="For each workload's scaling; 0 leaves that out.",
            show_default="as for scale",
        ),
    ] = None
    fail_on_superlinear: Annotated[
        bool, Option("--fail-on-superlinear", help="Even where the anchor is superlinear too.")
    ] = False

    def plan(self, timing: Plan) -> Plan | None:
        from feedbench.jobs.scale import USUAL_PLAN

        if self.scale_budget == 0 and not self.fail_on_superlinear:
            return None
        asked = USUAL_PLAN.budget if self.scale_budget is None else self.scale_budget
        budget = seconds("--scale-budget", asked)
        return replace(timing, sizes=USUAL_PLAN.sizes, budget=budget, samples=None, shard=None)


def nightly(
    *,
    where: HistoryOptions,
    anchor: Annotated[
        str | None,
        Option(
            metavar="REF",
            envvar="FEEDBENCH_ANCHOR",
            help="Pin the anchor here, for later nights too.",
            show_default="the first night's commit",
        ),
    ] = None,
    night: Annotated[
        str | None,
        Option(
            metavar="ID",
            envvar="GITHUB_RUN_ID",
            help="What one night's jobs and reruns share.",
            show_default="the date",
        ),
    ] = None,
    cases: CaseOptions,
    sampling: SamplingOptions,
    scaling: ScalingOptions,
    targets: TargetOptions,
    output: OutputOptions,
) -> None:
    """Measure HEAD against last night and the anchor, for CI.

    Checks outputs and scaling, bisects what got worse, and adds the night to the history. Exits
    with 1 while a regression is open.
    """
    from feedbench.commands.runner import Run, run_job
    from feedbench.jobs.history.model import in_order
    from feedbench.jobs.nightly import JOB
    from feedbench.jobs.nightly.measuring import Request, run_night
    from feedbench.jobs.nightly.model import Night

    plan, repository = sampling.plan(cases, targets.limits()), repository_here()
    history, url = where.opened(repository), where.url(repository)
    strict = scaling.fail_on_superlinear
    request = Request(where.job_name, night, anchor, scaling.plan(plan), strict, url)

    def measure(run: Run[Night]) -> Night:
        bench = bench_on(repository, run.workspace, run.progress, plan, targets, where.remote)
        return run_night(bench, in_order(history.read()), request, run.folder(), run.keep)

    def add(found: Night, document: "Document") -> None:
        where.post(document)
        history.append(found)
        tell(f"Added to {history}.")

    run_job(JOB, measure, output, then=add)


def backfill(
    since: Annotated[
        str | None, Argument(metavar="[SINCE]", help="The oldest commit; by default the first.")
    ] = None,
    *,
    tags: Annotated[
        str | None, Option(metavar="PATTERN", help="Measure the tags that match, such as 'v*'.")
    ] = None,
    count: Annotated[
        int, Option(metavar="N", min=2, max=1000, help="The most commits, evenly spaced.")
    ] = 10,
    where: HistoryOptions,
    cases: CaseOptions,
    sampling: SamplingOptions,
    targets: TargetOptions,
    output: OutputOptions,
) -> None:
    """Fill a new history from past commits up to HEAD, find its steps, and build its site.

    Run it again to resume it.
    """
    from feedbench.commands.runner import Run, run_job
    from feedbench.jobs.history import JOB
    from feedbench.jobs.history.model import Site
    from feedbench.jobs.nightly import backfill as filling
    from feedbench.jobs.nightly.measuring import Request

    plan, repository = sampling.plan(cases, targets.limits()), repository_here()
    if plan.shard:
        raise InputError("past commits cannot be sharded; narrow them with -w and --size")
    names = filling.past_commits(repository, since, tags, count)
    history, url = where.opened(repository), where.url(repository)

    def measure(run: Run[Site]) -> Site:
        bench = bench_on(repository, run.workspace, run.progress, plan, targets, where.remote)
        request = Request(where.job_name, repository_url=url)
        return Site(filling.backfill(bench, history, request, names, run.folder()), url)

    run_job(JOB, measure, output, then=lambda site, document: where.post(document))
