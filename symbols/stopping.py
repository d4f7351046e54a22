"""Lets a deadline, or a caller who has gone, end a lookup.

A navigator and its caches serve many callers at once, so the stop goes with the thread that asks
and not through every argument list. Nothing half made is ever cached.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

# So many rows are worked through in a millisecond or two.
QUICK_ROWS = 500


class Stop(Protocol):
    def is_set(self) -> bool: ...


_stop: ContextVar[Stop | None] = ContextVar("stop", default=None)
# What to raise before long work, while a question is being tried in haste.
HASTE: ContextVar[type[Exception] | None] = ContextVar("haste", default=None)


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


def may_take_long() -> None:
    """Comes before work that waits for a lock, a process or a peer, or that no `Stop` bounds."""
    if too_slow := HASTE.get():
        raise too_slow
