# Does one short slice of a job, and says whether any is left to claim. No two threads use the
# same seat at once, and the caller's is 0.
ctypedef bint (*Slice)(void* context, int seat) noexcept nogil

cdef int seats() noexcept nogil
cdef void share(Slice work, void* context, size_t slices, int seat_count) noexcept nogil
