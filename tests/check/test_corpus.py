import json
import re

import pytest

from feedbench.errors import InputError
from feedbench.sampling.corpus import read_corpus
from support import cases, strata, write


def body(value, name="look"):
    return f"<function={name}>\n<parameter=place>\n{value}\n</parameter>\n</function>"


def wrapped(text):
    return f"<tool_call>\n{text}\n</tool_call>"


def look(place, **others):
    return {"name": "look", "arguments": {"place": place, **others}}


def lines(*rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


ROWS = [
    {
        "id": "plain",
        "count": 5,
        "text": wrapped(body(" attic\u2028é ")),
        "calls": [look("attic\u2028é")],
    },
    {"id": "bare", "count": 3, "text": body("cellar"), "calls": [look("cellar")]},
    {"id": "mislabelled", "count": 2, "text": wrapped(body("garden")), "calls": [look("shed")]},
    {"text": "Nothing to do.", "calls": []},
]


@pytest.fixture
def corpus(tmp_path):
    return write(tmp_path / "turns.jsonl", lines(*ROWS))


def scores(done):
    return {row.pop("target"): row for row in json.loads(done.stdout)["corpus"]}


def test_q27_rows_are_wrapped_weighted_and_given_tools(tmp_path):
    def row(text, calls, *tags, **others):
        return {"redacted": text, "tags": ["xml", *tags], "intended": {"calls": calls}, **others}

    unnamed = {"name": "NAME_1", "arguments": {}}
    text = lines(
        row("A", [look("PATH_1", depth="TEXT_2")], count=7, id="a1", shape="", replay="unreliable"),
        row("B", [look("PATH_1"), unnamed], "no_wrapper"),
        {"redacted": "no label yet", "tags": []},
        row("C", [], "in_think"),
    )
    found = read_corpus(write(tmp_path / "q27.jsonl", text))
    assert [(r.line, r.id, r.weight, r.turn.text, r.turn.thinking) for r in found.rows] == [
        (1, "a1", 7, "<tool_call>\nA\n</tool_call>", False),
        (2, "", 1, "B", False),
        (4, "", 1, "C", True),
    ]
    assert found.unlabelled == 1
    properties = {"depth": {"type": "string"}, "place": {"type": "string"}}
    schema = {"type": "object", "properties": properties, "required": ["place"]}
    assert all(r.turn.tools == [{"name": "look", "parameters": schema}] for r in found.rows)


def test_own_rows_declare_their_tools_or_get_types_from_the_labels(tmp_path):
    declared = {"name": "look", "parameters": {"type": "object"}}
    text = lines(
        {"text": "", "calls": [look("a", depth=1, zoom=2, all=True)]},
        {"text": "", "calls": [look("a", zoom=2.5)], "tools": [declared]},
        {"text": "", "calls": [], "tools": [{"type": "function", "function": declared}]},
        {"text": "", "calls": [], "tools": []},
    )
    derived, *own = (row.turn.tools for row in read_corpus(write(tmp_path / "c", text)).rows)
    assert own == [[declared], [declared], []]
    types = {key: value["type"] for key, value in derived[0]["parameters"]["properties"].items()}
    assert types == {"place": "string", "depth": "integer", "zoom": "number", "all": "boolean"}


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff\r\n" + text.replace("\n", "\n \t\n\n"),
        lambda text: text.rstrip("\n"),
        lambda text: text.replace('"count": 5', '"count": 5.0, "finish": null, "model": "any"'),
    ],
)
def test_how_the_file_was_saved_changes_nothing(corpus, tmp_path, saved):
    clean, other = read_corpus(corpus), read_corpus(write(tmp_path / "c", saved(lines(*ROWS))))
    assert [row[1:] for row in other.rows] == [row[1:] for row in clean.rows]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (b'{"text": "cut', "not JSON"),
        (b'{"text": "\xe9", "calls": []}', "not UTF-8"),
        (b"[1]", "not a JSON object"),
        (b"[" * 100_000, "nested too deep"),
        (b'{"text": ""}', "`calls`"),
        (b'{"calls": []}', "`text`"),
        (b'{"text": "", "calls": [], "count": 0}', "count"),
        (b'{"text": "", "calls": [{"name": "a", "arguments": []}]}', "arguments"),
        (b'{"text": "", "calls": [], "tools": [{}]}', "in tools"),
        (b'{"redacted": 5}', "redacted"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_row_is_named_by_file_and_line(tmp_path, row, reason):
    file = tmp_path / "bad.jsonl"
    file.write_bytes(lines(ROWS[0]).encode() + b"\r\n" + row)
    with pytest.raises(InputError, match=rf"bad\.jsonl, line 3: .*{re.escape(reason)}"):
        read_corpus(file)


def test_a_file_without_rows_is_refused(tmp_path):
    with pytest.raises(InputError, match="no rows"):
        read_corpus(write(tmp_path / "empty.jsonl", "\n"))


def test_misread_turns_are_a_weighted_score_against_the_baseline(feedbench, corpus, tmp_path):
    upper = "def feed(self, chunk): return super().feed(chunk.replace('é', 'É'))"
    strata(tmp_path / "upper", upper)
    options = ("--corpus", corpus, "--format", "json", "--out", "out")
    found = scores(feedbench("check", "cursor", "callstream", "upper", *options))
    columns = ("turns", "as_intended", "shapes_as_intended", "wrong_calls", "fixed", "broke")
    assert {target: [row[c] for c in columns] for target, row in found.items()} == {
        "cursor": [11, 6, 2, 2, None, None],
        "callstream": [11, 9, 3, 2, 3, 0],
        "upper": [11, 1, 1, 7, 0, 5],
    }
    markdown = (tmp_path / "out" / "report.md").read_text(encoding="utf-8")
    assert "| 2 | bare | 3 | missed call | as intended | missed call |" in markdown
    assert (tmp_path / "out" / "corpus.png").exists()


def test_a_row_that_crashes_spoils_no_other_and_is_not_quoted(feedbench, corpus, tmp_path):
    crashes = """
    def feed(self, chunk):
        import os
        if "attic" in chunk: print(chunk, file=sys.stderr, flush=True); os._exit(7)
        if "cellar" in chunk: raise ValueError(chunk)
        return super().feed(chunk)
    """
    strata(tmp_path / "crashes", crashes)
    options = ("--corpus", corpus, "--chunk", "whole", "--format", "json", "--out", "out")
    done = feedbench("check", "crashes", *options, exits=3)
    score = scores(done)["crashes"]
    assert (score["raised"], score["wrong_calls"], score["as_intended"]) == (8, 2, 1)
    readings = [row["reading"] for row in json.loads(done.stdout)["misread"]]
    assert readings[0] == "raised: exited with 7"
    assert readings[1].startswith("raised: ValueError (frontend.py, line ")
    for file in (tmp_path / "out").glob("report.*"):
        assert not re.search("attic|cellar|garden|shed", file.read_text(encoding="utf-8"))


def test_a_target_that_keeps_dying_or_cannot_be_imported_has_no_score(feedbench, corpus, tmp_path):
    strata(tmp_path / "dies", "def feed(self, chunk): import os; os._exit(1)")
    strata(tmp_path / "broken", "import nowhere")
    found = scores(
        feedbench("check", "dies", "broken", "--corpus", corpus, "--format=json", exits=3)
    )
    assert found["dies"]["problem"].startswith("given up at line 3")
    assert found["broken"]["problem"].startswith("at import")
    assert found["dies"]["as_intended"] is found["broken"]["as_intended"] is None


def test_the_timed_replay_repeats_each_row_by_its_count(measured, corpus):
    result = measured("cursor", "callstream", workloads=[], corpus=str(corpus), samples=1)
    (case,) = result.cases
    assert case.characters == sum(len(row["text"]) * row.get("count", 1) for row in ROWS)
    assert result.plan.corpus == "turns.jsonl"
    assert (len(result.samples), result.problems) == (2, [])


def test_compare_times_only_the_corpus_and_refuses_a_candidate_that_reads_less(feedbench, corpus):
    options = ("--corpus", corpus, "--samples", "1", "--format", "json")
    (case,) = cases(feedbench("compare", "callstream", "cursor", *options, exits=3))
    assert (case["workload"], case["verdict"]) == ("corpus", "wrong")


def test_a_corpus_is_timed_beside_named_workloads(measured, corpus):
    result = measured("cursor", corpus=str(corpus), samples=1)
    assert [(case.workload, bool(case.answer_hash)) for case in result.cases] == [
        ("buffered", True),
        ("corpus", False),
    ]


def test_a_replay_is_profiled_and_its_text_is_not_stored(feedbench, corpus, tmp_path):
    strata(tmp_path / "raises", "def feed(self, chunk): raise ValueError(chunk)")
    options = ("--corpus", corpus, "--chunk", "whole", "--format", "json", "--out", "out")
    found = json.loads(feedbench("profile", "callstream", "raises", *options, exits=3).stdout)
    calls = {each["qualified_name"]: each["calls"] for each in found["hotspots"]}
    assert calls["OutputParser.finish"] == sum(row.get("count", 1) for row in ROWS)
    assert found["problems"][0]["message"].startswith("ValueError (frontend.py, line ")
    assert "--corpus turns.jsonl" in (tmp_path / "out" / "report.md").read_text(encoding="utf-8")
    for file in (tmp_path / "out").iterdir():
        assert not re.search(b"attic|cellar|garden", file.read_bytes())
    both = feedbench("profile", "callstream", "--corpus", corpus, "-w", "buffered", exits=2)
    assert "not both" in both.stderr


def test_counts_too_large_to_time_are_refused(measured, tmp_path):
    file = write(tmp_path / "c", lines(ROWS[0] | {"count": 10**12}))
    with pytest.raises(InputError, match="over the limit of 100,000"):
        measured("cursor", corpus=str(file))
