"""A check's tables, worded once. The terminal, Markdown and HTML add only their syntax."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from feedbench.jobs.check.job import Check
from feedbench.jobs.check.replay import AS_INTENDED
from feedbench.jobs.check.scores import Score, scores
from feedbench.jobs.check.shrinking import Example
from feedbench.jobs.check.trials import SWEEP_SIZE, sweep_chunks
from feedbench.jobs.check.workloads import Finding
from feedbench.report.facts import describe_target
from feedbench.report.table import NO_FIGURE
from feedbench.sampling.corpus import Corpus
from feedbench.units import count, long_size

_LONGEST_QUOTATION = 1000
_MOST_ROWS = 40  # a pull request's comment has a limit; JSON holds them all


@dataclass(frozen=True)
class Detail:
    heading: str
    lines: list[str]


@dataclass(frozen=True)
class Section:
    title: str
    caption: str
    headings: list[str]  # one that ends in `>` is aligned to the right
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    details: list[Detail] = field(default_factory=list)


def sections(check: Check) -> list[Section]:
    found = [_workloads(check)] if check.plan.workloads else []
    if check.corpus:
        scored = scores(check)
        found += [_corpus(check, check.corpus, scored), *_misread(check, check.corpus)]
    return found


def facts(check: Check) -> list[tuple[str, str]]:
    return [("Target", describe_target(each.target, each.build)) for each in check.targets]


def _workloads(check: Check) -> Section:
    plan = check.plan
    by_workload = list(zip(*(target.findings for target in check.targets), strict=True))
    findings = [finding for row in by_workload for finding in row]
    small = min(SWEEP_SIZE, *plan.sizes)
    caption = (
        f"At {long_size(small)} in chunks of {', '.join(sweep_chunks(plan))}, with stream_tools"
        " on and off"
    )
    if larger := [long_size(size) for size in plan.sizes if size > small]:
        caption += f"; at {', '.join(larger)} whole and in {', '.join(check.usual_chunks)}"
    unsupported = dict.fromkeys(
        f"Unsupported by {each.target}: {each.message}."
        for each in findings
        if each.verdict == "unsupported"
    )
    return Section(
        title="Workloads",
        caption=f"{caption}.",
        headings=["workload", "target", "output", "chunking", "stream_tools", "streamed arguments"],
        rows=list(map(_workload_row, findings)),
        notes=[*(_tally(target.findings) for target in check.targets), *unsupported],
        details=list(_failures(check)),
    )


def _workload_row(finding: Finding) -> list[str]:
    effect = {True: "changes output", False: "no effect", None: NO_FIGURE}
    streamed = {True: "equal final", False: "differ from final", None: NO_FIGURE}
    return [
        finding.workload,
        finding.target,
        finding.verdict,
        effect[finding.chunking_matters],
        effect[finding.stream_tools_matters],
        streamed[finding.streamed_equals_final],
    ]


def _tally(findings: list[Finding]) -> str:
    verdicts = [finding.verdict for finding in findings]
    kinds = [kind for kind in ("right", "wrong", "failed", "unsupported") if kind in verdicts]
    return f"{findings[0].target}: {', '.join(f'{verdicts.count(k)} {k}' for k in kinds)}."


def _failures(check: Check) -> Iterator[Detail]:
    at_import = {each.target: each.message for each in check.faults if not each.first_failure}
    yield from (Detail(f"{target} failed", [message]) for target, message in at_import.items())
    for finding in check.faults:
        if trial := finding.first_failure:
            flipped = ", stream_tools reversed" * trial.flipped
            lines = [
                f"first at    {long_size(trial.size)}, chunks of {trial.chunk}{flipped}",
                *(_example_lines(finding.example) if finding.example else []),
                f"{'difference' if finding.verdict == 'wrong' else 'error':12}{finding.message}",
            ]
            verb = "is wrong" if finding.verdict == "wrong" else "failed"
            yield Detail(f"{finding.target} {verb} on {finding.workload}", lines)


def _example_lines(example: Example) -> list[str]:
    turn = example.turn
    options = [name for name in ("thinking", "stream_tools", "recover") if getattr(turn, name)]
    return [
        f"smallest    {_clipped(repr(example.chunks))}",
        f"options     {', '.join([*options, f'finish={turn.finish}'])}",
        f"calls due   {_clipped(json.dumps(turn.calls))}",
    ]


def _clipped(text: str) -> str:
    if len(text) <= _LONGEST_QUOTATION:
        return text
    return f"{text[:_LONGEST_QUOTATION]}… (the whole is in report.json)"


def _corpus(check: Check, corpus: Corpus, scored: list[Score]) -> Section:
    compares = len(scored) > 1
    headings = ["target", "turns as intended>", "shapes as intended>", "wrong calls>", "raised>"]
    headings += ["fixed>", "broke>"] * compares
    caption = (
        f"{count(scored[0].turns, 'turn')} in {count(len(corpus.rows), 'shape')}, in chunks of"
        f" {', '.join(check.usual_chunks)}, with recovery on where the parser has it."
    )
    if compares:
        caption += f" Turns fixed and broken are counted against {scored[0].target}."
    notes = [f"{each.target} has no score: {each.problem}" for each in scored if each.problem]
    rows = [_corpus_row(score)[: len(headings)] for score in scored]
    return Section(f"Corpus {check.plan.corpus}", caption, headings, rows, notes)


def _corpus_row(score: Score) -> list[str]:
    if score.as_intended is None:
        return [score.target, *[NO_FIGURE] * 6]
    # Rounded down, so that only a perfect score shows as 100%.
    percent = score.as_intended * 1000 // score.turns / 10
    counts = (score.wrong_calls, score.raised, score.fixed, score.broke)
    return [
        score.target,
        f"{score.as_intended:,} ({percent:.1f}%)",
        f"{score.shapes_as_intended:,}",
        *(NO_FIGURE if number is None else f"{number:,}" for number in counts),
    ]


def _misread(check: Check, corpus: Corpus) -> Iterator[Section]:
    replays = [replay for replay in check.replays if replay.readings]
    misread = [
        (row, readings)
        for row, *readings in zip(corpus.rows, *(each.readings for each in replays), strict=True)
        if set(readings) - {AS_INTENDED}
    ]
    misread.sort(key=lambda each: (len(set(each[1])) == 1, -each[0].weight))
    hidden = len(misread) - _MOST_ROWS
    if misread:
        yield Section(
            title="Rows that were misread",
            caption="Those on which the targets differ come first." * (len(replays) > 1),
            headings=["line>", "id", "turns>", *(replay.target for replay in replays)],
            rows=[
                [str(row.line), row.id, f"{row.weight:,}", *readings]
                for row, readings in misread[:_MOST_ROWS]
            ],
            notes=[f"And {hidden:,} more, in report.json."] if hidden > 0 else [],
        )
