"""From a plan, with what it leaves open settled, to its cases."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from feedbench.errors import InputError, TargetError
from feedbench.sampling.corpus import WORKLOAD_NAME, corpus_size, read_corpus
from feedbench.sampling.inputs import Input, Wanted
from feedbench.sampling.reach.choosing import find_reach
from feedbench.sampling.records import Plan, Shard
from feedbench.sampling.runner import TargetRunner
from feedbench.sampling.selection import (
    select_dialects,
    select_workloads,
    skip_word,
    skipped_in_one_dialect,
)
from feedbench.sampling.tokenizing import public_name
from feedbench.targets.anonymity import public_path
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace
from feedbench.units import count, long_size
from feedbench_workloads import Workload
from feedbench_workloads.chunking import check_chunking
from feedbench_workloads.dialects import DEFAULT_DIALECT

MAX_SIZE = 64 << 20
MAX_CHUNKS = MAX_SIZE // 16
MAX_CASES = 1000


def planned_inputs(
    workspace: Workspace, plan: Plan, targets: Sequence[Target]
) -> tuple[Plan, list[Input]]:
    """A plan's inputs, and the plan as a result may hold it."""
    named_dialects = select_dialects(plan.dialects)
    plan = settled(workspace, plan, targets)
    if plan.reach and not named_dialects:
        plan = replace(plan, skip=[*plan.skip, *map(skip_word, plan.reach.repeats)])
    wanted = planned_cases(plan)
    recorded = _recorded_cases(plan, named_dialects, wanted)
    wanted += recorded
    shard = plan.shard and replace(plan.shard, table_cases=len(wanted))
    inputs = [Input(workspace, each, replay=each in recorded) for each in _share(wanted, shard)]
    return replace(public_plan(plan), shard=shard), inputs


def settled(workspace: Workspace, plan: Plan, targets: Sequence[Target]) -> Plan:
    """With its chunking and its dialects chosen, where the user named none."""
    for chunk in plan.chunks:
        check_limits(1, chunk)
    if plan.protocol == "pyperf" and any(target.program for target in targets):
        raise InputError("--protocol pyperf can time only parsers in Python")
    plan = replace(plan, chunks=plan.chunks or [_usual_chunking(workspace, plan, targets)])
    if plan.dialects:
        return replace(plan, dialects=select_dialects(plan.dialects))
    plan = replace(plan, dialects=[_usual_dialect(plan)])
    reach = find_reach(workspace, planned_cases(plan), targets, plan.limits)
    chosen = [choice.dialect for choice in reach.choices] if reach else plan.dialects
    return replace(plan, dialects=chosen, reach=reach)


def planned_cases(plan: Plan) -> list[Wanted]:
    """The cases of a settled plan's workloads."""
    workloads = select_workloads(plan.workloads, plan.skip)
    wanted = wanted_cases(workloads, plan.sizes, plan.chunks, plan.dialects, plan.tokenizer)
    skipped = skipped_in_one_dialect(plan.skip, workloads)
    kept = [each for each in wanted if (each.workload.name, each.dialect) not in skipped]
    if wanted and not kept:
        raise InputError("--skip leaves no workload")
    return kept


def public_plan(plan: Plan) -> Plan:
    """Without the paths that a result may not hold."""
    names = [public_path(name) if name.endswith(".py") else name for name in plan.workloads]
    tokenizer = plan.tokenizer and public_name(plan.tokenizer)
    corpus = plan.corpus and public_path(plan.corpus)
    return replace(plan, workloads=names, corpus=corpus, tokenizer=tokenizer)


def check_limits(size: int, chunk: str) -> None:
    try:
        check_chunking(chunk)
    except ValueError as error:
        raise InputError(str(error)) from error
    if size > MAX_SIZE:
        raise InputError(f"the size {long_size(size)} is over the limit of {long_size(MAX_SIZE)}")
    length = chunk.removeprefix("tags:")
    if size // (int(length) if length.isdigit() else 4 if chunk == "tokens" else 16) > MAX_CHUNKS:
        raise InputError(
            f"{long_size(size)} in chunks of {chunk} is over the limit of {MAX_CHUNKS:,} chunks"
        )


def wanted_cases(
    workloads: Sequence[Workload],
    sizes: Sequence[int],
    chunks: Sequence[str],
    dialects: Sequence[str] = (DEFAULT_DIALECT,),
    tokenizer: str | None = None,
) -> list[Wanted]:
    """In the table's order. Refuses what is over a limit before anything is built."""
    pairs = [(dialect, workload) for workload in workloads for dialect in _in(workload, dialects)]
    pairs.sort(key=lambda pair: [*dialects, pair[0]].index(pair[0]))
    wanted = [
        Wanted(workload, size, chunk, dialect, tokenizer)
        for dialect, workload in pairs
        for chunk in ([workload.chunking] if workload.chunking else chunks)
        for size in sizes
    ]
    if workloads and not wanted:
        name, own = workloads[0].name, ", ".join(workloads[0].dialects)
        raise InputError(f"the workload {name} is not in {', '.join(dialects)}, only in {own}")
    if len(wanted) > MAX_CASES:
        raise InputError(f"{len(wanted):,} cases are over the limit of {MAX_CASES:,}")
    for each in wanted:
        check_limits(each.size, each.chunk)
    return wanted


def _in(workload: Workload, dialects: Sequence[str]) -> Sequence[str]:
    """A user's workload is in the dialect that it was written in, whichever were chosen."""
    if workload.varies:
        return [dialect for dialect in dialects if dialect in workload.dialects]
    try:
        own = workload.dialects
    except Exception:  # it need not have the size that this tries; building it reports any fault
        return [DEFAULT_DIALECT]
    return [dialect for dialect in dialects if dialect in own] or own or [DEFAULT_DIALECT]


def _usual_chunking(workspace: Workspace, plan: Plan, targets: Sequence[Target]) -> str:
    """If one parser needs its tags whole then all get them whole, so that the table is fair."""
    if plan.tokenizer:
        return "tokens"

    def needs_whole_tags(target: Target) -> bool:
        if target.identity.adapter or target.program:  # only they themselves can say
            runner = TargetRunner(workspace, target, plan.limits)
            with contextlib.suppress(TargetError), contextlib.closing(runner):
                return bool(runner.start().ask("describe")["whole_tags"])
        return target.layout.whole_tags

    return "tags:16" if any(map(needs_whole_tags, targets)) else "16"


def _usual_dialect(plan: Plan) -> str:
    built_in = [w.dialects for w in select_workloads(plan.workloads, plan.skip) if w.varies]
    lacking = built_in and not any(DEFAULT_DIALECT in own for own in built_in)
    return built_in[0][0] if lacking else DEFAULT_DIALECT


def _recorded_cases(plan: Plan, dialects: Sequence[str], others: Sequence[Wanted]) -> list[Wanted]:
    if not plan.corpus:
        return []
    if any(each.workload.name == WORKLOAD_NAME for each in others):
        raise InputError(f"with --corpus, no workload can be named {WORKLOAD_NAME}")
    return [
        case
        for workload in read_corpus(Path(plan.corpus), dialects).as_recorded()
        for case in wanted_cases(
            [workload], [corpus_size(workload)], plan.chunks, tokenizer=plan.tokenizer
        )
    ]


def _share(wanted: list[Wanted], shard: Shard | None) -> list[Wanted]:
    if not shard:
        return wanted
    if shard.of > len(wanted):
        raise InputError(f"{shard.of} shards are too many for {count(len(wanted), 'case')}")
    # Dealt by size, so that no shard gets all the large cases.
    by_size = sorted(range(len(wanted)), key=lambda place: wanted[place].size)
    return [wanted[place] for place in sorted(by_size[shard.number - 1 :: shard.of])]
