"""A case as its file holds it, and as a parser gets it."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any, Protocol, TypedDict

from feedbench.errors import UnsupportedError
from feedbench.worker.adapters import Adapter, Options, Start
from feedbench.worker.answers import Answer

_SWITCHES = ("thinking", "stream_tools", "recover")


class TurnData(TypedDict):
    chunks: list[str]
    ids: list[list[int]] | None  # each chunk's, from a real tokenizer
    options: int  # a place in `CaseData.options`
    answer: Answer | None  # None for a recording with no label


class CaseData(TypedDict):
    turns: list[TurnData]  # equal ones only once, or a cache would have the others for nothing
    order: list[int]  # the places in `turns`, as the workload has them
    options: list[str]  # each distinct `Options` as JSON, from which every turn gets new objects
    whole_tags: bool
    replay: bool  # recorded output: only its calls are known, and no parser reads them all


class Abilities(Protocol):
    """As an adapter declares them."""

    switches: frozenset[str]
    dialects: Collection[str]
    completes: bool
    whole_tags: bool


#: A turn as a parser gets it: what makes the parser, and what it is fed.
Request = tuple[Start, Sequence[Any]]


def requests(adapter: Adapter, case: CaseData) -> Iterator[Request]:
    """One at a time, since thousands of turns may each have a long list of tools."""
    for turn in case["turns"]:
        options = supported_options(adapter, case, turn["options"])
        yield adapter.prepare(options), adapter.pieces(options, turn["chunks"], turn["ids"])


def supported_options(adapter: Abilities, case: CaseData, place: int) -> Options:
    """New objects each time. Raises UnsupportedError if the parser lacks something for them."""
    options: Options = json.loads(case["options"][place])
    if case["replay"] and "recover" not in adapter.switches:
        options["recover"] = False
    if adapter.whole_tags and not case["whole_tags"]:
        raise UnsupportedError("it needs chunks that keep tags whole, such as --chunk tags:16")
    if options["dialect"] not in adapter.dialects:
        raise UnsupportedError(f"it does not read {options['dialect']}")
    if options["complete"] and not adapter.completes:
        raise UnsupportedError("it has no entry point for a request that is not streamed")
    for switch in _SWITCHES:
        if options.get(switch) and switch not in adapter.switches:
            raise UnsupportedError(f"it has no {switch} option")
    return options
