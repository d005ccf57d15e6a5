"""Measures what changed: which dialects run the lines in which two versions differ."""
