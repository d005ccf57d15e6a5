"""A stored plan, checked, with its files found on this machine."""

import math
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from feedbench.errors import InputError
from feedbench.jobs.reproduce.trust import tracked
from feedbench.sampling.records import MAX_SAMPLES, Limits, Plan
from feedbench.targets.git import Repository


def local_plan(
    stored: Plan,
    repository: Repository | None,
    workloads: Sequence[str],
    corpus: Path | None,
    limits: Limits,
) -> Plan:
    """`workloads`, `corpus` and `limits` are the user's."""
    _check(stored)
    named = {Path(name).name: name for name in workloads}
    own_workloads = [
        named.get(Path(name).name) or _file(repository, name, "workload file", "-w")
        if name.endswith(".py")
        else name
        for name in stored.workloads
    ]
    own_corpus = stored.corpus and str(
        corpus or _file(repository, stored.corpus, "corpus", "--corpus")
    )
    own_limits = _limits(stored.limits, limits)
    return replace(stored, workloads=own_workloads, corpus=own_corpus, limits=own_limits)


def _limits(stored: Limits, given: Limits) -> Limits:
    """The stored ones where the user set none, but never more memory than the user allows."""
    usual = Limits()
    return Limits(
        timeout=stored.timeout if given.timeout == usual.timeout else given.timeout,
        memory=min(stored.memory, usual.memory) if given.memory == usual.memory else given.memory,
    )


def _file(repository: Repository | None, name: str, what: str, option: str) -> str:
    if path := tracked(repository, name):
        return str(path)
    raise InputError(
        f"the result names the {what} {name!r}, which is no file of the current repository; if you"
        f" trust it, name your copy with {option}"
    )


def _check(plan: Plan) -> None:
    shard = plan.shard
    sound = {
        "workloads": bool(plan.workloads or plan.corpus),
        "sizes": bool(plan.sizes) and min(plan.sizes) > 0,
        "samples": plan.samples is None or 1 <= plan.samples <= MAX_SAMPLES,
        "budget": 0 < plan.budget < math.inf,
        "limits": plan.limits.timeout > 0 and plan.limits.memory > 0,
        "shard": shard is None or 1 <= shard.number <= shard.of,
    }
    if faulty := [name for name, is_sound in sound.items() if not is_sound]:
        raise InputError(f"the result is damaged: its plan's {faulty[0]} cannot be used")
