"""Correctness alone: the workloads under many chunkings, and the replay of a corpus."""
