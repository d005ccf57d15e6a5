"""A stored check as a document."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import msgspec

from feedbench.jobs.check.corpus_blocks import corpus_blocks, corpus_outcome, misread_rows
from feedbench.jobs.check.model import Check, Example, Outcome, sweep_chunks, sweep_size
from feedbench.jobs.check.scores import scores
from feedbench.jobs.faults import limits_block, lone_dialect
from feedbench.report import wording
from feedbench.report.command import USUAL_PLAN, command_line, plan_options, target_word
from feedbench.report.document import (
    Block,
    Code,
    Column,
    Document,
    Folded,
    Only,
    Paragraph,
    Span,
    Table,
    Text,
    marked,
)
from feedbench.report.reach import reach_blocks
from feedbench.units import count, long_size
from feedbench_workloads.dialects import DEFAULT_DIALECT

_LONGEST_QUOTATION = 1000
_MOST_ROWS = 40  # beyond this, several dialects get a row each, and only faults are listed
_WORDS = ("right", "fixed", "wrong", "failed", "lost", "unsupported")


def document(check: Check) -> Document:
    scored, outcomes = scores(check), check.outcomes
    clauses = [_tally_clause(check, target.label) for target in check.targets if outcomes]
    clauses += [corpus_outcome(check, scored)] if scored else []
    opening = lone_dialect(each.dialect for each in outcomes)
    words = [target_word(each, check.builds.get(each.label)) for each in check.targets]
    usual = msgspec.structs.replace(USUAL_PLAN, chunks=[])
    command = command_line("check", words, plan_options(check.plan, usual))
    blocks: list[Block] = [
        Paragraph(f"{opening}{'; '.join(clauses)}." if clauses else "Nothing was checked."),
        wording.partial_warning(check.complete),
        *_workload_blocks(outcomes),
        *(corpus_blocks(check, scored) if scored else ()),
        *reach_blocks(check.plan),
        Only(["markdown", "html"], [Paragraph("To reproduce:"), Code(command)]),
        wording.how_measured(
            [*wording.describe_targets(check.targets, check.builds), *_method(check)]
        ),
    ]
    cases, corpus = list(map(_case_row, outcomes)), list(map(asdict, scored))
    evidence = (
        {"first_failure": each.first_failure, "smallest": each.example} for each in outcomes
    )
    data = {
        "cases": [row | msgspec.to_builtins(own) for row, own in zip(cases, evidence, strict=True)],
        "corpus": corpus,
        "misread": list(misread_rows(check)),
        "partial": not check.complete,
    }
    title = f"Check of {', '.join(target.label for target in check.targets)}"
    return Document(title, blocks, data, cases + corpus)


def _case_row(outcome: Outcome) -> dict[str, Any]:
    return {
        "workload": outcome.workload,
        "target": outcome.target,
        "verdict": outcome.verdict,
        "chunking_matters": outcome.chunking_matters,
        "stream_tools_matters": outcome.stream_tools_matters,
        "streamed_equals_final": outcome.streamed_equals_final,
        "problem": outcome.fault and outcome.fault.message,
        "dialect": outcome.dialect,
        "blame": outcome.fault and outcome.fault.blame,
        "fixes": outcome.fixed,
        "lowered_to": outcome.lowered_to,
    }


def _method(check: Check) -> Iterator[tuple[str, str]]:
    plan, usual = check.plan, ", ".join(check.usual_chunks)
    if check.outcomes:
        text = (
            f"At {long_size(sweep_size(plan))} in chunks of {', '.join(sweep_chunks(plan))}, with"
            " stream_tools on and off"
        )
        if larger := [long_size(size) for size in plan.sizes if size > sweep_size(plan)]:
            text += f"; at {', '.join(larger)} whole and in {usual}"
        yield "Workloads", f"{text}. Events are judged as they stood when each feed returned."
    if check.replays:
        turns = count(sum(row.weight for row in check.rows), "turn")
        yield (
            "Corpus",
            f"{turns} in {count(len(check.rows), 'shape')}, in chunks of {usual}, with recovery on"
            " where the parser has it. Fixed, broke and changed are against the first target.",
        )
    yield "Version", f"feedbench {check.feedbench}."


def _word(outcome: Outcome) -> str:
    if outcome.fault and outcome.fault.is_lost_feature:
        return "lost"
    return "fixed" if outcome.fixed else outcome.verdict


def _tally(outcomes: Sequence[Outcome]) -> str:
    words = Counter(map(_word, outcomes))
    return ", ".join(f"{words[word]} {word}" for word in _WORDS if words[word])


def _tally_clause(check: Check, target: str) -> str:
    own = [each for each in check.outcomes if each.target == target]
    faults = [each.fault for each in own if each.fault and not each.fault.is_old_limit]
    old = faults and all(fault.blame == "shared" for fault in faults)
    return f"{target}: {_tally(own)}" + (", with no new fault" if old else "")


def _workload_blocks(outcomes: Sequence[Outcome]) -> Iterator[Block]:
    runnable = [each for each in outcomes if not (each.fault and each.fault.is_old_limit)]
    dialects = list(dict.fromkeys(each.dialect for each in outcomes))
    if len(runnable) > _MOST_ROWS and len(dialects) > 1:
        yield _dialect_table(outcomes, dialects)
        yield _table([each for each in runnable if _word(each) != "right"], outcomes)
        yield Folded(f"All {len(runnable)} rows", [_table(runnable, outcomes)])
    else:
        yield _table(runnable, outcomes)
    ran = {(each.target, each.dialect) for each in runnable}
    yield limits_block(
        (each.target, each.dialect if whole else each.workload, each.fault)
        for each in outcomes
        for whole in [len(dialects) > 1 and (each.target, each.dialect) not in ran]
        if each.fault
    )
    details = [block for each in outcomes for block in _failure_blocks(each)]
    yield Only(["terminal", "html"], details)
    yield Only(["markdown"], [Folded("The smallest failing inputs", details)])


def _dialect_table(outcomes: Sequence[Outcome], dialects: Sequence[str]) -> Table:
    targets = list(dict.fromkeys(each.target for each in outcomes))

    def cell(dialect: str, target: str) -> str:
        return _tally(
            [each for each in outcomes if (each.dialect, each.target) == (dialect, target)]
        )

    rows = [[dialect, *(cell(dialect, target) for target in targets)] for dialect in dialects]
    return Table(["Dialect", *(Column(target, wraps=True) for target in targets)], rows)


def _table(shown: Sequence[Outcome], outcomes: Sequence[Outcome]) -> Table:
    """Columns that would say the same in every row are left empty, and so left out."""
    dialects = len({each.dialect for each in outcomes}) > 1
    targets = len({each.target for each in outcomes}) > 1
    effect = {True: Span("changes output", "fault"), False: Span("no effect")}
    streamed = {True: Span("equal final"), False: Span("differ from final", "fault")}

    def answer(words: dict[bool, Span], value: bool | None) -> Text:
        return wording.NO_FIGURE if value is None else words[value]

    rows: list[list[Text]] = [
        [
            each.dialect if dialects else "",
            each.workload,
            each.target if targets else "",
            [wording.verdict(_word(each)), marked(_footnotes(each))],
            answer(effect, each.chunking_matters),
            answer(effect, each.stream_tools_matters),
            answer(streamed, each.streamed_equals_final),
        ]
        for each in shown
    ]
    headings = ["Dialect", "Workload", "Target", "Output", "Chunking", "stream_tools", "Streamed"]
    return Table(headings, rows, keys=1 + dialects + targets)


def _footnotes(outcome: Outcome) -> Iterator[str]:
    if fault := outcome.fault:
        if not outcome.first_failure:
            yield fault.text(outcome.target)
        elif fault.blame == "shared":
            yield "The earlier version does the same, so this does not fail the check."
    if outcome.lowered_to:
        yield f"Checked up to {long_size(outcome.lowered_to)}: a target is too slow for more."


def _failure_blocks(outcome: Outcome) -> Iterator[Block]:
    fault, feeding = outcome.fault, outcome.first_failure
    if not (fault and feeding) or fault.blame == "shared":
        return
    reversed_ = ", stream_tools reversed" if feeding.stream_tools_reversed else ""
    dialect = "" if outcome.dialect == DEFAULT_DIALECT else f" in {outcome.dialect}"
    verb, label = ("is wrong", "difference") if fault.kind == "wrong" else ("failed", "error")
    lines = [
        f"first at    {long_size(feeding.size)}, chunks of {feeding.chunk}{reversed_}",
        *(_example_lines(outcome.example) if outcome.example else []),
        f"{label:12}{fault.message}",
    ]
    yield Paragraph(Span(f"{outcome.target} {verb} on {outcome.workload}{dialect}", "strong"))
    yield Code("\n".join(lines))


def _example_lines(example: Example) -> list[str]:
    def quoted(text: str) -> str:
        """Not `wording.clipped`, since here the spaces matter."""
        rest = "… (the whole is in report.json)" if len(text) > _LONGEST_QUOTATION else ""
        return text[:_LONGEST_QUOTATION] + rest

    options = [name for name in ("thinking", "stream_tools", "recover") if getattr(example, name)]
    return [
        f"smallest    {quoted(repr(example.chunks))}",
        f"options     {', '.join([*options, f'finish={example.finish}'])}",
        f"expected    {quoted(json.dumps(example.calls))}",
    ]
