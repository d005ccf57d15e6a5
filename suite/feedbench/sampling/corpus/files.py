"""The objects of a corpus file: JSON Lines or a JSON array, compressed or not."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from feedbench.errors import InputError
from feedbench.units import long_size

MAX_FILE_SIZE = 128 << 20

_GZIP = b"\x1f\x8b"
_BLOCK = 1 << 16
# Files that were joined have byte-order marks between their rows.
_BETWEEN_ROWS = re.compile(r"[\s\ufeff,\[\]]*")
_DECODER = json.JSONDecoder()


def json_objects(file: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each with the line that it starts on. One at a time, as all together take far more memory."""
    text = _text(file)
    line, start, end, open_arrays = 1, 0, 0, 0
    while between := _BETWEEN_ROWS.match(text, end):
        line += text.count("\n", start, between.end())
        open_arrays += between[0].count("[") - between[0].count("]")
        if (start := between.end()) == len(text):
            break
        try:
            fields, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            reason = f"not JSON: {error.msg.removesuffix(' at')} at {place}"
            raise InputError(f"{file}, line {line}: {reason}") from error
        except RecursionError as error:
            raise InputError(f"{file}, line {line}: nested too deep") from error
        except ValueError as error:
            raise InputError(f"{file}, line {line}: {error}") from error
        if not isinstance(fields, dict):
            raise InputError(f"{file}, line {line}: not a JSON object; write one object a row")
        yield line, fields
    if open_arrays:
        raise InputError(f"{file}, line {line}: not JSON: its [ and ] do not match; is it cut off?")


def _text(file: Path) -> str:
    try:
        with file.expanduser().open("rb") as stream:
            source = gzip.open(stream) if stream.peek(2).startswith(_GZIP) else stream  # noqa: SIM115
            content = bytearray()
            while len(content) <= MAX_FILE_SIZE and (block := source.read(_BLOCK)):
                content += block
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read the corpus {file}: {reason}") from error
    if len(content) > MAX_FILE_SIZE:
        raise InputError(f"{file} is over the limit of {long_size(MAX_FILE_SIZE)}")
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{file}, line {line}: not UTF-8; save the file as UTF-8") from error
