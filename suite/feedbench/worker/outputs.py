"""Checks and hashes a case's events, whichever language produced them."""

from collections.abc import Iterable
from typing import Any, TypedDict

from feedbench.worker import answers
from feedbench.worker.adapters import Log
from feedbench.worker.cases import CaseData
from feedbench.worker.events import assemble


class Checked(TypedDict):
    output_hash: str
    fault: str | None  # the first difference from the answer, or else a fault of the stream
    misread: list[int]  # the turns of a recording that were not read as labelled
    readings: list[str]  # how each of those was read, in words that quote none of it
    unlabelled: list[str]  # a hash for each turn of a recording that has no label


def check(case: CaseData, logs: Iterable[Log], confirms_calls: bool = True) -> Checked:
    """`logs` has one for each turn."""
    checked = Checked(output_hash="", fault=None, misread=[], readings=[], unlabelled=[])
    outputs: list[str] = []
    for number, (turn, log) in enumerate(zip(case["turns"], logs, strict=True)):
        (output, fault), answer = assemble(log, confirms_calls), turn["answer"]
        got: Any = answers.trimmed_calls(output["calls"]) if case["replay"] else None
        if answer is None:
            got = answers.digest([got, output["content"].strip(), output["reasoning"].strip()])
            checked["unlabelled"].append(got)
        elif not case["replay"]:
            got = answers.observed(output, answer)
            fault = answers.first_difference(answers.expected(answer), got) or fault
        elif got != (intended := answers.trimmed_calls(answer["calls"])):
            checked["misread"].append(number)
            checked["readings"].append(_reading(got, intended))
        if fault and case["replay"]:  # its words may quote the recording
            fault = "a client could not follow its events"
        if fault and not checked["fault"]:
            checked["fault"] = f"turn {number + 1}, {fault}" if len(case["turns"]) > 1 else fault
        outputs.append(answers.spelled(got))
    checked["output_hash"] = answers.joint_digest(outputs[place] for place in case["order"])
    return checked


def _reading(got: list[str], intended: list[str]) -> str:
    if set(got) - set(intended):
        return "wrong call"
    return "missed call" if len(got) < len(intended) else "calls repeated or out of order"
