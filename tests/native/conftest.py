import shlex
import sys
from pathlib import Path

import platformdirs
import pytest

from support import write


@pytest.fixture
def own_cache(tmp_path_factory, monkeypatch):
    """Builds that this process makes stay out of the user's cache."""
    cache = tmp_path_factory.mktemp("cache")
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: cache)
    return cache


@pytest.fixture
def speaker(tmp_path, own_cache):
    """Write the scripted program with this code added, and give the word for it as a target."""

    def make(code="", name="program"):
        source = Path(__file__).with_name("speaker.py").read_text(encoding="utf-8")
        write(tmp_path / name / "speaker.py", f"{source}\n{code}\nmain()\n")
        return f"{name},program={shlex.quote(Path(sys.executable).as_posix())} -IS speaker.py"

    return make
