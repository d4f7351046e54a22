from trigram.machine cimport ByteSet, u8, u32, u64

cdef enum:
    MARK_BITS = 11  # a block of code then bears about a quarter of all marks
    MARKS = 1 << MARK_BITS
    GAP = 32  # stands for any byte that is no part of a word
    MOST_MARKS = 16  # looked up for one factor

# Marks that a block must bear.
cdef struct Marks:
    u32[MOST_MARKS] marks
    size_t count

cdef void mark_text(const u8* folded, size_t size, u64* slices, int bit) noexcept nogil
cdef void marks_of(const ByteSet* sets, size_t size, Marks* inner, Marks* edges) noexcept
