"""Gives a command its defaults from the project's settings, whose keys are the options' names."""

import difflib
import inspect
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin

import msgspec
from typer.core import TyperCommand
from typer.models import OptionInfo

from feedbench.commands.config_file import ConfigFile, find_config
from feedbench.errors import InputError

Command = Callable[..., None]

# Each pair answers one question, so naming either on the command line sets both defaults aside.
_ALTERNATIVES = ({"workload", "corpus"}, {"entry", "adapter", "program"})
# These commands' options share a name with others', but not a meaning, so only the command's own
# table sets them. `reproduce` takes its plan from the result.
_OWN_MEANING = {
    "scale": {"size", "budget"},
    "profile": {"budget"},
    "survey": {"size", "budget", "dialect"},
    "reproduce": {"workload", "corpus", "tokenizer", "budget", "samples"},
    "merge": {"platform"},
}
# The settings that still apply with --exact, since they are no part of the plan.
_BESIDE_THE_PLAN = {"python", "entry", "adapter", "build", "program", "out", "format"}


class _Option(NamedTuple):
    parameter: str
    type: Any  # of one value
    repeatable: bool


class _Default(NamedTuple):
    key: str
    path: tuple[str, ...]  # within the settings, as the user spelled it
    value: Any


def configured(names: Collection[str], load: Callable[[str], Command]) -> type[TyperCommand]:
    """A Typer command class that takes its defaults from the settings.

    `names` are all the commands, and `load` gives the function of one, with its groups flattened.
    """

    class Configured(TyperCommand):
        def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
            self._project = project = find_config(Path.cwd())
            self._defaults = _defaults(project, str(self.name), names, load) if project else {}
            if "--exact" in args:
                kept = self._defaults.items()
                self._defaults = {n: each for n, each in kept if each.key in _BESIDE_THE_PLAN}
            ctx.default_map = {name: each.value for name, each in self._defaults.items()}
            rest = super().parse_args(ctx, args)
            self._set_aside_overruled(ctx)
            return rest

        def invoke(self, ctx: Any) -> Any:
            try:
                return super().invoke(ctx)
            except InputError as error:
                for default in self._defaults.values():
                    if self._project and _is_blamed(default, str(error)):
                        raise self._project.error(default.path, str(error)) from error
                raise

        def _set_aside_overruled(self, ctx: Any) -> None:
            typed = {n for n in ctx.params if ctx.get_parameter_source(n).name == "COMMANDLINE"}
            overruled = typed.union(*(pair for pair in _ALTERNATIVES if pair & typed))
            for name in overruled & self._defaults.keys():
                del self._defaults[name]
                if name not in typed:
                    ctx.params[name] = () if name == "workload" else None

    return Configured


def project_setting(key: str) -> list[str]:
    """Every value that the project gives this key, for any command. Paths are absolute."""
    if not (project := find_config(Path.cwd())):
        return []
    tables = [project.settings, *(v for v in project.settings.values() if isinstance(v, dict))]
    values = [text for t in tables for name in (key, f"{key}s") for text in _texts(t.get(name))]
    kind = Path if key == "corpus" else str
    return [_one_value(value, key, kind, project.file.parent) for value in values]


def _defaults(
    project: ConfigFile, name: str, names: Collection[str], load: Callable[[str], Command]
) -> dict[str, _Default]:
    """By parameter. The whole table is checked, whichever command is run."""
    options = {each: _options(load(each)) for each in names}
    common = {
        each: {key: option for key, option in own.items() if key not in _OWN_MEANING.get(each, ())}
        for each, own in options.items()
    }
    shared: dict[str, _Default] = {}
    own: dict[str, _Default] = {}
    for written, value in project.settings.items():
        if written in names and isinstance(value, dict):
            for inner in value:
                found = _read(project, (written, inner), {written: options[written]})
                own |= found.get(name, {})
        else:
            shared |= _read(project, (written,), common).get(name, {})
    return shared | own


def _read(
    project: ConfigFile, path: tuple[str, ...], options: Mapping[str, Mapping[str, _Option]]
) -> dict[str, dict[str, _Default]]:
    """One setting, for each of these commands that can take it."""
    known = {key for own in options.values() for key in own}
    written = path[-1].replace("_", "-")
    key = written if written in known else written.removesuffix("s")
    if key not in known:
        close = difflib.get_close_matches(written.lower(), sorted(known), n=1)
        advice = f"did you mean {close[0]}?" if close else "the keys are the options' names"
        raise project.error(path, f"unknown key {path[-1]!r}; {advice}")
    found, reasons = {}, []
    for command, own in options.items():
        if option := own.get(key):
            try:
                value = _converted(project.value(path), key, option, project.file.parent)
                found[command] = {option.parameter: _Default(key, path, value)}
            except ValueError as error:
                reasons.append(str(error))
    if not found:
        raise project.error(path, f"{path[-1]} {reasons[0]}")
    return found


def _options(command: Command) -> dict[str, _Option]:
    found = {}
    for name, parameter in inspect.signature(command).parameters.items():
        kind, *notes = get_args(parameter.annotation) or [None]
        for info in (note for note in notes if isinstance(note, OptionInfo)):
            flags = [str(flag) for flag in (info.default, *(info.param_decls or ()))]
            long = next((flag[2:] for flag in flags if flag.startswith("--")), name)
            kind = get_args(kind)[0] if isinstance(kind, UnionType) else kind
            repeatable = get_origin(kind) is list
            key = long.partition("/")[0].replace("_", "-")
            found[key] = _Option(name, get_args(kind)[0] if repeatable else kind, repeatable)
    found.pop("exact", None)
    return found


def _converted(value: Any, key: str, option: _Option, folder: Path) -> Any:
    values = value if isinstance(value, list) else [value]
    if not values or (len(values) > 1 and not option.repeatable):
        raise ValueError("takes one value" if values else "is an empty list")
    converted = [_one_value(each, key, option.type, folder) for each in values]
    return converted if option.repeatable else converted[0]


def _one_value(value: Any, key: str, kind: Any, folder: Path) -> Any:
    if kind is str and type(value) is int and key in ("size", "chunk", "memory"):
        value = str(value)
    try:
        msgspec.convert(value, str if kind is Path else kind)
    except msgspec.ValidationError as error:
        raise ValueError(f"must be {_described(kind)}, not {value!r:.60}") from error
    if kind is Path or _names_a_file(key, value, folder):
        return os.path.normpath(folder / Path(value).expanduser())
    return value


def _names_a_file(key: str, value: Any, folder: Path) -> bool:
    if key == "python":
        return Path(value).name != str(value)  # a bare name is looked up in PATH
    if key == "tokenizer":  # or else a model's name
        return bool(value.endswith(".json") or (folder / value).exists())
    return key in ("workload", "adapter") and (value.endswith(".py") or ".py:" in value)


def _described(kind: Any) -> str:
    plain = {bool: "true or false", int: "a whole number", float: "a number"}
    if choices := getattr(kind, "__members__", None):
        return f"one of {', '.join(choices.values())}"
    return plain.get(kind, "a string in quotes")


def _is_blamed(default: _Default, message: str) -> bool:
    """Whether an error is about this setting: it names the option, or quotes the value."""
    return message.startswith(f"--{default.key} ") or any(
        repr(value) in message for value in _texts(default.value)
    )


def _texts(value: Any) -> Iterator[str]:
    return (each for each in (value if isinstance(value, list) else [value]) if type(each) is str)
