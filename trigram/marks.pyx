"""A Bloom filter of each block's grams, which rules out what its trigrams cannot.

`estat` is rare, though a third of all blocks hold `est`, `sta` and `tat`. Lists of longer grams
would double the postings; their hashes, the marks, take a sixteenth of the content.

A gram is four symbols, or five common letters. Marks ignore case, which trigrams keep. Any byte
but a letter, a digit or `_` is a gap, and so are both ends of a line. So marks also tell where a
string may stand as a whole word.

Each zone of blocks hashes in its own way. With one hash, a gram that collides with a word of a
licence would let in the first block of every file.

Marks are stored as one bitmap of blocks for each. Where blocks are small, a segment has fewer
bitmaps, always a power of two, and a mark's low bits choose one.
"""

from trigram.machine cimport next_bit, words_for

cdef enum:
    STEP = 4096
    NO_GRAM = 0
    LEAST_MARKS = 64
    CONTENT_SHARE = 10  # bytes of content for each byte of marks, at least
    LOWER = 0x20  # puts a letter in lower case, and keeps digits and `_` apart from them
    GAP = 0x20
    COMMON = 0x80  # a bit of the symbols of the twelve commonest letters
    UNKNOWN = 0


cdef inline u8 symbol(u8 byte) noexcept nogil:
    """Written without branches or tables, to become vector code."""
    cdef u8 low = byte | LOWER
    cdef u8 kept = (<u8>(low - c'a') < 26) | (<u8>(byte - c'0') < 10) | (byte == c'_')
    cdef u8 common = (
        (low == c'a') | (<u8>(low - c'c') < 3) | (low == c'i') | (low == c'l')
        | (<u8>(low - c'n') < 2) | (<u8>(low - c'r') < 4)
    )
    return low | common * COMMON if kept else <u8>GAP


cdef inline u32 four_at(const u8* s) noexcept nogil:
    return s[0] | <u32>s[1] << 8 | <u32>s[2] << 16 | <u32>s[3] << 24


cdef inline u32 short_gram(const u8* s) noexcept nogil:
    """Of four symbols. With two gaps together they say little that trigrams do not."""
    cdef u8 twice = (s[1] == GAP) & (s[0] == GAP) | (s[2] == GAP) & ((s[1] == GAP) | (s[3] == GAP))
    return <u32>NO_GRAM if twice else four_at(s)


cdef inline u32 second_gram(const u8* s) noexcept nogil:
    """Four common letters are marked twice, as their trigrams rule out the least."""
    cdef u8 common = s[0] & s[1] & s[2] & s[3] & COMMON
    return four_at(s) * 0x2C1B3C6DU if common else <u32>NO_GRAM


cdef inline u32 long_gram(const u8* s) noexcept nogil:
    """Of five common letters. With a rarer one, its two 4-grams seldom meet by chance."""
    cdef u8 common = s[0] & s[1] & s[2] & s[3] & s[4] & COMMON
    return four_at(s) + s[4] * 0x2C1B3C6DU if common else <u32>NO_GRAM


cdef void mark_text(const u8* text, size_t size, size_t block, u64* slices) noexcept nogil:
    """Set the block's bit in the word of each mark. Newlines stand around the text."""
    cdef u8[STEP + 4] symbols
    cdef u16[STEP] short_marks, second_marks, long_marks
    cdef u8[MARKS] seen
    cdef size_t i, count, done = 0
    cdef u32 zone = block // (64 * ZONE_WORDS)
    for i in range(MARKS):
        seen[i] = 0
    while done + 1 < size:
        count = min(size - 1 - done, <size_t>STEP)
        for i in range(count + 4):
            symbols[i] = symbol((text - 1 + done)[i])
        for i in range(count):  # apart from the next loop, this one becomes vector code
            short_marks[i] = mark_of(short_gram(symbols + i), zone)
            second_marks[i] = mark_of(second_gram(symbols + i), zone)
            long_marks[i] = mark_of(long_gram(symbols + i), zone)
        for i in range(count):
            seen[short_marks[i]] = seen[second_marks[i]] = seen[long_marks[i]] = 1
        done += count
    for i in range(MARKS):
        slices[i] |= <u64>seen[i] << (block % 64)


cdef u8 symbol_of(const ByteSet* allowed) noexcept:
    """What every byte of a set stands for, if they agree."""
    cdef size_t byte = next_bit(allowed.words, 0, 256)
    cdef u8 first = symbol(byte)
    while byte < 256:
        if symbol(byte) != first:
            return UNKNOWN
        byte = next_bit(allowed.words, byte + 1, 256)
    return first


cdef void marks_of(const ByteSet* sets, size_t size, Marks* inner, Marks* edges) noexcept:
    """The marks of a factor, and the further ones that it has as a whole word."""
    cdef u8[5] gram = [UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN]
    cdef size_t i, step = 1 + size // MOST_GRAMS
    cdef Marks* marks
    if not size:
        return
    if symbol_of(sets) != GAP:
        gram[4] = GAP
    for i in range(size + (symbol_of(sets + size - 1) != GAP)):
        gram[0], gram[1], gram[2], gram[3] = gram[1], gram[2], gram[3], gram[4]
        gram[4] = symbol_of(sets + i) if i < size else <u8>GAP
        marks = edges if i == 2 or i == size else inner
        if gram[1] and gram[2] and gram[3] and gram[4] and (marks == edges or i % step == 0):
            add_gram(marks, short_gram(&gram[1]))
            add_gram(marks, second_gram(&gram[1]))
            add_gram(marks, long_gram(&gram[0]))


cdef inline void add_gram(Marks* marks, u32 gram) noexcept:
    if gram != NO_GRAM:
        marks.grams[marks.count] = gram
        marks.count += 1


def mark_section(list runs, size_t block_count, size_t content_size):
    """Join what each run noted: its first block, and MARKS words for every 64 blocks."""
    cdef size_t first, word, mark, count = MARKS, words = words_for(block_count)
    cdef const u64* noted
    cdef bytearray slices
    while count > LEAST_MARKS and 8 * words * count * CONTENT_SHARE > content_size:
        count //= 2
    cdef bytearray section = bytearray(8 * words * count)
    cdef u64* out = <u64*><char*>section
    for first, slices in runs:
        noted = <u64*><char*>slices
        for mark in range(MARKS):
            for word in range(len(slices) // (8 * MARKS)):
                out[(mark & (count - 1)) * words + first // 64 + word] |= noted[word * MARKS + mark]
    return bytes(section)
