"""Tries a question on the event loop, since waking a Python thread takes longer than most searches.

Whatever could keep the loop waiting says so beforehand, through `waypost.planner.haste`. When
requests come together, each pauses before the text engine runs, holding no lock. The engine's own
threads then search for one while the loop prepares the next.
"""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from greenlet import getcurrent, greenlet

from waypost.planner.haste import IN_HASTE, TooSlow
from waypost.planner.search import Stop

T = TypeVar("T")

# As long as any thread may keep the GIL, so an attempt delays nobody more than a thread would.
_LONGEST_SECONDS = 0.005

# Those that have begun an attempt in their present turn.
_BUSY: set[asyncio.AbstractEventLoop] = set()


async def in_haste(question: Callable[[Stop], T]) -> T | None:
    """None if it needs more time. It must have no effect but its answer, and heed the `Stop`."""

    def ask(pause: Callable[[], object] | None) -> T | None:
        stop, was = Stop(_LONGEST_SECONDS, brief=True, pause=pause), IN_HASTE.set(True)
        try:
            answer = question(stop)
        except TooSlow:
            return None
        finally:
            IN_HASTE.reset(was)
        return None if stop.is_set() else answer

    if (loop := asyncio.get_running_loop()) not in _BUSY:  # if it is alone, a pause only delays it
        _BUSY.add(loop)
        loop.call_soon(_BUSY.discard, loop)
        return ask(None)
    attempt = greenlet(ask)
    try:
        answer: T | None = attempt.switch(getcurrent().switch)
        while not attempt.dead:
            await asyncio.sleep(0)
            answer = attempt.switch()
    finally:
        if not attempt.dead:  # the request was cancelled
            attempt.throw()
    return answer
