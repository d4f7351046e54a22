"""One set of helper threads for all searches.

The caller always works on its own job, so it never waits in a queue behind a slow one. Helpers
join only a job that looks like lasting, and take one slice from each job in turn.
"""

from trigram.machine cimport now, peek, poke

import os

cdef extern from "<pthread.h>" nogil:
    ctypedef struct pthread_t:
        pass
    ctypedef struct pthread_mutex_t:
        pass
    ctypedef struct pthread_cond_t:
        pass
    int pthread_create(pthread_t*, void*, void* (*)(void*) noexcept nogil, void*)
    int pthread_detach(pthread_t)
    int pthread_mutex_init(pthread_mutex_t*, void*)
    int pthread_mutex_lock(pthread_mutex_t*)
    int pthread_mutex_unlock(pthread_mutex_t*)
    int pthread_cond_init(pthread_cond_t*, void*)
    int pthread_cond_wait(pthread_cond_t*, pthread_mutex_t*)
    int pthread_cond_broadcast(pthread_cond_t*)

cdef pthread_mutex_t lock
cdef pthread_cond_t posted, released
cdef Job* queue
cdef int started
cdef int core_count
cdef double patience  # seconds of work that a caller would rather do alone

# About what it takes to wake a thread. Sleeping for a shorter wait would cost more than spinning.
cdef double WAKE_SECONDS = 50e-6


def configure(cores=None, alone_seconds=None):
    """Set the number of threads that a job may use, and the longest that runs on one."""
    global core_count, patience
    if cores is None:
        has_affinity = hasattr(os, "sched_getaffinity")
        cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    core_count = cores
    patience = 5 * WAKE_SECONDS if alone_seconds is None else alone_seconds


def cores():
    return core_count


def _reset():
    global queue, started
    queue, started = NULL, 0
    pthread_mutex_init(&lock, NULL)
    pthread_cond_init(&posted, NULL)
    pthread_cond_init(&released, NULL)


cdef int seats() noexcept nogil:
    return core_count


cdef void withdraw(Job* job) noexcept nogil:
    cdef Job** link = &queue
    while link[0] and link[0] != job:
        link = &link[0].next
    if link[0]:
        link[0] = job.next


cdef void append(Job* job) noexcept nogil:
    cdef Job** link = &queue
    while link[0]:
        link = &link[0].next
    link[0], job.next = job, NULL


cdef void* help_forever(void* argument) noexcept nogil:
    cdef int seat = <int><size_t>argument
    cdef Job* job
    cdef bint more
    pthread_mutex_lock(&lock)
    while True:
        job = queue
        while job and seat >= job.seat_count:
            job = job.next
        if not job:
            pthread_cond_wait(&posted, &lock)
            continue
        withdraw(job)
        append(job)
        poke(&job.helping, job.helping + 1)
        pthread_mutex_unlock(&lock)
        more = job.work(job.context, seat)
        pthread_mutex_lock(&lock)
        if not more:
            withdraw(job)
        poke(&job.helping, job.helping - 1)  # the job may be gone after this
        pthread_cond_broadcast(&released)


cdef void post(Job* job, bint urgent) noexcept nogil:
    global started
    cdef pthread_t thread
    pthread_mutex_lock(&lock)
    while started + 1 < job.seat_count:
        if pthread_create(&thread, NULL, help_forever, <void*><size_t>(started + 1)):
            break  # the caller can do it all
        pthread_detach(thread)
        started += 1
    urgent |= queue != NULL
    append(job)
    pthread_mutex_unlock(&lock)
    if urgent:
        pthread_cond_broadcast(&posted)


cdef void offer(Job* job) noexcept nogil:
    """Leave a job to the helpers until `recall`. None is woken for it unless another waits too."""
    post(job, False)


cdef void recall(Job* job) noexcept nogil:
    """Run the slices that are left, until every helper has finished its last."""
    while job.work(job.context, 0):
        pass
    pthread_mutex_lock(&lock)
    withdraw(job)
    pthread_mutex_unlock(&lock)
    cdef double until = now() + WAKE_SECONDS
    while peek(&job.helping) and now() < until:
        pass
    if peek(&job.helping):
        pthread_mutex_lock(&lock)
        while job.helping:
            pthread_cond_wait(&released, &lock)
        pthread_mutex_unlock(&lock)


cdef void share(Slice work, void* context, size_t slices, int seat_count) noexcept nogil:
    cdef Job job = Job(work, context, seat_count, 0, NULL)
    cdef double began = now()
    cdef size_t done = 0
    # Slices are taken to last as long as the earlier ones.
    while seat_count == 1 or (now() - began) * (slices - done) < patience * (done + 1):
        if not work(context, 0):
            return
        done += 1
    post(&job, True)
    recall(&job)


configure()
_reset()
os.register_at_fork(after_in_child=_reset)
