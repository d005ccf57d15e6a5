"""What a result says about the machine: enough to judge its figures, nothing that names it."""

import functools
import platform
from typing import Any

import psutil
import pyperf
from msgspec import Struct

from feedbench import system
from feedbench.sampling.records import Protocol


class Machine(Struct, frozen=True):
    cpu: str
    cpu_count: int
    system: str  # Linux or Windows
    platform: str
    scheduling: str
    tuning: str = ""  # the CPUs' driver and governor
    cpu_quota: float | None = None
    on_battery: bool = False


def describe_machine(protocol: Protocol) -> Machine:
    facts = _pyperf_facts()
    battery = psutil.sensors_battery()
    return Machine(
        cpu=facts.get("cpu_model_name") or system.cpu_model(),
        cpu_count=facts.get("cpu_count", 1),
        system=platform.system(),
        platform=facts["platform"],
        scheduling=system.SCHEDULING[protocol],
        tuning=facts.get("cpu_config", ""),
        cpu_quota=cpu_quota(),
        on_battery=bool(battery and battery.power_plugged is False),
    )


def cpu_quota() -> float | None:
    """How many CPUs' worth of time a container allows us."""
    quota = _pyperf_facts().get("cpu_quota")
    return float(quota.split()[0]) if quota else None


@functools.cache
def _pyperf_facts() -> dict[str, Any]:
    return dict(pyperf.Run([1.0]).get_metadata())
