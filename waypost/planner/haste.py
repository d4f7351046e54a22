"""Tries a question that must give up rather than take long. `web.attempts` says why."""

from collections.abc import Callable
from typing import TypeVar

from symbols.stopping import HASTE
from trigram.errors import TooSlow
from trigram.stop import Stop

T = TypeVar("T")


def in_haste(question: Callable[[Stop], T], brief: Stop) -> T | None:
    """None if it reached `may_take_long`, or outlasted its stop."""
    was = HASTE.set(TooSlow)
    try:
        return question(brief)
    except TooSlow:
        return None
    finally:
        HASTE.reset(was)


def give_up_if_late(stop: Stop | None) -> None:
    """Ends an attempt in haste, as a brief stop raises. Any other work goes on regardless."""
    if stop:
        stop.is_set()
