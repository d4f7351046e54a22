"""Lets a deadline, or a caller who has gone, end a lookup.

A navigator and its caches serve many callers at once, so the stop goes with the thread that asks
and not through every argument list. Nothing half made is ever cached.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol


class Stop(Protocol):
    def is_set(self) -> bool: ...


_stop: ContextVar[Stop | None] = ContextVar("stop", default=None)


@contextmanager
def stopped_by(stop: Stop | None) -> Iterator[None]:
    """Within it, a navigator raises `TimeoutError` soon after `stop` is set."""
    token = _stop.set(stop)
    try:
        yield
    finally:
        _stop.reset(token)


def in_time() -> None:
    if (stop := _stop.get()) is not None and stop.is_set():
        raise TimeoutError
