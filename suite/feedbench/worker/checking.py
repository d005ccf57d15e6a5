"""What `feedbench check` asks of a target. Nothing here is timed."""

from itertools import pairwise
from typing import TypedDict

from feedbench.worker import answers
from feedbench.worker.adapters import Adapter, Output
from feedbench.worker.session import Session, TurnData
from feedbench.worker.timing import drive


class Examination(TypedDict):
    output_hash: str  # of the final output alone, so that it is the same with and without streaming
    difference: str | None  # from the known answer
    streamed_matches: bool | None  # the final arguments; None where nothing was streamed


def examine(session: Session, case: str, cuts: list[int] | None = None) -> Examination:
    """With `cuts`, the case's only turn is fed in the pieces between them."""
    turns = session.case(case)["turns"]
    if cuts is not None:
        text = "".join(turns[0]["chunks"])
        turns = [{**turns[0], "chunks": pieces(text, cuts)}]
    return examine_turns(session.adapter, turns)


def examine_turns(adapter: Adapter, turns: list[TurnData]) -> Examination:
    difference, finals, matches = None, [], []
    for turn in turns:
        streaming = adapter.streams and turn["options"]["stream_tools"]
        got = answers.observed(_parse(adapter, turn), turn["answer"], streaming)
        difference = difference or answers.first_difference(answers.expected(turn["answer"]), got)
        streamed, whole = got.pop("streamed"), [arguments for _, arguments in got["calls"]]
        finals.append(got)
        if streaming and whole:
            matches.append(answers.first_difference(whole, streamed) is None)
    return {
        "output_hash": answers.digest(finals),
        "difference": difference,
        "streamed_matches": all(matches) if matches else None,
    }


def replay(session: Session, case: str, number: int) -> str:
    """How one recorded turn was read, in words that quote none of it."""
    turn = session.case(case)["turns"][number]
    got = answers.trimmed_calls(_parse(session.adapter, turn)["calls"])
    intended = answers.trimmed_calls(turn["answer"]["calls"])
    if got == intended:
        return "as intended"
    if set(got) - set(intended):
        return "wrong call"
    return "missed call" if len(got) < len(intended) else "calls repeated or out of order"


def pieces(text: str, cuts: list[int]) -> list[str]:
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)]) if start < end]


def _parse(adapter: Adapter, turn: TurnData) -> Output:
    (emitted,) = drive([(adapter.prepare(turn["options"]), turn["chunks"])])
    return adapter.read(emitted)
