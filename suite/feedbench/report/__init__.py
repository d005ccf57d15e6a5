"""The last stage: tables, pages and plots, as pure functions of a result."""
