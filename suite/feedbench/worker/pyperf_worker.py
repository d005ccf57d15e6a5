"""One sample by the published method: pyperf starts a worker of its own and has it parse.

The first argument names a job file; the others are pyperf's.
"""

import functools
import importlib.util
import json
import sys
from collections.abc import Callable
from typing import Any, BinaryIO

from feedbench.worker import launch, server, session, timing


def main() -> None:
    job_file = sys.argv.pop(1)
    with open(job_file, encoding="utf-8") as file:
        job = json.load(file)
    for name, folder in job["lent_packages"].items():
        if not importlib.util.find_spec(name):
            launch.import_from(folder)
    import pyperf

    state = session.Session()

    def record(action: Callable[..., Any], *arguments: Any) -> Any:
        """Send the outcome to the harness, which ends this process if it is an error."""
        return server.reply(_replies(), action, state, *arguments)

    def time_parse(loops: int) -> Any:
        if not hasattr(state, "adapter"):  # so that pyperf's manager never imports the target
            server.reply(_replies(), server.greeting)
            record(session.load, job["source"])
        return sum(record(timing.parse, job["case"])["elapsed"])

    runner = pyperf.Runner(program_args=(launch.__file__, "pyperf_worker", job_file))
    runner.bench_time_func("parse", time_parse)


@functools.cache
def _replies() -> BinaryIO:
    return server.take_standard_streams()[1]
