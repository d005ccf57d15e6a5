"""Reads reports as their readers do."""

import re
from html.parser import HTMLParser


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.addresses = set(), "", []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def words_beside_tables(markdown):
    """Those that show before anything is unfolded."""
    shown = re.sub(r"(?s)</summary>.*?</details>", "", markdown)
    lines = [line for line in shown.splitlines() if not line.startswith(("|", "```"))]
    return len(" ".join(lines).split())
