"""Times callstream against the least that its interface allows, and checks that it is linear.

python scripts/parser_speed.py floor [WORKLOAD...] [--chunk 16] [--gc]
python scripts/parser_speed.py request
python scripts/parser_speed.py linear [PART_OF_A_NAME...] [--size 32768] [--chunk 16]
"""

import argparse
import gc
import json
import statistics
import sys
import tracemalloc
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from json.encoder import encode_basestring_ascii as quote
from time import perf_counter
from typing import Any

from callstream import Event, OutputParser
from feedbench_workloads import WORKLOADS, Turn
from feedbench_workloads.chunking import split
from feedbench_workloads.scenarios.standard import WRITE

SIZE = 128 * 1024
ROUNDS = 21
GROWTH_LIMIT = 12  # for ten times the input


class BufferedFloor:
    def __init__(self, *options: object) -> None:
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


def start(kind: Callable[..., Any], turn: Turn) -> Any:
    return kind(turn.thinking, turn.tools, turn.stream_tools, turn.recover)


def timer(kind: Callable[..., Any], turns: Sequence[Turn], chunking: str) -> Callable[[], float]:
    prepared = [(turn, split(turn.text, chunking)) for turn in turns]

    def run() -> float:
        events: list[Event] = []
        began = perf_counter()
        for turn, chunks in prepared:
            parser = start(kind, turn)
            feed = parser.feed
            for chunk in chunks:
                events += feed(chunk)
            events += parser.finish("stop")
        return perf_counter() - began

    return run


def interleaved(
    first: Callable[[], float], second: Callable[[], float], rounds: int
) -> tuple[float, float, float]:
    """Each side's median time, and the median of second / first within a round."""
    pairs = [(first(), second()) for _ in range(rounds)]
    firsts, seconds = zip(*pairs, strict=True)
    ratio = statistics.median(b / a for a, b in pairs)
    return statistics.median(firsts), statistics.median(seconds), ratio


def against_floor(names: Sequence[str], chunking: str) -> None:
    print(f"{'workload':24}{'floor ms':>10}{'parser ms':>11}{'ratio':>8}")
    for name in names or [n for n, w in WORKLOADS.items() if w.group in ("standard", "realistic")]:
        turns = WORKLOADS[name].build(SIZE)
        timers = [timer(kind, turns, chunking) for kind in (floor_for(turns[0]), OutputParser)]
        floor, parser, ratio = interleaved(timers[0], timers[1], ROUNDS)
        print(f"{name:24}{floor * 1e3:10.2f}{parser * 1e3:11.2f}{ratio:8.2f}")


def per_request(chunking: str) -> None:
    """A new parser and one 240-character call for each request, with and without unused tools."""
    requests = 200
    opening = "<tool_call>\n<function=write>\n<parameter=text>\n"
    closing = "\n</parameter>\n</function>\n</tool_call>"
    text = opening.ljust(240 - len(closing), "x") + closing
    alone = Turn(text, tools=[WRITE], stream_tools=True)
    unused = [{**WRITE, "name": f"unused_{number}"} for number in range(49)]
    floor = timer(StreamedFloor, [alone] * requests, chunking)
    for label, tools in (("1 tool", [WRITE]), ("the last of 50 tools", [*unused, WRITE])):
        parser = timer(OutputParser, [replace(alone, tools=tools)] * requests, chunking)
        _, seconds, ratio = interleaved(floor, parser, ROUNDS)
        print(
            f"{label:24}{seconds / requests * 1e6:6.1f} microseconds, {ratio:.1f} times the floor"
        )


def hostile_texts() -> dict[str, Callable[[int], str]]:
    """Each input is a unit, repeated to the size, at one place in or around a call."""
    steps = ["Hi\n", "<tool_call>", "<function=", "write>", "<parameter=", "text>", "value"]
    steps += ["</parameter>", "</function>", "</tool_call>", "Bye"]
    call, opening, closing = "".join(steps[1:-1]), "".join(steps[1:6]), "".join(steps[7:10])
    shapes = {
        f"{unit!r} before {steps[at]!r}": ("".join(steps[:at]), unit, "".join(steps[at:]))
        for unit in ("\n", " ", "<", "`", "x")
        for at in range(len(steps))
    }
    in_json = '<tool_call>{"name": "write", "arguments": {"text": '
    shapes |= {
        "calls": ("", call + "\n", ""),
        "bare calls": ("", "<function=write><parameter=text>v</parameter></function>\n", ""),
        "false starts": ("", "<tool_call>\n<function=write>\n", ""),
        "unreadable calls": ("", opening + "v</parameter><parameter=<", ""),
        "calls in a fence": ("```\n", call + "\n", "```"),
        "fences and spans": ("", "```\n~~~\n- `a` <tool_call>\n", call),
        "closers after a call": (call, "\n</function>", ""),
        "parameters": (opening, "v</parameter><parameter=key>", closing),
        "parameter lines": (opening, "\n<parameter=text>", closing),
        "literal closers": (opening, "</parameter></tool_call>\n", ""),
        "quoted calls": (opening, call, closing),
        "nested quotations": (opening, opening, closing),
        "blank in a quotation": (opening + "<function=write>", "\n", "</function>" + closing),
        "array": ("<tool_call><function=other><parameter=rows>[", '"a row", ', "0]" + closing),
        "brackets": ("<tool_call><function=other><parameter=rows>", "[", closing),
        "digits": ("<tool_call><function=other><parameter=rows>", "7", closing),
        "JSON calls": ("", in_json + '"v"}}</tool_call>', ""),
        "JSON string": (in_json + '"', 'a\\"}\\n<\n', '"}}'),
        "JSON braces": (in_json, "{", ""),
        "JSON false starts": ("", "<tool_call>{", ""),
        "quoted think closers": ("", ' "</think>"', ""),
    }

    def build(before: str, unit: str, after: str, size: int) -> str:
        return before + unit * (size // len(unit)) + after

    return {name: partial(build, *shape) for name, shape in shapes.items()}


def peak_memory(turn: Turn, chunking: str) -> int:
    """The most bytes in use at once, for a caller that keeps no events."""
    # Decoded one by one, as a server's chunks are, so that keeping them counts.
    chunks = [json.dumps(chunk) for chunk in split(turn.text, chunking)]
    tracemalloc.start()
    parser = start(OutputParser, turn)
    for chunk in chunks:
        parser.feed(json.loads(chunk) if len(chunks) > 1 else turn.text)
    parser.finish()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth(small: Turn, large: Turn, chunking: str) -> tuple[float, float, float]:
    """How time and memory grow from `small` to `large`, and bytes of memory for each character."""
    # Ten small turns make as many events as the large one, so both outgrow the caches alike.
    timers = timer(OutputParser, [small] * 10, chunking), timer(OutputParser, [large], chunking)
    time = 10 * interleaved(*timers, 1)[2]
    if time > GROWTH_LIMIT:  # one round is enough to pass, but not to blame
        time = 10 * interleaved(*timers, 9)[2]
    memory = peak_memory(large, chunking)
    return time, memory / peak_memory(small, chunking), memory / len(large.text)


def check_linear(parts: Iterable[str], size: int, chunking: str) -> bool:
    modes = {
        "buffered": Turn("", tools=[WRITE]),
        "streamed": Turn("", tools=[WRITE], stream_tools=True),
        "recover": Turn("", tools=[WRITE], stream_tools=True, recover=True),
        "reasoning": Turn("", tools=[WRITE], stream_tools=True, thinking=True),
    }
    linear = True
    print(f"{'input':34}{'mode':11}{'time':>7}{'memory':>8}{'bytes a character':>19}")
    for name, build in hostile_texts().items():
        for mode, turn in modes.items() if any(part in name for part in parts) else ():
            small, large = (replace(turn, text=build(length)) for length in (size, 10 * size))
            time, memory, density = growth(small, large, chunking)
            verdict = "" if max(time, memory) <= GROWTH_LIMIT else "  over the limit"
            print(f"{name:34}{mode:11}{time:7.1f}{memory:8.1f}{density:19.2f}{verdict}", flush=True)
            linear = linear and not verdict
    return linear


def main() -> None:
    options = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    options.add_argument("measure", choices=("floor", "request", "linear"))
    options.add_argument("names", nargs="*")
    options.add_argument("--chunk", default="16", help="a length, or whole, tokens or random")
    options.add_argument("--size", type=int, default=32 * 1024, help="the smaller size for linear")
    options.add_argument("--gc", action="store_true", help="leave the garbage collector on")
    given = options.parse_intermixed_args()
    if not given.gc:
        gc.disable()
    if given.measure == "floor":
        against_floor(given.names, given.chunk)
    elif given.measure == "request":
        per_request(given.chunk)
    elif not check_linear(given.names or [""], given.size, given.chunk):
        sys.exit(1)


if __name__ == "__main__":
    main()
