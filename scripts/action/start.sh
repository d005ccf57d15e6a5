#!/usr/bin/env bash
# Starts one of the action's steps, in the job's container if it has one.
set -euo pipefail
if [ -n "$CONTAINER" ]; then
  # There the tool cache is not where its Python was built for, so that cannot find libpython.
  [ -z "$PYTHON" ] || export LD_LIBRARY_PATH=${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  # And the checkout belongs to the runner's user. The container's home ends with the job.
  if [ "$1" = install ] && command -v git >/dev/null; then
    git config --global --add safe.directory "$GITHUB_WORKSPACE"
  fi
fi
exec "${PYTHON:-python3}" "$GITHUB_ACTION_PATH/scripts/action/steps.py" "$1"
