from trigram.machine cimport ByteSet, u8, u16, u32, u64

cdef enum:
    MARK_BITS = 11  # a block of code then bears about a third of all marks
    MARKS = 1 << MARK_BITS
    ZONE_WORDS = 128  # a zone has 64 times as many blocks
    MOST_GRAMS = 12  # of each kind, looked up for one factor

# Grams whose marks a block must bear.
cdef struct Marks:
    u32[3 * MOST_GRAMS] grams
    size_t count

cdef void mark_text(const u8* text, size_t size, size_t block, u64* slices) noexcept nogil
cdef void marks_of(const ByteSet* sets, size_t size, Marks* inner, Marks* edges) noexcept


cdef inline u16 mark_of(u32 gram, u32 zone) noexcept nogil:
    return <u32>(gram * <u32>(0x9E3779B1U + zone * 0x6A09E666U)) >> (32 - MARK_BITS)
