"""Times `feedbench history` on a thousand made-up nights, on two platforms, of twelve cases each.

python scripts/dev.py python scripts/time_history.py results/thousand-nights
"""

import argparse
import hashlib
import random
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from feedbench.analysis.statistics import Estimate, judge
from feedbench.jobs.bisect.model import Change, Commit
from feedbench.jobs.history.folder import FolderHistory
from feedbench.jobs.nightly.model import Night, Regression, Row
from feedbench.sampling.records import DEFAULT_SIZES, Case
from feedbench.sampling.selection import select_workloads

NIGHTS = 1000
NOISE = {"Linux": 0.004, "Windows": 0.009}
MARGIN = 0.02
CYCLE, SLOW_FROM = 90, 82  # the last nights of each cycle hold a regression
ANCHOR_LASTS = 360
CASES = [
    Case(workload.name, size, "16", size, "input", "answer")
    for workload in select_workloads(["standard"])
    for size in DEFAULT_SIZES
]


def commit(day: int) -> Commit:
    return Commit(hashlib.sha1(str(day).encode()).hexdigest(), f"Work on day {day}")


def change(since: int, ratio: float, platform: str) -> Change:
    seen, reach = ratio * random.lognormvariate(0, NOISE[platform]), 1 + 3 * NOISE[platform]
    estimate = Estimate(seen, seen / reach, seen * reach)
    return Change(commit(since).hash, judge(estimate, MARGIN), *estimate, 0.004, 0.004 * seen)


def night(day: int, platform: str) -> Night:
    anchor, onset = day - day % ANCHOR_LASTS, day - day % CYCLE + SLOW_FROM
    slowdown = 1.15 if day >= onset else 1
    rows = []
    for case in CASES:
        now = change(onset - 1, slowdown, platform)
        regression = Regression("step", (str(onset), commit(onset).hash), now, now, [commit(onset)])
        step = change(day - 1, slowdown if day == onset else 1, platform)
        drift = change(anchor, slowdown * (1 - (day - anchor) / 3000), platform)
        rows.append(Row(case, step, drift, [regression] if day >= onset else []))
    return Night(
        name=str(day),
        started=(datetime(2024, 1, 1, tzinfo=UTC) + timedelta(day)).isoformat(),
        platform=platform,
        commit=commit(day),
        anchor=commit(anchor),
        pin=commit(anchor).hash,
        margin=MARGIN,
        rows=rows,
    )


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path, help="a new folder for the history and its site")
    folder = arguments.parse_args().folder
    if folder.exists():
        arguments.error(f"{folder} exists already")
    history = FolderHistory(folder / "history")
    for day in range(NIGHTS):
        for platform in NOISE:
            history.append(night(day, platform))
    began = time.monotonic()
    command = [sys.executable, "-m", "feedbench", "history", "history", "--out", "site"]
    subprocess.run(command, cwd=folder, check=True)
    print(f"{time.monotonic() - began:.1f} s")


if __name__ == "__main__":
    main()
