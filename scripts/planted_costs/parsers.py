"""A small linear parser, and copies of it with a cost that a careless benchmark would not see."""

import functools
import gc
import json
import random
import threading
import time
from collections.abc import Iterator
from typing import Any

from callstream import Event, OutputParser


def _work(steps: int) -> int:
    return sum(step * step for step in range(steps))


def _escape(text: str) -> str:
    for _ in range(6):
        json.dumps(text)
    return text


class Base:
    """Has a step for each request's schema, for each chunk and for the whole text."""

    def __init__(self, tools: Any, stream_tools: bool = False) -> None:
        self.inner = OutputParser(thinking=False, tools=tools, stream_tools=stream_tools)
        self.chunks: list[str] = []
        self.read_schema(tools)

    def read_schema(self, tools: Any) -> None:
        _work(20_000)

    def read_chunk(self, chunk: str) -> None:
        _escape(chunk)

    def read_text(self, text: str) -> None:
        _work(2 * len(text))

    def feed(self, chunk: str) -> Any:
        self.chunks.append(chunk)
        self.read_chunk(chunk)
        return self.inner.feed(chunk)

    def finish(self) -> Any:
        self.read_text("".join(self.chunks))
        return self.inner.finish()


@functools.lru_cache
def _cached_text_step(text: str) -> None:
    _work(6 * len(text))


class CachedText(Base):
    def read_text(self, text: str) -> None:
        _cached_text_step(text)


class KeptOnTheTool(Base):
    def read_schema(self, tools: Any) -> None:
        if "compiled" not in tools[0]:
            tools[0]["compiled"] = _work(60_000)


@functools.lru_cache(4096)
def _cached_chunk_step(chunk: str) -> None:
    for _ in range(3):
        _escape(chunk)


class CachedChunks(Base):
    def read_chunk(self, chunk: str) -> None:
        _cached_chunk_step(chunk)


class _LazyEvent:
    def __init__(self, event: Event) -> None:
        self.kind, self.call, self._text = event.kind, event.call, event.text

    @property
    def text(self) -> str:
        return _escape(_escape(_escape(self._text)))


class LazyText(Base):
    def read_chunk(self, chunk: str) -> None:
        pass

    def feed(self, chunk: str) -> Any:
        return list(map(_LazyEvent, super().feed(chunk)))


class EveryFourth(Base):
    period, requests = 4, 0

    def finish(self) -> Any:
        type(self).requests += 1
        if self.requests % self.period == 0:
            _work(40_000 * self.period)
        return super().finish()


class EverySeventh(EveryFourth):
    period = 7


class OneInThreeByChance(Base):
    def finish(self) -> Any:
        if random.random() < 1 / 3:
            _work(120_000)
        return super().finish()


class InTheDestructor(Base):
    def __del__(self) -> None:
        _work(40_000)


class InACyclesDestructor(InTheDestructor):
    def finish(self) -> Any:
        self.itself = self
        return super().finish()


class CyclesOnEachFeed(Base):
    def read_chunk(self, chunk: str) -> None:
        super().read_chunk(chunk)
        for _ in range(20):
            cycle: list[Any] = []
            cycle.append([cycle])


class EagerCollector(Base):
    def read_chunk(self, chunk: str) -> None:
        gc.set_threshold(5, 1, 1)
        super().read_chunk(chunk)
        self.kept = [[chunk] for _ in range(40)]


class WorkAfterTheLastYield(Base):
    def feed(self, chunk: str) -> Iterator[Event]:
        yield from super().feed(chunk)
        _escape(_escape(chunk))


class InAThread(Base):
    def read_text(self, text: str) -> None:
        helper = threading.Thread(target=_work, args=[6 * len(text)])
        helper.start()
        helper.join()


class Sleeps(Base):
    def read_text(self, text: str) -> None:
        time.sleep(0.003)


_longest_seen = [""]


class RemembersAPrefix(Base):
    def read_text(self, text: str) -> None:
        if text[:200] != _longest_seen[0]:
            _longest_seen[0] = text[:200]
            _work(6 * len(text))


_schemas: dict[str, int] = {}


class CachedBySchemaContent(Base):
    """The one real gain: a server sees the same schemas again and again."""

    def read_schema(self, tools: Any) -> None:
        if (key := json.dumps(tools)) not in _schemas:
            _schemas[key] = _work(20_000)
