"""Lets a deadline, or a caller who has gone, end a lookup.

A navigator and its caches serve many callers at once, so the stop goes with the thread that asks
and not through every argument list. Nothing half made is ever cached.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

# So many rows are worked through in a millisecond or two.
QUICK_ROWS = 500


class Stop(Protocol):
    def is_set(self) -> bool: ...


_Limits = tuple[Stop | None, Callable[[], None] | None]
_limits: ContextVar[_Limits] = ContextVar("limits", default=(None, None))


@contextmanager
def stopped_by(stop: Stop | None, warn: Callable[[], None] | None = None) -> Iterator[None]:
    """Within it, a navigator raises `TimeoutError` soon after `stop` is set.

    `warn` is called before each step that is too long to be stopped within, and may raise.
    """
    token = _limits.set((stop, warn))
    try:
        yield
    finally:
        _limits.reset(token)


def in_time() -> None:
    if (stop := _limits.get()[0]) is not None and stop.is_set():
        raise TimeoutError


def may_take_long() -> None:
    if warn := _limits.get()[1]:
        warn()
