"""Measures the measurers: feedbench beside pyperf, pytest-benchmark and asv, all at their defaults.

    python scripts/dev.py python scripts/side_by_side                    # all four; 12 minutes
    python scripts/dev.py python scripts/side_by_side feedbench --runs 20 --planted 0
    python scripts/dev.py python scripts/side_by_side feedbench --planted 0 5 --load

Each tool compares a parser with a copy of it that is slower by a known amount, on the standard
twelve cases. asv is installed into a temporary environment.
"""

import argparse
import contextlib
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tools import TOOLS
from trial import Trial

_BURSTS = """
import random, time
while True:
    end = time.monotonic() + random.uniform(0.05, 0.6)
    while time.monotonic() < end:
        bytearray(1 << 20)
    time.sleep(random.uniform(0.05, 0.6))
"""


@contextlib.contextmanager
def competitors(count: int) -> Iterator[None]:
    processes = [subprocess.Popen([sys.executable, "-c", _BURSTS]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("tools", nargs="*", metavar="TOOL", help=", ".join(TOOLS))
    parser.add_argument("--planted", nargs="+", type=float, default=[0, 3], metavar="PERCENT")
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--load", action="store_true", help="two processes compete in bursts")
    options = parser.parse_args()
    if unknown := set(options.tools) - TOOLS.keys():
        parser.error(f"unknown tool {min(unknown)}")

    print("| tool | planted | median wall time | verdicts of each run |\n|---|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder, competitors(2 * options.load):
        trial = Trial(Path(folder))
        for name in options.tools or TOOLS:
            for percent in options.planted:
                runs = [TOOLS[name](trial, percent) for _ in range(options.runs)]
                seconds = statistics.median(run.seconds for run in runs)
                tables = Counter(run.summary for run in runs)
                verdicts = "; ".join(f"{n} × ({summary})" for summary, n in tables.most_common())
                print(f"| {name} | +{percent:g}% | {seconds:.1f} s | {verdicts} |", flush=True)


main()
