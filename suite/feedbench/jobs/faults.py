"""Whose fault a wrong or failed parse is, for the jobs that take each target by itself."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from msgspec import Struct

from feedbench.errors import Exit, ProblemKind
from feedbench.report.document import Block, Notes
from feedbench.report.wording import listed
from feedbench.result import format_1
from feedbench.targets.model import Identity
from feedbench_workloads.dialects import DEFAULT_DIALECT

#: `shared`: an earlier version does the same. `project`: it is a published version's, or that of
#: the version that others are judged against. `change`: any other, which is what fails a run.
Blame = Literal["change", "shared", "project"]

_VERBS = {"wrong": "gave wrong output", "failed": "failed", "unsupported": "cannot run this"}


class Fault(Struct, frozen=True):
    kind: ProblemKind
    message: str
    blame: Blame = "change"

    @property
    def is_lost_feature(self) -> bool:
        return self.kind == "unsupported" and self.blame == "change"

    @property
    def is_old_limit(self) -> bool:
        return self.kind == "unsupported" and self.blame != "change"

    def text(self, target: str) -> str:
        if self.is_lost_feature:
            return f"{target} has lost a feature: {self.message}"
        shared = ", as the earlier version does" if self.blame == "shared" else ""
        return f"{target} {_VERBS[self.kind]}{shared}: {self.message}"


def first_version(target: Identity, targets: Sequence[Identity]) -> Identity:
    """The target that this one is judged against, which may be itself."""
    return next(t for t in targets if t == target or (t.project and t.project == target.project))


def exit_code(faults: Iterable[Fault], *, measured: bool, gate: bool) -> Exit:
    kinds = {fault.kind for fault in faults if fault.blame == "change"}
    if kinds - {"unsupported"} or not measured:
        return Exit.TARGET_FAILED
    return Exit.GATE_TRIPPED if gate and kinds else Exit.DONE


def limits_block(faults: Iterable[tuple[str, str, Fault]]) -> Block:
    """One line for each target, in place of the rows that it cannot run.

    Each item is a target's label, a row's name, and the fault there.
    """
    found: dict[str, list[tuple[str, str]]] = {}
    for target, row, fault in faults:
        if fault.is_old_limit:
            found.setdefault(target, []).append((row, fault.message))
    lines = []
    for target, own in found.items():
        reasons = listed((reason for row, reason in own if not reason.endswith(row)), most=2)
        rows = listed(row for row, _ in own)
        lines.append(f"{target} cannot run {rows}{': ' if reasons else ''}{reasons}.")
    return Notes(lines)


def lone_dialect(dialects: Iterable[str]) -> str:
    """Opens the outcome of a table that has no column for its one dialect."""
    names = set(dialects)
    return f"In {names.pop()}, " if len(names) == 1 and DEFAULT_DIALECT not in names else ""


def faults_from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """The first release had problems, and blamed each on its target."""
    faults = [
        (each["cell"], each | {"blame": "project" if each["kind"] == "unsupported" else "change"})
        for each in fields["problems"]
    ]
    return format_1.upgraded(fields | {"problems": []}) | {"faults": faults}
