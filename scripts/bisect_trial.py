"""Tries `feedbench bisect`, and `asv find`, on generated histories with a planted slowdown.

    python scripts/bisect_trial.py small --runs 20
    python scripts/bisect_trial.py small --asv PATH/TO/asv

Each run has a history of its own seed, so the culprit and the broken commits move.
"""

import argparse
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from feedbench.targets import rescan_cursor

PARSER_COMMITS = 64
BROKEN = 3


class Shape(NamedTuple):
    commits: int
    other_files: int
    slowdown: float


SHAPES = {
    "small": Shape(PARSER_COMMITS, 0, 0.05),
    "large": Shape(2000, 3000, 0.05),
    "unchanged": Shape(PARSER_COMMITS, 0, 0.0),
}

# Plain arithmetic makes up nearly all of a parse, so that the planted share is known.
PARSER = """
class OutputParser(Cursor):
    def finish(self, reason=None):
        for number in range({work}):
            number * number
        return super().finish(reason)
"""
ASV_GAVE_UP = "Too many commits failed"  # an outcome, and not a fault of the trial
ASV_BENCHMARK = """
import os, sys
sys.path.insert(0, os.environ["ASV_BUILD_DIR"])
from serve.frontend import OutputParser

TEXT = "<tool_call><function=write><parameter=text>%s</parameter></function></tool_call>"
TEXT %= "abcdefgh" * 256
CHUNKS = [TEXT[at : at + 16] for at in range(0, len(TEXT), 16)]
TOOLS = [{"name": "write", "parameters": {"properties": {"text": {"type": "string"}}}}]

def time_parse():
    parser = OutputParser(tools=TOOLS)
    for chunk in CHUNKS:
        parser.feed(chunk)
    parser.finish()
"""


class Outcome(NamedTuple):
    named: str | None
    candidates: list[str]
    seconds: float


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("shape", choices=SHAPES)
    options.add_argument("--runs", type=int, default=1)
    options.add_argument("--first-seed", type=int, default=1)
    options.add_argument("--work", type=int, default=580_000, help="loop turns in one parse")
    options.add_argument("--asv", type=Path, help="run this asv in place of feedbench")
    asked = options.parse_args()
    right, times = 0, []
    for seed in range(asked.first_seed, asked.first_seed + asked.runs):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            folder = Path(scratch, "project")
            good, culprit = build(folder, SHAPES[asked.shape], asked.work, random.Random(seed))
            outcome = asv_find(asked.asv, folder) if asked.asv else bisect(folder, good)
        hit = outcome.candidates == ([culprit] if culprit else [])
        right += hit
        times.append(outcome.seconds)
        said = outcome.named[:8] if outcome.named else f"{len(outcome.candidates)} candidates"
        print(f"seed {seed}: {'right' if hit else 'WRONG'} ({said}), {times[-1]:.1f} s", flush=True)
    middle, longest = statistics.median(times), max(times)
    print(f"{right} of {len(times)} right; median {middle:.1f} s, longest {longest:.1f} s")


def build(folder: Path, shape: Shape, work: int, chance: random.Random) -> tuple[str, str | None]:
    """Returns the first commit and the culprit."""
    touching = sorted(chance.sample(range(1, shape.commits), PARSER_COMMITS - 1))
    touching.append(shape.commits)
    place = chance.randrange(PARSER_COMMITS)
    # A broken culprit or parent would leave a range as the only true answer.
    others = [n for n in range(PARSER_COMMITS - 1) if n not in (place - 1, place)]
    broken = {touching[n] for n in chance.sample(others, BROKEN)}
    base = Path(rescan_cursor.__file__).read_text(encoding="utf-8")

    def files(number: int) -> dict[str, str]:
        if number and number not in touching:
            return _other_file(chance.randrange(shape.other_files), number)
        turns = round(work * (1 + shape.slowdown) if number >= touching[place] else work)
        ending = "import a_missing_module\n" if number in broken else ""
        changed = {"serve/frontend.py": f"{base}{PARSER.format(work=turns)}# {number}\n{ending}"}
        for other in range(0 if number else shape.other_files):
            changed |= _other_file(other, 0)
        return changed

    folder.mkdir()
    stream = "".join(part for n in range(shape.commits + 1) for part in _commit(n, files(n)))
    _run(["git", "init", "-q", "-b", "main"], folder)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=stream.encode(), check=True)
    _run(["git", "checkout", "-q", "main"], folder)
    commits = _run(["git", "rev-list", "--reverse", "main"], folder).split()
    return commits[0], commits[touching[place]] if shape.slowdown else None


def bisect(folder: Path, good: str) -> Outcome:
    command = [sys.executable, "-m", "feedbench", "bisect", good, "main", "--format", "json"]
    began = time.monotonic()
    found = json.loads(_run([*command, "-w", "buffered", "--size", "2K"], folder))
    return Outcome(found["first_bad"], found["candidates"], time.monotonic() - began)


def asv_find(asv: Path, folder: Path) -> Outcome:
    """With nothing to build or install, which is asv at its quickest."""
    suite = folder.parent / "asv"
    (suite / "benchmarks").mkdir(parents=True)
    (suite / "benchmarks" / "__init__.py").touch()
    (suite / "benchmarks" / "parse.py").write_text(ASV_BENCHMARK, encoding="utf-8")
    settings = {"version": 1, "project": "project", "repo": str(folder), "branches": ["main"]}
    settings |= {"environment_type": "virtualenv", "build_cache_size": 0}
    settings |= {f"{stage}_command": [] for stage in ("build", "install", "uninstall")}
    (suite / "asv.conf.json").write_text(json.dumps(settings), encoding="utf-8")
    _run([str(asv), "machine", "--yes"], suite)
    # Making the environment is left out of the time. It exits with 1 even when it has worked.
    subprocess.run([asv, "setup"], cwd=suite, capture_output=True, check=False)
    began = time.monotonic()
    said = _run([str(asv), "find", "main", "time_parse"], suite)  # a range would leave GOOD out
    seconds = time.monotonic() - began
    match = re.search(r"Greatest regression found: (\w+)", said)
    named = _run(["git", "rev-parse", match[1]], folder).strip() if match else None
    return Outcome(named, [named] if named else [], seconds)


def _other_file(number: int, version: int) -> dict[str, str]:
    return {f"part{number % 60}/module{number}.py": f"VALUE = {number}, {version}\n" * 400}


def _commit(number: int, files: dict[str, str]) -> Iterator[str]:
    """In the language of `git fast-import`."""
    yield "commit refs/heads/main\n"
    yield f"committer Trial <trial@example.invalid> {10**9 + number} +0000\n"
    yield _data(f"Change {number}")
    for path, text in files.items():
        yield f"M 100644 inline {path}\n{_data(text)}"


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"


def _run(command: list[str], folder: Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    if done.returncode and ASV_GAVE_UP not in done.stdout:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


if __name__ == "__main__":
    main()
