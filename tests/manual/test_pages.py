"""What the manual's pages say outside their examples."""

import re

import pytest

from manual.pages import PAGES, PROJECT, blocks


@pytest.mark.parametrize(
    "block",
    [b for page in PAGES.values() for b in blocks(page.read_text("utf-8")) if b.mark("from")],
    ids=lambda block: block.mark("from"),
)
def test_quoted_source_is_as_in_its_file(block):
    """Indentation aside. A line of `...` stands for lines that are left out."""

    def unindented(text):
        return re.sub(r"(?m)^[ \t]+", "", text)

    rest = unindented((PROJECT / block.mark("from")).read_text("utf-8"))
    for part in re.split(r"(?m)^\.\.\.\n", unindented(block.text)):
        assert part.strip() in rest
        rest = rest[rest.index(part.strip()) + len(part.strip()) :]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
