"""Replays a corpus in small batches, and row by row where one fails, so that it spoils no other."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from feedbench.errors import TargetError, TimedOutError, UnsupportedError
from feedbench.jobs.check.crew import Crew, lose_patience
from feedbench.jobs.check.model import (
    AS_INTENDED,
    BROKEN_STREAM,
    CHANGED,
    RAISED,
    UNLABELLED,
    WRONG_CALL,
    Replay,
)
from feedbench.jobs.faults import Fault
from feedbench.sampling.case_files import Cutting, write_case
from feedbench.sampling.corpus import Row, without_quotation
from feedbench.sampling.runner import TargetRunner
from feedbench.worker.outputs import Checked

_BATCH_ROWS = 200
_BATCH_CHARACTERS = 1 << 17
_MOST_LOST_IN_A_ROW = 3
_MOST_HANGS = 5
_UNSUPPORTED = "unsupported"


class _Reading(NamedTuple):
    words: str
    output_hash: str = ""  # of an unlabelled row


def replay_corpus(crew: Crew, rows: Sequence[Row], cuttings: Sequence[Cutting]) -> list[Replay]:
    """Under several chunkings, a row counts by its worst reading."""

    def passes(label: str) -> list[list[_Reading]] | TargetError | UnsupportedError:
        try:
            return [_Reader(crew.runners[label], each).read_all(rows) for each in cuttings]
        except (TargetError, UnsupportedError) as error:
            return error

    found = crew.each(passes)
    baseline = next(iter(found.values()))
    replays: dict[str, Replay] = {}
    for label, own in found.items():
        before = replays.get(crew.earlier.get(label, ""))
        if not isinstance(own, list):
            is_new = not (before and before.fault and not before.readings)
            blame = crew.blame(label, unsupported=own.kind == "unsupported", is_new=is_new)
            replays[label] = Replay(label, [], Fault(own.kind, str(own), blame))
            continue
        pairs = zip(own, baseline if isinstance(baseline, list) else own, strict=True)
        compared = [list(map(_against, *pair)) for pair in pairs]
        readings = [max(each, key=_severity) for each in zip(*compared, strict=True)]
        fault = None
        if raised := _raised(readings):
            is_new = bool(raised - _raised(before.readings if before else []))
            blame = crew.blame(label, unsupported=False, is_new=is_new)
            fault = Fault("failed", readings[min(raised)], blame)
        replays[label] = Replay(label, readings, fault)
    return list(replays.values())


class _Reader:
    def __init__(self, runner: TargetRunner, cutting: Cutting) -> None:
        self._runner, self._cutting = runner, cutting
        self._lost_in_a_row = self._hangs = 0
        self._refusal: UnsupportedError | None = None

    def read_all(self, rows: Sequence[Row]) -> list[_Reading]:
        readings = [reading for batch in _batches(rows) for reading in self._read(batch)]
        if self._refusal and all(each.words == _UNSUPPORTED for each in readings):
            raise self._refusal
        return readings

    def _read(self, rows: Sequence[Row]) -> list[_Reading]:
        try:
            checked = self._inspect(rows)
        except UnsupportedError as error:
            self._refusal, trouble = error, _UNSUPPORTED
        except TargetError as error:
            trouble = f"{RAISED}: {without_quotation(str(error))}"
            self._note_failure(error, rows)
        else:
            self._lost_in_a_row = 0
            if not checked["fault"]:
                return list(_readings(rows, checked))
            trouble = BROKEN_STREAM
        if len(rows) == 1:
            return [_Reading(trouble)]
        return [reading for row in rows for reading in self._read([row])]

    def _inspect(self, rows: Sequence[Row]) -> Checked:
        path = self._runner.workspace.new_path(".json")
        text = write_case(path, [row.turn for row in rows], self._cutting, replay=True)
        try:
            checked: Checked = self._runner.ask("inspect", text)["checked"]
        finally:
            path.unlink()
        return checked

    def _note_failure(self, error: TargetError, rows: Sequence[Row]) -> None:
        """Raises if the target has failed too often to go on."""
        runner = self._runner
        if runner.import_error:
            raise error
        if isinstance(error, TimedOutError):
            lose_patience(runner)
        if len(rows) == 1:
            self._lost_in_a_row = self._lost_in_a_row + 1 if runner.lost else 0
            self._hangs += isinstance(error, TimedOutError)
        if self._lost_in_a_row == _MOST_LOST_IN_A_ROW or self._hangs == _MOST_HANGS:
            how = without_quotation(str(error))
            raise TargetError(f"given up at line {rows[0].line}, as it kept failing: {how}")


def _batches(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """No text comes twice in one, since a case's file holds equal turns once."""
    batch: dict[str, Row] = {}
    characters = 0
    for row in rows:
        full = len(batch) == _BATCH_ROWS or characters > _BATCH_CHARACTERS
        if full or row.turn.text in batch:
            yield list(batch.values())
            batch, characters = {}, 0
        batch[row.turn.text] = row
        characters += len(row.turn.text)
    yield list(batch.values())


def _readings(rows: Sequence[Row], checked: Checked) -> Iterator[_Reading]:
    misread = dict(zip(checked["misread"], checked["readings"], strict=True))
    hashes = iter(checked["unlabelled"])
    for place, row in enumerate(rows):
        if row.is_labelled:
            yield _Reading(misread.get(place, AS_INTENDED))
        else:
            yield _Reading(UNLABELLED, next(hashes))


def _against(reading: _Reading, baseline: _Reading) -> str:
    differs = reading.output_hash and reading.output_hash != baseline.output_hash
    return CHANGED if differs else reading.words


def _raised(readings: Sequence[str]) -> set[int]:
    return {place for place, reading in enumerate(readings) if reading.startswith(RAISED)}


def _severity(reading: str) -> tuple[bool, bool, bool]:
    return (
        reading == WRONG_CALL,
        reading.startswith(RAISED),
        reading not in (AS_INTENDED, UNLABELLED),
    )
