"""`survey`."""

from typing import Annotated

from msgspec.structs import replace
from typer import Argument, Option

from feedbench.commands.options import (
    TARGET_HELP,
    Exact,
    OutputOptions,
    TargetOptions,
    Tokenizer,
    sample_count,
    seconds,
)
from feedbench.units import parse_size


def survey(
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="TARGET", help=TARGET_HELP, show_default="callstream and the peers set up"
        ),
    ] = None,
    *,
    dialect: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A model family's markup; repeatable.", show_default="all"),
    ] = None,
    size: Annotated[
        str | None,
        Option(
            metavar="CHARS", help="Of the source file; four times `agent`'s.", show_default="64K"
        ),
    ] = None,
    samples: Annotated[
        int | None, Option(metavar="N", help="For each figure.", show_default="6")
    ] = None,
    budget: Annotated[
        float | None,
        Option(
            metavar="SECONDS",
            help="For each curve. The source file is halved until a parse fits in it too.",
            show_default="2.5",
        ),
    ] = None,
    tokenizer: Tokenizer = None,
    exact: Exact = False,
    targets: TargetOptions,
    output: OutputOptions,
) -> None:
    """Set parsers side by side in every dialect: speed, streaming, growth and correctness."""
    from feedbench.commands.runner import Run, run_job
    from feedbench.jobs.survey import JOB, USUAL_PLAN, Survey, Surveyor
    from feedbench.peers import NAMES
    from feedbench.targets.peers import is_set_up

    plan = replace(
        USUAL_PLAN,
        dialects=dialect or USUAL_PLAN.dialects,
        sizes=USUAL_PLAN.sizes if size is None else [parse_size(size)],
        samples=sample_count(samples) or USUAL_PLAN.samples,
        budget=USUAL_PLAN.budget if budget is None else seconds("--budget", budget),
        tokenizer=tokenizer,
        limits=targets.limits(),
    )
    specs = targets.specs(words or ["callstream", *filter(is_set_up, NAMES)])

    def measure(run: Run[Survey]) -> Survey:
        surveyor = Surveyor(run.workspace, plan, run.targets(specs), run.progress)
        run.folder()
        return surveyor.run(run.keep)

    run_job(JOB, measure, output)
