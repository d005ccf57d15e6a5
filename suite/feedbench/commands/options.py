"""The options that several commands share, and what they ask of the pipeline."""

import contextlib
import math
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from msgspec.structs import replace
from typer import Option

from feedbench.errors import InputError
from feedbench.report.document import printable
from feedbench.sampling.records import (
    DEFAULT_SIZES,
    MAX_SAMPLES,
    PUBLISHED_SAMPLES,
    Limits,
    Plan,
    Shard,
)
from feedbench.targets.spec import Spec, parse_spec
from feedbench.units import parse_percent, parse_size, short_size

TARGET_HELP = (
    "A git ref, folder, built-in or peer; in full [LABEL=]TARGET[,python=PATH][,entry=...]."
)
_USUAL = Plan(workloads=[], sizes=[], chunks=[])


class Format(StrEnum):
    TABLE = "table"
    MARKDOWN = "markdown"
    JSON = "json"
    CSV = "csv"


class Protocol(StrEnum):
    PAIRED = "paired"
    PYPERF = "pyperf"


Workloads = Annotated[
    list[str] | None,
    Option(
        "--workload",
        "-w",
        metavar="NAME",
        help="A workload, a group or a FILE.py of your own; repeatable. See `feedbench list`.",
    ),
]
Chunks = Annotated[
    list[str] | None,
    Option(
        metavar="HOW",
        help="Characters a chunk, or whole, random, tokens, tags:N or complete (the entry point"
        " for a request that is not streamed); repeatable.",
        show_default="16",
    ),
]
CorpusOption = Annotated[
    Path | None,
    Option(metavar="FILE", help="Replay recorded output, as JSON Lines; alone, unless with -w."),
]
Tokenizer = Annotated[
    str | None,
    Option(metavar="NAME", help="Feed real tokens: a tokenizer.json, or a Hugging Face model."),
]
Exact = Annotated[bool, Option("--exact", help="Take no part of the plan from [tool.feedbench].")]
FormatOption = Annotated[Format, Option(help="What standard output gets.")]
FailOnSlower = Annotated[
    bool,
    Option(
        "--fail-on-slower",
        help="Exit with 1 if a case is slower, lost a feature or is worse in a --column.",
    ),
]


@dataclass(frozen=True)
class TargetOptions:
    entry: Annotated[
        str | None,
        Option(metavar="MODULE:CLASS", help="The parser, where it is not found unaided."),
    ] = None
    adapter: Annotated[
        str | None,
        Option(metavar="FILE.py:CLASS", help="Your adapter, for a parser with another interface."),
    ] = None
    python: Annotated[
        str | None, Option(metavar="PATH", help="The interpreter that the targets run in.")
    ] = None
    build: Annotated[
        str | None, Option(metavar="COMMAND", help="What builds the program of each version.")
    ] = None
    program: Annotated[
        str | None, Option(metavar="PATH", help="The program, for a parser that is not in Python.")
    ] = None
    timeout: Annotated[
        float, Option(metavar="SECONDS", help="The limit for one parse or import.")
    ] = _USUAL.limits.timeout
    memory: Annotated[
        str, Option(metavar="SIZE", help="The limit for one worker, beyond what its input takes.")
    ] = short_size(_USUAL.limits.memory)

    def specs(self, words: Sequence[str | None]) -> list[Spec]:
        """None stands for the working tree."""
        shared = Spec(None, None, self.python, self.entry, self.adapter, self.build, self.program)
        return [shared if word is None else parse_spec(word, shared) for word in words]

    def limits(self) -> Limits:
        return Limits(seconds("--timeout", self.timeout), parse_size(self.memory))


@dataclass(frozen=True)
class InputOptions:
    """For a command that has its own meaning for --size."""

    workload: Workloads = None
    skip: Annotated[
        list[str] | None,
        Option(metavar="WORKLOAD", help="Leave out a workload, or WORKLOAD/DIALECT; repeatable."),
    ] = None
    dialect: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A model family's markup, or all; repeatable.",
            show_default="those that the change reaches",
        ),
    ] = None
    chunk: Chunks = None
    tokenizer: Tokenizer = None
    exact: Exact = False

    def over(self, usual: Plan, limits: Limits, corpus: Path | None = None) -> Plan:
        """`usual` with these options applied. Chunks and dialects left open are chosen later."""
        return replace(
            usual,
            workloads=self.workload or ([] if corpus else usual.workloads),
            skip=self.skip or [],
            dialects=list(dict.fromkeys(self.dialect or [])),
            chunks=list(dict.fromkeys(self.chunk or [])),
            tokenizer=self.tokenizer,
            corpus=str(corpus) if corpus else None,
            limits=limits,
        )


@dataclass(frozen=True)
class CaseOptions(InputOptions):
    size: Annotated[
        list[str] | None,
        Option(metavar="CHARS", help="Such as 32K or 2M; repeatable.", show_default="32K, 128K"),
    ] = None

    def plan(self, limits: Limits, corpus: Path | None = None) -> Plan:
        usual = Plan(workloads=["standard"], sizes=self.sizes(), chunks=[])
        return self.over(usual, limits, corpus)

    def sizes(self, default: Sequence[int] = DEFAULT_SIZES) -> list[int]:
        return sorted(set(map(parse_size, self.size)) if self.size else default)


@dataclass(frozen=True)
class SamplingOptions:
    protocol: Annotated[
        Protocol, Option(help="pyperf is the published method: slower, and less precise.")
    ] = Protocol.PAIRED
    samples: Annotated[
        int | None,
        Option(metavar="N", help="A fixed count.", show_default="until each case is decided"),
    ] = None
    margin: Annotated[str, Option(metavar="PERCENT", help="The change too small to matter.")] = (
        f"{_USUAL.margin:.0%}"
    )
    budget: Annotated[
        float, Option(metavar="SECONDS", help="When to give up on undecided cases.")
    ] = _USUAL.budget
    shard: Annotated[
        str | None, Option(metavar="I/N", help="Measure one of N shares of the cases; see merge.")
    ] = None

    def plan(self, cases: CaseOptions, limits: Limits, corpus: Path | None = None) -> Plan:
        published = self.protocol is Protocol.PYPERF
        return replace(
            cases.plan(limits, corpus),
            protocol=self.protocol.value,
            samples=sample_count(self.samples) or (PUBLISHED_SAMPLES if published else None),
            margin=parse_percent(self.margin),
            budget=seconds("--budget", self.budget),
            shard=None if self.shard is None else _parse_shard(self.shard),
        )


@dataclass(frozen=True)
class OutputOptions:
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="A new folder for the files.", show_default="under results/"),
    ] = None
    format: FormatOption = Format.TABLE


def _parse_shard(text: str) -> Shard:
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"{text!r} is not a shard; write I/N with I from 1 to N, such as 2/3")
    return Shard(int(match[1]), int(match[2]))


def sample_count(samples: int | None) -> int | None:
    if samples is not None and not 1 <= samples <= MAX_SAMPLES:
        raise InputError(f"--samples must be from 1 to the limit of {MAX_SAMPLES:,}")
    return samples


def seconds(option: str, value: float) -> float:
    if not 0 < value < math.inf:
        raise InputError(f"{option} must be a positive number of seconds")
    return value


def tell(message: str) -> None:
    """Standard output is for the report alone."""
    with contextlib.suppress(OSError):  # the terminal may have hung up
        print(printable(message, keep="\n"), file=sys.stderr)
