"""The command that repeats a result's plan."""

import re

from feedbench import system
from feedbench.result.model import Result
from feedbench.sampling.records import DEFAULT_SIZES, Plan, Shard
from feedbench.targets.model import Identity
from feedbench.units import short_size


def reproducing_command(result: Result) -> str:
    targets = [target_word(target, result) for target in result.targets]
    verb = "compare" if result.candidates else "run"
    return system.quote_command(["feedbench", verb, *targets, *_options(result.plan)])


def target_word(target: Identity, result: Result) -> str:
    if target.kind == "folder":
        word = f"./{target.name}"
    elif target.commit and not target.edited:
        word = target.commit[:12]  # a branch moves on; its commit does not
    else:
        word = "." if target.kind == "working tree" else target.name
    if target.label != target.name and re.fullmatch(r"\w[^=/\\]*", target.label):
        word = f"{target.label}={word}"
    settings = {"entry": target.entry, "adapter": target.adapter}
    if target.own_python and (build := result.builds.get(target.label)):
        # Its path is private, and of no use on another machine.
        settings["python"] = "python" + build.python.split()[-1].rpartition(".")[0]
    return word + "".join(f",{name}={value}" for name, value in settings.items() if value)


def _options(plan: Plan) -> list[str]:
    """Those that differ from the defaults."""
    usual = Plan(workloads=[] if plan.corpus else ["standard"], sizes=DEFAULT_SIZES, chunks=["16"])
    given, defaults = _option_values(plan), _option_values(usual)
    return [
        word
        for option, values in given.items()
        if values != defaults[option]
        for value in values
        for word in (option, value)
    ]


def _option_values(plan: Plan) -> dict[str, list[str]]:
    shard = plan.shard or Shard(1, 1)
    return {
        "-w": plan.workloads,
        "--size": list(map(short_size, plan.sizes)),
        "--chunk": plan.chunks,
        "--corpus": [plan.corpus] if plan.corpus else [],
        "--protocol": [plan.protocol],
        "--samples": [str(plan.samples)] if plan.samples else [],
        "--margin": [f"{plan.margin * 100:g}%"],
        "--budget": [f"{plan.budget:g}"],
        "--timeout": [f"{plan.limits.timeout:g}"],
        "--memory": [short_size(plan.limits.memory)],
        "--shard": [f"{shard.number}/{shard.of}"],
        "--column": list(plan.columns),
    }
