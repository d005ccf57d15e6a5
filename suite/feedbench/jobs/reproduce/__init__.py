"""Repeats a stored result's plan. The result is someone else's data, and is given no trust."""
