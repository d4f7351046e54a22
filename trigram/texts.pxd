from trigram.machine cimport NEWLINE, load64, u8, u32, u64
from trigram.sealed cimport Pages, Sealed, damaged, sound
from trigram.stop cimport Watch

cdef enum:
    KEY_SIZE = 20
    TEXT_SECTIONS = 8

cdef struct Text:
    u32 first_block
    u32 size

cdef struct Block:
    u64 start   # in the content
    u32 text    # doubled; the low bit is set if the block holds a long s or a Kelvin sign
    u32 line    # lines of the text before this block

cdef struct Entry:
    u32 key     # the trigram, then a byte: 0 for a list, or a bitmap's density out of 255
    u32 start   # in the postings

cdef struct Texts:
    const Pages* pages
    const u8* content
    const u8* postings
    const Entry* entries
    const Block* blocks
    const Text* texts
    const u8* keys
    const u32* slots
    const u64* marks
    size_t content_size, postings_size, entry_count, block_count, text_count, slot_count
    size_t mark_count


cdef class Segment:
    cdef Sealed file
    cdef Texts texts

    cdef const Text* entry(self, index) except NULL
    cdef const u8* key_at(self, size_t index) except NULL
    cdef u32 lookup(self, bytes key) except? 0xFFFFFFFE


cdef inline u32 hash_key(const u8* key) noexcept nogil:
    cdef u64 state = load64(key) * 0x9E3779B97F4A7C15ULL
    state = (state ^ (state >> 32) ^ load64(key + 8)) * 0x9E3779B97F4A7C15ULL
    return ((state ^ (state >> 32) ^ load64(key + 12)) * 0x9E3779B97F4A7C15ULL) >> 32


cdef inline const Text* text_at(Watch* watch, const Texts* texts, size_t index) noexcept nogil:
    """A text's record. The one after it can be read too, and says where its blocks end."""
    cdef const Text* text = texts.texts + index
    if index < texts.text_count and sound(watch, texts.pages, text, 2 * sizeof(Text)):
        if text.first_block <= text[1].first_block <= texts.block_count:
            return text
    damaged(watch, texts.pages)
    return NULL


cdef inline const Block* block_at(Watch* watch, const Texts* texts, size_t index) noexcept nogil:
    """A block's record. The one after it can be read too, and says where it ends."""
    cdef const Block* block = texts.blocks + index
    if index < texts.block_count and sound(watch, texts.pages, block, 2 * sizeof(Block)):
        if block.start < block[1].start <= texts.content_size:
            return block
    damaged(watch, texts.pages)
    return NULL


cdef inline const Text* text_of(Watch* watch, const Texts* texts, size_t block) noexcept nogil:
    cdef const Block* record = block_at(watch, texts, block)
    cdef const Text* text = text_at(watch, texts, record.text >> 1) if record else NULL
    if text != NULL and text.first_block <= block < text[1].first_block:
        return text
    damaged(watch, texts.pages)
    return NULL


cdef inline const u8* read_lines(
    Watch* watch, const Texts* texts, u64 start, u64 end
) noexcept nogil:
    """A stretch of content, checked, and sure to end with a newline."""
    if start < end <= texts.content_size:
        if not sound(watch, texts.pages, texts.content + start, end - start):
            return NULL
        if texts.content[end - 1] == NEWLINE:
            return texts.content + start
    damaged(watch, texts.pages)
    return NULL


cdef const u8* read_text(
    Watch* watch, const Texts* texts, const Text* text, const u8** end
) noexcept nogil
