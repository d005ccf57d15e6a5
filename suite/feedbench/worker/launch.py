"""The script that starts a worker, in an interpreter that need not have feedbench installed."""

import importlib.util
import os
import sys


def import_from(folder: str) -> None:
    """Import the package in this folder without putting its neighbours on the path."""
    name = os.path.basename(folder)
    spec = importlib.util.spec_from_file_location(name, os.path.join(folder, "__init__.py"))
    assert spec and spec.loader
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)


if __name__ == "__main__":
    here = os.path.dirname(os.path.abspath(__file__))
    # Modules beside this script must not shadow the target's.
    sys.path[:] = [entry for entry in sys.path if entry != os.path.realpath(here) and entry != here]
    import_from(os.path.dirname(here))
    importlib.import_module(f"feedbench.worker.{sys.argv.pop(1)}").main()
