"""`check`."""

from typing import Annotated

from typer import Argument
from typer import Exit as Stop

from feedbench.commands.options import (
    TARGET_HELP,
    CaseOptions,
    CorpusOption,
    OutputOptions,
    TargetOptions,
    tell,
)
from feedbench.errors import Exit


def check(
    words: Annotated[
        list[str] | None,
        Argument(metavar="TARGET", help=f"{TARGET_HELP} By default the working tree."),
    ] = None,
    *,
    cases: CaseOptions,
    corpus: CorpusOption = None,
    targets: TargetOptions,
    output: OutputOptions,
) -> None:
    """Check outputs on workloads or a corpus, timing nothing.

    Each workload is also fed at a small size in many chunkings, or in those that --chunk names,
    with stream_tools on and off. Use -w all for every workload. On a corpus, the first target is
    the baseline.
    """
    from feedbench.jobs.check.job import prepared_check
    from feedbench.jobs.check.reporting import check_report, write_check_report
    from feedbench.result.folder import claim_folder
    from feedbench.targets.resolve import resolve_all
    from feedbench.targets.workspace import Workspace

    plan = cases.plan(targets.limits(), corpus)
    with Workspace() as workspace:
        resolved = resolve_all(targets.specs(words or [None]), workspace)
        run = prepared_check(workspace, plan, resolved)
        labels = [target.label for target in resolved]
        folder = claim_folder(output.out, "-".join(["check", *labels]))
        tell(f"Checking {', '.join(labels)}")
        found = run()
    check_report(found).print(output.format)
    write_check_report(folder, found)
    tell(f"For a pull request: {folder / 'report.md'}\nAs a page: {folder / 'report.html'}")
    raise Stop(Exit.DONE if found.passed else Exit.TARGET_FAILED)
