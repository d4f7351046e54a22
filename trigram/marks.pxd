from trigram.machine cimport ByteSet, u8, u32, u64

cdef enum:
    MARK_BITS = 11  # a block of code then bears about a third of all marks
    MARKS = 1 << MARK_BITS
    MOST_GRAMS = 12  # of each length, looked up for one factor

# Marks that a block must bear.
cdef struct Marks:
    u32[2 * MOST_GRAMS] marks
    size_t count

cdef void mark_text(const u8* text, size_t size, u64* slices, int bit) noexcept nogil
cdef void marks_of(const ByteSet* sets, size_t size, Marks* inner, Marks* edges) noexcept
