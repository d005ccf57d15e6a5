"""Builds each case once, into a file that every worker reads."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from feedbench.errors import InputError
from feedbench.sampling.corpus import WORKLOAD_NAME, corpus_size, read_corpus
from feedbench.sampling.records import Case, Plan, Shard
from feedbench.sampling.selection import select_workloads
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace, public_path
from feedbench.units import count, long_size
from feedbench.worker import answers
from feedbench.worker.session import CaseData, TurnData
from feedbench_workloads import Turn, Workload
from feedbench_workloads.chunking import check_chunking, keeps_tags_whole, split

MAX_SIZE = 64 << 20
MAX_CHUNKS = MAX_SIZE // 16
MAX_CASES = 1000


class Wanted(NamedTuple):
    workload: Workload
    size: int
    chunk: str


@dataclass(frozen=True)
class Input:
    case: Case
    file: Path
    footprint: int  # about how many bytes a worker needs to hold it and its events


def planned_inputs(
    workspace: Workspace, plan: Plan, targets: Sequence[Target]
) -> tuple[Plan, list[Input]]:
    """A plan's inputs, and the plan as a result may hold it."""
    chunks = plan.chunks or [default_chunking(targets)]
    wanted = wanted_cases(select_workloads(plan.workloads), plan.sizes, chunks)
    recorded = _recorded_cases(Path(plan.corpus), chunks, wanted) if plan.corpus else []
    wanted += recorded
    shard = plan.shard and replace(plan.shard, table_cases=len(wanted))
    inputs = [
        build_input(workspace, *each, replay=each in recorded) for each in _share(wanted, shard)
    ]
    return replace(public_plan(plan), chunks=chunks, shard=shard), inputs


def public_plan(plan: Plan) -> Plan:
    """Without the paths that a result may not hold."""
    names = [public_path(name) if name.endswith(".py") else name for name in plan.workloads]
    return replace(plan, workloads=names, corpus=plan.corpus and public_path(plan.corpus))


def default_chunking(targets: Sequence[Target]) -> str:
    """If one parser needs its tags whole then all get them whole, so that the table is fair."""
    return "tags:16" if any(target.layout.whole_tags for target in targets) else "16"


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
    workloads: Sequence[Workload], sizes: Sequence[int], chunks: Sequence[str]
) -> list[Wanted]:
    """In the table's order. Refuses what is over a limit before anything is built."""
    wanted = [
        Wanted(workload, size, chunk)
        for workload in workloads
        for chunk in ([workload.chunking] if workload.chunking else chunks)
        for size in sizes
    ]
    if len(wanted) > MAX_CASES:
        raise InputError(f"{len(wanted):,} cases are over the limit of {MAX_CASES:,}")
    for each in wanted:
        check_limits(each.size, each.chunk)
    return wanted


def _recorded_cases(file: Path, chunks: Sequence[str], others: Sequence[Wanted]) -> list[Wanted]:
    if any(each.workload.name == WORKLOAD_NAME for each in others):
        raise InputError(f"with --corpus, no workload can be named {WORKLOAD_NAME}")
    workload, *_ = read_corpus(file).as_recorded()
    return wanted_cases([workload], [corpus_size(workload)], chunks)


def _share(wanted: list[Wanted], shard: Shard | None) -> list[Wanted]:
    if not shard:
        return wanted
    if shard.of > len(wanted):
        raise InputError(f"{shard.of} shards are too many for {count(len(wanted), 'case')}")
    # Dealt by size, so that no shard gets all the large cases.
    by_size = sorted(range(len(wanted)), key=lambda place: wanted[place].size)
    return [wanted[place] for place in sorted(by_size[shard.number - 1 :: shard.of])]


def build_input(
    workspace: Workspace, workload: Workload, size: int, chunk: str, *, replay: bool = False
) -> Input:
    try:
        turns = [turn_data(turn, chunk) for turn in workload.build(size)]
        answer_hash = answers.digest([answers.expected(turn["answer"]) for turn in turns])
        data: CaseData = {
            "turns": turns,
            "answer_hash": answer_hash,
            "needs_streaming": workload.needs_streaming,
            "whole_tags": keeps_tags_whole(chunk),
            "replay": replay,
        }
        encoded = json.dumps(data, separators=(",", ":")).encode()
    except Exception as error:  # users write workloads too
        reason = f"{type(error).__name__}: {error}"
        raise InputError(f"the workload {workload.name} cannot be built: {reason}") from error
    if not turns:
        raise InputError(f"the workload {workload.name} has no turns")
    file = workspace.new_path(".json")
    file.write_bytes(encoded)
    characters = sum(sum(map(len, turn["chunks"])) for turn in turns)
    chunk_count = sum(len(turn["chunks"]) for turn in turns)
    input_hash = hashlib.sha256(encoded).hexdigest()
    case = Case(workload.name, size, chunk, characters, input_hash, None if replay else answer_hash)
    return Input(case, file, footprint=12 * characters + 250 * chunk_count)


def turn_data(turn: Turn, chunk: str) -> TurnData:
    return {
        "chunks": split(turn.text, chunk),
        "options": {
            "tools": [dict(tool) for tool in turn.tools],
            "thinking": turn.thinking,
            "stream_tools": turn.stream_tools,
            "recover": turn.recover,
            "finish": turn.finish,
        },
        "answer": {
            "reasoning": turn.reasoning,
            "content": [turn.content] if isinstance(turn.content, str) else list(turn.content),
            "calls": [list(call) for call in turn.calls],
        },
    }
