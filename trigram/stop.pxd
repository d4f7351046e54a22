from trigram.machine cimport i64, now, peek

cdef struct Alarm:
    double deadline
    int tripped
    bint brief

cdef enum State:
    RUNNING, STOPPED, DAMAGED, OUT_OF_MEMORY

# Code without the GIL cannot raise. Each thread carries a Watch instead: a function that fails
# records why and returns as if it had found nothing, and the caller looks at `state`.
cdef struct Watch:
    const Alarm* alarm  # may be NULL
    i64 fuel            # work left before the next look at the clock
    State state
    void* culprit       # the name of the damaged file, a borrowed str

cdef enum:
    FUEL = 1 << 17  # in bytes scanned: well under a millisecond
    BRIEF_FUEL = 1 << 13  # any page may have to come from the disk


cdef class Stop:
    cdef Alarm alarm
    cdef object pause


cdef int raise_failure(const Watch* watch) except -1


cdef inline Watch new_watch(const Alarm* alarm) noexcept nogil:
    cdef Watch watch
    watch.alarm, watch.fuel, watch.state, watch.culprit = alarm, 0, RUNNING, NULL
    return watch


cdef inline bint is_brief(const Watch* watch) noexcept nogil:
    return watch.alarm != NULL and watch.alarm.brief


cdef inline bint fail(Watch* watch, State state) noexcept nogil:
    if watch.state == RUNNING:
        watch.state = state
    watch.fuel = 0
    return False


cdef inline bint spend(Watch* watch, i64 work) noexcept nogil:
    """Account for work, and say whether to go on."""
    watch.fuel -= work
    if watch.fuel > 0:
        return True
    if watch.alarm != NULL and (peek(&watch.alarm.tripped) or now() >= watch.alarm.deadline):
        return fail(watch, STOPPED)
    if watch.state != RUNNING:
        return False
    watch.fuel = BRIEF_FUEL if is_brief(watch) else FUEL
    return True
