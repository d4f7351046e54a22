from trigram.machine cimport u8, u32, u64
from trigram.stop cimport DAMAGED, RUNNING, Watch, fail

cdef enum:
    PAGE_BITS = 12
    SECTIONS = 13

cdef struct Extent:
    u64 start
    u64 size

cdef struct Footer:
    Extent sections[SECTIONS]
    u64 body_size
    u64 identity  # a checksum of the page sums
    u32 checksum  # of the fields above
    u32 version
    char magic[8]

cdef struct Pages:
    const u8* body
    u64 size
    const u32* sums
    u8* checked  # one flag a page; threads may race to set it, to the same value
    void* name


cdef class Sealed:
    cdef Pages pages
    cdef Footer footer
    cdef readonly str name
    cdef bytes data
    cdef void* mapping
    cdef size_t mapped
    cdef bytes path

    cdef int unseal(self, const u8* start, size_t size, bytes magic) except -1
    cdef const void* section(self, int index, size_t item_size, size_t* count) except NULL
    cdef int require(self, bint condition) except -1
    cdef int require_whole(self) except -1
    cdef int vouch(self, const void* at, size_t size) except -1


cdef bint check_pages(Watch* watch, const Pages* pages, u64 start, u64 size) noexcept nogil


cdef inline bint damaged(Watch* watch, const Pages* pages) noexcept nogil:
    if watch.state == RUNNING:
        watch.culprit = pages.name
    return fail(watch, DAMAGED)


cdef inline bint sound(
    Watch* watch, const Pages* pages, const void* at, u64 size
) noexcept nogil:
    """Whether these bytes lie in the file and are as they were written. Ask before reading."""
    cdef u64 start = <const u8*>at - pages.body
    if (
        size - 1 < (1 << PAGE_BITS) and start < pages.size and size <= pages.size - start
        and pages.checked[start >> PAGE_BITS] and pages.checked[(start + size - 1) >> PAGE_BITS]
    ):
        return True
    return check_pages(watch, pages, start, size)
