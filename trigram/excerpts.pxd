from trigram.cursor cimport Cursor
from trigram.judge cimport Match
from trigram.machine cimport u8, u32, u64
from trigram.matcher cimport Stretch
from trigram.stop cimport Watch
from trigram.tree cimport Tree

cdef struct Excerpt:
    Stretch text
    u32 line, offset, span_count
    bint cut

# One of a file's matching lines.
cdef struct Choice:
    const u8* eol
    u64 leaves
    double worth


cdef class Excerpts:
    cdef Watch watch
    cdef Tree tree
    cdef Cursor* cursors
    cdef u64 leaves
    cdef const u8* counted_to
    cdef u32 lines_before
    cdef Excerpt* gathered
    cdef Stretch* spans
    cdef size_t choice_room
    cdef Choice* choices
    cdef size_t count, room, span_count, span_room, taken, spans_taken

    cdef void open(self, const Match* match) noexcept nogil
    cdef size_t gather(self, size_t most, bint last) noexcept nogil
    cdef size_t gather_best(self, const Match* match, size_t most) noexcept nogil
    cdef list take(self, size_t count)
