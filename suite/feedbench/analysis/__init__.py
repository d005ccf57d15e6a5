"""The fifth stage: intervals and verdicts, as pure functions of a result."""
