"""Replays a corpus through a target, a row at a time, so that one bad row spoils no other."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from feedbench.errors import TargetError, UnsupportedError
from feedbench.sampling.corpus import Corpus, corpus_size, recorded_workload, without_quotation
from feedbench.sampling.inputs import Input, build_input, check_limits
from feedbench.sampling.lasting import LastingWorker
from feedbench.targets.workspace import Workspace

AS_INTENDED, WRONG_CALL, RAISED = "as intended", "wrong call", "raised"
_MOST_LOST_IN_A_ROW = 3


@dataclass(frozen=True)
class Replay:
    target: str
    readings: list[str] = field(default_factory=list)  # one a row; none if it could not be scored
    problem: TargetError | UnsupportedError | None = None

    @property
    def is_fault(self) -> bool:
        return isinstance(self.problem, TargetError) or any(map(has_raised, self.readings))


def has_raised(reading: str) -> bool:
    return reading.startswith(RAISED)


def replay_inputs(workspace: Workspace, corpus: Corpus, chunks: Sequence[str]) -> list[Input]:
    workload = recorded_workload([row.turn for row in corpus.rows])
    size = corpus_size(workload)
    for chunk in chunks:
        check_limits(size, chunk)
    return [build_input(workspace, workload, size, chunk, replay=True) for chunk in chunks]


def replay_corpus(worker: LastingWorker, corpus: Corpus, inputs: Sequence[Input]) -> Replay:
    """Under several chunkings, a row counts by its worst reading."""
    try:
        passes = [_readings(worker, corpus, given) for given in inputs]
    except (TargetError, UnsupportedError) as error:
        return Replay(worker.target.label, problem=error)
    worst = [max(readings, key=_severity) for readings in zip(*passes, strict=True)]
    return Replay(worker.target.label, worst)


def _readings(worker: LastingWorker, corpus: Corpus, given: Input) -> list[str]:
    readings, lost = [], 0
    for number, row in enumerate(corpus.rows):
        try:
            readings.append(worker.ask("checking.replay", given, number=number))
        except TargetError as error:
            if worker.import_error:
                raise
            readings.append(f"{RAISED}: {without_quotation(str(error))}")
        lost = lost + 1 if worker.lost else 0
        if lost == _MOST_LOST_IN_A_ROW:
            how = readings[-1].removeprefix(f"{RAISED}: ")
            raise TargetError(f"given up at line {row.line}, after {lost} rows in a row: {how}")
    return readings


def _severity(reading: str) -> tuple[bool, bool, bool]:
    return reading == WRONG_CALL, has_raised(reading), reading != AS_INTENDED
