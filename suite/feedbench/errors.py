"""The failures that users are told about in a line, and the exit codes."""

from enum import IntEnum
from typing import Literal

ProblemKind = Literal["wrong", "failed", "unsupported"]


class Exit(IntEnum):
    DONE = 0
    GATE_TRIPPED = 1
    BAD_INPUT = 2
    TARGET_FAILED = 3
    CRASHED = 70  # feedbench itself did, so this is no verdict
    INTERRUPTED = 130


class InputError(Exception):
    """The call, or a file that it names, cannot be used."""


class TargetError(Exception):
    """A target raised, exited, hung or took too much memory."""

    kind: ProblemKind = "failed"


class ProtocolError(TargetError):
    def __init__(self, reason: object) -> None:
        super().__init__(f"its reply breaks the protocol: {reason!s:.200}")


class ImportFailedError(TargetError):
    """It did so before any case, so it would in every case."""


class TimedOutError(TargetError):
    """It gave no answer in the time allowed."""


class UnsupportedError(Exception):
    """A target lacks something that a case needs."""

    kind: ProblemKind = "unsupported"
