"""What a result says about the machine: enough to judge its figures, nothing that names it."""

import functools
import platform
from typing import Any

import psutil
import pyperf
from msgspec import Struct

from feedbench import system
from feedbench.sampling.records import Protocol

# What a sensor or a file of /sys may raise where it is missing, forbidden or garbled.
_UNREADABLE = (OSError, ValueError, TypeError, psutil.Error)


class Machine(Struct, frozen=True):
    cpu: str
    cpu_count: int
    system: str  # Linux, Windows or macOS
    platform: str
    scheduling: str
    tuning: str = ""  # the CPUs' driver and governor
    cpu_quota: float | None = None
    on_battery: bool = False


def describe_machine(protocol: Protocol) -> Machine:
    metadata = _pyperf_metadata()
    return Machine(
        cpu=metadata.get("cpu_model_name") or system.cpu_model(),
        cpu_count=psutil.cpu_count() or 1,
        system=platform.system().replace("Darwin", "macOS"),
        platform=platform.platform(aliased=True),
        scheduling=system.SCHEDULING[protocol],
        tuning=metadata.get("cpu_config", ""),
        cpu_quota=system.cpu_limit(),
        on_battery=_on_battery(),
    )


def _on_battery() -> bool:
    try:
        battery = psutil.sensors_battery()
    except _UNREADABLE:
        return False
    return battery is not None and battery.power_plugged is False


@functools.cache
def _pyperf_metadata() -> dict[str, Any]:
    try:
        return dict(pyperf.Run([1.0]).get_metadata())
    except _UNREADABLE:
        return {}
