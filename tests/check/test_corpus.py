import json
import re

import pytest

from feedbench.errors import InputError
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
    assert feedbench("report", "out", "--format", "json").stdout == done.stdout
    for file in (tmp_path / "out").glob("*.[jmhc]*"):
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
    assert calls["OutputParser.finish"] == len(ROWS)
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


def test_unlabelled_rows_are_compared_by_their_outputs(feedbench, tmp_path):
    rows = [{"id": "\ud83d", "text": "\ud83d" + wrapped(body("é"))}, {"text": "Fine.", "count": 4}]
    write(tmp_path / "raw.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    strata(tmp_path / "old")
    strata(tmp_path / "new", "def feed(self, chunk): return super().feed(chunk.replace('é', 'É'))")
    done = feedbench("check", "old", "new", "--corpus", "raw.jsonl", "--format", "json")
    assert [(s["unlabelled"], s["changed"]) for s in scores(done).values()] == [(5, None), (5, 1)]
    assert [(r["id"], r["reading"]) for r in json.loads(done.stdout)["misread"]] == [
        ("\\ud83d", "changed output")
    ]
    assert "`calls`" in feedbench("check", "old", "--corpus", "raw.jsonl", exits=2).stderr
