"""`profile` on Rust and Go programs, each with a line that goes over the buffer at every feed."""

import json
import shutil
from pathlib import Path

import pytest

from native.projects import LANGUAGES, Project

# Each follows the line before it. Go's calls an assembly routine directly, whose caller is lost to
# a sampler that follows frame pointers.
SLOW_LINES = {
    "rust": ("parser.buffer.push_str(chunk);", 'assert!(!parser.buffer.contains("abcdefgha!a"));'),
    "go": ("p.buffer = append(p.buffer, chunk...)", "p.calls += bytes.IndexByte(p.buffer, 0) + 1"),
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_programs_own_line_is_blamed_for_the_library_that_it_calls(feedbench, tmp_path, language):
    for tool in ["cargo", "perf", "addr2line"] if language == "rust" else ["go"]:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")
    project, (before, slow) = Project(tmp_path / "project", language), SLOW_LINES[language]
    project.edit(before, f"{before}\n{slow}")
    commit = project.commit()
    project.edit(slow, "// The source that is quoted must be the commit's.")
    options = ("--size", "128K", "--out", tmp_path / "out", "--format", "json")
    found = json.loads(feedbench("profile", commit, *options, cwd=project.folder).stdout)
    if "perf could not record" in "".join(found["notes"]):
        pytest.skip(found["notes"][0])

    top = found["lines"][0]
    assert (top["file"], top["source"]) == (LANGUAGES[language].parser, slow)
    assert top["function"].lower() == "feed"
    assert {line["file"] for line in found["lines"]} == {top["file"]}
    assert (found["hotspots"][0]["file"], found["hotspots"][0]["line"]) == (
        top["file"],
        top["line"],
    )
    assert not any("passes" in spot["file"] for spot in found["hotspots"])
    [target] = found["targets"]
    assert target["profiler"] == {"rust": "perf", "go": "pprof"}[language]
    assert target["feeds"] > (128 << 10) // 16
    assert target["most_held_back"] > 127 << 10
    assert 128 << 10 < target["peak_allocated_bytes"] < 4 << 20
    for file in (tmp_path / "out").iterdir():
        for private in (tmp_path.name, "building/", f"{Path.home()}/"):
            assert private.encode() not in file.read_bytes(), file.name
