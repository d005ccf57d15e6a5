"""Sizes and percentages, as users type them and as tables show them."""

import re

from feedbench.errors import InputError

_MULTIPLES = {"G": 1 << 30, "M": 1 << 20, "K": 1 << 10, "": 1}


def parse_size(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,18}(?:\.[0-9]+)?) *([GMK]?)(?:I?B)?", text.strip().upper())
    if not match or (size := round(float(match[1]) * _MULTIPLES[match[2]])) < 1:
        raise InputError(f"{text!r} is not a size; write a positive one such as 500, 32K or 2M")
    return size


def short_size(size: int) -> str:
    """The spelling that `parse_size` reads back exactly."""
    return next(f"{size // step}{unit}" for unit, step in _MULTIPLES.items() if size % step == 0)


def long_size(size: int) -> str:
    short = short_size(size)
    return f"{size:,} chars" if short.isdigit() else f"{short[:-1]} {short[-1]}iB"


def parse_percent(text: str) -> float:
    match = re.fullmatch(r"([0-9]*\.?[0-9]+) *%", text.strip())
    if not match or not 0 < float(match[1]) < 100:
        raise InputError(f"{text!r} is not a margin; write one above 0% and below 100%, such as 2%")
    return float(match[1]) / 100


def milliseconds(seconds: float) -> str:
    """Two decimals, or more where that would leave under three digits."""
    ms = seconds * 1000
    return f"{ms:.2f}" if ms >= 1 else f"{ms:#.3g}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def rough_size(size: float, unit: str = "") -> str:
    """About three digits, in the multiples of 1,024 that --size takes."""
    for prefix in ("", "K", "M", "G"):
        if size < 999.5 or prefix == "G":
            break
        size /= 1024
    number = f"{size:.3g}" if size < 999.5 else f"{size:,.0f}"
    if not unit:
        return number + prefix
    return f"{number} {prefix}i{unit}" if prefix else f"{number} {unit}"
