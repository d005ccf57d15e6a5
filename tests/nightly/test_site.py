import csv
import json
import math
import os
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import pytest
from msgspec.structs import replace

from feedbench.commands.nightly import HistoryOptions
from feedbench.jobs import history, nightly
from feedbench.jobs.bisect.model import Change, Commit
from feedbench.jobs.history.folder import FolderHistory
from feedbench.jobs.history.model import Site, in_order
from feedbench.jobs.history.plot import Trends
from feedbench.jobs.nightly.model import Changes, Fault, Regression
from feedbench.report import markdown
from feedbench.report.publishing import write_document
from feedbench.sampling.records import Shard
from feedbench_workloads.dialects import DIALECTS
from golden import assert_golden, assert_survives
from support import write

GOLDEN = Path(__file__).parent / "golden"
RELEASED = Path(__file__).parents[1] / "released"
URL = "https://example.invalid/a/b"
CULPRIT = Commit("c" * 40, "Add <script>alert(1)</script> & more")
WORKLOAD = "<b>odd</b> $name$ -->"

# Loads the site in a frame, and walks from the overview to a regression's report as a reader would.
VISITOR = """<iframe width="1100" height="900"></iframe><pre></pre><script>
const frame = document.querySelector("iframe"), seen = {};
const loaded = () => new Promise(done => frame.onload = () => done(frame.contentDocument));
(async () => {
  frame.src = "site/index.html";  // not in the tag, where it could load before we listen
  let page = await loaded();
  seen.attention = page.querySelector("li").innerText;
  seen.plots = [...page.images].map(image => image.naturalWidth > 0);
  page.images[0].click();
  page = await loaded();
  seen.workload = page.querySelector("h1").innerText;
  const box = page.querySelector("svg a").getBoundingClientRect();
  const mark = page.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
  mark.dispatchEvent(new MouseEvent("click", {bubbles: true}));
  page = await loaded();
  seen.report = page.querySelector("h1").innerText;
  seen.culprit = page.querySelector("li a").href;
  document.querySelector("pre").innerText = JSON.stringify(seen);
})();
</script>"""


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.links, self.tags, self.text_by_tag = [], set(), {}
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "a":
            self.links += [value for name, value in attributes if name.endswith("href")]

    def handle_data(self, data):
        self.text_by_tag.setdefault(self.lasttag, data)


def regression(found_on):
    change = Change("0" * 40, "slower", 1.3, 1.28, 1.32)
    return Regression("step", found_on.key, change, change, [CULPRIT])


@pytest.fixture(scope="module")
def site(tmp_path_factory, night):
    """Five nights on two platforms. Linux regresses on the third."""
    nights = []
    for day in range(1, 6):
        slow = {"ratio": 1.3, "regressions": [regression(night(3))]} if day >= 3 else {}
        nights += night(day, workload=WORKLOAD, **slow), night(day, "Windows", workload=WORKLOAD)
    folder = tmp_path_factory.mktemp("published") / "site"
    write_document(folder, history.JOB.document(Site(nights, URL)))
    return folder


def attention(*nights):
    found = history.JOB.document(Site(in_order(nights))).data["attention"]
    return [(each["job"], each["finding"].split()[0]) for each in found]


def test_every_link_leads_somewhere_and_text_stays_text(site):
    pages = {file: Page(file.read_text(encoding="utf-8")) for file in site.rglob("*.html")}
    assert len(pages) == 2 + 1 + 10
    for file, page in pages.items():
        assert not page.tags & {"script", "b"}
        for link in page.links:
            assert link.startswith(f"{URL}/commit/") or (file.parent / link).is_file(), link


def test_a_reader_gets_from_the_overview_to_the_culprit_in_a_browser(site, tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    options = """--headless --disable-gpu --no-first-run --disable-background-networking
        --disable-component-update --disable-sync --allow-file-access-from-files
        --virtual-time-budget=20000 --dump-dom""".split()  # noqa: SIM905
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.append("--no-sandbox")  # it will not start as root otherwise
    visitor = write(site.parent / "visitor.html", VISITOR)
    command = [chromium, *options, f"--user-data-dir={tmp_path / 'profile'}", visitor.as_uri()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=180, check=True)
    seen = json.loads(Page(done.stdout).text_by_tag["pre"])
    assert CULPRIT.subject in seen.pop("attention")
    assert seen == {
        "plots": [True],
        "workload": WORKLOAD,
        "report": "2026-01-03 on Linux: regressed",
        "culprit": f"{URL}/commit/{CULPRIT.hash}",
    }


def test_a_fixed_regression_needs_no_attention(night):
    slow = night(1, regressions=[regression(night(1))])
    assert attention(slow) == [("Linux", "Step")]
    assert attention(slow, night(2)) == []


def test_a_rerun_takes_the_place_of_the_first_attempt(night):
    slow = night(1, regressions=[regression(night(1))])
    rerun = night(1, started="2026-01-09T00:00:00+00:00")
    assert in_order([slow, night(2), rerun]) == [rerun, night(2)]


def test_a_silent_job_is_named_and_its_regression_stays(night):
    first, second = Shard(1, 2), Shard(2, 2)
    nights = [
        night(1, "Windows"),
        night(1, shard=first),
        night(1, shard=second, regressions=[regression(night(1))]),
        night(2, shard=first),
    ]
    assert attention(*nights) == [
        ("Linux, shard 2/2", "Step"),
        ("Linux, shard 2/2", "Missing"),
        ("Windows", "Missing"),
    ]


def test_the_command_builds_a_site_from_one_night(feedbench, night, tmp_path):
    assert "no nights in empty" in feedbench("history", "empty", exits=2).stderr
    FolderHistory(tmp_path / "kept").append(night(1))
    done = feedbench("history", "kept", "--out", "site", "--format", "markdown")
    assert "nothing needs attention" in done.stdout
    assert "2026-01-01,Linux" in (tmp_path / "site" / "history.csv").read_text()


def test_a_released_history_opens_whole(feedbench, tmp_path):
    done = feedbench("report", RELEASED / "history", "--out", "site", "--format", "json")
    released = json.loads((RELEASED / "history/report.json").read_text(encoding="utf-8"))
    del released["attention"][0]["detail"]  # prose
    assert_survives(released, json.loads(done.stdout))
    old, new = (
        list(csv.DictReader((folder / "history.csv").read_text().splitlines()))
        for folder in (RELEASED / "history", tmp_path / "site")
    )
    assert_survives(old, new)

    night = FolderHistory(RELEASED / "history").read()[-1]
    released = json.loads((RELEASED / "night/report.json").read_text(encoding="utf-8"))
    assert_survives(
        released | {"format": 2}, json.loads(json.dumps(nightly.JOB.document(night).data))
    )


def in_every_dialect(night):
    """A regression in one dialect, a rise in memory in another, and a fault in a third."""
    slow = night(3, ratio=1.3, regressions=[regression(night(3))], repository_url=URL)
    [calm], [row] = night(3).rows, slow.rows
    more = Change("0" * 40, "slower", 2.0, 1.9, 2.1, 1 << 20, 2 << 20)
    hungry = Regression("creep", slow.key, more, more, quantity="memory")
    special = {
        ("hermes", 32768): row,
        ("qwen-xml", 131072): replace(
            calm, memory={"memory": Changes(None, more)}, regressions=[hungry]
        ),
    }
    slow.rows = [
        replace(special.get((name, size), calm), case=replace(row.case, dialect=name, size=size))
        for name in DIALECTS
        for size in (2048, 32768, 131072)
    ]
    slow.faults = [Fault(["streamed"], "wrong: a call is missing (at 2 KiB, chunks: 1)")]
    return slow


def test_the_reports(night):
    tonight = in_every_dialect(night)
    assert_golden(GOLDEN / "night.md", markdown.render(nightly.JOB.document(tonight)))
    site = history.JOB.document(Site([night(1, "Windows"), tonight], URL))
    assert_golden(GOLDEN / "history.md", markdown.render(site))


def test_labels_leave_out_a_parsers_default_chunking(night):
    def labels(*chunks):
        slow = night(1, ratio=1.3, regressions=[regression(night(1))])
        slow.rows = [replace(r, case=replace(r.case, chunk=c)) for r in slow.rows for c in chunks]
        documents = nightly.JOB.document(slow), history.JOB.document(Site([slow]))
        legend = Trends([[slow]], ["Linux"], str).figure("buffered", "qwen-xml").legends[0]
        return [*map(markdown.render, documents), " ".join(t.get_text() for t in legend.texts)]

    assert not any("chunks" in text for text in labels("tags:16"))
    assert all("chunks: tags" in text for text in labels("16", "tags:16"))


def test_a_summary_stays_under_githubs_limit(night, tmp_path):
    summary = write(tmp_path / "summary.md", "x" * ((1 << 20) - 1500))
    HistoryOptions(summary=summary).post(nightly.JOB.document(in_every_dialect(night)))
    assert summary.stat().st_size <= 1 << 20
    assert CULPRIT.short in summary.read_text(encoding="utf-8")


def test_a_plot_shows_milliseconds_and_whole_intervals(night):
    nights = [night(1), night(2)]
    wild = Change("0" * 40, "unsure", 1.0, 0.2, 5.0, 0.004, 0.04)
    nights[1].rows = [replace(nights[1].rows[0], drift=wild)]
    ratios, times = (
        Trends([[n] for n in nights], ["Linux"], str).figure("buffered", "qwen-xml").axes
    )
    assert ratios.get_ylim()[0] < 0.2 and ratios.get_ylim()[1] > 5
    assert list(times.lines[0].get_ydata()) == [4, 40]


def test_a_plot_marks_a_missed_night_and_a_moved_anchor(night):
    moved = night(3, anchor=Commit("a" * 40, "Later"))
    trends = Trends([[night(1)], [night(2, "Windows")], [moved]], ["Linux", "Windows"], str)
    figure = trends.figure("buffered", "qwen-xml")
    line, anchor_moved = figure.axes[2].lines  # Linux's milliseconds
    assert list(line.get_ydata()) == pytest.approx([4, math.nan, 4], nan_ok=True)
    assert list(anchor_moved.get_xdata()) == [1.5, 1.5]
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["32 KiB", "anchor moved"]
