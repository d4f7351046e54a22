"""Lets a server answer a quick question on the thread that has every other to attend to.

Waking a second thread takes longer than most searches. So a question may first be tried in haste.
Whatever could then keep it waiting says so beforehand, and the question is asked again in a thread.
"""

from collections.abc import Callable
from threading import local
from typing import TypeVar

from trigram.errors import TooSlow
from trigram.search import Stop

T = TypeVar("T")

# As long as any thread may keep the GIL, so an attempt delays nobody more than a thread would.
_LONGEST_SECONDS = 0.005


class _Thread(local):
    in_haste = False


_THREAD = _Thread()


def in_haste(question: Callable[[Stop], T]) -> T | None:
    """None if it needs more time. It must have no effect but its answer, and heed the `Stop`."""
    stop, _THREAD.in_haste = Stop(_LONGEST_SECONDS, brief=True), True
    try:
        answer = question(stop)
    except TooSlow:
        return None
    finally:
        _THREAD.in_haste = False
    return None if stop.is_set() else answer


def may_take_long() -> None:
    """Comes before work that waits for a lock, a process or a peer, or that no `Stop` bounds."""
    if _THREAD.in_haste:
        raise TooSlow
