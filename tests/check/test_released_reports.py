"""What the released scale, profile and check gave still holds, and the documents stay as seen."""

import csv
import io
import json
from pathlib import Path

import pytest

from feedbench.errors import InputError
from feedbench.jobs import check, profile, scale
from feedbench.report import markdown
from feedbench.report.publishing import csv_text, write_document
from golden import assert_golden, assert_survives
from support import on_finish, strata, write

RELEASED = Path(__file__).parents[1] / "released"
GOLDEN = Path(__file__).with_name("golden")


def assert_as_released(kind, document):
    old = json.loads((RELEASED / kind / "report.json").read_bytes())
    new = json.loads(json.dumps(document.data))
    for case, now in zip(old.get("cases", []), new.get("cases", []), strict=True):
        assert bool(case.pop("note", None)) == bool(now.get("note"))  # its words have changed
        assert set(case.pop("smallest", None) or ()) == set(now.get("smallest") or ())
    assert_survives(old, new)
    headings = next(csv.reader((RELEASED / kind / "report.csv").read_text("utf-8").splitlines()))
    assert set(headings) <= set(next(csv.reader(io.StringIO(csv_text(document.rows)))))


def assert_as_seen(kind, document):
    assert_golden(GOLDEN / f"{kind}.md", markdown.render(document))


@pytest.mark.parametrize("job", [scale.JOB, profile.JOB], ids=lambda job: job.kind)
def test_a_released_result_opens_whole(job, tmp_path):
    stored = job.load(RELEASED / job.kind)
    document = job.document(stored)
    assert_as_released(job.kind, document)
    assert_as_seen(job.kind, document)
    assert job.exit_code(stored, False) == 3
    job.save(tmp_path, stored)
    assert job.load(tmp_path) == stored
    write_document(tmp_path, document)
    assert len(list(tmp_path.glob("*.png"))) == 1


def test_check_says_what_the_released_version_said(feedbench, tmp_path):
    strata(tmp_path / "wrong", on_finish("return [Event('content', '!')]"))
    corpus = tmp_path / "two.jsonl"
    corpus.write_bytes((RELEASED / "check" / "corpus.jsonl").read_bytes())
    options = "-w buffered --size 256 --corpus two.jsonl --out out"
    feedbench("check", "cursor", "wrong", *options.split(), exits=3)
    stored = check.JOB.load(tmp_path / "out")
    stored.feedbench = "0.1.0"
    stored.builds.clear()  # they name this machine's Python
    document = check.JOB.document(stored)
    assert_as_released("check", document)
    assert_as_seen("check", document)


@pytest.mark.parametrize(
    ("old", "new"),
    [('"characters":1024', '"characters":0'), ('"characters":1024', '"characters":512')],
)
def test_a_curve_that_cannot_be_fitted_is_damage(tmp_path, old, new):
    text = (RELEASED / "scale" / "scale.json").read_text("utf-8")
    write(tmp_path / "scale.json", text.replace(old, new))
    with pytest.raises(InputError, match="damaged"):
        scale.JOB.load(tmp_path)
