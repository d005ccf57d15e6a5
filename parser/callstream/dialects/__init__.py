"""The ways that model families write. A dialect's module is imported when it is first used."""

from collections.abc import Callable
from importlib import import_module
from typing import Final

from ..reader import Form

FormMaker = Callable[[], Form]

# Each module has `form_maker(dialect, recover)`.
_MODULES: Final = {
    "qwen-xml": "qwen_xml",
    "hermes": "hermes",
    "glm-4.5": "glm",
    "glm-4.7": "glm",
    "deepseek-v3.2": "deepseek",
    "deepseek-v4": "deepseek",
    "deepseek-v4.1": "deepseek",
    "minimax-m2": "minimax",
    "kimi-k2": "kimi",
    "mistral": "mistral",
    "harmony": "harmony",
    "gemma-4": "gemma",
}
DIALECTS: Final = tuple(_MODULES)

_makers: Final[dict[tuple[str, bool], FormMaker]] = {}


def form_maker(dialect: str, recover: bool) -> FormMaker:
    """What makes a form for each reader, over patterns that are compiled only once."""
    maker = _makers.get((dialect, recover))
    if maker is None:
        if dialect not in _MODULES:
            raise ValueError(f"unknown dialect {dialect!r}; the dialects are {', '.join(DIALECTS)}")
        module = import_module(f"{__name__}.{_MODULES[dialect]}")
        maker = _makers[dialect, recover] = module.form_maker(dialect, recover)
    return maker
