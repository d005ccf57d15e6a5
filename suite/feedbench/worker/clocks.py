"""The worker's view of time."""

import os
import sys
import time

COUNTS_WAITS = sys.platform == "linux" and not os.environ.get("FEEDBENCH_PORTABLE")

if sys.platform == "linux" and COUNTS_WAITS:
    import resource

    def waits() -> int:
        """How often this thread has given up the CPU of its own accord: to sleep, or to block."""
        return resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw

else:

    def waits() -> int:
        """Only Linux counts them by thread. Others show elapsed time, which sees every wait."""
        return 0


cpu = time.process_time
elapsed = time.perf_counter
