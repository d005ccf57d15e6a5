"""Build the virtual environments in which feedbench runs other servers' parsers."""

import argparse
import subprocess
import sys
import venv
from pathlib import Path
from typing import NamedTuple

from feedbench.targets.peers import PEERS, peer_folder, peer_python

_SUITE = Path(__file__).resolve().parents[1] / "suite"


class Recipe(NamedTuple):
    """Requirements, separated by spaces."""

    with_dependencies: str
    # A server's own dependencies are gigabytes of GPU code that its parser never imports.
    without_dependencies: str = ""


RECIPES = {
    "vllm": Recipe(
        "torch==2.13.0 transformers==5.27.1 apache-tvm-ffi==0.1.11 fastapi<0.137 aiohttp "
        "cachetools cbor2 cloudpickle ijson mistral_common msgspec openai oss-harmony "
        "partial-json-parser pillow prometheus_client psutil py-cpuinfo pybase64 pydantic pyzmq "
        "regex requests sentencepiece uvloop",
        without_dependencies="vllm==0.36.0 xgrammar==0.2.9",
    ),
    "sglang": Recipe(
        "torch==2.13.0 transformers==5.19.0 apache-tvm-ffi==0.1.11 meteorjson<4 openai==2.8.0 "
        "aiohttp jsonschema msgspec numpy partial-json-parser pybase64 regex requests tqdm",
        without_dependencies="sglang==1.0.1 xgrammar==0.2.9",
    ),
    "transformers": Recipe("transformers==5.27.1"),
    "lmdeploy": Recipe(
        "torch==2.13.0 transformers==5.27.1 mmengine-lite pillow psutil pybase64 pydantic "
        "requests shortuuid",
        without_dependencies="lmdeploy==0.18.0",
    ),
    "mlx-lm": Recipe("mlx-lm==0.32.2" if sys.platform == "darwin" else "mlx-lm[cpu]==0.32.2"),
}


class BuildError(Exception):
    pass


def build(name: str) -> None:
    folder, recipe = peer_folder(name), RECIPES[name]
    # Written last, so that a build which failed or was interrupted is taken up again.
    stamp = folder / "feedbench-recipe.txt"
    if peer_python(name).exists() and stamp.exists() and stamp.read_text() == repr(recipe):
        return
    if not (folder / "pyvenv.cfg").exists() and any(folder.glob("*")):
        raise BuildError(f"{folder} exists and is not a virtual environment")
    print(f"{name}: installing", flush=True)
    venv.create(folder, with_pip=True, symlinks=sys.platform != "win32")
    if recipe.without_dependencies:
        # Where there is no wheel, fail at once instead of compiling a server.
        _install(name, "--no-deps", "--only-binary=:all:", *recipe.without_dependencies.split())
    _install(name, "--no-warn-conflicts", *recipe.with_dependencies.split())
    _import_adapter(name)
    stamp.write_text(repr(recipe))


def _install(name: str, *arguments: str) -> None:
    pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    _run(name, [*pip, *arguments], "pip could not install it")


def _import_adapter(name: str) -> None:
    code = "import pkgutil, sys; sys.path.append(sys.argv[1]); pkgutil.resolve_name(sys.argv[2])"
    _run(name, ["-c", code, str(_SUITE), str(PEERS[name].adapter)], "its parser does not import")


def _run(name: str, arguments: list[str], failure: str) -> None:
    if subprocess.call([peer_python(name), "-I", *arguments]):
        raise BuildError(f"{failure}; the reason is above")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=PEERS, metavar="NAME", help=", ".join(PEERS))
    status = 0
    for name in parser.parse_args().names:
        try:
            build(name)
        except (BuildError, OSError, subprocess.CalledProcessError) as error:
            print(f"{name}: {error}", file=sys.stderr)
            status = 1
        else:
            print(f"{name}: ready, {peer_python(name)}", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
