"""The pages of the manual, and their fenced blocks."""

import re
from pathlib import Path
from typing import NamedTuple

PROJECT = Path(__file__).parents[2]
PAGES = {
    "README": PROJECT / "README.md",
    "reference": PROJECT / "results/reference/README.md",
    **{page.stem: page for page in sorted(PROJECT.glob("docs/*.md"))},
}
FENCED = re.compile(r"^```(\w*)(.*)\n((?s:.*?))^```$", re.M)


class Block(NamedTuple):
    language: str
    #: The words after the language, which readers do not see.
    marks: tuple[str, ...]
    text: str

    def mark(self, key):
        """The value of its mark `key=value`, if it has one."""
        return dict(mark.partition("=")[::2] for mark in self.marks).get(key)

    @property
    def file(self):
        """The file that this block is, if its first line is a comment with only a name."""
        named = re.match(r"(?:#|//) ([\w./-]+\.\w+)\n", self.text)
        return named and named[1]

    @property
    def commands(self):
        """The lines that it has a shell run. In a workflow, those are the action's `run`."""
        if self.language == "yaml":
            return [f"feedbench {words}" for words in re.findall(r"\brun: ([^,}\n]+)", self.text)]
        is_script = self.language == "sh" and not self.file
        return self.text.replace("\\\n", " ").splitlines() if is_script else []


def blocks(markdown):
    found = FENCED.findall(markdown)
    return [Block(language, tuple(marks.split()), text) for language, marks, text in found]
