"""What `doctor` found."""

from msgspec import Struct

STANDARD_CASES = 12


class Check(Struct, frozen=True):
    check: str
    state: str
    remedy: str = ""  # empty where all is well


class Examination(Struct, frozen=True):
    checks: list[Check]
    noise: float  # the standard deviation of identical code's log ratios
    resolutions: dict[int, float]  # by number of rounds, the smallest change that shows
