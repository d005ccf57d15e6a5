"""Everything that differs by platform. The rest of feedbench asks here."""

import sys

if sys.platform == "win32":
    from feedbench.system._windows import (
        PREFERRED_CLOCK,
        SCHEDULING,
        ProcessTree,
        cpu_model,
        one_cpu_per_core,
        pin,
        quote_command,
    )
else:
    from feedbench.system._linux import (
        PREFERRED_CLOCK,
        SCHEDULING,
        ProcessTree,
        cpu_model,
        one_cpu_per_core,
        pin,
        quote_command,
    )

__all__ = [
    "PREFERRED_CLOCK",
    "SCHEDULING",
    "ProcessTree",
    "cpu_model",
    "one_cpu_per_core",
    "pin",
    "quote_command",
]
