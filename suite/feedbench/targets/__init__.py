"""The first stage: from what a user typed to a frozen copy of a parser that a worker can import."""
