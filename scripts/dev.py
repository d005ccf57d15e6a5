"""Runs a command in the project's own environment, which it builds first if need be.

    python scripts/dev.py feedbench compare rescan callstream
    python scripts/dev.py pytest

Needs only Python and pip.
"""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
ENVIRONMENT = PROJECT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def install(extras: str) -> None:
    wanted = hashlib.sha256(bytes(PROJECT) + (PROJECT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = ENVIRONMENT / f"installed{extras}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing into .venv, which is needed only once.", file=sys.stderr)
    if not shutil.which("pip", path=PROGRAMS):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [str(PROGRAMS / "python"), "-m", "pip", "install", "--quiet", "-e", f".{extras}"]
    if subprocess.run(pip, cwd=PROJECT, stdout=sys.stderr).returncode:
        sys.exit("The installation failed; pip's reason is above.")
    stamp.write_text(wanted)


def main(command: list[str]) -> int:
    if not command:
        sys.exit(__doc__)
    install("" if command[0] == "feedbench" else "[dev]")
    os.environ["PATH"] = f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"
    if not (program := shutil.which(command[0])):
        sys.exit(f"{command[0]}: no such command")
    with subprocess.Popen([program, *command[1:]]) as process:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command gets Ctrl-C too, and tidies up
        return process.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
