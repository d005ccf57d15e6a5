"""Keeps a folder that someone else made from passing for the user's own project."""

from pathlib import Path

from feedbench.errors import InputError

_SETTINGS = ("pyproject.toml", "feedbench.toml", ".git")


def refuse_its_settings(folder: Path) -> None:
    """Refuse to run inside a result's folder that holds settings or a repository.

    Both are looked for from the current folder upwards, so they would be taken for the user's.
    """
    here, top = Path.cwd().resolve(), folder.resolve()
    for place in (each for each in (here, *here.parents) if each.is_relative_to(top)):
        if found := [name for name in _SETTINGS if (place / name).exists()]:
            raise InputError(
                f"the result holds its own {found[0]}, which would be taken for your project's;"
                " run feedbench from outside the result's folder"
            )
