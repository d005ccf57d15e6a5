"""Coverage-guided fuzzing of callstream in every dialect.

    pip install atheris
    python scripts/fuzz_parser.py -max_total_time=600 -max_len=120 [CORPUS_FOLDER]

qwen-xml is compared with the tests' plain reading of its contract. The others must keep the
promises that hold for any text: no exception, no dependence on chunks, and nothing lost.

An input's first three bytes pick the options, the chunk size and the dialect. Each later byte is an
ASCII character or a piece of markup, so that one mutation can add or remove a whole tag.
"""

import sys
from importlib import import_module
from pathlib import Path

from feedbench_workloads import Call, Scenario
from feedbench_workloads.dialects import DEFAULT_DIALECT, DIALECTS, Dialect

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "parser"), str(ROOT / "tests")]

atheris = import_module("atheris")
with atheris.instrument_imports(include=["callstream", "parser"]):
    promises = import_module("parser.promises")
    generators = import_module("parser.generators")
    for name in DIALECTS:  # a dialect's code is imported on first use
        promises.parse([], recover=True, dialect=name)

_JSON_START = '<tool_call>{"name": "write", "arguments": {"text": "'


def pieces(dialect: Dialect) -> list[str]:
    """What each byte stands for."""
    calls = [Call("ping", {}), Call("fly", {"to": 7}), Call("write", {"path": 7, "text": "VALUE"})]
    calls += [Call("put", {key: "VALUE"}) for key in ("rows", "note")]
    texts = [dialect.write(Scenario([call])).text for call in calls] + [dialect.thought("VALUE")]
    markup = [part for text in texts for part in text.replace("7", "VALUE").split("VALUE")]
    markup += [*dialect.markers, dialect.stop, _JSON_START, '"}}', " " * 256]
    if dialect.name == DEFAULT_DIALECT:
        markup += [*generators.PIECES, "</parameter></function>"]
    else:
        markup += [*generators.BLANKS, *generators.WORDS, *generators.CODE]
    return [*map(chr, range(128)), *(list(dict.fromkeys(markup)) * 128)[:128]]


PIECES = {name: pieces(dialect) for name, dialect in DIALECTS.items()}


def check(data: bytes) -> None:
    if len(data) < 4:
        return
    dialect = list(DIALECTS)[data[2] % len(DIALECTS)]
    text = "".join(PIECES[dialect][byte] for byte in data[3:])
    chunkings = [[text], promises.chunks_of(text, 1 + data[1] % 32)]
    finish = "length" if data[0] & 4 else "stop"
    options = {"thinking": bool(data[0] & 1), "recover": bool(data[0] & 2), "finish": finish}
    if dialect == DEFAULT_DIALECT:
        promises.check_against_reference(text, chunkings, **options)
    else:
        promises.check_nothing_is_lost(text, chunkings, dialect=dialect, **options)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
