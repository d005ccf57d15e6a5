"""Which workloads a target gets right, however they are cut and whether or not it streams."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from msgspec.structs import replace

from feedbench.jobs.check.crew import Crew, lose_patience
from feedbench.jobs.check.model import Feeding, Outcome, sweep_chunks, sweep_size
from feedbench.jobs.check.shrinking import Shrinker
from feedbench.jobs.check.trials import Attempt, attempt, fed_turns, trial_input
from feedbench.jobs.faults import Fault
from feedbench.sampling.inputs import Input, Wanted
from feedbench.sampling.records import Plan
from feedbench.sampling.sizing import fitted

Attempts = dict[Feeding, Attempt]

_LONGEST_PARSE = 2.0  # seconds; a size that would take longer is halved
_MOST_HANGS_IN_A_ROW = 3
_NOT_TRIED = Attempt("failed", "not tried, since it kept timing out", 0, timed_out=True)
_NOT_STREAMED = "it does not stream arguments"


class WorkloadCheck:
    """Every target on one workload in one dialect. `hangs` counts each one's hangs in a row."""

    def __init__(self, crew: Crew, wanted: Wanted, hangs: Counter[str]) -> None:
        self._crew, self._wanted, self._hangs = crew, wanted, hangs
        self._attempts: dict[str, Attempts] = {label: {} for label in crew.runners}
        self._lowered_to: int | None = None

    def run(self, plan: Plan, usual_chunks: Sequence[str]) -> list[Outcome]:
        """The simplest feeding first, since the first to fail is the one that is shown."""
        small, own = sweep_size(plan), self._wanted.workload.chunking
        for reversed_ in (False, True):
            for chunk in dict.fromkeys([*sweep_chunks(plan), own or "whole"]):
                self._try(self._input(Feeding(small, chunk, reversed_)), reversed_)
        for size in sorted(set(plan.sizes) - {small}):
            for chunk in dict.fromkeys(["whole", *([own] if own else usual_chunks)]):
                if any(self._goes_on(label, size) for label in self._attempts):
                    self._try_large(Feeding(size, chunk))
        for label, attempts in self._attempts.items():
            hung = any(each.timed_out for each in attempts.values())
            self._hangs[label] = self._hangs[label] + 1 if hung else 0
        return list(self._crew.each(self._outcome).values())

    def _input(self, feeding: Feeding) -> Input:
        return trial_input(self._crew.workspace, self._wanted, feeding)

    def _try_large(self, feeding: Feeding) -> None:
        input_ = fitted(self._input(feeding), _LONGEST_PARSE, self._try)
        self._try(input_)
        if input_.case.size < feeding.size:
            self._lowered_to = min(input_.case.size, self._lowered_to or feeding.size)

    def _try(self, input_: Input, reversed_: bool = False) -> float:
        """Returns the slowest target's seconds."""
        feeding = Feeding(input_.case.size, input_.case.chunk, reversed_)

        def seconds(label: str) -> float:
            attempts, runner = self._attempts[label], self._crew.runners[label]
            if feeding not in attempts and self._goes_on(label, feeding.size):
                given_up = self._hangs[label] >= _MOST_HANGS_IN_A_ROW
                attempts[feeding] = _NOT_TRIED if given_up else attempt(runner, input_)
                if attempts[feeding].timed_out:
                    lose_patience(runner)
            found = attempts.get(feeding)
            return found.seconds if found and found.output_hash else 0.0

        slowest = max(self._crew.each(seconds).values())
        input_.discard()
        return slowest

    def _goes_on(self, label: str, size: int) -> bool:
        """A target stops at the size where it failed, or at once if it hung or died."""
        attempts = self._attempts[label]
        faulty = [feeding.size for feeding, each in attempts.items() if each.is_faulty]
        if faulty and (
            self._crew.runners[label].lost or self._hangs[label] >= _MOST_HANGS_IN_A_ROW
        ):
            return False
        return size <= min(faulty, default=size) and not _cannot_run(attempts.values())

    def _outcome(self, label: str) -> Outcome:
        attempts, runner = self._attempts[label], self._crew.runners[label]
        before = self._attempts.get(self._crew.earlier.get(label, ""), {})
        outcome = Outcome(
            label,
            self._wanted.workload.name,
            self._wanted.dialect,
            chunking_matters=_varies(attempts, lambda f: (f.size, f.stream_tools_reversed)),
            stream_tools_matters=_varies(
                {f: each for f, each in attempts.items() if each.symptom != "streamed"},
                lambda feeding: (feeding.size, feeding.chunk),
            ),
            streamed_equals_final=self._streamed_equals_final(attempts),
            lowered_to=self._lowered_to,
        )
        faulty = [feeding for feeding, each in attempts.items() if each.is_faulty]
        if not faulty:
            fixed = any(each.is_faulty for each in before.values())
            fault = self._missing_feature(label, attempts, before)
            return replace(outcome, fault=fault, fixed=fixed and not fault)
        new = [feeding for feeding in faulty if _is_new(feeding, attempts[feeding], before)]
        blame = self._crew.blame(label, unsupported=False, is_new=bool(new))
        first = (new or faulty)[0]
        failure, example = attempts[first], None
        if runner.import_error or failure is _NOT_TRIED:
            return replace(outcome, fault=Fault("failed", failure.message, blame))
        if blame != "shared":  # a shared fault is shown once, for the first version
            shrinker = Shrinker(runner, self._wanted, first, failure)
            example, failure = shrinker.shrink(), shrinker.failure
        fault = Fault("wrong" if failure.verdict == "wrong" else "failed", failure.message, blame)
        return replace(outcome, fault=fault, first_failure=first, example=example)

    def _missing_feature(self, label: str, attempts: Attempts, before: Attempts) -> Fault | None:
        """Why a target cannot run this workload, or what only its first version could do here."""
        lost = [
            each.message
            for feeding, each in attempts.items()
            if each.verdict == "unsupported" and feeding in before and before[feeding].output_hash
        ]
        stopped = _streams(attempts) is False
        if stopped and _streams(before):
            lost.append(_NOT_STREAMED)
        if _cannot_run(attempts.values()):
            reason = next(iter(attempts.values())).message
        else:
            reason = _NOT_STREAMED if stopped and self._wanted.workload.needs_streaming else ""
        blame = self._crew.blame(label, unsupported=True, is_new=bool(lost))
        return Fault("unsupported", [*lost, reason][0], blame) if lost or reason else None

    def _streamed_equals_final(self, attempts: Attempts) -> bool | None:
        if any(each.symptom == "streamed" for each in attempts.values()):
            return False
        # An output is compared part by part: its calls, then their pieces, then the rest.
        equal = [f for f, each in attempts.items() if each.output_hash and each.symptom != "calls"]
        smallest = {feeding.stream_tools_reversed: feeding for feeding in reversed(equal)}
        turns = (turn for each in smallest.values() for turn in fed_turns(self._wanted, each))
        streamed = any(turn.calls and turn.stream_tools for turn in turns)
        return True if streamed and _streams(attempts) is not False else None


def _cannot_run(attempts: Iterable[Attempt]) -> bool:
    """The first feeding, in one chunk, is the one that asks least of a parser."""
    first = next(iter(attempts), None)
    return bool(first and first.verdict == "unsupported")


def _streams(attempts: Attempts) -> bool | None:
    seen = [each.streams for each in attempts.values() if each.streams is not None]
    return any(seen) if seen else None


def _is_new(feeding: Feeding, found: Attempt, before: Attempts) -> bool:
    if not (then := before.get(feeding)):  # it stopped at a fault of its own, or never began
        return not any(each.is_faulty for each in before.values())
    return (then.verdict, then.output_hash) != (found.verdict, found.output_hash)


def _varies(attempts: Attempts, held_equal: Callable[[Feeding], Hashable]) -> bool | None:
    """Whether feedings with the same `held_equal` differ in output; None if no two have one."""
    groups: defaultdict[Hashable, list[str]] = defaultdict(list)
    for feeding, each in attempts.items():
        if each.output_hash:
            groups[held_equal(feeding)].append(each.output_hash)
    compared = [hashes for hashes in groups.values() if len(hashes) > 1]
    return any(len(set(hashes)) > 1 for hashes in compared) if compared else None
