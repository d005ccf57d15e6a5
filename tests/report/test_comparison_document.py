"""A comparison's reports, without measuring."""

import csv
import io
import json
import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from feedbench.jobs.compare.document import document
from feedbench.jobs.compare.side_by_side import side_by_side
from feedbench.report import html, markdown
from feedbench.report.document import Plot, shown
from feedbench.report.publishing import print_document, write_document
from feedbench_workloads.dialects import DIALECTS
from golden import assert_golden
from made_up import behaving, made_up, troubled
from reading import Page, words_beside_tables

GOLDEN = Path(__file__).with_name("golden")
HOSTILE = "=<script>x</script> | *a* [b](c) `d` $e_f$ &amp; [red]_g_"


def every_verdict():
    names = ["wrong", "fixed", "shared", "lost", "delayed", "failed", "recovery", "smaller"]
    result = made_up(
        {"gain": 0.25, "level": 1, "loss": 1.05} | dict.fromkeys(names, 0.5), sizes=[1024]
    )
    fault = {"output_hash": "other", "fault": "calls: expected 1, got 0"}
    for name, labels in {"wrong": ["new"], "fixed": ["old"], "shared": ["old", "new"]}.items():
        for label in labels:
            behaving(result, f"{name}/1K/16", label, **fault)
    for label, streams, held_back in (("old", True, 10), ("new", False, 400)):
        behaving(result, "lost/1K/16", label, streams=streams)
        behaving(result, "delayed/1K/16", label, held_back=held_back)
        troubled(result, "recovery/1K/16", label, "unsupported", "it takes no recover")
    result.cases[-1] = replace(result.cases[-1], asked_size=4096)
    result.plan = replace(result.plan, workloads=["standard"])
    return troubled(result, "failed/1K/16", "new", "failed", "KeyError: 'x' (parser.py, line 7)")


def with_memory():
    result = made_up({"grows": 1}, sizes=[1024])
    result.plan = replace(result.plan, columns=["memory", "worst-feed"])
    result.targets = [replace(target, project="lmdeploy") for target in result.targets]
    for label, build in result.builds.items():
        result.builds[label] = replace(build, stand_ins=["torch"], dependencies={"regex": "1.2"})
    for sample in result.samples:
        grown = sample.cell.target == "new"
        sample.values.update(memory=3e6 if grown else 1e6, retained=5e4 if grown else 0)
        sample.values["worst-feed"] = 2e-5
    return result


def matrix():
    result = made_up({"buffered": 0.5, "streamed": 9}, labels=["a", "b", "c", "d", "e"])
    result.targets = [replace(target, project=target.label) for target in result.targets]
    return troubled(result, "streamed/4K/16", "c", "unsupported", "it has no stream_tools")


def twelve_dialects():
    result = made_up({"buffered": 1, "streamed": 1}, dialects=DIALECTS)
    for sample in result.samples:
        if sample.cell.case.endswith("hermes") and sample.cell.target == "new":
            sample.values.update({name: value / 28 for name, value in sample.values.items()})
    return result


DOCUMENTS = {
    "two-sizes": lambda: document(made_up({"gain": 0.25, "level": 1, "loss": 1.05})),
    "every-verdict": lambda: document(every_verdict()),
    "memory": lambda: document(with_memory()),
    "matrix": lambda: document(matrix()),
    "twelve-dialects": lambda: document(twelve_dialects()),
    "noisy": lambda: document(made_up({"a": 1}, wobble=0.1, crowding=1.5)),
    "one-target": lambda: document(made_up({"a": 1}, labels=[], complete=False)),
    "two-platforms": lambda: side_by_side(
        {"Linux": made_up({"a": 0.5}), "Windows": made_up({"a": 1.1}, system="Windows")}
    ),
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_the_paste_and_the_terminal(name, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr("feedbench.system.quote_command", " ".join)  # Windows quotes otherwise
    made = DOCUMENTS[name]()
    text = markdown.render(made)
    assert_golden(GOLDEN / f"{name}.md", text)
    assert words_beside_tables(text) <= 80
    stated = re.findall(r"^<sup>(\d+)</sup> ", text, re.MULTILINE)
    marks = ",".join(re.findall(r"(?<!^)<sup>([\d,]+)</sup>", text, re.MULTILINE))
    assert sorted(stated) == sorted(set(filter(None, marks.split(","))))
    print_document(made, "table")
    lines = [line.rstrip() for line in capsys.readouterr().out.splitlines()]
    assert max(map(len, lines)) <= 80
    assert_golden(GOLDEN / f"{name}.txt", "\n".join(lines) + "\n")


def test_the_data_has_what_the_tables_show():
    rows = {row["workload"]: row for row in document(every_verdict()).data["cases"]}
    assert [rows[name]["verdict"] for name in ("fixed", "lost", "shared")] == [
        "fixed",
        "lost",
        "faster",
    ]
    assert [name for name, row in rows.items() if row["shared_fault"]] == ["shared"]
    assert (rows["lost"]["baseline_streams"], rows["lost"]["streams"]) == (True, False)
    assert (rows["smaller"]["size"], rows["smaller"]["asked_size"]) == (1024, 4096)
    [row] = document(with_memory()).rows
    assert (row["dialect"], row["peak_bytes"], row["retained_bytes"]) == ("qwen-xml", 3e6, 5e4)
    assert row["peak_low"] <= 3.001 and row["peak_high"] >= 2.999
    assert (row["peak_verdict"], row["worst_feed_verdict"]) == ("slower", "same")


def test_a_matrix_is_a_heat_map():
    page = html.render(document(matrix()), lambda plot: b"")
    shades = re.findall(r'rgba\((\d+), \d+, \d+, ([\d.]+)\)"><span class="\w+">([\d.]+× \w+)', page)
    by_change = {change: (int(red), float(depth)) for red, depth, change in shades}
    assert by_change["2.00× faster"][0] < 100 < by_change["2.00× slower"][0]
    assert by_change["2.00× slower"][1] < by_change["18.0× slower"][1]


def test_a_matrix_too_wide_for_the_page_is_split_with_its_keys():
    labels = [f"t{number}" for number in range(15)]
    made = document(made_up({"a": 2}, labels=labels, sizes=[1024], rounds=2))
    heads = re.findall(r'"stacked">\s*<thead>(.*)</thead>', html.render(made, lambda plot: b""))
    first, second = (re.findall(r">([^<]+)</th>", head) for head in heads)
    assert first == ["Workload", "Size", "old", *labels[:7]]
    assert second == ["Workload", "Size", *labels[7:]]


def test_users_text_stays_text(tmp_path):
    label = HOSTILE[:40]
    result = troubled(
        made_up({HOSTILE: 2, "a": 1}, labels=[label]), "a/1K/16", label, "failed", HOSTILE
    )
    write_document(tmp_path, document(result))
    read = {
        kind: (tmp_path / f"report.{kind}").read_text("utf-8") for kind in ("md", "html", "csv")
    }
    for page in (Page(MarkdownIt().enable("table").render(read["md"])), Page(read["html"])):
        assert not page.tags & {"script", "em"}
        assert page.text.count(HOSTILE) >= 3
        assert all(address.startswith(("data:", "#")) for address in page.addresses)
    assert next(csv.DictReader(io.StringIO(read["csv"])))["target"] == f"'{label}"


def test_a_case_with_no_samples_has_null_numbers(tmp_path):
    write_document(tmp_path, document(made_up({"a": 1}, rounds=0, complete=False)))
    row = json.loads((tmp_path / "report.json").read_text())["cases"][0]
    assert [row[key] for key in ("baseline_ms", "median_ms", "ratio", "low", "high")] == [None] * 5
    assert (row["samples"], row["verdict"]) == (0, "unsure")


def test_a_long_table_plots_its_largest_changes_and_says_so():
    made = document(made_up({f"w{n}": 1 + n / 10 for n in range(100)}, sizes=[1024], rounds=2))
    plot = next(block for block in shown(made.blocks, "html") if isinstance(block, Plot))
    labels = {text.get_text() for text in plot.draw().axes[0].texts}
    assert "in 72 of 100 cases" in plot.description
    assert "w99, 1 KiB" in labels and "w1, 1 KiB" not in labels
