"""The fourth stage: a run's plan and samples, in memory and in its folder."""
