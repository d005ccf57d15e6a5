"""The worker's view of time."""

import sys
import time

if sys.platform == "win32":

    def waits() -> int:
        """Windows does not count them; it is measured in elapsed time, which sees every wait."""
        return 0

else:
    import resource

    def waits() -> int:
        """How often this thread has given up the CPU of its own accord: to sleep, or to block."""
        return resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw


cpu = time.process_time
elapsed = time.perf_counter
