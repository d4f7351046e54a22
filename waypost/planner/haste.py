"""Tells a question that is being tried in haste when to give up. `web.attempts` says why."""

from contextvars import ContextVar

from trigram.errors import TooSlow

__all__ = ["TooSlow"]

IN_HASTE = ContextVar("in_haste", default=False)


def may_take_long() -> None:
    """Comes before work that waits for a lock, a process or a peer, or that no `Stop` bounds."""
    if IN_HASTE.get():
        raise TooSlow
