"""Feeds damaged files to a reader of other people's data. It may refuse them, but never crash.

    python scripts/fuzz_readers.py manifest --seconds 300

Each new way to fail is printed with its input's folder, and the exit code is then 1.
"""

import argparse
import contextlib
import gzip
import io
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from feedbench.errors import InputError, TargetError
from feedbench.jobs import history, nightly, reproduce
from feedbench.jobs.history.folder import FolderHistory
from feedbench.jobs.history.model import Site, in_order
from feedbench.jobs.job import stored_job
from feedbench.jobs.merge.measuring import merged
from feedbench.jobs.reproduce.measuring import original_record
from feedbench.jobs.reproduce.model import Reproduction
from feedbench.jobs.reproduce.plan import local_plan
from feedbench.jobs.reproduce.trust import Trusted
from feedbench.report import html
from feedbench.report.document import Document
from feedbench.report.publishing import print_document, write_document
from feedbench.result import manifest
from feedbench.sampling import replies
from feedbench.sampling.corpus import read_corpus
from feedbench.sampling.inputs import Input, Wanted
from feedbench.sampling.records import Limits
from feedbench.targets import rescan_cursor
from feedbench.targets.workspace import Workspace

RELEASED = Path(__file__).parents[1] / "tests" / "released"
SLOW_SECONDS = 20
ODD_VALUES: list[Any] = [
    *(None, True, False, 0, -1, 1, 2, 10**9, 10**30, 0.5, 1e-320, 1e-30, 1e30, 1e308),
    *("", " ", "x", "\ud800", "a\0b", "a\nb", "../x", "$x$", "x" * 5000, [], [[]], [0], {}),
]

Files = dict[str, bytes]


class Reader(NamedTuple):
    #: Sound inputs. It is given a scratch folder.
    seeds: Callable[[Path], list[Files]]
    #: Is given a folder with a damaged copy of one, and may raise only InputError.
    read: Callable[[Path], object]


def files_of(folder: Path) -> Files:
    stored = (file for file in folder.rglob("*.json*") if file.name != "report.json")
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in stored}


def measured(scratch: Path) -> Path:
    folder = scratch / "measured"
    options = "-w buffered -w recovery --size 1K --samples 3 --column memory --column worst-feed"
    words = ["compare", "rescan", "cursor", *options.split(), "--out", str(folder)]
    subprocess.run([sys.executable, "-m", "feedbench", *words], check=True, capture_output=True)
    return folder


def manifests(scratch: Path) -> list[Files]:
    old = ("compare-columns", "compare-partial", "run", "shard-1", "merged")
    return [*[files_of(measured(scratch))] * len(old), *(files_of(RELEASED / each) for each in old)]


def pastes(scratch: Path) -> list[Files]:
    return [{"paste.md": (measured(scratch) / "report.md").read_bytes()}]


def render(document: Document, folder: Path) -> None:
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")):
        for format_ in ("table", "markdown", "json", "csv"):
            print_document(document, format_)
    html.render(document, lambda _: b"").encode()
    if random.random() < 0.05:  # plots are slow
        write_document(folder, document)


def read_stored(folder: Path) -> None:
    job, _ = stored_job(folder)
    model = job.load(folder)
    render(job.document(model), folder)
    job.exit_code(model, True)


def read_manifest(folder: Path) -> None:
    read_stored(folder)
    with contextlib.suppress(InputError):
        for result in merged([folder], []).values():
            manifest.save(folder, result)
    with contextlib.suppress(InputError):
        merged([folder, RELEASED / "shard-2"], [])
    local_plan(original_record(folder).plan, Trusted(None), Limits())


def read_paste(folder: Path) -> None:
    record = original_record(folder / "paste.md")
    found = Reproduction(record, manifest.load(folder.parent / "measured"))
    local_plan(record.plan, Trusted(None), Limits())
    render(reproduce.JOB.document(found), folder)


def corpora(_: Path) -> list[Files]:
    clean = (RELEASED / "check" / "corpus.jsonl").read_bytes()
    row = json.loads(clean.splitlines()[0])
    text, [call] = row["text"], row["calls"]
    tool = {"name": "read", "input_schema": {"type": "object", "properties": {"path": {}}}}
    function = {"function": call | {"arguments": json.dumps(call["arguments"])}}
    message = {"role": "assistant", "content": text, "tool_calls": [function]}
    parts = [{"content": [{"text": text}]}, {"type": "function_call"} | call]
    rows = [
        row | {"tools": [tool], "finish": "tool_calls", "dialect": "qwen-xml", "thinking": False},
        {"choices": [{"message": message, "finish_reason": "stop"}], "count": 2},
        {"response": {"body": {"output": parts, "status": "completed"}}},
        {"messages": [message], "request": {"tools": [{"function": tool}]}},
        {"redacted": text, "tags": ["no_wrapper"], "intended": {"calls": [call]}},
        {"text": text, "calls": [["read", {"path": 3}]]},
    ]
    contents = [clean, gzip.compress(clean), *(json.dumps([each, row]).encode() for each in rows)]
    return [{"corpus": content} for content in contents]


def read_recording(folder: Path) -> None:
    corpus = read_corpus(folder / "corpus")
    "".join(row.id for row in corpus.rows).encode()
    with Workspace() as workspace:
        for workload in corpus.as_recorded():
            Input(workspace, Wanted(workload, 1, "tokens", workload.dialects[0]), replay=True)


def single_target_results(scratch: Path) -> list[Files]:
    corpus, folder = RELEASED / "check" / "corpus.jsonl", scratch / "check"
    words = ["check", "callstream", "cursor", "-w", "html", "-w", "quoted-calls", "--size", "64"]
    words += ["--corpus", str(corpus), "--out", str(folder)]
    subprocess.run([sys.executable, "-m", "feedbench", *words], check=False, capture_output=True)
    return list(map(files_of, [folder, RELEASED / "scale", RELEASED / "profile"]))


def histories(scratch: Path) -> list[Files]:
    """A released one, and today's with a night's and a search's own files."""
    project, git = scratch / "project", ["git", "-c", "user.name=A", "-c", "user.email=a@b.invalid"]
    (project / "serve").mkdir(parents=True)
    subprocess.run([*git, "init", "-q"], cwd=project, check=True)
    for parser in ("Cursor", "Cursor ", "Rescan"):
        source = f"{Path(rescan_cursor.__file__).read_text()}\nOutputParser = {parser}\n"
        (project / "serve" / "frontend.py").write_text(source)
        for words in (["add", "."], ["commit", "-qm", parser]):
            subprocess.run([*git, *words], cwd=project, check=True)
    night = "nightly --anchor HEAD~2 -w buffered --size 32K --scale-budget 0 --history h --out n"
    subprocess.run(
        [sys.executable, "-m", "feedbench", *night.split()], cwd=project, capture_output=True
    )
    folders = [RELEASED / "history", project / "h", next((project / "n").glob("bisect-*"))]
    return [*map(files_of, folders), {"nightly.json": (project / "n/nightly.json").read_bytes()}]


def read_history(folder: Path) -> None:
    if nights := in_order(FolderHistory(folder).read()):
        render(history.JOB.document(Site(nights)), folder)
        for night in nights:
            render(nightly.JOB.document(night), folder)
    else:
        read_stored(folder)


def replies_of_programs(scratch: Path) -> list[Files]:
    answer = {"reasoning": "a", "content": ["b"], "calls": [["f", {"x": 1}]]}
    turn = {"chunks": ["a", "b"], "ids": None, "options": 0, "answer": answer}
    (scratch / "case").write_text(json.dumps({"turns": [turn], "order": [0]}))
    events: list[Any] = [["reasoning", None, "a"], ["content", None, "b"], ["tool_start", 0, "f"]]
    events += [["tool_args", 0, '{"x": 1}'], ["tool_call", 0, ["f", {"x": 1}]]]
    values = {
        "greeting": {"protocol": 1, "pid": 7},
        "load": {"dialects": ["hermes"], "runtime": "Go", "switches": [], "confirms_calls": True},
        "parse": {"cpu": [0.1], "elapsed": [0.1], "waited": [False], "events": [events]},
        "inspect": {"feeds": [[[0.1, 1], [0.1, 2], [0.1, 5]]], "events": [events]},
        "allocate": {"peaks": [[1, 2, 3]], "retained": [0]},
    }
    return [{name: json.dumps(["ok", value]).encode()} for name, value in values.items()]


def read_reply(folder: Path) -> None:
    [file] = folder.iterdir()
    case = json.loads((folder.parent / "case").read_bytes()) | {"replay": random.random() < 0.3}
    abilities = replies.Abilities([], confirms_calls=random.random() < 0.5)
    try:
        _, value = replies.outcome(file.read_bytes())
        if file.name == "greeting":
            replies.greeting(value)
        elif file.name == "load":
            msgspec.json.encode(replies.read(value, replies.Abilities))
        for request, read in replies.OPERATIONS.values():
            if request == file.name:
                json.dumps(read(value, case, abilities), allow_nan=False)
    except TargetError as error:
        raise InputError(error) from error


READERS = {
    "nights": Reader(histories, read_history),
    "protocol": Reader(replies_of_programs, read_reply),
    "corpus": Reader(corpora, read_recording),
    "scale-profile-check": Reader(single_target_results, read_stored),
    "manifest": Reader(manifests, read_manifest),
    "paste": Reader(pastes, read_paste),
}


def damaged(data: bytes) -> bytes:
    """Mostly one JSON value is changed, so that the damage gets past the syntax."""
    text = data.decode(errors="surrogateescape")
    starts = [match.end() for match in re.finditer(r"[:,\[]\s*", text)]
    if starts and random.random() < 0.9:
        start = random.choice(starts)
        with contextlib.suppress(ValueError, RecursionError):
            decoder = json.JSONDecoder()
            value, end = decoder.raw_decode(text, start)
            choices = [random.choice(ODD_VALUES)] * 3 + [
                decoder.raw_decode(text, random.choice(starts))[0]
            ]
            if isinstance(value, list) and value:
                choices += [value[1:], value[:-1], value * 2, value[::-1]]
            text = text[:start] + json.dumps(random.choice(choices)) + text[end:]
            return text.encode(errors="surrogateescape")
    start = random.randrange(len(data) + 1)
    filler = random.choice([b"", random.randbytes(2), b"[" * 5000, data[:start][-40:]])
    return data[:start] + filler + data[start + random.choice([0, 1, 30, len(data)]) :]


def fuzz(reader: Reader, seconds: float, scratch: Path) -> int:
    seeds, deadline = reader.seeds(scratch), time.monotonic() + seconds
    failures: set[str] = set()
    inputs = accepted = 0
    while (began := time.monotonic()) < deadline:
        files, folder = dict(random.choice(seeds)), scratch / f"input-{inputs}"
        for name in random.choices(list(files), k=random.choice([1, 1, 2])):
            files[name] = damaged(files[name])
        for name, data in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        inputs, failure, detail = inputs + 1, None, ""
        try:
            reader.read(folder)
            accepted += 1
        except InputError:
            pass
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if "feedbench" in frame.filename] or frames
            failure = f"{type(error).__name__} at {own[-1].filename}:{own[-1].lineno}"
            detail = ascii(str(error))[:200]
        if time.monotonic() - began > SLOW_SECONDS:
            failure = failure or "slow"
        if failure and failure not in failures:
            failures.add(failure)
            print(f"{folder}: {failure} {detail}", flush=True)
        else:
            shutil.rmtree(folder)
    print(f"{inputs:,} inputs, {accepted:,} accepted, {len(failures)} ways to fail")
    return len(failures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("reader", choices=READERS)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    random.seed(arguments.seed)
    scratch = Path(tempfile.mkdtemp(prefix="fuzz-"))
    if fuzz(READERS[arguments.reader], arguments.seconds, scratch):
        sys.exit(1)
    shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
