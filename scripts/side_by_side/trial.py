"""The parser that every tool measures, and the cases, as files that each tool can import."""

import itertools
import json
from pathlib import Path

from feedbench.sampling.records import DEFAULT_SIZES
from feedbench.sampling.selection import select_workloads
from feedbench.targets import rescan_cursor
from feedbench_workloads.chunking import split

# Walking on every fourth feed makes the twelve cases take from a few to tens of milliseconds.
_PARSER = """
import time

class OutputParser(Rescan):
    def __init__(self, tools=None, stream_tools=False, recover=False):
        self._began = time.process_time()
        self._feeds = 0
        super().__init__(tools, stream_tools, recover)

    def _may_have_ended(self):
        self._feeds += 1
        return self._feeds % 4 == 0 or CLOSER in self._buffer[-32:]

    def finish(self, reason=None):
        events = super().finish(reason)
        end = self._began + (time.process_time() - self._began) * {factor:.4f}
        while time.process_time() < end:
            pass
        return events
"""
_CASES = """
import json, os
from serve.frontend import OutputParser

with open(os.path.join(os.path.dirname(__file__), "cases.json")) as file:
    CASES = json.load(file)

def parse(name):
    options, chunks = CASES[name]
    parser, events = OutputParser(**options), []
    for chunk in chunks:
        events += parser.feed(chunk)
    return events + parser.finish()
"""


class Trial:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._numbers = itertools.count(100)

    def new_path(self) -> Path:
        return self.folder / str(next(self._numbers))

    def checkout(self, percent: float, folder: Path | None = None) -> Path:
        """A project whose parser spins at its end for this share of the CPU time it has used."""
        folder = folder or self.new_path()
        (folder / "serve").mkdir(parents=True, exist_ok=True)
        source = Path(rescan_cursor.__file__).read_text() + _PARSER.format(factor=1 + percent / 100)
        (folder / "serve" / "frontend.py").write_text(source)
        (folder / "cases.py").write_text(_CASES)
        cases = {
            f"{workload.name}-{size}": (
                {"tools": turn.tools, "stream_tools": turn.stream_tools, "recover": turn.recover},
                split(turn.text, "16"),
            )
            for workload in select_workloads(["standard"])
            for size in DEFAULT_SIZES
            for turn in workload.build(size)
        }
        (folder / "cases.json").write_text(json.dumps(cases))
        return folder
