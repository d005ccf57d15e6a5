"""Everything that differs by platform. The rest of feedbench asks here."""

import sys
from typing import Final

if sys.platform == "win32":
    from feedbench.system import _windows as _this
else:
    from feedbench.system import _linux as _this

PREFERRED_CLOCK: Final = _this.PREFERRED_CLOCK
SCHEDULING = _this.SCHEDULING
VENV_PYTHON = _this.VENV_PYTHON
ProcessTree = _this.ProcessTree
cpu_model = _this.cpu_model
one_cpu_per_core = _this.one_cpu_per_core
peak_resident = _this.peak_resident
pin = _this.pin
quote_command = _this.quote_command
