"""Stand-ins for what a server imports and its parser never uses, such as PyTorch.

While modules are imported a stand-in accepts nearly anything. During a parse it accepts nothing.
"""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import FrameType, FunctionType, ModuleType
from typing import Any

from feedbench.errors import TargetError
from feedbench.peers import owner_of

_touched: list[str] | None = None  # a list during a parse


def prepare_imports(package: str | None) -> None:
    """Call this before a peer is imported. What is installed gets no stand-in."""
    peer = owner_of(package)
    if peer is None:
        return
    if _FINDER in sys.meta_path:
        sys.meta_path.remove(_FINDER)  # it must come before the finder of a checkout's modules
    else:
        os.environ.update(peer.variables)
        own = [name for name in peer.stand_ins if name.startswith(f"{package}.")]
        absent = [name for name in peer.stand_ins if name not in own and not find_spec(name)]
        # With PyTorch, this is taken for the project's full environment, where its engine imports.
        _FINDER.names = (*peer.hidden, *absent, *([] if find_spec("torch") else own))
    sys.meta_path.insert(0, _FINDER)


def in_use() -> list[str]:
    """The modules that were stood in for so far."""
    return sorted(name for name in _FINDER.names if name in sys.modules)


@contextlib.contextmanager
def guard() -> Iterator[None]:
    """Fails a parse that touched a stand-in, even if the parser caught the exception."""
    global _touched
    outer, touched = _touched, list[str]()
    _touched = touched
    try:
        yield
    finally:
        _touched = outer
        if touched:
            raise _refusal(touched[0])


def _refusal(name: str) -> TargetError:
    return TargetError(
        f"the parse used {name}, which is only a stand-in here; name an interpreter that has the"
        " project's own dependencies with --python"
    )


def _touch(name: str) -> None:
    if _touched is None:
        return
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return  # servers import a model's parser when it is first asked for
        frame = frame.f_back
    _touched.append(name)
    raise _refusal(name)


def _answering(answer: Callable[[Any], Any]) -> Any:
    def method(self: "_StandIn", *_: Any) -> Any:
        _touch(self._name)
        return answer(self)

    return method


class _StandIn:
    """Serves as a module's constant, function, decorator, annotation or base class."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return _member(self._name, attribute)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        _touch(self._name)
        decorates = len(arguments) == 1 and isinstance(arguments[0], FunctionType | type)
        return arguments[0] if decorates else self

    def __mro_entries__(self, bases: Any) -> tuple[type]:
        def initialise(*arguments: Any, **keywords: Any) -> None:
            _touch(self._name)

        members = {"__init__": initialise, "__init_subclass__": lambda *_, **__: None}
        return (type(self._name, (), members),)

    def __eq__(self, other: object) -> bool:
        _touch(self._name)
        return self is other

    def __get_pydantic_core_schema__(self, *_: Any) -> dict[str, str]:
        return {"type": "any"}

    __getitem__ = __or__ = __ror__ = __add__ = __radd__ = _answering(lambda self: self)
    __enter__ = __mul__ = __rmul__ = __truediv__ = __sub__ = _answering(lambda self: self)
    __bool__ = __contains__ = __instancecheck__ = __subclasscheck__ = _answering(lambda _: False)
    __lt__ = __le__ = __gt__ = __ge__ = __exit__ = _answering(lambda _: False)
    __len__ = _answering(lambda _: 0)
    __hash__ = _answering(id)
    __setitem__ = _answering(lambda _: None)
    __iter__ = _answering(lambda _: iter(()))
    __str__ = __fspath__ = _answering(lambda self: self._name)


def _member(owner: str, attribute: str) -> Any:
    if attribute == "__version__":
        return "99.0.0"  # newer than any that an import asks for
    if attribute.startswith("__"):  # libraries ask every object they meet for these
        raise AttributeError(attribute)
    _touch(f"{owner}.{attribute}")
    return _StandIn(f"{owner}.{attribute}")


class _Module(ModuleType):
    def __getattr__(self, attribute: str) -> Any:
        return _member(self.__name__, attribute)


class _Finder:
    names: tuple[str, ...] = ()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not any(f"{name}.".startswith(f"{each}.") for each in self.names):
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


_FINDER = _Finder()
