"""Seeded model output, with the answer that a right parser gives for it."""

from feedbench_workloads.catalog import WORKLOADS
from feedbench_workloads.model import Call, Scenario, Turn, Workload

__all__ = ["WORKLOADS", "Call", "Scenario", "Turn", "Workload"]
