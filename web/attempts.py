"""Tries a question on the event loop, since waking a Python thread takes longer than most searches.

Whatever could keep the loop waiting says so beforehand, through `may_take_long`. When
requests come together, each pauses before the text engine runs, holding no lock. The engine's own
threads then search for one while the loop prepares the next.
"""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from greenlet import getcurrent, greenlet

from waypost.planner.haste import in_haste
from waypost.planner.search import Stop

T = TypeVar("T")

# As long as any thread may keep the GIL, so an attempt delays nobody more than a thread would.
_LONGEST_SECONDS = 0.005


class Attempts:
    """For one event loop."""

    def __init__(self) -> None:
        self._begun = 0  # in this turn of the loop
        self._were_several = False  # in the last turn that had any
        self._idle: list[greenlet] = []  # a new one maps a stack, which takes as long as a search

    async def make(self, question: Callable[[Stop], T]) -> T | None:
        """None if it needs more time. It must have no effect but its answer, and heed the stop."""
        self._begun += 1
        if self._begun == 1:
            asyncio.get_running_loop().call_soon(self._end_turn)
            if not self._were_several:  # a pause would only delay it
                return _ask(question, None)
        runner = self._idle.pop() if self._idle else greenlet(_run)
        outcome: list[T | None] = runner.switch(question)
        try:
            while not outcome:
                await asyncio.sleep(0)
                outcome = runner.switch()
        except asyncio.CancelledError:
            runner.throw()
            raise
        self._idle.append(runner)
        return outcome.pop()

    def _end_turn(self) -> None:
        self._were_several, self._begun = self._begun > 1, 0


def _run(question: Callable[[Stop], T]) -> None:
    """Hands back nothing for a pause, and else a list of the answer."""
    loop = getcurrent().parent
    assert loop is not None
    while True:
        outcome = [_ask(question, loop.switch)]
        del question  # an idle runner keeps no request or answer alive
        question = loop.switch(outcome)


def _ask(question: Callable[[Stop], T], pause: Callable[[], object] | None) -> T | None:
    return in_haste(question, Stop(_LONGEST_SECONDS, brief=True, pause=pause))
