# Integer types, bitmaps and small operations on UTF-8, shared by every module.

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memchr, memset

ctypedef uint8_t u8
ctypedef uint16_t u16
ctypedef uint32_t u32
ctypedef uint64_t u64
ctypedef int64_t i64

cdef extern from "machine.h" nogil:
    ctypedef struct ByteSet:
        u64 words[4]

    const u32 NONE "UINT32_MAX"
    int popcount "__builtin_popcountll"(u64)
    int lowest_bit "__builtin_ctzll"(u64)
    void prefetch "__builtin_prefetch"(const void*)
    size_t fetch_add(size_t* counter, size_t amount)
    int peek(const int* flag)
    void poke(int* flag, int value)
    u64 load64(const void* at)
    double now()
    const u8* after_last(int byte, const u8* floor, const u8* at)

cdef enum:
    NEWLINE = 10


cdef inline size_t words_for(size_t bits) noexcept nogil:
    return (bits + 63) >> 6


cdef inline bint has_bit(const u64* bitmap, size_t bit) noexcept nogil:
    return (bitmap[bit >> 6] >> (bit & 63)) & 1


cdef inline void set_bit(u64* bitmap, size_t bit) noexcept nogil:
    bitmap[bit >> 6] |= <u64>1 << (bit & 63)


cdef inline void clear_bit(u64* bitmap, size_t bit) noexcept nogil:
    bitmap[bit >> 6] &= ~(<u64>1 << (bit & 63))


cdef inline void fill_bits(u64* bitmap, size_t bits) noexcept nogil:
    memset(bitmap, 0xFF, (bits >> 6) * 8)
    if bits & 63:
        bitmap[bits >> 6] = (<u64>1 << (bits & 63)) - 1


cdef inline size_t count_bits(const u64* bitmap, size_t words) noexcept nogil:
    cdef size_t i, total = 0
    for i in range(words):
        total += popcount(bitmap[i])
    return total


cdef inline size_t next_bit(const u64* bitmap, size_t bit, size_t end) noexcept nogil:
    """The first set bit from `bit` on, or `end`."""
    cdef u64 word
    while bit < end:
        word = bitmap[bit >> 6] >> (bit & 63)
        if word:
            return min(bit + lowest_bit(word), end)
        bit = (bit | 63) + 1
    return end


cdef inline const u8* line_start(const u8* floor, const u8* at) noexcept nogil:
    return after_last(NEWLINE, floor, at)


cdef inline const u8* line_end(const u8* at, const u8* end) noexcept nogil:
    """The newline that ends the line. Stored text always has one before `end`."""
    return <const u8*>memchr(at, NEWLINE, end - at)


cdef inline size_t count_bytes(const u8* at, const u8* end, u8 mask, u8 value) noexcept nogil:
    # A one-byte counter lets the compiler use every lane of a vector.
    cdef size_t i, size, total = 0
    cdef u8 part
    while at < end:
        size, part = min(end - at, 240), 0
        for i in range(size):
            part += <u8>(at[i] & mask) == value
        total += part
        at += size
    return total


cdef inline size_t count_newlines(const u8* at, const u8* end) noexcept nogil:
    return count_bytes(at, end, 0xFF, NEWLINE)


cdef inline size_t count_characters(const u8* at, const u8* end) noexcept nogil:
    return (end - at) - count_bytes(at, end, 0xC0, 0x80)


cdef inline bint is_word(int byte) noexcept nogil:
    return c'a' <= (byte | 32) <= c'z' or c'0' <= byte <= c'9' or byte == c'_'


cdef inline int exotic_size(const u8* at, const u8* end) noexcept nogil:
    """2 at a long s, 3 at a Kelvin sign, else 0. Only these two fold to ASCII letters."""
    if at[0] == 0xC5 and end - at > 1 and at[1] == 0xBF:
        return 2
    if at[0] == 0xE2 and end - at > 2 and at[1] == 0x84 and at[2] == 0xAA:
        return 3
    return 0


cdef inline bint has_exotic(const u8* at, const u8* end) noexcept nogil:
    cdef u8 seen = 0
    cdef Py_ssize_t i
    for i in range(end - at):
        seen |= at[i]
    if seen & 0x80:
        for i in range(end - at):
            if exotic_size(at + i, end):
                return True
    return False
