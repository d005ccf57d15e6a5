#!/usr/bin/env bash
# Runs Windows CPython under Wine, with this checkout and its dependencies importable:
#
#   scripts/wine.sh -m feedbench compare rescan callstream
#   scripts/wine.sh -m pytest tests/platform
#
# The first call builds it, which needs Debian's wine and wine64, micromamba, a minute and 2 GB.
# Windows code really runs this way, but its timings are not those of Windows.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
home=${FEEDBENCH_WINE:-${XDG_CACHE_HOME:-$HOME/.cache}/feedbench/wine}
version=3.12
python=$home/python
packages=$python/Lib/site-packages

export WINEPREFIX=$home/prefix WINEDEBUG=-all WINEPATH="Z:$python;Z:$python/Library/bin;Z:$python/Scripts"
# No Mono, Gecko, menu entries or crash debugger; Microsoft's own C runtime.
export WINEDLLOVERRIDES='mscoree=;mshtml=;winemenubuilder.exe=;winedbg.exe=;ucrtbase=n,b'
export TMPDIR=$home/tmp  # holds the Wine server's socket, so every call needs the same one
export CUPS_SERVER=$home/tmp/none DBUS_SYSTEM_BUS_ADDRESS=unix:path=/nonexistent
unset DISPLAY WAYLAND_DISPLAY PYTHONDONTWRITEBYTECODE
mkdir -p "$TMPDIR"

# Debian's Wine has no preloader, so about one process in a few thousand dies at its start, when
# Linux has put its heap at an address that Windows needs. Fixed addresses prevent that, where a
# container allows them.
if setarch -R true 2>/dev/null; then
  wine() { setarch -R wine "$@"; }
fi

build_python() {
  rm -rf "$python" "$WINEPREFIX"
  MAMBA_ROOT_PREFIX=$home/mamba CONDA_OVERRIDE_WIN=10 HOME=$home/mamba micromamba create -y -q \
    -p "$python" --override-channels -c conda-forge --platform win-64 "python=$version"
  # lib/ is in a Linux layout and clashes with Lib/. Wine 8 crashes on WMI, and lacks CopyFile2.
  rm -rf "$home/mamba" "$python/lib" "$python/bin" "$python/DLLs/_wmi.pyd"
  echo 'import _winapi; vars(_winapi).pop("CopyFile2", None)' >"$python/Lib/sitecustomize.py"
  { wine wineboot -i && wine winecfg -v win10 && wineserver -w; } </dev/null >/dev/null 2>&1
  # Unlike pip, uv judges a package's platform markers by the platform that it installs for.
  python3 -m pip install -q --upgrade --target "$home/uv" uv
  touch "$home/built-$version"
}

install_packages() {
  # Later Typers load pydantic's compiled core, which needs a DLL that Wine 8 lacks.
  "$home/uv/bin/uv" pip install -q --no-cache --python python3 --python-platform windows \
    --python-version "$version" --only-binary :all: --target "$packages" \
    -r "$project/pyproject.toml" --extra pytest pytest-xdist 'typer<0.21'
  [ ! -d "$packages/bin" ] || cp -r "$packages/bin/." "$python/Scripts"
  cp "$project/pyproject.toml" "$home/installed.toml"
}

[ -e "$home/built-$version" ] || build_python >&2
cmp -s "$project/pyproject.toml" "$home/installed.toml" || install_packages >&2
# Through a variable, so that two checkouts can use this Python at once.
export FEEDBENCH_SOURCES="Z:$project/parser;Z:$project/workloads;Z:$project/suite"
hook='import os, sys; sys.path += map(os.path.normpath, os.environ["FEEDBENCH_SOURCES"].split(";"))'
grep -qsxF "$hook" "$packages/feedbench.pth" || echo "$hook" >"$packages/feedbench.pth"

# Started by python.exe, Wine's services would inherit its pipes and hold them open.
if /usr/lib/wine/wineserver64 -p10 </dev/null >/dev/null 2>&1; then
  wine cmd /c exit </dev/null >/dev/null 2>&1
fi
# python.exe cannot start with a Linux file as a standard stream, so both outputs are piped.
exec 3> >(exec cat >&2)
copier=$!
status=0
wine "$python/python.exe" "$@" </dev/null 2>&3 3>&- | cat 3>&- || status=$?
exec 3>&-
# When a process is killed while it starts another, Wine can leave a half-made one that no job
# object ends. It holds the error pipe for ever, so the wait for that pipe is short.
timeout 2 tail --pid="$copier" -s 0.02 -f /dev/null || kill "$copier"
exit "$status"
