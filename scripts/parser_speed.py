"""Times callstream with the harness's timed loop, in CPU time.

goals [FOLDER]          the figures that the parser is held to; FOLDER has a compiled build
floor [WORKLOAD...]     against the least that its interface allows
against FOLDER [WORKLOAD...]   against the callstream in that folder
request                 the cost of a new parser and one small call
linear [PART_OF_A_NAME...]     time and memory on damaged and hostile text, in four modes
"""

import argparse
import json
import re
import statistics
import sys
import tracemalloc
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib import import_module
from json.encoder import encode_basestring_ascii as quote
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from callstream import DIALECTS, Event, OutputParser
from feedbench.sampling.case_files import Cutting, write_case
from feedbench.worker.adapters.entry import EntryAdapter
from feedbench.worker.timing import timed
from feedbench_workloads import WORKLOADS, Scenario, Turn, dialects
from feedbench_workloads.chunking import split
from feedbench_workloads.scenarios.standard import WRITE, write_call

SIZE = 128 * 1024
ROUNDS = 15
GROWTH_LIMIT = 12  # for ten times the input
DIALECT_LIMIT = 1.5  # times qwen-xml
COMPILED_GOAL = 1.5
EVERYDAY = [name for name, each in WORKLOADS.items() if each.group in ("standard", "realistic")]

Timer = Callable[[], float]


class BufferedFloor:
    dialects = DIALECTS

    def __init__(self, **options: object) -> None:
        self.chunks: list[str] = []

    def feed(self, text: str) -> list[Event]:
        self.chunks.append(text)
        return []

    def finish(self, reason: str) -> list[Event]:
        return []


class StreamedFloor(BufferedFloor):
    def feed(self, text: str) -> list[Event]:
        self.chunks.append(text)
        return [Event("tool_args", quote(text)[1:-1])]


class ContentFloor(BufferedFloor):
    def feed(self, text: str) -> list[Event]:
        return [Event("content", text)]


def floor_for(turn: Turn) -> type[BufferedFloor]:
    """The floor for whatever most of the turn is."""
    if 2 * (len(turn.reasoning) + sum(map(len, turn.content))) > len(turn.text):
        return ContentFloor
    return StreamedFloor if turn.stream_tools else BufferedFloor


def parser_in(folder: str, dialect: str) -> Any:
    """Another callstream's class, beside the one that is imported."""
    others = {name: each for name, each in sys.modules.items() if not name.startswith("callstream")}
    if not Path(folder, "callstream").is_dir():
        sys.exit(f"{folder} has no folder named callstream")
    with patch.dict(sys.modules, others, clear=True), patch("sys.path", [folder, *sys.path]):
        parser_class = import_module("callstream").OutputParser
        options = {} if dialect == "qwen-xml" else {"dialect": dialect}
        for recover in (False, True):  # each imports its grammar on first use
            parser_class(recover=recover, **options)
    return parser_class


def timer(parser_class: Any, turns: Sequence[Turn], chunking: str, times: int = 1) -> Timer:
    with TemporaryDirectory() as folder:
        file = write_case(Path(folder, "case.json"), turns, Cutting(chunking, None), False)
        case = json.loads(file.path.read_bytes())
    adapter = EntryAdapter(parser_class)
    return lambda: sum(sum(timed(adapter, case)["cpu"]) for _ in range(times))


def interleaved(first: Timer, second: Timer, rounds: int = ROUNDS) -> tuple[float, float, float]:
    """Each side's median time, and the median of second / first within a round."""
    pairs = [(first(), second()) for _ in range(rounds)]
    firsts, seconds = zip(*pairs, strict=True)
    ratio = statistics.median(b / a for a, b in pairs)
    return statistics.median(firsts), statistics.median(seconds), ratio


def print_row(label: str, first: Timer, second: Timer) -> float:
    first_time, second_time, ratio = interleaved(first, second)
    print(f"{label:24}{first_time * 1e3:10.3f}{second_time * 1e3:10.3f}{ratio:8.2f}", flush=True)
    return ratio


def against(other: Any, names: Sequence[str], chunking: str, dialect: str) -> list[float]:
    """`other` is None for the floor."""
    print(f"{'ms':24}{'other' if other else 'floor':>10}{'parser':>10}{'ratio':>8}")
    ratios = []
    for name in names or EVERYDAY:
        turns = WORKLOADS[name].turns(SIZE, dialect)
        baseline = timer(other or floor_for(turns[0]), turns, chunking)
        ratios.append(print_row(name, baseline, timer(OutputParser, turns, chunking)))
    return ratios


def per_request(chunking: str, dialect: str) -> None:
    alone = dialects.DIALECTS[dialect].write(Scenario([write_call("x" * 150)], tools=[WRITE]))
    unused = [{**WRITE, "name": f"unused_{number}"} for number in range(49)]
    floor = timer(StreamedFloor, [alone], chunking, 1000)
    print(f"{'microseconds':24}{'floor':>10}{'parser':>10}{'ratio':>8}")
    for label, tools in (("1 tool", [WRITE]), ("the last of 50 tools", [*unused, WRITE])):
        print_row(label, floor, timer(OutputParser, [replace(alone, tools=tools)], chunking, 1000))


def time_growth(small: Sequence[Turn], large: Sequence[Turn], chunking: str) -> float:
    timers = timer(OutputParser, small, chunking), timer(OutputParser, large, chunking)
    growth = interleaved(*timers, 1)[2]
    # One round is enough to pass, but not to blame.
    return growth if growth <= GROWTH_LIMIT else interleaved(*timers, 9)[2]


def meets_goals(compiled: str | None, chunking: str) -> bool:
    print(f"Source code as a streamed argument: at most {DIALECT_LIMIT} times qwen-xml")
    print(f"{'ms':24}{'qwen-xml':>10}{'dialect':>10}{'ratio':>8}")
    source = WORKLOADS["source-code"]
    timers = {name: timer(OutputParser, source.turns(SIZE, name), chunking) for name in DIALECTS}
    ratios = [print_row(name, timers["qwen-xml"], timers[name]) for name in DIALECTS[1:]]
    is_met = max(ratios) <= DIALECT_LIMIT

    print(f"\nThe steepest workload, from 8 to 80 KiB: at most {GROWTH_LIMIT} times")
    for dialect in DIALECTS:
        growths = {
            name: time_growth(small, each.turns(80 << 10, dialect), each.chunking or chunking)
            for name, each in WORKLOADS.items()
            if (small := each.turns(8 << 10, dialect))
        }
        name = max(growths, key=growths.__getitem__)
        print(f"{dialect:24}{name:20}{growths[name]:8.1f}", flush=True)
        is_met = is_met and growths[name] <= GROWTH_LIMIT

    if compiled:
        print(f"\nPure Python against the compiled build: at least {COMPILED_GOAL} times")
        ratios = against(
            parser_in(compiled, "qwen-xml"), ["many-calls", "agent"], chunking, "qwen-xml"
        )
        is_met = is_met and min(ratios) >= COMPILED_GOAL
    return is_met


def hostile_shapes(dialect: dialects.Dialect) -> dict[str, tuple[str, str, str]]:
    """Each input is a unit, to be repeated at one place in or around a call."""
    call = dialect.write(Scenario([write_call("value")])).text
    steps = ["Hi\n", *re.findall(rf"{dialect.tag_pattern}|\w+|.", call, re.DOTALL), "Bye"]
    shapes = {
        f"{unit!r} before {steps[at]!r} ({at})": ("".join(steps[:at]), unit, "".join(steps[at:]))
        for unit in ("\n", " ", "<", "[", "{", "`", '"', "\\", "x", "7")
        for at in range(len(steps))
    }
    opening, closing = call.split("value")[0], call.rsplit("value", 1)[1]
    think_end = dialect.thought("THOUGHT").partition("THOUGHT")[2].strip()
    return shapes | {
        "calls": ("", call + "\n", ""),
        "false starts": ("", call.partition("write")[0] + "write\n", ""),
        "unfinished calls": ("", opening, ""),
        "calls in a fence": ("```\n", call + "\n", "```"),
        "calls in an indented fence": ("    ```\n", "    " + call.replace("\n", "") + "\n", ""),
        "fences and spans": ("", f"```\n~~~\n- `a` {dialect.opener}\n", call),
        "closers after a call": (call, dialect.closer, ""),
        "quoted calls": (opening, call, closing),
        "quoted ends of reasoning": ("", f' "{think_end}"', ""),
        "ends of reasoning in code": ("", f"```\n{think_end * 200}\n```\n", ""),
        "misspelt closers": (opening, "\n</parameters>\n</function>\n", closing),
        "JSON calls": ("", '<tool_call>{"arguments": {"text": "v"}, "name": "write"}', ""),
    }


def peak_memory(turn: Turn, chunking: str) -> int:
    """The most bytes in use at once, for a caller that keeps no events."""
    # Decoded one by one, as a server's chunks are, so that keeping them counts.
    chunks = [json.dumps(chunk) for chunk in split(turn.text, chunking, turn.dialect)]
    tracemalloc.start()
    parser = OutputParser(turn.thinking, turn.tools, turn.stream_tools, turn.recover, turn.dialect)
    for chunk in chunks:
        parser.feed(json.loads(chunk) if len(chunks) > 1 else turn.text)
    parser.finish()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def is_linear(parts: Sequence[str], size: int, chunking: str, dialect: str) -> bool:
    buffered = Turn("", tools=[WRITE], dialect=dialect)
    streamed = replace(buffered, stream_tools=True)
    modes = {"buffered": buffered, "streamed": streamed}
    modes |= {
        "recover": replace(streamed, recover=True),
        "reasoning": replace(streamed, thinking=True),
    }
    linear = True
    print(f"{'input':50}{'mode':11}{'time':>7}{'memory':>8}{'bytes a character':>19}")
    for name, (before, unit, after) in hostile_shapes(dialects.DIALECTS[dialect]).items():
        texts = [before + unit * (length // len(unit)) + after for length in (size, 10 * size)]
        for mode, turn in modes.items() if any(part in name for part in parts or [""]) else ():
            small, large = (replace(turn, text=text) for text in texts)
            time, peak = time_growth([small], [large], chunking), peak_memory(large, chunking)
            memory, density = peak / peak_memory(small, chunking), peak / len(large.text)
            verdict = "" if max(time, memory) <= GROWTH_LIMIT else "  over the limit"
            print(f"{name:50}{mode:11}{time:7.1f}{memory:8.1f}{density:19.2f}{verdict}", flush=True)
            linear = linear and not verdict
    return linear


def main() -> None:
    command = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    command.add_argument("measure", choices=("goals", "floor", "against", "request", "linear"))
    command.add_argument("names", nargs="*")
    command.add_argument("--chunk", default="16", help="a length, or whole, tokens or random")
    command.add_argument("--dialect", default="qwen-xml", choices=DIALECTS)
    command.add_argument("--size", type=int, default=32 * 1024, help="the smaller size for linear")
    options = command.parse_intermixed_args()
    match options.measure, options.names:
        case "goals", folders:
            sys.exit(0 if meets_goals(folders[0] if folders else None, options.chunk) else 1)
        case "floor", names:
            against(None, names, options.chunk, options.dialect)
        case "against", [folder, *names]:
            against(parser_in(folder, options.dialect), names, options.chunk, options.dialect)
        case "request", []:
            per_request(options.chunk, options.dialect)
        case "linear", parts:
            sys.exit(0 if is_linear(parts, options.size, options.chunk, options.dialect) else 1)
        case _:
            command.error("see --help for what each measure takes")


if __name__ == "__main__":
    main()
