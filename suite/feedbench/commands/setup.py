"""`setup`."""

import time
from typing import Annotated

import typer

from feedbench.errors import Exit, InputError
from feedbench.peers import NAMES, definition


def setup(
    peers: Annotated[list[str], typer.Argument(metavar="PEER...", help=", ".join(NAMES))],
) -> None:
    """Install peers, each in a folder of its own. No GPU, model or PyTorch is needed."""
    from feedbench.jobs.setup import set_up

    if unknown := [name for name in peers if name not in NAMES]:
        raise InputError(f"{unknown[0]!r} is no peer; choose from {', '.join(NAMES)}")
    code = Exit.DONE
    for name in dict.fromkeys(peers):
        typer.echo(f"{name} {definition(name).version}: ", nl=False)
        started = time.monotonic()
        try:
            folder = set_up(name)
        except (InputError, OSError) as error:  # the other peers may still succeed
            typer.echo("failed")
            typer.echo(f"feedbench: {' '.join(str(error).split())}", err=True)
            code = Exit.BAD_INPUT
        else:
            typer.echo(f"ready after {time.monotonic() - started:.0f} s, in {folder}")
    raise typer.Exit(code)
