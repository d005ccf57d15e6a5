"""Coverage-guided fuzzing of callstream against the tests' plain reading of its contract.

    pip install atheris
    python scripts/fuzz_parser.py -max_total_time=600 -max_len=120 [CORPUS_FOLDER]

An input's first byte picks the options and its second the chunk size. Each later byte is an ASCII
character or a piece of markup, so that one mutation can add or remove a whole tag.
"""

import sys
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "parser"), str(ROOT / "tests")]

atheris = import_module("atheris")
with atheris.instrument_imports(include=["callstream", "parser"]):
    promises = import_module("parser.promises")
    generators = import_module("parser.generators")

MARKUP = [
    *dict.fromkeys(generators.PIECES),
    "<tool_call><function=write><parameter=text>",
    "<tool_call><function=put><parameter=rows>",
    "<tool_call><function=put><parameter=note>",
    "<tool_call><function=ping></function>",
    '<tool_call>{"name": "write", "arguments": {"text": "',
    '"}}',
    "</parameter></function>",
    " " * 256,
]
PIECES = [*map(chr, range(128)), *(MARKUP * 128)[:128]]


def check(data: bytes) -> None:
    if len(data) < 3:
        return
    text = "".join(PIECES[byte] for byte in data[2:])
    promises.check_against_reference(
        text,
        [[text], promises.chunks_of(text, 1 + data[1] % 32)],
        thinking=bool(data[0] & 1),
        recover=bool(data[0] & 2),
        finish="length" if data[0] & 4 else "stop",
    )


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
