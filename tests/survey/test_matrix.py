"""A survey's tables, from times whose figures can be worked out by hand."""

import json

import pytest
from msgspec.structs import replace

from feedbench.errors import InputError
from feedbench.jobs.faults import Fault
from feedbench.jobs.scale.growth import Point
from feedbench.jobs.survey import JOB, USUAL_PLAN, Survey
from feedbench.jobs.survey.model import BlamedLine, Entry, Times
from feedbench.report import markdown
from feedbench.sampling.machine import describe_machine
from feedbench.sampling.records import Case
from feedbench.targets.model import Identity

FULL = 64 << 10
NOISE = (1, 1.01, 0.99, 1.02, 0.98, 1)


def times(seconds, baseline=None, size=FULL):
    paired = [baseline] * len(NOISE) if baseline else []
    return Times(size, 20_000, "hash", [seconds * noise for noise in NOISE], paired)


def made_up():
    quadratic = [Point(1024 << n, 0.01 * 4**n) for n in range(5)]
    entries = [
        Entry(target="first", dialect="hermes", times={"agent": times(0.01)}, streams=True),
        Entry(
            target="slow",
            dialect="hermes",
            times={"agent": times(0.5, 0.01), "source-code": times(2.0, 0.002, size=16 << 10)},
            streams=True,
            curve=quadratic,
            profile_command="feedbench profile slow",
            blamed=BlamedLine("slow.py", 7, "feed", 0.9),
        ),
        Entry(target="lazy", dialect="hermes", times={"agent": times(0.005, 0.01)}, streams=False),
        Entry(
            target="lazy",
            dialect="harmony",
            times={"agent": times(0.001)},
            faults={
                "agent": Fault("wrong", "a call is missing", "project"),
                "source-code": Fault("failed", "KeyError", "project"),
            },
        ),
    ]
    return Survey(
        started="2027-01-01T00:00:00+00:00",
        plan=replace(USUAL_PLAN, dialects=["hermes", "harmony"]),
        targets=[Identity(name, "installed", name) for name in ("first", "slow", "lazy")],
        cases=[Case("agent", FULL, "tokens", FULL, "input", "answer", "hermes")],
        machine=describe_machine("paired"),
        clock="cpu",
        lanes=1,
        complete=True,
        entries=entries,
    )


def test_the_tables_show_each_figure_with_its_marks():
    text = markdown.render(JOB.document(made_up()))
    rows = [line.strip("| ").split(" | ") for line in text.splitlines() if line.startswith("|")]
    assert ["hermes", "0.50", "25", "0.25 ○"] in rows
    assert ["harmony", "–", "–", "0.050 ×<sup>1</sup>"] in rows
    assert any("2,000 at 16K ▲" in row for row in rows)
    assert ["slow", "streamed", "faster in 2", "50.0× faster", "1,000× faster"] in rows
    assert ["lazy", "whole", "slower in 1", "2.00× slower", "2.00× slower"] in rows
    assert ["slow", "hermes", "16.0× by 16K", "90%", "`slow.py:7`"] in rows
    assert "4 cells: 1 superlinear, 1 without streamed arguments, and 1 wrong or failed" in text


def test_the_faults_of_published_parsers_do_not_fail_the_run():
    survey = made_up()
    assert JOB.exit_code(survey, False) == 0
    assert JOB.exit_code(replace(survey, entries=[]), False) == 3


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("target", "unlisted"),
        ("curve", [[1024, 0.1]]),
        ("curve", [[1024, 0.0], [2048, 1], [4096, 1], [8192, 1]]),
        ("times", {"agent": {"size": 1, "tokens": 0, "output_hash": "", "seconds": [1]}}),
    ],
)
def test_a_damaged_survey_is_refused(tmp_path, field, value):
    JOB.save(tmp_path, made_up())
    fields = json.loads((tmp_path / "survey.json").read_bytes())
    fields["entries"][1][field] = value
    (tmp_path / "survey.json").write_text(json.dumps(fields), encoding="utf-8")
    with pytest.raises(InputError, match="is damaged"):
        JOB.load(tmp_path)
