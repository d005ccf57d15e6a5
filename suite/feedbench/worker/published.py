"""One sample by the published method: pyperf starts a worker of its own and has it parse.

The first argument names a job file; the others are pyperf's.
"""

import importlib.util
import json
import sys
from typing import Any

from feedbench.worker import launch, server, session, timing


def main() -> None:
    job_file = sys.argv.pop(1)
    with open(job_file, encoding="utf-8") as file:
        job = json.load(file)
    for name, folder in job["lent_packages"].items():
        if not importlib.util.find_spec(name):
            launch.import_from(folder)
    import pyperf

    state = session.Session(job["source"])

    def record(action: Any, *arguments: Any) -> Any:
        """Append the outcome to the reply file, in the form that a served worker sends."""
        line = server.reply(action, state, *arguments)
        with open(job["replies"], "ab") as file:
            file.write(line)
        status, value = json.loads(line)
        if status != "ok":
            sys.exit(1)
        return value

    def time_parse(loops: int) -> Any:
        if not hasattr(state, "adapter"):  # so that pyperf's manager never imports the target
            record(session.load)
            record(session.describe)
        return record(timing.parse, job["case"])["elapsed"]

    runner = pyperf.Runner(program_args=(launch.__file__, "published", job_file))
    runner.bench_time_func("parse", time_parse)
