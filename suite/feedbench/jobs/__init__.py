"""The jobs that are built on the pipeline: each measures through it, and reports in its own way."""
