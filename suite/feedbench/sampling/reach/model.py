"""What a result records of the changed lines that its table ran."""

from typing import Literal

from msgspec import Struct

Reason = Literal[
    "default",  # nothing tells the dialects apart
    "lines",  # it runs changed lines that others do not
    "near",  # it runs the functions or files of changed lines, though not those lines
    "failure",  # some targets fail in it, and not all
    "workload",  # a workload exists, or can be compared, in no other dialect that was chosen
]


class Choice(Struct, frozen=True):
    dialect: str
    reason: Reason
    lines: int = 0  # the changed lines that are the reason
    files: list[str] = []  # the files of those lines


class Route(Struct, frozen=True):
    """A case that runs a line."""

    workload: str
    chunk: str
    dialect: str


class Gap(Struct, frozen=True):
    """Neighbouring changed lines that the table did not run."""

    target: str  # its label; the baseline's lines are those that the change removed
    file: str
    first: int
    last: int
    function: str  # empty outside any
    set_up: bool = False  # they run untimed: at import, once in a process, or before a request
    route: Route | None = None


class Repeat(Struct, frozen=True):
    """A workload with the same text in a second chosen dialect, and no more changed code to run."""

    workload: str
    dialect: str
    same_as: str  # the first dialect


class Reach(Struct, frozen=True):
    """Counts are of added and removed lines of code, in the parser's files."""

    choices: list[Choice]
    size: int  # at which the table's workloads were traced
    changed: int
    ran: int
    set_up: int  # of the others, those that run untimed
    gaps: list[Gap]
    repeats: list[Repeat] = []
