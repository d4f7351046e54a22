"""Deadlines, and how code without the GIL reports failure."""

from libc.math cimport INFINITY

from trigram.machine cimport poke

from trigram.errors import CorruptIndex, TooSlow


cdef class Stop:
    """A deadline, counted from now, that another thread can also trip.

    A `brief` one allows no part of an answer: whoever finds it set gets TooSlow, and a search
    raises that beforehand if it can tell. A search calls `pause` once helpers may take it over, so
    that its caller can attend to others. The time until it begins does not count.
    """

    def __init__(self, seconds=None, *, bint brief=False, pause=None):
        self.alarm.brief, self.pause = brief, pause
        self.alarm.deadline = INFINITY if seconds is None else now() + seconds

    def set(self):
        poke(&self.alarm.tripped, 1)

    def is_set(self):
        cdef bint stopped = self.alarm.tripped != 0 or now() >= self.alarm.deadline
        if stopped and self.alarm.brief:
            raise TooSlow
        return stopped


cdef int raise_failure(const Watch* watch) except -1:
    if watch.state == DAMAGED:
        raise CorruptIndex(f"{<str>watch.culprit} is damaged")
    if watch.state == OUT_OF_MEMORY:
        raise MemoryError
    if watch.state == STOPPED and is_brief(watch):
        raise TooSlow
    if watch.state == STOPPED:
        raise TimeoutError("the search was stopped")
    return 0
