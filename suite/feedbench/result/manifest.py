"""A comparison's files.

While a run lasts, each finished round is appended to a journal, so that a kill or a full disk loses
nothing. At its end the samples move to one pyperf file a target, and the journal goes.
"""

import io
import json
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import pyperf

from feedbench.result import format_1, store
from feedbench.result.folder import slug, write_whole
from feedbench.result.model import Result
from feedbench.sampling.quantities import QUANTITIES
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
    for label, file in _sample_files(folder, _labels(result)).items():
        if benchmarks := list(_benchmarks(result, label)):
            text = io.StringIO()
            pyperf.BenchmarkSuite(benchmarks).dump(text)
            write_whole(file, text.getvalue().encode())
    _write_manifest(folder, result, Counter(sample.cell.target for sample in result.samples))
    (folder / JOURNAL).unlink(missing_ok=True)


def load(path: Path) -> Result:
    """Open a result by its folder or its manifest."""
    folder = path.parent if path.name == store.MANIFEST else path
    file = folder / store.MANIFEST
    manifest = store.load(file, _Manifest, partial(_from_format_1, folder))
    fields = msgspec.structs.asdict(manifest)
    counts = fields.pop("sample_counts")
    result = Result(**fields)
    if not result.samples:  # or else the migration has read them
        with store.reading(folder):
            samples, problems = _stored_rounds(folder, _labels(result), counts)
            found = {"number": 0, "samples": list(map(_nested, samples)), "problems": problems}
            result.add(msgspec.convert(found, Round))
    with store.reading(folder):
        _check(result)
    return result


def _write_manifest(folder: Path, result: Result, counts: dict[str, int] | None) -> None:
    fields = msgspec.to_builtins(msgspec.structs.replace(result, samples=[]))
    del fields["samples"]
    fields["sample_counts"] = counts
    write_whole(folder / store.MANIFEST, store.encode(fields, indent=2))


def _labels(result: Result) -> list[str]:
    return [target.label for target in result.targets]


def _sample_files(folder: Path, labels: list[str]) -> dict[str, Path]:
    return {
        label: folder / f"{number}-{slug(label)}.pyperf.json"
        for number, label in enumerate(labels, 1)
    }


def _benchmarks(result: Result, label: str) -> Iterator[pyperf.Benchmark]:
    by_cell, clocks, machine = result.samples_by_cell(), result.clock_by_case(), result.machine
    shared = {"unit": "second", "cpu_model_name": machine.cpu, "platform": machine.platform}
    shared = {name: " ".join(text.split()) for name, text in shared.items() if text.strip()}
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
    del fields["values"]
    return {**sample.values, **fields}


def _nested(flat: dict[str, Any]) -> dict[str, Any]:
    """pyperf's metadata is flat; the journal's samples are not."""
    return {"values": {name: flat[name] for name in QUANTITIES if name in flat}} | flat


def _from_format_1(folder: Path, fields: dict[str, Any]) -> dict[str, Any]:
    labels, builds = [target["label"] for target in fields["targets"]], fields.get("builds", {})
    samples, problems = _stored_rounds(folder, labels, fields.get("sample_counts"), builds)
    known = {tuple(each["cell"]): each for each in [*problems[::-1], *fields.get("problems", ())]}
    found = {"samples": samples, "problems": list(known.values()), "builds": builds}
    return format_1.upgraded(fields | found)


def _stored_rounds(
    folder: Path,
    labels: list[str],
    counts: dict[str, int] | None,
    builds: dict[str, Any] | None = None,
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The samples and problems that lie beside the manifest. Format 1's journal had builds too."""
    samples, problems = [], []
    if counts is not None:
        for label, file in _sample_files(folder, labels).items():
            if counts.get(label):
                samples += _read_samples(file, label, counts[label])
    elif (file := folder / JOURNAL).exists():
        *lines, _unfinished = store.read(file).split(b"\n")
        for number, line in enumerate(lines, 1):
            with store.reading(f"line {number} of {file}"):
                round_ = json.loads(line)
                samples += round_["samples"]
                problems += round_["problems"]
                if builds is not None:
                    builds.update(round_["builds"])
    return samples, problems


def _read_samples(file: Path, label: str, expected: int) -> list[dict[str, Any]]:
    with store.reading(file):
        text = store.read(file).decode("utf-8-sig")
        samples = [
            {**run.get_metadata(), "cell": (benchmark.get_name(), label)}
            for benchmark in pyperf.BenchmarkSuite.loads(text)
            for run in benchmark.get_runs()
        ]
        if len(samples) != expected:
            raise ValueError(f"it holds {len(samples)} samples, and the manifest says {expected}")
    return samples


def _check(result: Result) -> None:
    """What the types leave open, and reports or pyperf rely on."""
    labels, names = _labels(result), [case.name for case in result.cases]
    if len(set(labels)) < len(labels) or len(set(names)) < len(names):
        raise ValueError("its manifest lists a target or a case twice")
    if any(name != name.strip() or "\n" in name or "\r" in name for name in names):
        raise ValueError("a case's name is not one line")
    planned = {Cell(name, label) for name in names for label in labels}
    if strays := {sample.cell for sample in result.samples} - planned:
        case, target = min(strays)
        raise ValueError(f"its manifest does not list {target} on {case}")
    figures = (value for sample in result.samples for value in sample.values.values())
    if not all(value == 0 or 1e-15 < value < 1e15 for value in figures):
        raise ValueError("a sample is out of range")
