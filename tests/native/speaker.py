"""A program that speaks the protocol and passes all text on as content. Tests append to it."""

import json
import os
import sys
from pathlib import Path

GREETING = {"protocol": 1, "pid": os.getpid()}
ABILITIES = {"dialects": ["qwen-xml"], "runtime": "a script"}


def send(line):
    print(f"stray output\n\x1e{line}", flush=True)


def answer(operation, turns):
    events = [[["content", None, chunk] for chunk in turn["chunks"]] for turn in turns]
    if operation == "inspect":
        counts = [[*range(1, len(own) + 1), len(own)] for own in events]
        return {"events": events, "feeds": [[[1e-6, count] for count in own] for own in counts]}
    times = [1e-3] * len(turns)
    return {"events": events, "cpu": times, "elapsed": times, "waited": [False] * len(turns)}


def line_for(operation, value):
    return json.dumps(["ok", value])


def main():
    send(json.dumps(["ok", GREETING]))
    for operation, arguments in map(json.loads, sys.stdin):
        if operation == "load":
            send(line_for(operation, ABILITIES))
        else:
            turns = json.loads(Path(arguments["case"]).read_bytes())["turns"]
            send(line_for(operation, answer(operation, turns)))
