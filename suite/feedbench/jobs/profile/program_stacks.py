"""Divides a program's parse among functions, from sampled stacks alone."""

import linecache
import posixpath
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from feedbench.jobs.profile.model import Attribution, Counts, Frame, Function, Stack, is_go
from feedbench.jobs.profile.program_samplers import sample_with_perf, sample_with_pprof
from feedbench.jobs.profile.samples import FEWEST_SAMPLES, RawFrame, RawStacks, SamplerError
from feedbench.peers import definition
from feedbench.sampling.inputs import Input
from feedbench.sampling.runner import TargetRunner
from feedbench.targets.model import Target
from feedbench.targets.programs import SOURCE_FOLDER

# The timed loop of each driver.
_LOOP_FILE, _LOOP_NAME = re.compile(r"/passes\.(rs|go)$"), re.compile(r"(^|[.:])drive\b(?![.:])")
_CLUTTER = re.compile(r"^[\w./-]+/|\[go\.shape.*\]|::<.*>$")  # import paths, and type arguments
_BUILD_FOLDER = r".*/building/\w+/source/"  # see `targets.builds`
_VERSIONED_FOLDER = re.compile(r".*/([\w.-]+[-@]v?\d+\.\d+\.\d+[^/]*/.*)")


class _File(NamedTuple):
    name: str  # as a result shows it, so with no folder of this machine
    source: Path | None = None  # where to read it; None for a library's


def attribute_program(runner: TargetRunner, input_: Input) -> Attribution:
    def parse() -> float:
        return float(sum(runner.ask("parse", runner.fresh(input_))["cpu"]))

    # A workload with one text gets a new process for each parse, which a sampler would not follow.
    text = runner.fresh(input_)
    parses = parse if input_.varies else lambda: sum(runner.ask("parse", text)["cpu"])
    sample = sample_with_pprof if is_go(runner.build) else sample_with_perf
    try:
        seen = _beneath_the_loop(sample(runner.start(), parses, runner.workspace.new_path()))
        return _attribution(seen, runner.target)
    except SamplerError as error:
        return Attribution([], [], runner.workspace.anonymous(str(error)))


def _beneath_the_loop(seen: RawStacks) -> RawStacks:
    """Without the driver's frames and its untimed work. Other threads' stacks stay whole."""

    def is_loop(frame: RawFrame) -> bool:
        return bool(_LOOP_FILE.search(frame.path) and _LOOP_NAME.search(frame.name))

    drivers = {posixpath.dirname(f.path) for stack in seen for f in stack if is_loop(f)}
    timed: RawStacks = Counter()
    for stack, samples in seen.items():
        others = [f for f in stack if posixpath.dirname(f.path) not in drivers]
        if loops := [n for n, frame in enumerate(stack) if is_loop(frame)]:
            timed[tuple(frame for frame in stack[loops[0] :] if frame in others)] += samples
        elif len(others) == len(stack):
            timed[stack] += samples
    return timed


def _attribution(seen: RawStacks, target: Target) -> Attribution:
    files = _files({frame.path for stack in seen for frame in stack}, target)
    kept: RawStacks = Counter()
    for stack, samples in seen.items():
        # With no frame of the parser's, it is the collector or the adapter.
        kept[stack if any(files[frame.path].source for frame in stack) else ()] += samples
    if kept.total() - kept[()] < FEWEST_SAMPLES:
        raise SamplerError(
            "Too few samples fell on its lines: it is too fast, or was built without line tables."
        )
    lines: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
    for path, name, line in {frame for stack in kept for frame in stack}:
        lines[path, name].add(line)
    places = {key: place for place, key in enumerate(sorted(lines))}
    functions = [_function(files[path], name, lines[path, name]) for path, name in places]
    stacks = [
        Stack([Frame(places[path, name], line) for path, name, line in stack], samples)
        for stack, samples in kept.most_common()
    ]
    return Attribution(functions, stacks)


def _function(file: _File, name: str, lines: set[int]) -> Function:
    """Its source is the stretch that was sampled, since line tables do not say where it ends."""
    first, last = min(lines), max(lines)
    source = linecache.getlines(str(file.source))[first - 1 : last] if file.source else []
    source = [line.rstrip().expandtabs(4) for line in source]
    name = _CLUTTER.sub("", name)
    return Function(file.name, first, name, bool(file.source), source, Counts(0, 0, 0, 0), [])


def _files(paths: set[str], target: Target) -> dict[str, _File]:
    assert target.root
    kept = target.root / SOURCE_FOLDER
    if target.identity.kind == "installed":
        own = {rf".*/(?={definition(target.identity.name).own_code})": ""}
    else:
        own = {_BUILD_FOLDER: ""} | _go_modules(kept)

    def file(path: str) -> _File:
        plain = posixpath.normpath(path.replace("\\", "/"))
        for prefix, folder in own.items():
            if (found := re.match(prefix, plain)) and "/vendor/" not in plain:
                name = posixpath.normpath(posixpath.join(folder, plain[found.end() :]))
                return _File(name, kept / name if (kept / name).is_file() else Path(path))
        versioned = _VERSIONED_FOLDER.match(plain)
        return _File(versioned[1] if versioned else "/".join(plain.split("/")[-2:]))

    return {path: file(path) for path in paths}


def _go_modules(source: Path) -> dict[str, str]:
    """With -trimpath, a project's paths start with its module's name. Gives each one's folder."""
    return {
        re.escape(f"{name}/"): file.parent.relative_to(source).as_posix()
        for file in source.rglob("go.mod")
        for name in re.findall(r"^module +(\S+)", file.read_text("utf-8", "replace"), re.M)
    }
