"""The shapes that the inside of a call can have, each shared by several dialects."""
