"""A result's files.

While a run lasts, each finished round is appended to a journal, so that a kill or a full disk loses
nothing. At its end the samples move to one pyperf file a target, and the journal goes.
"""

import contextlib
import io
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec
import pyperf

from feedbench.errors import InputError
from feedbench.result.folder import slug, write_whole
from feedbench.result.model import FORMAT, Result
from feedbench.sampling.records import Cell, Round, Sample

MANIFEST = "manifest.json"
JOURNAL = "rounds.jsonl"

Stored = TypeVar("Stored", bound=Result)


class _Manifest(Result, kw_only=True):
    # By target, to tell a lost file from one that was never needed. None while the journal lasts.
    sample_counts: dict[str, int] | None = None


class _Versioned(msgspec.Struct):
    format: int


def begin(folder: Path, result: Result) -> None:
    (folder / JOURNAL).touch()
    _write_manifest(folder, result, None)


def append(folder: Path, round_: Round) -> None:
    with (folder / JOURNAL).open("ab") as journal:
        journal.write(msgspec.json.encode(round_) + b"\n")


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
    folder = path.parent if path.name == MANIFEST else path
    if not (folder / MANIFEST).is_file():
        advice = "; its reports are ready to open" * (folder / "report.html").is_file()
        raise InputError(f"{path} is not a result of samples: it has no {MANIFEST}{advice}")
    fields = msgspec.structs.asdict(read_versioned(folder / MANIFEST, _Manifest))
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


def read_versioned(file: Path, kind: type[Stored]) -> Stored:
    with _reading(file) as text:
        version = msgspec.json.decode(text, type=_Versioned).format
        if version > FORMAT:
            raise InputError(
                f"{file} is in format {version}, from a newer feedbench; this one reads up to"
                f" format {FORMAT}, so upgrade it"
            )
        return msgspec.json.decode(text, type=kind)


def write_versioned(file: Path, result: Result) -> None:
    """For results that are kept whole in one file, as those of `scale` and `profile` are."""
    write_whole(file, msgspec.json.encode(result) + b"\n")


@contextlib.contextmanager
def _reading(file: Path) -> Iterator[str]:
    try:
        yield file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error
    except (msgspec.DecodeError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{file} is damaged: {error}") from error


def _write_manifest(folder: Path, result: Result, counts: dict[str, int] | None) -> None:
    fields = msgspec.to_builtins(msgspec.structs.replace(result, samples=[]))
    del fields["samples"]
    fields["sample_counts"] = counts
    write_whole(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(fields)) + b"\n")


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
                metadata={"name": case.name, "clock": clock, **shared, **_facts(sample)},
                collect_metadata=False,
            )
            for sample in by_cell[Cell(case.name, label)]
        ]
        if runs:
            yield pyperf.Benchmark(runs)


def _facts(sample: Sample) -> dict[str, object]:
    facts = msgspec.structs.asdict(sample)
    del facts["cell"]
    return facts


def _read_samples(file: Path, label: str, expected: int) -> list[Sample]:
    with _reading(file) as text:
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
        # Bytes, because the last line may have been cut short in the middle of a character.
        *lines, _unfinished = file.read_bytes().split(b"\n")
        for number, line in enumerate(lines, 1):
            try:
                result.add(msgspec.json.decode(line, type=Round))
            except (msgspec.DecodeError, ValueError) as error:
                raise InputError(f"{file} is damaged at line {number}: {error}") from error


def _check_cells(folder: Path, result: Result) -> None:
    planned = {Cell(case.name, target.label) for case in result.cases for target in result.targets}
    if strays := {sample.cell for sample in result.samples} - planned:
        case, target = min(strays)
        raise InputError(f"{folder} is damaged: its manifest does not list {target} on {case}")
