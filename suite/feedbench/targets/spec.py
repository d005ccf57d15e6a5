"""How a target is written: `[LABEL=]WHAT[,python=PATH][,entry=MODULE:CLASS][,adapter=...]`.

A program has `,build=COMMAND` and `,program=COMMAND` in place of the last three.
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from feedbench.errors import InputError
from feedbench.targets.git import Repository


@dataclass(frozen=True)
class Spec:
    what: str | None  # None is the working tree
    label: str | None = None
    python: str | None = None
    entry: str | None = None
    adapter: str | None = None
    build: str | None = None
    program: str | None = None

    def __post_init__(self) -> None:
        if self.what is not None and not self.what.strip():
            raise InputError("a target is empty; was a shell variable not set?")
        if self.python is not None and not self.python.strip():
            raise InputError("the interpreter's path is empty; was a shell variable not set?")
        if self.program is not None and not self.program.strip():
            raise InputError("--program is empty; was a shell variable not set?")
        if self.entry is not None and not re.fullmatch(r"\w+(\.\w+)*:\w+", self.entry):
            raise InputError(f"the entry {self.entry!r} is not MODULE:CLASS")
        if self.adapter is not None and not re.fullmatch(r"([\w.]+|.+\.py):\w+", self.adapter):
            raise InputError(f"the adapter {self.adapter!r} is not MODULE:CLASS or FILE.py:CLASS")


def parse_spec(text: str, defaults: Spec) -> Spec:
    """`defaults` holds the options that were given for all targets."""
    if text and Path(text).is_dir():
        return replace(defaults, what=text)
    what, *settings = re.split(r",(python|entry|adapter|build|program)=", text)
    own = dict(zip(settings[::2], settings[1::2], strict=True))
    if own.keys() & {"entry", "adapter", "program"}:
        defaults = replace(defaults, entry=None, adapter=None, program=None)
    if (labelled := re.fullmatch(r"([^=/\\]+)=(.*)", what)) and not _exists(what):
        own["label"], what = labelled.groups()
    return replace(defaults, what=what, **own)


def _exists(what: str) -> bool:
    """A folder or a ref may have `=` in its own name, as the branch `retries=3` has."""
    if Path(what).is_dir():
        return True
    repository = Repository.holding(Path.cwd())
    return bool(repository and repository.has_ref(re.split(r"[~^]|@\{", what)[0]))
