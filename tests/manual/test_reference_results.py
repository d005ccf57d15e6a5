"""The published results still open."""

import shutil

import pytest

from manual.pages import PROJECT

REFERENCE = sorted(file.parent for file in PROJECT.glob("results/reference/*/report.md"))


@pytest.mark.parametrize("folder", REFERENCE, ids=lambda folder: folder.name)
def test_reference_results_give_the_tables_that_were_published(feedbench, folder, tmp_path):
    def table(markdown):
        return [line for line in markdown.splitlines() if line.startswith("|")]

    published = table((folder / "report.md").read_text("utf-8"))
    assert len(published) > 2
    copy = shutil.copytree(folder, tmp_path / "copy")  # `report` adds the page and its plots
    assert table(feedbench("report", copy, "--format", "markdown").stdout) == published
