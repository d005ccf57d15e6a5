"""Answers the harness's requests, one line of JSON each way.

The worker greets the harness with the protocol's version and its process id. Each request is
`[operation, arguments]`. Beside the protocol's own operations, a Python worker takes any
`module.function` within this package; the function gets the session first.
"""

import importlib
import json
import os
from collections.abc import Callable
from typing import Any, BinaryIO

from feedbench.errors import TargetError, UnsupportedError
from feedbench.worker.session import Session

# Starts each reply. The interpreter's own start-up, or pyperf, may print before we can stop it.
REPLY_MARK = b"\x1e"
PROTOCOL = 1

_MODULE_BY_OPERATION = {
    "load": "session",
    "describe": "session",
    "parse": "timing",
    "inspect": "inspection",
}


def main() -> None:
    requests, replies = take_standard_streams()
    reply(replies, greeting)
    session = Session()
    for line in requests:
        reply(replies, _perform, session, *json.loads(line))


def greeting() -> dict[str, int]:
    return {"protocol": PROTOCOL, "pid": os.getpid()}


def take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Keep the pipes for ourselves, so that a target may print or read without harm."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    return pipes


def reply(replies: BinaryIO, action: Callable[..., Any], *arguments: Any) -> Any:
    """Do it, and send and return its value or error."""
    try:
        outcome = ["ok", action(*arguments)]
    except UnsupportedError as error:
        outcome = ["unsupported", str(error)]
    except TargetError as error:
        outcome = ["failed", str(error)]
    except BaseException as error:  # a target may raise anything, SystemExit included
        outcome = ["failed", describe_error(error)]
    replies.write(b"\n" + REPLY_MARK + json.dumps(outcome, default=repr).encode() + b"\n")
    replies.flush()
    return outcome[1]


def describe_error(error: BaseException) -> str:
    import traceback

    text = f"{type(error).__name__}: {error}"
    if len(text) > 300:  # from its middle, so that a quotation keeps its end
        text = f"{text[:220]}…{text[-60:]}"
    ours = os.path.dirname(__file__), "<frozen"
    frames = [
        f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith(ours)
    ]
    if not frames:
        return text
    return f"{text} ({os.path.basename(frames[-1].filename)}, line {frames[-1].lineno})"


def _perform(session: Session, operation: str, arguments: dict[str, Any]) -> Any:
    module, _, function = operation.rpartition(".")
    module = module or _MODULE_BY_OPERATION[function]
    perform = getattr(importlib.import_module(f"feedbench.worker.{module}"), function)
    return perform(session, **arguments)
