# Does one short slice of a job, and says whether any is left to claim. No two threads use the
# same seat at once, and the caller's is 0.
ctypedef bint (*Slice)(void* context, int seat) noexcept nogil

cdef struct Job:
    Slice work
    void* context
    int seat_count
    int helping
    Job* next

cdef int seats() noexcept nogil
cdef void offer(Job* job) noexcept nogil
cdef void recall(Job* job) noexcept nogil
cdef void share(Slice work, void* context, size_t slices, int seat_count) noexcept nogil
