"""The steps of action.yml, which passes their inputs in the environment. Standard library only."""

import hashlib
import os
import platform
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from limits import SUMMARY_BYTES, fitted

PROJECT = Path(__file__).parents[2]
FEEDBENCH = [sys.executable, str(PROJECT / "scripts" / "dev.py"), "feedbench"]
_SHOW_CACHE = "import platformdirs; print(platformdirs.user_cache_path('feedbench'))"


def install() -> int:
    """Also names the folders to cache, their keys, and this job among the run's."""
    if failure := subprocess.call([*FEEDBENCH, "--version"]):
        return failure
    python = PROJECT / ".venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
    cache = Path(subprocess.check_output([python, "-c", _SHOW_CACHE], text=True).strip())
    runner = f"{os.environ['RUNNER_OS']}-{os.environ['RUNNER_ARCH']}"
    # An environment links to its Python, and anything compiled needs its C library.
    base = sys.executable, platform.libc_ver()
    sources = (f for part in ("peers", "drivers") for f in PROJECT.glob(f"suite/*/{part}/**/*"))
    recipes = [f.read_bytes() for f in sorted(sources) if f.is_file() and f.suffix != ".pyc"]
    job = [os.environ[name] for name in ("GITHUB_JOB", "MATRIX", "ARGUMENTS")]
    _output("peers", os.environ.get("FEEDBENCH_PEERS") or cache / "peers")
    _output("peers-key", f"feedbench-peers-{runner}-{_digest(base, os.environ['PEERS'], recipes)}")
    _output("builds", cache / "builds")
    _output("builds-key", f"feedbench-builds-{runner}-{_digest(platform.libc_ver())}")
    _output("name", f"{runner}-{_digest(job)}")
    return 0


def setup() -> int:
    return subprocess.call([*FEEDBENCH, "setup", *_words(os.environ["PEERS"])])


def measure() -> int:
    builds = Path(os.environ["BUILDS"])
    cached = set(builds.glob("*"))
    done = subprocess.run(
        [*FEEDBENCH, *_words(os.environ["ARGUMENTS"]), "--format", "markdown"],
        env=os.environ | {"GITHUB_STEP_SUMMARY": ""},  # or `nightly` would post it a second time
        stdout=subprocess.PIPE,
    )
    sys.stdout.buffer.write(done.stdout)
    markdown = done.stdout.decode(errors="replace")
    with Path(os.environ["GITHUB_STEP_SUMMARY"]).open("ab") as summary:
        summary.write(fitted(markdown, SUMMARY_BYTES).encode())
    if markdown and (number := os.environ["PULL_REQUEST"]):
        table = Path(tempfile.mkdtemp(dir=os.environ["RUNNER_TEMP"]), f"{number}.md")
        table.write_bytes(f"### {os.environ['RUNNER_OS']}\n\n{markdown}".encode())
        _output("table", table)
    if set(builds.glob("*")) - cached:
        _output("built", "true")
    return done.returncode


def _words(text: str) -> list[str]:
    """Quotes group words, and nothing is expanded. A backslash is part of a Windows path."""
    reader = shlex.shlex(text, posix=True)
    reader.whitespace_split, reader.escape, reader.commenters = True, "", ""
    try:
        return list(reader)
    except ValueError:
        sys.exit(f"feedbench: a quotation is not closed in: {text}")


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _output(name: str, value: object) -> None:
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as outputs:
        print(f"{name}={value}", file=outputs)


if __name__ == "__main__":
    sys.exit({"install": install, "setup": setup, "measure": measure}[sys.argv[1]]())
