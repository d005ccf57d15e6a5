"""Checks feedbench's ratios against a plain loop that does what a server does.

    python scripts/dev.py python scripts/planted_costs/check.py [CLASS...]

The loop shares no code with the harness. Exits with 1 if a ratio is over a fifth off.
"""

import json
import os
import random
import statistics
import string
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import parsers

_HERE = Path(__file__).resolve().parent
_SIZE, _REQUESTS, _REPEATS = 8 << 10, 168, 3


def serve(name: str) -> float:
    """Seconds a request, each with new text and tools, its events read and the collector on."""
    schema = '[{"name": "write", "parameters": {"properties": {"text": {"type": "string"}}}}]'
    values = ("".join(random.choices(string.ascii_lowercase, k=_SIZE)) for _ in range(_REQUESTS))
    opening, closing = "<tool_call><function=write><parameter=text>", "</parameter></function>"
    texts = [f"{opening}{value}{closing}</tool_call>" for value in values]
    began = time.perf_counter()
    for text in texts:
        parser = getattr(parsers, name)(json.loads(schema), stream_tools=True)
        for start in range(0, len(text), 16):
            for event in parser.feed(text[start : start + 16]):
                _ = event.kind, event.text
        for event in parser.finish():
            _ = event.kind, event.text
    return (time.perf_counter() - began) / _REQUESTS


def _output(*arguments: str) -> str:
    command = [sys.executable, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=_HERE)
    return done.stdout or sys.exit(done.stderr)


def _server_ratio(name: str) -> float:
    def seconds(each: str) -> float:
        return float(_output(str(_HERE / "check.py"), "--serve", each))

    return statistics.median(seconds(name) / seconds("Base") for _ in range(_REPEATS))


def main() -> int:
    if sys.argv[1:2] == ["--serve"]:
        print(serve(sys.argv[2]))
        return 0
    classes = [n for n, c in vars(parsers).items() if isinstance(c, type) and c is not parsers.Base]
    names = sys.argv[1:] or [n for n in classes if issubclass(getattr(parsers, n), parsers.Base)]
    print("| candidate | server | feedbench | verdict |\n|---|--:|--:|---|")
    misses = 0
    for name in names:
        with tempfile.TemporaryDirectory() as out:
            targets = (f".{os.sep},entry=parsers:{each}" for each in ("Base", name))
            options = "-w", "streamed", "--size", str(_SIZE), "--format", "json", "--out", out
            [row] = json.loads(_output("-m", "feedbench", "compare", *targets, *options))["cases"]
        truth = _server_ratio(name)
        misses += abs(row["ratio"] / truth - 1) > 0.2
        print(f"| {name} | {truth:.2f} | {row['ratio']:.2f} | {row['verdict']} |", flush=True)
    return 1 if misses else 0


sys.exit(main())
