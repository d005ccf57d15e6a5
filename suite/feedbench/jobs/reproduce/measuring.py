"""Opens someone's result, and measures its cases again."""

import platform
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from feedbench.errors import InputError
from feedbench.jobs.compare.model import Place, Record, record_of
from feedbench.jobs.compare.paste import pasted_records
from feedbench.jobs.job import platform_folders, stored_job
from feedbench.jobs.reproduce.model import Reproduction
from feedbench.jobs.reproduce.stopping import open_claims
from feedbench.pipeline import Policy, measure
from feedbench.progress import Progress
from feedbench.result import manifest, store
from feedbench.sampling.planning import planned_inputs
from feedbench.sampling.records import Plan
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace

_STANDARD_INPUT = Path("-")


def original_record(path: Path) -> Record:
    """From a result's folder or manifest, or from the Markdown that was pasted."""
    if path == _STANDARD_INPUT:
        records = pasted_records(sys.stdin.buffer.read(), "the standard input")
    elif path.exists() and not path.is_dir() and path.name != store.MANIFEST:
        records = pasted_records(path.read_bytes(), str(path))
    else:
        job, folder = stored_job(path)
        if job.kind not in ("compare", "reproduce", "merge"):
            raise InputError(f"{path} is a result of {job.kind}; run the command that it shows")
        folders = platform_folders(folder) if job.kind == "merge" else [folder]
        records = [record_of(manifest.load(each)) for each in folders]
    here = platform.system().replace("Darwin", "macOS")
    chosen = [record for record in records if record.system == here] or records
    if len(chosen) > 1:
        raise InputError(f"{path} holds {len(records)} tables; give only the one to repeat")
    return chosen[0]


def repeat(
    workspace: Workspace,
    original: Record,
    plan: Plan,
    targets: Sequence[Target],
    folder: Callable[[], Path],
    progress: Progress,
) -> Reproduction:
    """A case that the original had to make smaller is made as small here."""
    plan, inputs = planned_inputs(workspace, plan, targets)
    smaller = {
        row.place._replace(size=row.asked_size): row.place.size
        for row in original.rows
        if row.asked_size and row.place.size < row.asked_size
    }
    inputs = [
        each.resized(size) if (size := smaller.get(Place.of(each.case))) else each
        for each in inputs
    ]
    policy = Policy(rule=partial(open_claims, original))
    result = measure(
        workspace, plan, targets, inputs, folder=folder(), progress=progress, policy=policy
    )
    return Reproduction(original, result)
