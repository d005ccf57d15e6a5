"""On a quiet machine: is a planted 5% found and bisected, and does equal source raise an alarm?

python tests/native/trial.py [TABLES]
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from native.projects import LANGUAGES, Project

CASES = [word for name in ("buffered", "prose", "many-calls", "agent") for word in ("-w", name)]


def feedbench(project, *arguments):
    command = [sys.executable, "-m", "feedbench", *arguments, "--size", "128K", "--format", "json"]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, encoding="utf-8")
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def verdicts(project, *commits):
    rows = feedbench(project, "compare", *commits, *CASES, "--budget", "12")["cases"]
    return [row["verdict"] for row in rows if row["verdict"]]


def main(tables=5):
    for language in LANGUAGES:
        with tempfile.TemporaryDirectory() as folder:
            began, project = time.monotonic(), Project(Path(folder), language)
            twins = [project.add_comment(f"Before {number}") for number in range(4)]
            culprit = project.slow_down(0.05)
            last = [project.add_comment(f"After {number}") for number in range(3)][-1]
            same = [verdicts(project, project.first, twins[n % 4]) for n in range(tables)]
            alarms = sum(bool({"slower", "faster"} & set(table)) for table in same)
            counts = dict(Counter(verdict for table in same for verdict in table))
            print(f"{language}: equal source: alarms in {alarms} of {tables} tables, {counts}")
            print(f"{language}: planted 5%: {dict(Counter(verdicts(project, twins[-1], culprit)))}")
            found = feedbench(project, "bisect", project.first, last, "-w", "prose")
            print(f"{language}: bisect names {found['first_bad']}, planted in {culprit}")
            print(f"{language}: {time.monotonic() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
