"""The one timed loop, and the check of every output that it produces."""

import contextlib
import gc
import marshal
from collections.abc import Iterator
from typing import Any, TypedDict

from feedbench.worker import answers, clocks
from feedbench.worker.adapters import Adapter, Output, Start
from feedbench.worker.session import CaseData, Checked, Session

Prepared = list[tuple[Start, list[str]]]

_SHORTEST_TIME = 1e-7  # a clock may not tick at all during a parse, and ratios need more than zero


class Parse(TypedDict):
    """One timed pass over a case."""

    cpu: float
    elapsed: float
    waited: bool
    output_hash: str
    difference: str | None
    misread: list[int]  # the turns of a replay that were not read as labelled


def prepare(adapter: Adapter, case: CaseData) -> Prepared:
    return [(adapter.prepare(turn["options"]), turn["chunks"]) for turn in case["turns"]]


def drive(turns: Prepared) -> list[list[Any]]:
    """Feed each turn to a new parser. This is all that is timed."""
    outputs = []
    for start, chunks in turns:
        emitted: list[Any] = []
        feed, finish = start()
        for chunk in chunks:
            emitted += feed(chunk)
        emitted += finish()
        outputs.append(emitted)
    return outputs


@contextlib.contextmanager
def collector_off() -> Iterator[None]:
    """We keep events that a server would drop, and the parser must not pay for walking them."""
    gc.collect()
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def parse(session: Session, case: str) -> Parse:
    data = session.case(case)
    turns = prepare(session.adapter, data)
    with collector_off():
        waits, cpu, elapsed = clocks.waits(), clocks.cpu(), clocks.elapsed()
        emitted = drive(turns)
        elapsed, cpu, waits = clocks.elapsed() - elapsed, clocks.cpu() - cpu, clocks.waits() - waits
    output_hash, difference, misread = _check_unless_repeated(session, case, emitted)
    return {
        "cpu": max(cpu, _SHORTEST_TIME),
        "elapsed": max(elapsed, _SHORTEST_TIME),
        "waited": waits > 0,
        "output_hash": output_hash,
        "difference": difference,
        "misread": misread,
    }


def _check_unless_repeated(session: Session, case: str, emitted: list[list[Any]]) -> Checked:
    """An output that equals the last one byte for byte has its verdict, for far less work."""
    outputs = list(map(session.adapter.read, emitted))
    try:
        # Unlike ==, this tells types apart. Later versions also record which objects are shared.
        spelled = marshal.dumps((case, outputs), 2)
    except ValueError:  # it holds objects of the parser's own classes
        return check(session.adapter, session.case(case), outputs)
    if not session.last_check or session.last_check[0] != spelled:
        session.last_check = spelled, check(session.adapter, session.case(case), outputs)
    return session.last_check[1]


def check(adapter: Adapter, case: CaseData, outputs: list[Output]) -> Checked:
    if case["replay"]:
        return _check_replay(case, outputs)
    turns = case["turns"]
    got = [
        answers.observed(output, t["answer"], adapter.streams and t["options"]["stream_tools"])
        for output, t in zip(outputs, turns, strict=True)
    ]
    output_hash = answers.digest(got)
    if output_hash != case["answer_hash"]:
        for number, turn in enumerate(turns):
            if found := answers.first_difference(answers.expected(turn["answer"]), got[number]):
                return output_hash, f"turn {number + 1}, {found}" if len(turns) > 1 else found, []
    return output_hash, None, []


def _check_replay(case: CaseData, outputs: list[Output]) -> tuple[str, None, list[int]]:
    got = [answers.trimmed_calls(output["calls"]) for output in outputs]
    labels = [answers.trimmed_calls(turn["answer"]["calls"]) for turn in case["turns"]]
    return answers.digest(got), None, [n for n, label in enumerate(labels) if got[n] != label]
