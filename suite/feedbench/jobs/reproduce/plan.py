"""A stored plan, checked, with its files found on this machine."""

from msgspec.structs import replace

from feedbench.errors import InputError
from feedbench.jobs.reproduce.trust import Trusted, own_copy
from feedbench.sampling.records import MAX_SAMPLES, Limits, Plan

# This machine may be slower or busier than the original's. Only claims in doubt use the extra time.
_BUDGET_FACTOR = 3


def local_plan(stored: Plan, trusted: Trusted, limits: Limits) -> Plan:
    """`limits` are those of the user's command line."""
    _check(stored)
    return replace(
        stored,
        workloads=[_workload(name, trusted) for name in stored.workloads],
        corpus=stored.corpus and (trusted.corpus or _data(stored.corpus, "corpus", trusted)),
        tokenizer=stored.tokenizer
        and (trusted.tokenizer or _data(stored.tokenizer, "tokenizer", trusted)),
        budget=stored.budget * _BUDGET_FACTOR,
        limits=_limits(stored.limits, limits),
        reach=None,
    )


def _limits(stored: Limits, own: Limits) -> Limits:
    """The stored ones where the user set none, but never more memory than the user allows."""
    usual = Limits()
    return Limits(
        timeout=stored.timeout if own.timeout == usual.timeout else own.timeout,
        memory=min(stored.memory, usual.memory) if own.memory == usual.memory else own.memory,
    )


def _workload(name: str, trusted: Trusted) -> str:
    if found := own_copy(name, trusted.workloads) if name.endswith(".py") else name:
        return found
    raise InputError(
        f"the result would run the workload file {name!r}, which [tool.feedbench] does not name;"
        " if you trust it, name your copy with -w"
    )


def _data(name: str, option: str, trusted: Trusted) -> str:
    if path := trusted.tracked(name):
        return str(path)
    raise InputError(
        f"the result names the {option} {name!r}, which is no file of the current repository; if"
        f" you trust it, name it with --{option}"
    )


def _check(plan: Plan) -> None:
    shard = plan.shard
    sound = {
        "workloads": bool(plan.workloads or plan.corpus),
        "sizes": bool(plan.sizes) and min(plan.sizes) > 0,
        "samples": plan.samples is None or 1 <= plan.samples <= MAX_SAMPLES,
        "budget": 0 < plan.budget < 1e100,
        "limits": plan.limits.timeout > 0 and plan.limits.memory > 0,
        "shard": shard is None or 1 <= shard.number <= shard.of,
    }
    if faulty := [name for name, is_sound in sound.items() if not is_sound]:
        raise InputError(f"the result is damaged: its plan's {faulty[0]} cannot be used")
