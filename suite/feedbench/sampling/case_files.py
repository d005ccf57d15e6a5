"""Writes a case's turns as workers read them, and hashes them in a form that never changes."""

import hashlib
import json
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from feedbench.sampling.corpus import UnlabelledTurn
from feedbench.sampling.tokenizing import tokenized
from feedbench.worker import answers
from feedbench.worker.adapters import Options
from feedbench.worker.cases import TurnData
from feedbench_workloads import Turn
from feedbench_workloads.chunking import keeps_tags_whole, split
from feedbench_workloads.dialects import DEFAULT_DIALECT, DIALECTS

#: With offsets after it, as in `cuts:3,17`, a chunking that cuts exactly there.
CUTS = "cuts:"

_compact = json.JSONEncoder(separators=(",", ":")).encode


class CaseFile(NamedTuple):
    path: Path
    weights: list[int]  # how often the case has each of the file's turns
    footprint: int  # about how many bytes a worker needs to hold it and its events


class Cutting(NamedTuple):
    """How a case's texts become chunks."""

    chunk: str
    tokenizer: str | None = None

    def cut(self, turn: Turn) -> tuple[list[str], list[list[int]] | None]:
        """The chunks, and their ids if a real tokenizer made them."""
        if self.chunk.startswith(CUTS):
            cuts = [0, *map(int, filter(None, self.chunk.removeprefix(CUTS).split(",")))]
            return [turn.text[a:b] for a, b in pairwise([*cuts, len(turn.text)]) if a < b], None
        if self.tokenizer:
            return tokenized(turn.text, self.chunk, turn.dialect, self.tokenizer)
        return split(turn.text, self.chunk, turn.dialect), None

    @property
    def whole_tags(self) -> bool:
        return bool(self.tokenizer) or self.chunk.startswith(CUTS) or keeps_tags_whole(self.chunk)


def write_case(path: Path, turns: Sequence[Turn], cutting: Cutting, replay: bool) -> CaseFile:
    """Turn by turn, so that a large recording's chunks are never all in memory."""
    options: dict[str, int] = {}
    places: dict[bytes, int] = {}
    order: list[int] = []
    footprint = 0
    with path.open("w", encoding="ascii") as file:
        file.write('{"turns":[')
        for previous, turn in pairwise([None, *turns]):
            assert turn
            if turn is previous:
                order.append(order[-1])
                continue
            chunks, ids = cutting.cut(turn)
            own = options.setdefault(_compact(_options(turn, cutting)), len(options))
            text = _compact(TurnData(chunks=chunks, ids=ids, options=own, answer=_answer(turn)))
            if (key := hashlib.sha256(text.encode()).digest()) not in places:
                file.write(f",{text}" if places else text)
                places[key] = len(places)
                footprint += 12 * len(turn.text) + 250 * len(chunks)
            order.append(places[key])
        rest = {"order": order, "options": list(options), "whole_tags": cutting.whole_tags}
        file.write("]," + _compact(rest | {"replay": replay})[1:])
    weights = [0] * len(places)
    for place in order:
        weights[place] += 1
    return CaseFile(path, weights, footprint)


def hashes(
    turns: Sequence[Turn], cutting: Cutting, needs_streaming: bool, replay: bool
) -> tuple[str, str]:
    """Of the input and of its answer. Stored results hold these, so their form must stay as it is.

    Something new goes in only where it is not at its default.
    """
    expected = (answers.spelled(each and answers.expected(each)) for each in map(_answer, turns))
    inputs, answer_hash = hashlib.sha256(b'{"turns":['), answers.joint_digest(expected)
    for number, turn in enumerate(turns):
        chunks, ids = cutting.cut(turn)
        answer, options = _answer(turn), _options(turn, cutting)
        fixed = ("tools", "thinking", "stream_tools", "recover", "finish")
        form: dict[str, Any] = {
            "chunks": chunks,
            "options": {name: options.get(name) for name in fixed},
            "answer": answer,
        }
        new = {"dialect": turn.dialect != DEFAULT_DIALECT and turn.dialect, "ids": ids}
        form |= {k: v for k, v in (new | {"complete": options["complete"]}).items() if v}
        inputs.update(f"{',' if number else ''}{_compact(form)}".encode())
    rest = {"answer_hash": answer_hash, "needs_streaming": needs_streaming}
    rest |= {"whole_tags": cutting.whole_tags, "replay": replay}
    inputs.update(("]," + _compact(rest)[1:]).encode())
    return inputs.hexdigest(), answer_hash


def _options(turn: Turn, cutting: Cutting) -> Options:
    dialect = DIALECTS[turn.dialect]
    return {
        "tools": [dict(tool) for tool in turn.tools],
        "thinking": turn.thinking,
        "stream_tools": turn.stream_tools,
        "recover": turn.recover,
        "finish": turn.finish,
        "dialect": turn.dialect,
        "complete": cutting.chunk == "complete",
        "single_tokens": list(dialect.single_tokens),
        "prefill": dialect.prefill(turn.thinking),
    }


def _answer(turn: Turn) -> answers.Answer | None:
    if isinstance(turn, UnlabelledTurn):
        return None
    return {
        "reasoning": turn.reasoning,
        "content": [turn.content] if isinstance(turn.content, str) else list(turn.content),
        "calls": [list(call) for call in turn.calls],
    }
