"""Workers are given cases, round after round, and their timings are collected."""
