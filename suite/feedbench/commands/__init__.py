"""The command line. Each command imports its work when it runs, so that `--help` is quick."""

import functools
import gc
import io
import os
import pkgutil
import signal
import sys
import traceback
from pathlib import Path
from typing import Any

import typer

from feedbench import __version__
from feedbench.commands.config import Command, configured
from feedbench.commands.grouping import with_option_groups
from feedbench.commands.options import tell
from feedbench.errors import Exit, InputError, TargetError

#: Each command's `module:function` in this package.
COMMANDS = {
    "compare": "compare:compare",
    "run": "compare:run",
    "report": "report:report",
    "reproduce": "reproduce:reproduce",
    "check": "check:check",
    "scale": "scale:scale",
    "profile": "profile:profile",
    "survey": "survey:survey",
    "bisect": "bisect:bisect",
    "bisect-step": "bisect:bisect_step",
    "nightly": "nightly:nightly",
    "backfill": "nightly:backfill",
    "merge": "merge:merge",
    "history": "history:history",
    "setup": "setup:setup",
    "list": "listing:list_all",
    "doctor": "doctor:doctor",
}
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_ERRORS = (Exit.BAD_INPUT, Exit.TARGET_FAILED, Exit.CRASHED)
_STOP_GIT = 128  # `git bisect run` would read any of those as "this commit is bad"


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows would be cp1252
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # tidy up as for Ctrl-C
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    # Matplotlib and SciPy make a great many lasting objects, which the collector would walk over
    # and over, and again at exit.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    code = _run()
    gc.freeze()
    if sys.argv[1:2] == ["bisect-step"] and code in _ERRORS:
        code = _STOP_GIT
    sys.exit(code)


def _run() -> str | int | None:
    try:
        return int(_app()(prog_name="feedbench"))
    except SystemExit as stop:  # which is how Typer always ends
        return stop.code
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except Exception as error:
        return _explained(error)


def _explained(error: Exception) -> Exit:
    """Tell the user in one line."""
    if os.environ.get("FEEDBENCH_TRACEBACK"):
        traceback.print_exception(error)
    message = " ".join(str(error).split())
    if isinstance(error, InputError | OSError | TargetError):
        tell(f"feedbench: {message}")
        return Exit.TARGET_FAILED if isinstance(error, TargetError) else Exit.BAD_INPUT
    place = traceback.extract_tb(error.__traceback__)[-1]
    tell(
        f"feedbench crashed: {type(error).__name__}: {message[:300]} ({Path(place.filename).name},"
        f" line {place.lineno}). This is no verdict; set FEEDBENCH_TRACEBACK=1 and report it."
    )
    return Exit.CRASHED


def _app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_top_level)
    asked = [name for name in COMMANDS if sys.argv[1:2] == [name]]
    for name in asked or COMMANDS:  # only the top level's help needs them all
        app.command(name, cls=configured(COMMANDS, _command))(_command(name))
    return app


def _command(name: str) -> Command:
    command = with_option_groups(pkgutil.resolve_name(f"{__name__}.{COMMANDS[name]}"))

    @functools.wraps(command)
    def guarded(**values: Any) -> None:
        try:
            command(**values)
        except (EOFError, BrokenPipeError) as error:  # Typer would exit with 1, as a gate does
            raise typer.Exit(_explained(error)) from error

    return guarded


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"feedbench {__version__}")
        raise typer.Exit


def _top_level(
    _version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """Benchmarks and profiles for streaming tool-call parsers.

    Start with `feedbench compare main` in your server's checkout, or anywhere with
    `feedbench compare rescan callstream`.
    """
