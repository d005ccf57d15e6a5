"""Recorded model output, read into turns that can be replayed."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from feedbench.errors import ImportFailedError, InputError, TargetError, UnsupportedError
from feedbench.sampling.corpus.files import json_objects
from feedbench.sampling.corpus.rows import Row, UnlabelledTurn, likely_dialects, read_row
from feedbench.sampling.corpus.tools import ToolLists
from feedbench.sampling.records import Case
from feedbench_workloads import Turn, Workload
from feedbench_workloads.dialects import DEFAULT_DIALECT

__all__ = ["Corpus", "Row", "UnlabelledTurn", "read_corpus"]

WORKLOAD_NAME = "corpus"
MAX_TURNS = 100_000

_QWEN_XML = re.compile(r"<function=|<parameter=|</function>")
_PLACE = re.compile(r" \([^()]+, line [0-9]+\)$")


@dataclass(frozen=True)
class Corpus:
    rows: list[Row]

    def as_recorded(self) -> list[Workload]:
        """One for each dialect, with each row as often as it occurred."""
        if (turns := sum(row.weight for row in self.rows)) > MAX_TURNS:
            raise InputError(f"the corpus's {turns:,} turns are over the limit of {MAX_TURNS:,}")
        by_dialect: defaultdict[str, list[Turn]] = defaultdict(list)
        for row in self.rows:
            by_dialect[row.turn.dialect] += [row.turn] * row.weight
        return list(map(recorded_workload, by_dialect.values()))


def recorded_workload(turns: Sequence[Turn]) -> Workload:
    return Workload(WORKLOAD_NAME, lambda _: turns)


def corpus_size(workload: Workload) -> int:
    """A recording has one size, whatever was asked for."""
    return max(sum(len(turn.text) for turn in workload.build(0)), 1)


def public_message(error: TargetError | UnsupportedError, case: Case) -> str:
    """What a result may keep of an error in this case."""
    may_quote = error.kind == "failed" and not isinstance(error, ImportFailedError)
    return without_quotation(str(error)) if may_quote and case.is_recorded else str(error)


def without_quotation(message: str) -> str:
    """An exception's own words may hold recorded text, so only its type and place are kept."""
    place = _PLACE.search(message)
    return message.partition(":")[0] + (place[0] if place else "")


def read_corpus(file: Path, dialects: Sequence[str] = ()) -> Corpus:
    """`dialects` are those that the user named: one is for the rows that name none."""
    rows: list[Row] = []
    tool_lists = ToolLists()
    for line, fields in json_objects(file):
        if len(rows) == MAX_TURNS:
            raise InputError(f"{file} is over the limit of {MAX_TURNS:,} rows")
        try:
            rows.append(read_row(line, fields, tool_lists, dialects))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{file}, line {line}: {error}") from error
    if not rows:
        raise InputError(f"{file} has no rows")
    _refuse_parsed_text(file, rows)
    if DEFAULT_DIALECT not in dialects:  # naming it accepts a file of only malformed calls
        _refuse_another_dialect(file, rows)
    for place, row in enumerate(rows):
        if row.turn.tools is ToolLists.TO_DERIVE:
            rows[place] = row._replace(turn=replace(row.turn, tools=tool_lists.derived(row.turn)))
    return Corpus(rows)


def _refuse_parsed_text(file: Path, rows: Sequence[Row]) -> None:
    with_calls = [row for row in rows if row.turn.calls]
    bare = [row for row in with_calls if not likely_dialects(row.turn.text)]
    bare = [row for row in bare if row.turn.calls[0].name not in row.turn.text]
    if len(bare) > len(with_calls) / 2:
        raise InputError(
            f"{file}, line {bare[0].line}: `text` does not hold the labelled calls;"
            " it must be the model's raw output, from before a server parsed it"
        )


def _refuse_another_dialect(file: Path, rows: Sequence[Row]) -> None:
    """Otherwise parsers would miss most calls for no visible reason. A few such rows are normal."""
    assumed = [row for row in rows if row.turn.calls and not row.names_dialect]
    foreign = [row for row in assumed if _looks_foreign(row.turn)]
    if len(foreign) > len(assumed) / 2:
        turn = foreign[0].turn
        names = " or ".join(name for name in likely_dialects(turn.text) if name != turn.dialect)
        raise InputError(
            f"{file}, line {foreign[0].line}: its calls look like {names};"
            " name the dialect in the field `dialect`, or with --dialect"
        )


def _looks_foreign(turn: Turn) -> bool:
    likely = likely_dialects(turn.text)
    if turn.dialect == DEFAULT_DIALECT:  # its outer tags are those of other dialects too
        return bool(likely) and not _QWEN_XML.search(turn.text)
    return bool(likely) and turn.dialect not in likely
