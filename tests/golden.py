"""Compares with files that were looked at once. UPDATE_GOLDEN=1 writes them anew."""

import os


def assert_golden(file, text):
    if os.environ.get("UPDATE_GOLDEN"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8", newline="")
    assert text == file.read_text(encoding="utf-8")


def assert_survives(old, new, where="the top"):
    """Every key and value of the old data is in the new, which may have more keys."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new, f"{key} is gone from {where}"
            assert_survives(value, new[key], key)
    elif isinstance(old, list):
        assert len(old) == len(new), where
        for before, after in zip(old, new, strict=True):
            assert_survives(before, after, where)
    else:
        assert old == new or (isinstance(old, float) and abs(new / old - 1) < 1e-9), where
