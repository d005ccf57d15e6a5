"""A worker that only imports a target, and fails if it cannot."""

import json
import sys

from feedbench.worker.adapters import stand_ins
from feedbench.worker.loading import load_adapter


def main() -> None:
    source = json.loads(sys.argv[1])
    stand_ins.prepare_imports(source["package"])
    load_adapter(source)
