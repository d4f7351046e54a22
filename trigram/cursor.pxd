from trigram.machine cimport u8, u32, u64
from trigram.matcher cimport Matcher, Stretch
from trigram.stop cimport Watch
from trigram.texts cimport Texts

cdef enum:
    EXCERPT_BYTES = 500  # a longer line is cut to this
    LEAD_BYTES = 100     # of which this many come before the first match

# Walks the lines of one text that match one pattern.
cdef struct Cursor:
    Matcher matcher
    const u8* hit    # a place in the current line
    const u8* eol    # the newline that ends it; NULL when there are no more
    Stretch lines    # the block that holds it; the whole text if the pattern spans lines
    u32 first_line   # how many lines come before that
    bint exotic
    bint seeks_word  # set by the owner
    bint skips       # the same: few of the texts that have candidates will be read
    bint found_word
    bint word_sought  # in all of this block
    const Texts* texts
    const u64* blocks
    size_t block, end_block
    size_t expected  # the block that was asked of memory while the last one was read
    Stretch text     # these two serve patterns that span lines
    Stretch match    # the first that touches the current line


cdef bint rewind(
    Watch* watch, Cursor* cursor, const Texts* texts, size_t index, const u64* blocks
) noexcept nogil
cdef bint advance(Watch* watch, Cursor* cursor) noexcept nogil
cdef size_t count_rest(Watch* watch, Cursor* cursor) noexcept nogil
cdef bint first_match(Watch* watch, Cursor* cursor, Stretch* within, Stretch* match) noexcept nogil
cdef bint next_match(Watch* watch, Cursor* cursor, Stretch within, Stretch* match) noexcept nogil
cdef const u8* next_line(Cursor* cursors, u64 chosen) noexcept nogil
cdef void pass_line(Watch* watch, Cursor* cursors, u64 chosen, const u8* eol) noexcept nogil


cdef inline Stretch excerpt_around(Stretch line, const u8* anchor) noexcept nogil:
    cdef Stretch shown = line
    if line.end - line.start > EXCERPT_BYTES:
        shown.start = anchor - min(anchor - line.start, LEAD_BYTES)
        while shown.start > line.start and shown.start[0] & 0xC0 == 0x80:
            shown.start -= 1
        shown.end = shown.start + min(line.end - shown.start, EXCERPT_BYTES)
        while shown.end > shown.start and shown.end[0] & 0xC0 == 0x80:
            shown.end -= 1
    return shown
