"""The record inside the Markdown, which lets `reproduce` work from a pasted table."""

import json
import re
from typing import Any

import msgspec

from feedbench.errors import InputError
from feedbench.jobs.compare.model import Record
from feedbench.report.document import Code, Folded
from feedbench.result import store

_KEY = "feedbench_record"
_START = re.compile(rf'\{{\s*"{_KEY}"')
# What quoting a comment, or indenting it, puts before each line.
_MARGIN = re.compile(r"^(?:[^\S\n]|>)+", re.MULTILINE)


def folded_record(record: Record) -> Folded:
    """ASCII, with a line for each row, so that no editor has cause to change it."""
    fields: dict[str, Any] = {_KEY: store.FORMAT} | _rounded(msgspec.to_builtins(record))
    rows = ",\n".join(map(_compact, fields.pop("rows")))
    head = "".join(f'"{name}":{_compact(value)},\n' for name, value in fields.items())
    return Folded("For feedbench reproduce", [Code(f'{{{head}"rows":[\n{rows}]}}')])


def pasted_records(data: bytes, name: str) -> list[Record]:
    """Every different record in the text, in order. There is at least one."""
    text = _MARGIN.sub("", data.decode(json.detect_encoding(data), errors="replace"))
    records: list[Record] = []
    for start in _START.finditer(text):
        with store.reading(f"the record in {name}"):
            fields, _ = json.JSONDecoder().raw_decode(text, start.start())
            stored = json.dumps(fields | {"format": fields[_KEY]}).encode()
        record = store.decode(stored, f"the record in {name}", Record)
        records += [] if record in records else [record]
    if not records:
        raise InputError(
            f"{name} holds no record of a table; copy the whole comment, with its folded part"
            " 'For feedbench reproduce', or else run the command that it shows"
        )
    return records


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def _rounded(fields: dict[str, Any]) -> dict[str, Any]:
    """Five digits keep the record short, and are more than the table shows."""
    rows = json.loads(json.dumps(fields["rows"]), parse_float=lambda f: float(f"{float(f):.5g}"))
    return fields | {"rows": rows}
