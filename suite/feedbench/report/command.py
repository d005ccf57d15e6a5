"""Builds every command line that a report shows."""

import re
from collections.abc import Mapping, Sequence

from feedbench import system
from feedbench.peers import NAMES
from feedbench.result.model import Result
from feedbench.sampling.records import DEFAULT_SIZES, Build, Plan
from feedbench.targets.model import Identity
from feedbench.units import short_size
from feedbench_workloads.dialects import DIALECTS

#: What `compare` does unless it is told otherwise. Its chunks and dialects depend on the targets.
USUAL_PLAN = Plan(workloads=["standard"], sizes=DEFAULT_SIZES, chunks=[])

#: By option, its values. True stands for a flag.
Options = Mapping[str, Sequence[str] | bool]


def command_line(verb: str, arguments: Sequence[str], options: Options | None = None) -> str:
    words = ["feedbench", verb, *arguments]
    for option, values in (options or {}).items():
        if not isinstance(values, bool):
            words += [word for value in values for word in (option, value)]
        elif values:
            words.append(option)
    return system.quote_command(words)


def repeating_command(verb: str, result: Result, usual: Plan = USUAL_PLAN) -> str:
    """The command that repeats this result. `usual` is its plan when it is given no options."""
    words = [target_word(each, result.builds.get(each.label)) for each in result.targets]
    return command_line(verb, words, plan_options(result.plan, usual))


def reproducing_command(result: Result) -> str:
    return repeating_command("compare" if result.candidates else "run", result)


def setup_commands(targets: Sequence[Identity]) -> list[str]:
    """The `setup` command that these targets need, if they need one."""
    projects = (each.name if each.kind == "installed" else each.project for each in targets)
    peers = [name for name in dict.fromkeys(projects) if name and name in NAMES]
    return [command_line("setup", peers)] if peers else []


def target_word(target: Identity, build: Build | None = None) -> str:
    """What a user would type to name this target."""
    if target.kind == "folder":
        inside = target.name.partition("/")[0] not in ("", ".", "..")
        word = f"./{target.name}" if inside else target.name
    elif target.commit and not target.edited:
        word = target.commit[:12]  # a branch moves on; its commit does not
    else:
        word = "." if target.kind == "working tree" else target.name
    if target.label != target.name and re.fullmatch(r"\w[^=/\\]*", target.label):
        word = f"{target.label}={word}"
    settings = {"entry": target.entry, "adapter": target.adapter}
    settings |= {"build": target.build, "program": target.program}
    if target.own_python and build and target.project not in NAMES:
        # Its path is private, and of no use on another machine.
        settings["python"] = "python" + build.python.split()[-1].rpartition(".")[0]
    return word + "".join(f",{name}={value}" for name, value in settings.items() if value)


def plan_options(plan: Plan, usual: Plan = USUAL_PLAN) -> Options:
    """The options in which `plan` differs from `usual`, and --exact to keep settings out."""
    asked, defaults = _option_values(plan), _option_values(usual)
    if plan.corpus:
        defaults["-w"] = []
    differing = {option: values for option, values in asked.items() if values != defaults[option]}
    return {**differing, "--exact": True}


def _option_values(plan: Plan) -> dict[str, list[str]]:
    return {
        "-w": plan.workloads,
        "--skip": plan.skip,
        "--dialect": ["all"] if plan.dialects == list(DIALECTS) else plan.dialects,
        "--size": list(map(short_size, plan.sizes)),
        "--chunk": plan.chunks,
        "--tokenizer": [plan.tokenizer] if plan.tokenizer else [],
        "--corpus": [plan.corpus] if plan.corpus else [],
        "--protocol": [plan.protocol],
        "--samples": [str(plan.samples)] if plan.samples else [],
        "--margin": [f"{plan.margin * 100:g}%"],
        "--budget": [f"{plan.budget:g}"],
        "--timeout": [f"{plan.limits.timeout:g}"],
        "--memory": [short_size(plan.limits.memory)],
        "--shard": [f"{plan.shard.number}/{plan.shard.of}"] if plan.shard else [],
        "--column": list(plan.columns),
    }
