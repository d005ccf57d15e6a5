"""Benchmarks and profiles for streaming tool-call parsers.

Workers load this file in the target's interpreter, so it imports nothing.
"""

__version__ = "0.2.0"
