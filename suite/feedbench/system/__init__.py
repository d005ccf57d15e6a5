"""Everything that differs by platform. The rest of feedbench asks here."""

import os
import sys
from typing import Final, Literal

if sys.platform == "win32":
    from feedbench.system.windows import Windows

    _this = Windows()
else:
    from feedbench.system.posix import Posix

    _this = Posix()
    if sys.platform == "linux" and not os.environ.get("FEEDBENCH_PORTABLE"):
        from feedbench.system.linux import Linux

        _this = Linux()
    if sys.platform == "darwin":
        from feedbench.system.macos import MacOS

        _this = MacOS()

LAYER: Final = _this.name
PREFERRED_CLOCK: Literal["cpu", "elapsed"] = _this.preferred_clock
SCHEDULING = _this.scheduling
VENV_PYTHON = _this.venv_python
ProcessTree = _this.process_tree
available_memory = _this.available_memory
confine = _this.confine
cpu_limit = _this.cpu_limit
cpu_model = _this.cpu_model
one_cpu_per_core = _this.one_cpu_per_core
peak_resident = _this.peak_resident
pin = _this.pin
quote_command = _this.quote_command
take_lock = _this.take_lock
