"""Divides a Python parse among functions: cProfile counts calls, and py-spy samples stacks."""

import ast
import contextlib
import linecache
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import psutil

from feedbench.jobs.profile.model import Attribution, Counts, Frame, Function, Stack
from feedbench.jobs.profile.samples import FEWEST_SAMPLES, Parses, RawFrame, RawStacks, SamplerError
from feedbench.jobs.profile.spy import sample_stacks
from feedbench.sampling.case_files import CaseFile
from feedbench.sampling.inputs import Input
from feedbench.sampling.runner import TargetRunner
from feedbench.targets.model import Target
from feedbench.worker.profiling import HARNESS, Traced

_NOTABLE_SHARE = 0.05
_PROBE_SECONDS = 0.2  # other processes' CPU time is counted in ticks
_MOMENT = 0.1
_CACHED_SHARE = 0.2


class _Elsewhere(NamedTuple):
    """The shares of a parse's CPU time that are not its own thread's; zero where negligible."""

    threads: float
    children: float


def attribute(runner: TargetRunner, input_: Input) -> Attribution:
    """This ends the runner's process."""
    elsewhere = _work_elsewhere(runner, input_)
    text = runner.fresh(input_)
    traced: list[Traced] = runner.ask("profiling.trace", text, own_thread_only=any(elsewhere))
    parse = _parses_to_watch(runner, input_, text, traced, any(elsewhere))
    try:
        file = runner.workspace.new_path(".json")
        seen = sample_stacks(runner.start(), parse, file, all_threads=any(elsewhere))
        known = traced + (_untraced(seen, traced) if any(elsewhere) else [])
        functions, stacks = [_function(each, runner.target) for each in known], _stacks(seen, known)
    except SamplerError as error:
        functions = [_function(each, runner.target) for each in traced]
        whole = sum(each.counts.own_seconds for each in functions) / max(1 - sum(elsewhere), 0.01)
        shares = zip(("(other threads)", "(child processes)"), elsewhere, strict=True)
        functions += [_unseen(name, share * whole) for name, share in shares if share]
        return Attribution(functions, [], runner.workspace.anonymous(str(error)))
    if share := elsewhere.children:
        samples = sum(stack.samples for stack in stacks) * share / max(1 - share, 0.01)
        stacks.append(Stack([Frame(len(functions), 0)], max(round(samples), 1)))
        functions.append(_unseen("(child processes)", 0))
    return Attribution(functions, stacks, None)


def root_of(target: Target) -> str:
    return f"{target.layout.root}/" if target.layout.root else ""


def _work_elsewhere(runner: TargetRunner, input_: Input) -> _Elsewhere:
    own = whole = children = 0.0
    end = time.monotonic() + _PROBE_SECONDS
    while time.monotonic() < end:
        text, pid = runner.fresh(input_), runner.start().pid
        before = _seconds_of_children(pid)
        in_thread, in_process = runner.ask("profiling.watch", text)
        own, whole = own + in_thread, whole + in_process
        children += max(_seconds_of_children(pid) - before, 0)
    shares = (seconds / (whole + children or 1) for seconds in (whole - own, children))
    return _Elsewhere(*(share if share > _NOTABLE_SHARE else 0 for share in shares))


def _seconds_of_children(pid: int) -> float:
    """The CPU time of the children that run, and of those that have ended."""
    seconds = 0.0
    with contextlib.suppress(psutil.Error):
        worker = psutil.Process(pid)
        seconds += worker.cpu_times().children_user + worker.cpu_times().children_system
        seconds += sum(sum(child.cpu_times()[:4]) for child in worker.children(recursive=True))
    return seconds


def _parses_to_watch(
    runner: TargetRunner, input_: Input, text: CaseFile, traced: Sequence[Traced], elsewhere: bool
) -> Parses:
    """A workload with one text is parsed again and again only if a repeat does the same work."""

    def watch(text: CaseFile, seconds: float = 0) -> float:
        return float(runner.ask("profiling.watch", text, seconds=seconds)[1])

    if input_.varies:
        return lambda: watch(runner.fresh(input_))
    if not _is_cached(traced, runner.ask("profiling.trace", text, own_thread_only=elsewhere)):
        return lambda: watch(text, _MOMENT)
    once = map(watch, [runner.fresh(input_)])
    return lambda: next(once, None)


def _is_cached(first: Sequence[Traced], again: Sequence[Traced]) -> bool:
    """Whether much of the time went to calls that a repeat did not make, or made far sooner."""
    repeated = {(each["path"], each["line"]): each["counts"] for each in again}
    whole = saved = 0.0
    for each in first:
        calls, _, seconds, _ = each["counts"]
        later_calls, _, later_seconds, _ = repeated.get((each["path"], each["line"]), [0] * 4)
        whole += seconds
        if later_calls < calls or later_seconds < seconds / 4:
            saved += max(seconds - later_seconds, 0)
    return saved > whole * _CACHED_SHARE


def _unseen(name: str, seconds: float) -> Function:
    return Function("", 0, name, True, [], Counts(0, 0, seconds, seconds), [])


def _untraced(seen: RawStacks, traced: Sequence[Traced]) -> list[Traced]:
    """The functions that only py-spy saw, since cProfile follows one thread."""
    found: dict[tuple[str, int], Traced] = {}
    for raw in {raw for stack in seen for raw in stack if not raw.path.startswith(HARNESS)}:
        if not _frame(raw, traced):
            first, source = _definition(raw)
            found[raw.path, first] = Traced(
                path=raw.path,
                file=Path(raw.path).name,
                line=first,
                name=raw.name,
                source=source,
                counts=[0, 0, 0, 0],
                callees=[],
            )
    return [found[key] for key in sorted(found)]


def _definition(raw: RawFrame) -> tuple[int, list[str]]:
    """The first line and the source of the innermost function around a frame's line."""
    lines = linecache.getlines(raw.path)
    spans = [(raw.line, raw.line)]
    with contextlib.suppress(SyntaxError):  # it may be written for a newer Python than ours
        spans += [
            (node.lineno, node.end_lineno or node.lineno)
            for node in ast.walk(ast.parse("".join(lines)))
            if isinstance(node, ast.FunctionDef) and node.name == raw.name.rpartition(".")[2]
        ]
    first, last = [span for span in spans if span[0] <= raw.line <= span[1]][-1]
    return first, [line.rstrip() for line in lines[max(first - 1, 0) : last]]


def _function(traced: Traced, target: Target) -> Function:
    path, file = Path(traced["path"]), traced["file"]
    in_target = True
    if target.root and path.is_relative_to(target.root):
        file = root_of(target) + path.relative_to(target.root).as_posix()
    elif file.partition("/")[0].removesuffix(".py") == target.layout.package:
        file = root_of(target) + file
    elif target.identity.adapter and str(target.layout.adapter).startswith(f"{path}:"):
        file = target.identity.adapter.rpartition(":")[0]
    else:
        in_target = False
    return msgspec.convert({**traced, "file": file, "in_target": in_target}, Function)


def _stacks(seen: RawStacks, traced: Sequence[Traced]) -> list[Stack]:
    """Frames of functions that cProfile did not list, such as the harness's, are left out."""
    frames = {raw: _frame(raw, traced) for raw in {raw for stack in seen for raw in stack}}
    merged: Counter[tuple[Frame, ...]] = Counter()
    for stack, samples in seen.items():
        merged[tuple(filter(None, map(frames.get, stack)))] += samples
    if sum(samples for stack, samples in merged.items() if stack) < FEWEST_SAMPLES:
        raise SamplerError("py-spy saw too little of the target's functions; try a larger --size")
    return [Stack(list(stack), samples) for stack, samples in merged.most_common()]


def _frame(raw: RawFrame, traced: Sequence[Traced]) -> Frame | None:
    namesakes = sorted(
        (each["line"], place)
        for place, each in enumerate(traced)
        # Some releases of py-spy name the class, and some do not.
        if each["path"] == raw.path and raw.name in (each["name"], each["name"].rpartition(".")[2])
    )
    if not namesakes:
        return None
    # A frame that is just being entered has no line yet.
    first, place = max((each for each in namesakes if each[0] <= raw.line), default=namesakes[0])
    return Frame(place, max(raw.line, first))
