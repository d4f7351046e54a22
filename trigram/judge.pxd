from trigram.cursor cimport Cursor
from trigram.machine cimport i64, u32, u64
from trigram.scope cimport Files
from trigram.stop cimport Watch
from trigram.tree cimport Query

cdef enum:
    LONGEST_SLICE = 32  # files that one thread claims at a time

cdef struct Match:
    u64 rank   # higher is better; 0 for a file that does not match, or is not judged yet
    u64 shown  # the leaves whose lines it shows
    u32 file
    u32 lines

# One thread's state. What it learns about a text serves the following files with that text.
cdef struct Judge:
    Watch watch
    const Files* files
    const Query* query
    Cursor* cursors
    u32 segment, text
    u64 tried, found  # leaves
    u64 unmoved       # leaves whose cursor still stands on its first line
    u64 counted       # the leaves that the next two belong to
    u32 lines
    int bonus
    char apart[64]    # from the next thread's cache line

cdef void foresee(const Judge* judge, const Match* matches, size_t count) noexcept nogil
cdef void decide(Judge* judge, Match* match) noexcept nogil
cdef bint open_leaf(
    Watch* watch, const Files* files, const Query* query, Cursor* cursors, int leaf, size_t file
) noexcept nogil


cdef inline u64 rank_of(i64 score, size_t file) noexcept nogil:
    return <u64>(score + 0x80000000LL) << 32 | <u32>~file


cdef inline i64 score_of(u64 rank) noexcept nogil:
    return <i64>(rank >> 32) - 0x80000000LL
