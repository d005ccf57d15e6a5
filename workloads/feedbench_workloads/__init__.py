"""Seeded model output, with the answer that a right parser gives for it."""

from feedbench_workloads.drift import DRIFT
from feedbench_workloads.hostile import HOSTILE
from feedbench_workloads.model import Call, Turn, Workload
from feedbench_workloads.realistic import REALISTIC
from feedbench_workloads.standard import STANDARD

__all__ = ["WORKLOADS", "Call", "Turn", "Workload"]

#: Every built-in workload by name, in display order.
WORKLOADS: dict[str, Workload] = {
    workload.name: workload for workload in (*STANDARD, *REALISTIC, *DRIFT, *HOSTILE)
}
