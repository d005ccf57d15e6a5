"""`nightly`."""

import contextlib
import platform as this_machine
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from msgspec.structs import replace
from typer import Exit as Stop
from typer import Option

from feedbench.commands.history import USUAL_FOLDER, RemoteOptions
from feedbench.commands.options import (
    CaseOptions,
    OutputOptions,
    SamplingOptions,
    TargetOptions,
    seconds,
    tell,
)
from feedbench.commands.scale import USUAL_PLAN
from feedbench.errors import Exit, InputError
from feedbench.sampling.records import Plan


@dataclass(frozen=True)
class ScalingOptions:
    scale_budget: Annotated[
        float, Option(metavar="SECONDS", help="For each workload's scaling; 0 leaves that out.")
    ] = USUAL_PLAN.budget
    fail_on_superlinear: Annotated[
        bool, Option("--fail-on-superlinear", help="Even where the anchor is superlinear too.")
    ] = False

    def plan(self, timing: Plan) -> Plan | None:
        if not self.scale_budget and not self.fail_on_superlinear:
            return None
        budget = seconds("--scale-budget", self.scale_budget)
        same = {"workloads": timing.workloads, "chunks": timing.chunks, "limits": timing.limits}
        return replace(USUAL_PLAN, budget=budget, **same)


def nightly(
    *,
    history: Annotated[
        Path | None,
        Option(metavar="DIR", help="The history's folder.", show_default=str(USUAL_FOLDER)),
    ] = None,
    remote: RemoteOptions,
    anchor: Annotated[
        str | None,
        Option(
            metavar="REF",
            envvar="FEEDBENCH_ANCHOR",
            help="Pin the anchor here, for later nights too.",
            show_default="the first night's commit",
        ),
    ] = None,
    platform: Annotated[
        str | None,
        Option(metavar="NAME", help="This job's name in the history.", show_default="the OS"),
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
    summary: Annotated[
        Path | None,
        Option(metavar="FILE", envvar="GITHUB_STEP_SUMMARY", help="Append the Markdown to this."),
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
    from feedbench.jobs.nightly.job import Request, run_night
    from feedbench.report.night import night_html, night_report
    from feedbench.targets.git import Repository

    if not (repository := Repository.holding(Path.cwd())):
        raise InputError("a night needs git, and to be run inside the parser's repository")
    plan, [spec] = sampling.plan(cases, targets.limits()), targets.specs([None])
    request = Request(
        name=night,
        platform=" ".join((platform or "").split()) or this_machine.system(),
        anchor=anchor,
        remote=remote.remote,
        spec=spec,
        plan=plan,
        scaling=scaling.plan(plan),
        fail_on_superlinear=scaling.fail_on_superlinear,
        out=output.out,
    )
    kept, url = remote.history(history, repository), remote.url(repository)
    if not history and remote.branch is None:
        _keep_out_of_git(USUAL_FOLDER)
    with summary.open("a", encoding="utf-8") if summary else contextlib.nullcontext() as job_page:
        found, folder = run_night(repository, kept, request, tell)
        report = night_report(found, url)
        report.print(output.format)
        if job_page:
            job_page.write(report.markdown)
    report.write(folder, night_html(found, url, in_site=False), [])
    kept.append(found)
    tell(f"Added to {kept}. The night's files are in {folder}")
    raise Stop(Exit.TARGET_FAILED if found.faults else Exit.GATE_TRIPPED * found.regressed)


def _keep_out_of_git(folder: Path) -> None:
    from feedbench.result.folder import claim_folder

    with contextlib.suppress(InputError):  # an earlier night has done so
        claim_folder(folder, "history")
