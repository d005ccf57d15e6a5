"""Claims, pasted tables and the table of several results, from results that were made up."""

import csv
import io
import platform
import textwrap
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from feedbench.errors import InputError
from feedbench.jobs import compare, reproduce
from feedbench.jobs.compare.model import record_of
from feedbench.jobs.compare.paste import pasted_records
from feedbench.jobs.compare.side_by_side import named_results, side_by_side
from feedbench.jobs.reproduce.claims import claims
from feedbench.jobs.reproduce.measuring import original_record
from feedbench.jobs.reproduce.model import Reproduction
from feedbench.jobs.reproduce.stopping import open_claims
from feedbench.report import markdown
from feedbench.result import manifest
from made_up import made_up, troubled
from reading import Page
from support import cases


def result(ratio, *, size=2048, label="new", wobble=0.001, **choices):
    """`ratio` may be a kind of problem instead."""
    kind, ratio = (ratio, 1) if isinstance(ratio, str) else (None, ratio)
    made = made_up({"a": ratio}, labels=[label], sizes=[size], rounds=12, wobble=wobble, **choices)
    return troubled(made, made.cases[0].name, label, kind) if kind else made


def built(made, **changes):
    return replace(made, builds={k: replace(v, **changes) for k, v in made.builds.items()})


def repeated(original, repeat):
    return reproduce.JOB.document(Reproduction(record_of(original), repeat))


@pytest.mark.parametrize(
    ("original", "repeat", "outcome"),
    [
        (result(0.25), result(0.3), "held"),
        (result(0.25), result(0.1), "held"),
        (result(0.25), result(0.9), "weaker"),
        (result(0.25), result(1.0), "did not hold"),
        (result(0.25), result(1.0, wobble=0.1), "did not hold"),
        (result(0.25), result(4.0), "did not hold"),
        (result(0.25), result("wrong"), "did not hold"),
        (result(1.05), result(1.04), "held"),
        (result(1.05), result(1.04, wobble=0.1), "unsure"),
        (result(1.025), result(1.018), "held"),
        (result(1.025), result(1.019, wobble=0.002), "held"),
        (result(1.1), result(1.018), "did not hold"),
        (result(1.0), result(1.0), "held"),
        (result(1.0), result(1.0, wobble=0.04), "held"),
        (result(1.0), result(1.0, wobble=0.06), "unsure"),
        (result(1.0), result(1.1), "did not hold"),
        (result(1.0), result(1.0, wobble=0.1), "unsure"),
        (result(1.0, wobble=0.1), result(2.0), "no claim"),
        (result("failed"), result("failed"), "held"),
        (result("failed"), result(1.0), "did not hold"),
    ],
)
def test_what_became_of_a_claim(original, repeat, outcome):
    assert [claim.outcome for claim in claims(record_of(original), record_of(repeat))] == [outcome]


@pytest.mark.parametrize(
    ("original", "repeat", "goes_on"),
    [
        (result(1.05), result(1.04, wobble=0.1), True),
        (result(1.0), result(1.0, wobble=0.1), True),
        (result(1.0), result(1.0, wobble=0.04), False),
        (result(1.0, wobble=0.1), result(1.0, wobble=0.1), False),
        (result(0.25), result(0.25, wobble=0.2), False),
        (result(0.25), result(0.5, wobble=0.2), True),
        (result(0.25), result(1.0, wobble=0.1), False),
    ],
    ids=["change", "same", "nearly same", "no claim", "loose", "may be weaker", "refuted"],
)
def test_only_a_claim_in_doubt_is_sampled_on(original, repeat, goes_on):
    cells = open_claims(record_of(original), repeat)
    assert {cell.target for cell in cells} == ({"old", "new"} if goes_on else set())


def test_only_a_claim_in_doubt_gets_advice_to_sample_more():
    noisy = result(1.0, wobble=0.1)
    assert "--budget" in markdown.render(repeated(result(1.0), noisy))
    assert "--budget" not in markdown.render(repeated(noisy, noisy))


def test_a_claim_that_held_under_another_verdict_says_why():
    assert "twice the margin" in markdown.render(repeated(result(1.0), result(1.0, wobble=0.04)))
    assert "the claimed side" in markdown.render(repeated(result(1.025), result(1.018)))
    assert "<sup>" not in markdown.render(repeated(result(1.0), result(1.0)))


def test_a_side_that_gave_no_output_either_time_leaves_no_hash_unknown():
    assert repeated(result("failed"), result("failed")).rows[0]["same_output"] is True


def test_a_row_that_was_not_repeated_does_not_hold():
    made = repeated(result(0.5), result(0.5, size=4096))
    [row] = made.rows
    assert (row["claim"], row["ratio"], row["same_input"]) == ("unsure", None, None)
    assert not made.data["reproduced"] and "not in the original" in markdown.render(made)


@pytest.mark.parametrize(
    ("original", "changes", "same"),
    [
        (result(0.5), {}, True),
        (result(0.5), {"source_hash": "a module that is imported late"}, False),
        (result(0.5, method="least"), {"source_hash": "of more files"}, None),
        (result(0.5, method="least"), {"import_hash": "other"}, False),
        (built(result(0.5), source_hash=""), {}, None),
    ],
)
def test_only_a_hash_of_all_the_source_shows_it_to_be_the_same(original, changes, same):
    made = repeated(original, built(result(0.5), **changes))
    assert made.rows[0]["same_source"] is same
    assert ("All source" in markdown.render(made)) is bool(same)


@pytest.mark.parametrize("kind", ["unsupported", "failed"])
def test_a_row_that_no_side_can_run_is_no_claim_and_one_line(kind):
    both = [troubled(result(kind), "a/2K/16", "old", kind) for _ in "ab"]
    text = markdown.render(repeated(*both))
    assert "1 no claim" in text and "Neither side can run 1 row of a." in text
    assert "| a |" not in text


def test_another_environment_is_told():
    original, repeat = (built(result(0.5), dependencies={"regex": v}) for v in ("1", "2"))
    notes = repeated(original, repeat).data["notes"]
    assert "The environment here has regex 2 in place of regex 1." in notes


PASTE = markdown.render(compare.JOB.document(result(0.123456789, label="né <b> ```")))


@pytest.mark.parametrize(
    "resaved",
    [
        PASTE.replace("\n", "  \r\n").encode("utf-8-sig"),
        PASTE.encode("utf-16"),
        PASTE.encode("cp1252", "replace"),
        f"As you said:\n{textwrap.indent(PASTE, '> ')}\n{PASTE}Thanks {{}}".encode(),
        textwrap.indent(PASTE, "\N{NO-BREAK SPACE}\t").encode(),
        Page(MarkdownIt().render(PASTE)).text.encode(),
    ],
    ids=["notepad", "powershell", "ansi", "quoted", "indented", "rendered"],
)
def test_a_paste_is_read_however_it_was_saved(resaved):
    [record] = pasted_records(resaved, "it")
    [row] = record.rows
    assert (row.target, row.verdict, row.estimate[0]) == ("né <b> ```", "faster", 0.12346)
    assert [record] == pasted_records(PASTE.encode(), "it")


def test_a_paste_from_before_rows_said_whether_any_side_runs_is_read():
    older = PASTE.replace('"],false]', '"]]')
    assert older != PASTE
    assert pasted_records(older.encode(), "it") == pasted_records(PASTE.encode(), "it")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PASTE.partition("<details>")[0], "copy the whole comment"),
        (PASTE[:-60], "is damaged"),
        (PASTE.replace('record":2', 'record":3'), "from a newer feedbench"),
        (PASTE.replace("0.12346", "0"), "is damaged"),
        (PASTE.replace("[0.002,", "[1e308,"), "is damaged"),
    ],
)
def test_a_paste_that_cannot_be_used_is_told(text, cause):
    with pytest.raises(InputError, match=cause):
        pasted_records(text.encode(), "it")


def test_of_a_piped_table_of_several_platforms_this_ones_is_repeated(monkeypatch):
    def piped(*systems):
        results = {str(n): result(n + 1, system=system) for n, system in enumerate(systems)}
        text = markdown.render(side_by_side(results))
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return original_record(Path("-"))

    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    assert piped("Linux", "macOS", "Windows").system == "macOS"
    with pytest.raises(InputError, match="holds 2 tables"):
        piped("macOS", "macOS")


def test_report_lays_out_two_platforms_in_one_table(feedbench, tmp_path):
    for name, made in {"a": result(0.5), "b": result(1.1, system="Windows")}.items():
        (tmp_path / name).mkdir()
        manifest.save(tmp_path / name, made)
    done = feedbench(
        "report", "a", "b", "--format", "json", "--out", "both", "--fail-on-slower", exits=1
    )
    found = [(row["result"], row["verdict"]) for row in cases(done)]
    assert found == [("Linux", "faster"), ("Windows", "slower")]
    with (tmp_path / "both" / "report.csv").open(encoding="utf-8") as file:
        assert len(list(csv.DictReader(file))) == 2


def test_results_are_named_by_what_tells_them_apart():
    assert list(named_results([result(1), result(1, label="b")])) == ["old → new", "old → b"]
    assert list(named_results([result(1), result(1)])) == ["Linux 1", "Linux 2"]


def test_notes_gaps_and_other_sources_are_shown():
    results = {"<i>": result("failed"), "b": built(result("wrong", size=4096), import_hash="b")}
    text = markdown.render(side_by_side(results))
    assert "**wrong**<sup>2</sup>" in text and "<sup>2</sup> new gave wrong" in text
    assert "| a | 4 KiB | – |" in text
    assert "The source of old and new is not the same" in text
    assert "<i>" not in text
