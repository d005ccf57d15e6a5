"""Finds the commit that made a parser slower, faster or wrong. Start at `job.bisect`."""
