"""Reads a segment: unique texts, and which blocks of them hold each trigram.

The sections of the sealed file:

    content    the texts in order; one that lacks a final newline is stored with one
    postings   for each trigram, its blocks: varint gaps less one, or a bitmap if they are dense
    entries    struct Entry, sorted by trigram
    blocks     struct Block; a block is a few KB of whole lines of one text
    texts      struct Text; an empty text has no blocks
    keys       20 bytes for each text
    slots      a hash table from key to text, probed linearly; a u32 is the text plus one
    marks      bitmaps of blocks, in whole words of 8 bytes; marks.pyx explains them

Entries, blocks and texts end with an extra record that closes the last real one.

A trigram starts at every byte but a newline, and is filled up with newlines at the end of a
line. So the trigrams that start with one or two given bytes are a range of entries, and short
patterns are indexed too. Case is kept. The long s is indexed as `s`, and the Kelvin sign as `k`.
"""

from libc.string cimport memcmp

from trigram.machine cimport NONE, popcount, words_for
from trigram.stop cimport new_watch, raise_failure

MAGIC = b"WAYPSEGM"


cdef const u8* read_text(
    Watch* watch, const Texts* texts, const Text* text, const u8** end
) noexcept nogil:
    """A whole text that is not empty. `end` is set to just after its stored final newline."""
    cdef const Block* first = block_at(watch, texts, text.first_block)
    cdef const Block* last = block_at(watch, texts, text[1].first_block - 1)
    if not first or not last or last[1].start - first.start - text.size > 1:
        damaged(watch, texts.pages)
        return NULL
    end[0] = texts.content + last[1].start
    return read_lines(watch, texts, first.start, last[1].start)


cdef class Segment:
    def __init__(self, Sealed file not None):
        cdef Texts* t = &self.texts
        cdef size_t keys
        self.file = file
        t.pages = &file.pages
        t.content = <const u8*>file.section(0, 1, &t.content_size)
        t.postings = <const u8*>file.section(1, 1, &t.postings_size)
        t.entries = <const Entry*>file.section(2, sizeof(Entry), &t.entry_count)
        t.blocks = <const Block*>file.section(3, sizeof(Block), &t.block_count)
        t.texts = <const Text*>file.section(4, sizeof(Text), &t.text_count)
        t.keys = <const u8*>file.section(5, KEY_SIZE, &keys)
        t.slots = <const u32*>file.section(6, sizeof(u32), &t.slot_count)
        file.require(t.entry_count and t.block_count and t.text_count == keys + 1 and t.slot_count)
        t.entry_count -= 1
        t.block_count -= 1
        t.text_count -= 1
        cdef size_t bitmap_size = 8 * max(words_for(t.block_count), <size_t>1)
        t.marks = <const u64*>file.section(7, bitmap_size, &t.mark_count)
        file.require(popcount(t.mark_count) == (t.block_count > 0))

    @staticmethod
    def open(path):
        return Segment(Sealed(path, MAGIC))

    @staticmethod
    def from_bytes(data):
        return Segment(Sealed(bytes(data), MAGIC))

    def __len__(self):
        return self.texts.text_count

    @property
    def size(self):
        """Bytes of text. The closing block record holds the count of added newlines."""
        cdef const Block* closing = self.texts.blocks + self.texts.block_count
        self.file.vouch(closing, sizeof(Block))
        return closing.start - closing.line

    cdef const Text* entry(self, index) except NULL:
        cdef Watch watch = new_watch(NULL)
        if not 0 <= index < self.texts.text_count:
            raise IndexError(f"no text {index} in {self.file.name}")
        cdef const Text* text = text_at(&watch, &self.texts, index)
        raise_failure(&watch)
        return text

    cdef const u8* key_at(self, size_t index) except NULL:
        self.file.require(index < self.texts.text_count)
        self.file.vouch(self.texts.keys + index * KEY_SIZE, KEY_SIZE)
        return self.texts.keys + index * KEY_SIZE

    cdef u32 lookup(self, bytes key) except? 0xFFFFFFFE:
        cdef size_t _, slot
        cdef u32 held
        if len(key) != KEY_SIZE:
            return NONE
        slot = hash_key(key) % self.texts.slot_count
        for _ in range(self.texts.slot_count):
            self.file.vouch(self.texts.slots + slot, sizeof(u32))
            held = self.texts.slots[slot]
            if not held:
                break
            if not memcmp(self.key_at(held - 1), <char*>key, KEY_SIZE):
                return held - 1
            slot = (slot + 1) % self.texts.slot_count
        return NONE

    def key(self, index):
        return self.key_at(self.entry(index) - self.texts.texts)[:KEY_SIZE]

    def find(self, bytes key not None):
        cdef u32 index = self.lookup(key)
        return None if index == NONE else index

    def text_size(self, index):
        return self.entry(index).size

    def text(self, index):
        cdef Watch watch = new_watch(NULL)
        cdef const Text* text = self.entry(index)
        cdef const u8* end
        if not text.size:
            return b""
        cdef const u8* start = read_text(&watch, &self.texts, text, &end)
        raise_failure(&watch)
        return start[:text.size]

    def verify(self):
        self.file.verify()
