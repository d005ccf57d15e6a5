"""A comparison's files.

While a run lasts, each finished round is appended to a journal, so that a kill or a full disk loses
nothing. At its end the samples move to one pyperf file a target, and the journal goes.
"""

import io
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec
import pyperf

from feedbench.errors import InputError
from feedbench.result import store
from feedbench.result.folder import slug, write_whole
from feedbench.result.model import Result
from feedbench.sampling.records import Cell, Round, Sample

JOURNAL = "rounds.jsonl"


class _Manifest(Result, kw_only=True):
    # By target, to tell a lost file from one that was never needed. None while the journal lasts.
    sample_counts: dict[str, int] | None = None


def begin(folder: Path, result: Result) -> None:
    (folder / JOURNAL).touch()
    _write_manifest(folder, result, None)


def append(folder: Path, round_: Round) -> None:
    with (folder / JOURNAL).open("ab") as journal:
        journal.write(store.encode(round_))


def save(folder: Path, result: Result) -> None:
    for label, file in _sample_files(folder, result).items():
        if benchmarks := list(_benchmarks(result, label)):
            text = io.StringIO()
            pyperf.BenchmarkSuite(benchmarks).dump(text)
            write_whole(file, text.getvalue().encode())
    _write_manifest(folder, result, Counter(sample.cell.target for sample in result.samples))
    (folder / JOURNAL).unlink(missing_ok=True)


def load(path: Path) -> Result:
    """Open a result by its folder or its manifest."""
    folder = path.parent if path.name == store.MANIFEST else path
    fields = msgspec.structs.asdict(store.load(folder / store.MANIFEST, _Manifest))
    counts = fields.pop("sample_counts")
    result = Result(**fields)
    if counts is None:
        _replay_journal(folder / JOURNAL, result)
    else:
        for label, file in _sample_files(folder, result).items():
            if counts.get(label):
                result.samples += _read_samples(file, label, counts[label])
    _check_cells(folder, result)
    return result


def _write_manifest(folder: Path, result: Result, counts: dict[str, int] | None) -> None:
    fields = msgspec.to_builtins(msgspec.structs.replace(result, samples=[]))
    del fields["samples"]
    fields["sample_counts"] = counts
    write_whole(folder / store.MANIFEST, store.encode(fields, indent=2))


def _sample_files(folder: Path, result: Result) -> dict[str, Path]:
    return {
        target.label: folder / f"{number}-{slug(target.label)}.pyperf.json"
        for number, target in enumerate(result.targets, 1)
    }


def _benchmarks(result: Result, label: str) -> Iterator[pyperf.Benchmark]:
    by_cell, clocks, machine = result.samples_by_cell(), result.clock_by_case(), result.machine
    shared = {"unit": "second", "cpu_model_name": machine.cpu, "platform": machine.platform}
    for case in result.cases:
        clock = clocks[case.name]
        runs = [
            pyperf.Run(
                [sample.seconds(clock)],
                metadata={"name": case.name, "clock": clock, **shared, **_metadata(sample)},
                collect_metadata=False,
            )
            for sample in by_cell[Cell(case.name, label)]
        ]
        if runs:
            yield pyperf.Benchmark(runs)


def _metadata(sample: Sample) -> dict[str, object]:
    fields = msgspec.structs.asdict(sample)
    del fields["cell"]
    return fields


def _read_samples(file: Path, label: str, expected: int) -> list[Sample]:
    with store.reading(file):
        text = store.read(file).decode("utf-8-sig")
        samples = [
            msgspec.convert({**run.get_metadata(), "cell": (benchmark.get_name(), label)}, Sample)
            for benchmark in pyperf.BenchmarkSuite.loads(text)
            for run in benchmark.get_runs()
        ]
        if len(samples) != expected:
            raise ValueError(f"it holds {len(samples)} samples, and the manifest says {expected}")
    return samples


def _replay_journal(file: Path, result: Result) -> None:
    if file.exists():
        *lines, _unfinished = store.read(file).split(b"\n")
        for number, line in enumerate(lines, 1):
            with store.reading(f"line {number} of {file}"):
                result.add(msgspec.convert(json.loads(line), Round))


def _check_cells(folder: Path, result: Result) -> None:
    planned = {Cell(case.name, target.label) for case in result.cases for target in result.targets}
    if strays := {sample.cell for sample in result.samples} - planned:
        case, target = min(strays)
        raise InputError(f"{folder} is damaged: its manifest does not list {target} on {case}")
