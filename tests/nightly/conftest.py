import pytest

from feedbench.jobs.bisect.model import Change, Commit
from feedbench.jobs.nightly.model import Night, Row
from feedbench.sampling.records import Case
from support import GitRepository


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch):
    """These tests run in CI too, and must neither see that run nor write to its summary."""
    for name in ("GITHUB_RUN_ID", "GITHUB_REPOSITORY", "GITHUB_STEP_SUMMARY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def clone(tmp_path):
    """A repository whose origin is a bare one beside it."""
    repository = GitRepository(tmp_path / "a clone")
    repository.git("init", "-q", "--bare", "-b", "main", tmp_path / "origin.git")
    repository.git("remote", "add", "origin", tmp_path / "origin.git")
    return repository


@pytest.fixture(scope="session")
def night():
    """Makes up the record of a day in January."""

    def make(day, platform="Linux", ratio=1.0, regressions=(), workload="buffered", **fields):
        anchor = Commit("0" * 40, "Start")
        verdict = "slower" if ratio > 1.02 else "same"
        drift = Change(
            anchor.hash, verdict, ratio, ratio * 0.99, ratio * 1.01, 0.004, 0.004 * ratio
        )
        case = Case(workload, 32768, "16", 32768, "input", "answer")
        usual = {
            "name": str(day),
            "started": f"2026-01-{day:02}T02:00:00+00:00",
            "commit": Commit(f"{day:02}" * 20, f"Day {day}"),
            "anchor": anchor,
            "pin": anchor.hash,
            "margin": 0.02,
            "rows": [Row(case, drift, drift, list(regressions))],
        }
        return Night(platform=platform, **usual | fields)

    return make
