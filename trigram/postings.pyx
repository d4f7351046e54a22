"""Builds the sections of a segment. The format is described in texts.pyx.

`Layout` cuts texts into blocks. Each `Run` inverts a few MB of them, on any thread, and `merge`
joins the runs for a range of trigrams. One shared table of growing lists was rejected: it would
need locks, and it misses the cache at every posting.
"""

cimport cython
from libc.stdlib cimport free, malloc, realloc
from libc.string cimport memcpy, memset

from trigram.arena cimport Arena
from trigram.machine cimport *
from trigram.marks cimport MARKS, mark_text
from trigram.needles cimport uses_avx512
from trigram.texts cimport KEY_SIZE, Block, Entry, Text, hash_key

cdef extern from "trigrams.h" nogil:
    size_t wide_trigrams(const u8*, size_t size, u32* recent, int bits, u32 stamp, u32* out)

cdef enum:
    PIECE = 8192      # a longer block is inverted in pieces, so that one line can use every core
    OVERLAP = 15      # a 5-gram that starts in a piece ends within this many bytes after it
    RECENT_BITS = 13  # the table that drops repeats fits the first-level cache
    PAIRS = 1 << 16
    ROW = 256 + 16    # counters; the extra cache line keeps rows from sharing cache sets
    RUN_PIECES = 65535  # so that a run can number its blocks in 16 bits
    NO_TRIGRAM = 0x0A0A0A

cdef struct Piece:
    const u8* start
    u32 size
    u32 found   # trigrams
    u16 block   # counted from the run's first
    u8 exotic
    u8 closes   # the piece reaches the end of its block


@cython.final
cdef class Layout:
    """The blocks, texts and keys of a segment."""

    cdef bytearray blocks, texts, keys
    cdef size_t block_bytes
    cdef u64 stored
    cdef u32 added_newlines
    cdef size_t assigned  # blocks that already belong to runs
    cdef readonly size_t block_count, text_count

    def __init__(self, size_t block_bytes):
        self.blocks, self.texts, self.keys = bytearray(), bytearray(), bytearray()
        self.block_bytes = block_bytes

    def add(self, bytes key not None, bytes text not None):
        """Cut a text into blocks. Returns the newline that must be stored after it, if any."""
        cdef const u8* start = text
        cdef const u8* end = start + len(text)
        cdef const u8* at = start
        cdef const u8* cut
        cdef Text record = Text(self.block_count, len(text))
        cdef Block block = Block(0, 0, 0)
        if len(key) != KEY_SIZE:
            raise ValueError(f"a key has {KEY_SIZE} bytes, not {len(key)}")
        if len(text) >= 0xFFFFFFFFU:
            raise ValueError("a text must be smaller than 4 GB")
        self.keys += key
        self.texts += (<char*>&record)[:sizeof(Text)]
        while at < end:
            cut = NULL
            # A short tail joins the block before it: small blocks cost the most postings.
            if <size_t>(end - at) > self.block_bytes + self.block_bytes // 4:
                cut = line_end(at + self.block_bytes - 1, end)
            cut = cut + 1 if cut else end
            block.start = self.stored + (at - start)
            block.text = 2 * self.text_count + has_exotic(at, cut)
            self.blocks += (<char*>&block)[:sizeof(Block)]
            self.block_count += 1
            block.line += count_newlines(at, cut)
            at = cut
        self.text_count += 1
        self.stored += len(text)
        if start == end or end[-1] == NEWLINE:
            return b""
        self.stored += 1
        self.added_newlines += 1
        return b"\n"

    def runs(self, bytes content, size_t run_bytes):
        """Share out the content added since the last call. Its last newline may be missing."""
        cdef const Block* blocks = <Block*><char*>self.blocks
        cdef size_t index, at, end, size = len(content)
        cdef Piece piece
        cdef Run run = None
        runs = []
        for index in range(self.assigned, self.block_count):
            at = blocks[index].start - blocks[self.assigned].start
            end = size
            if index + 1 < self.block_count:
                end = blocks[index + 1].start - blocks[self.assigned].start
            while at < end:
                if run is None or run.size >= run_bytes or run.piece_count == RUN_PIECES:
                    run = Run(content, index)
                    runs.append(run)
                piece.start = <const u8*>content + at
                piece.size = min(end - at, <size_t>(PIECE + OVERLAP))
                piece.block = index - run.first_block
                piece.exotic = blocks[index].text & 1
                piece.closes = at + piece.size == end
                run.pieces += (<char*>&piece)[:sizeof(Piece)]
                run.piece_count += 1
                run.size += piece.size
                at = end if piece.closes else at + PIECE
        self.assigned = self.block_count
        return runs

    def sections(self):
        """The blocks, texts, keys and slots."""
        cdef Block block = Block(self.stored, 0, self.added_newlines)
        cdef Text text = Text(self.block_count, 0)
        cdef size_t index, slot, slot_count = 2 * self.text_count + 1
        cdef bytearray table = bytearray(slot_count * sizeof(u32))
        cdef u32* slots = <u32*><char*>table
        for index in range(self.text_count):
            slot = hash_key(<u8*><char*>self.keys + index * KEY_SIZE) % slot_count
            while slots[slot]:
                slot = (slot + 1) % slot_count
            slots[slot] = index + 1
        return [
            bytes(self.blocks) + (<char*>&block)[:sizeof(Block)],
            bytes(self.texts) + (<char*>&text)[:sizeof(Text)],
            bytes(self.keys),
            bytes(table),
        ]


@cython.final
cdef class Workbench:
    """The memory for inverting a run. It is reused because fresh pages are slow to touch.

    Each pair of bytes that occurs gets a row of 256 counters, one for each third byte.
    """

    cdef u32[PAIRS] rows  # where the pair's row starts; row 0 is never used
    cdef u32[1 << RECENT_BITS] recent
    cdef u32* counters
    cdef size_t used, room
    cdef u32* cells  # the counter of each posting, in the order of the text
    cdef size_t cell_room

    def __dealloc__(self):
        free(self.counters)
        free(self.cells)

    cdef bint prepare(self, size_t postings) noexcept nogil:
        if self.used:
            memset(self.rows, 0, sizeof(self.rows))
        self.used = ROW
        if postings > self.cell_room:
            free(self.cells)
            self.cells = <u32*>malloc(2 * postings * sizeof(u32))
            self.cell_room = 2 * postings if self.cells else 0
        return self.cells != NULL

    cdef bint add_row(self, u32 pair) noexcept nogil:
        cdef void* grown
        if self.used + ROW > self.room:
            grown = realloc(self.counters, (2 * self.room + 65536) * sizeof(u32))
            if not grown:
                return False
            self.counters, self.room = <u32*>grown, 2 * self.room + 65536
        memset(self.counters + self.used, 0, 256 * sizeof(u32))
        self.rows[pair] = self.used
        self.used += ROW
        return True


cdef size_t spell(const Piece* piece, u8* out) noexcept nogil:
    """Write the piece between newlines, with `s` and `k` for exotic letters. Returns its size."""
    cdef const u8* text = piece.start
    cdef size_t i = 0, size = piece.size
    cdef int exotic
    if piece.exotic:
        size = 0
        while i < piece.size:
            exotic = exotic_size(text + i, text + piece.size)
            out[size] = text[i] if not exotic else c's' if exotic == 2 else c'k'
            size += 1
            i += max(exotic, 1)
    else:
        memcpy(out, text, size)
    out[-1] = out[size] = out[size + 1] = NEWLINE
    return size


cdef size_t find_trigrams(
    const u8* text, size_t size, u32* recent, u32 stamp, u32* out
) noexcept nogil:
    """Write a piece's trigrams with nearly all repeats dropped; `merge` drops the rest."""
    cdef u32[PIECE + OVERLAP] trigrams
    cdef size_t i, done = 0, found = 0
    cdef u32 trigram, slot
    cdef u8 first, second, third
    if uses_avx512:
        found = wide_trigrams(text, size, recent, RECENT_BITS, stamp, out)
        done = size - size % 16
    for i in range(done, size):
        first, second, third = text[i], text[i + 1], text[i + 2]
        second = <u8>NEWLINE if first == NEWLINE else second
        third = <u8>NEWLINE if second == NEWLINE else third
        trigrams[i] = stamp | <u32>first << 16 | <u32>second << 8 | third
    for i in range(done, size):
        trigram = trigrams[i]
        slot = <u32>(trigram * 0x9E3779B1U) >> (32 - RECENT_BITS)
        out[found] = trigram
        found += recent[slot] != trigram
        recent[slot] = trigram
    return found


@cython.final
cdef class Run:
    """The postings of a stretch of content, sorted by trigram, and its marks."""

    cdef bytes content
    cdef bytearray pieces
    cdef size_t piece_count, size
    cdef readonly size_t first_block
    cdef readonly bytearray marks
    cdef Arena arena
    cdef Entry* entries  # keys are bare trigrams, starts count postings
    cdef size_t entry_count
    cdef u16* blocks

    def __init__(self, bytes content, size_t first_block):
        self.content, self.first_block = content, first_block
        self.pieces, self.arena = bytearray(), Arena()

    def invert(self, Workbench bench not None):
        cdef Piece* pieces = <Piece*><char*>self.pieces
        cdef size_t blocks = self.first_block % 64 + pieces[self.piece_count - 1].block + 1
        self.marks = bytearray(8 * MARKS * words_for(blocks))
        cdef u64* marks = <u64*><char*>self.marks
        cdef bint done
        with nogil:
            done = bench.prepare(self.size) and self.count(bench, pieces, marks)
        if not done:
            raise MemoryError
        self.content = self.pieces = None

    cdef bint count(self, Workbench bench, Piece* pieces, u64* marks) noexcept nogil:
        cdef u8[1 + PIECE + OVERLAP + 2] room
        cdef u8* text = &room[1]
        cdef size_t index, i, size, block, distinct = 0
        cdef u32* cells = bench.cells
        cdef u32 pair, cell
        for index in range(self.piece_count):
            # The top byte tells pieces apart, so the table is cleared only when it wraps.
            if index % 255 == 0:
                memset(bench.recent, 0, sizeof(bench.recent))
            size, block = spell(pieces + index, text), self.first_block + pieces[index].block
            mark_text(text, size, block, marks + (block // 64 - self.first_block // 64) * MARKS)
            pieces[index].found = find_trigrams(
                text, size if pieces[index].closes else size - 2, bench.recent,
                <u32>(index % 255 + 1) << 24, cells,
            )
            for i in range(pieces[index].found):
                pair = (cells[i] >> 8) & 0xFFFF
                if not bench.rows[pair] and not bench.add_row(pair):
                    return False
                cells[i] = cell = bench.rows[pair] + (cells[i] & 0xFF)
                distinct += bench.counters[cell] == 0
                bench.counters[cell] += 1
            cells += pieces[index].found
        self.entries = <Entry*>self.arena.take((distinct + 1) * sizeof(Entry))
        self.blocks = <u16*>self.arena.take((cells - bench.cells) * sizeof(u16))
        if not self.entries or not self.blocks:
            return False
        self.place(bench, pieces)
        return True

    cdef void place(self, Workbench bench, const Piece* pieces) noexcept nogil:
        cdef u32* counters
        cdef const u32* cells = bench.cells
        cdef u16* blocks = self.blocks
        cdef u32 pair, third, count, total = 0
        cdef size_t index, i
        cdef u16 block
        for pair in range(PAIRS):
            if bench.rows[pair]:
                counters = bench.counters + bench.rows[pair]
                for third in range(256):
                    count = counters[third]
                    if count:
                        self.entries[self.entry_count] = Entry(pair << 8 | third, total)
                        self.entry_count += 1
                        counters[third] = total
                        total += count
        self.entries[self.entry_count] = Entry(NONE, total)
        counters = bench.counters
        for index in range(self.piece_count):
            block = pieces[index].block
            for i in range(pieces[index].found):
                blocks[counters[cells[i]]] = block
                counters[cells[i]] += 1
            cells += pieces[index].found


cdef struct Source:
    const Entry* entry
    const u16* blocks
    u32 first_block


cdef const Entry* first_from(Run run, u32 trigram) noexcept:
    cdef size_t middle, low = 0, high = run.entry_count
    while low < high:
        middle = (low + high) // 2
        if run.entries[middle].key < trigram:
            low = middle + 1
        else:
            high = middle
    return run.entries + low


cdef u8* write_gaps(const Source* source, u8* out, u32* previous) noexcept nogil:
    cdef u32 i, block, gap, last = previous[0]
    for i in range(source.entry.start, source.entry[1].start):
        block = source.first_block + source.blocks[i]
        if block != last:
            gap, last = block - last - 1, block
            while gap >= 128:
                out[0] = <u8>gap | 128
                out += 1
                gap >>= 7
            out[0] = gap
            out += 1
    previous[0] = last
    return out


cdef void write_bits(const Source* source, u8* out) noexcept nogil:
    cdef u32 i, block, first = source.first_block
    cdef const u16* blocks = source.blocks
    for i in range(source.entry.start, source.entry[1].start):
        block = first + blocks[i]
        out[block >> 3] |= 1 << (block & 7)


def merge(list runs, size_t block_count, u32 low, u32 high):
    """The entries and postings of the trigrams from `low` up to `high`."""
    cdef Arena arena = Arena()
    cdef size_t i, total, count = len(runs), entry_count = 0, most_entries = 0, most_postings = 0
    cdef size_t bitmap_size = 8 * words_for(block_count)
    cdef Source* sources = <Source*>arena.need(count * sizeof(Source))
    cdef const Entry* end
    cdef Run run
    cdef u32 trigram, previous, density
    for i, run in enumerate(runs):
        sources[i] = Source(first_from(run, low), run.blocks, run.first_block)
        end = first_from(run, high)
        most_entries += end - sources[i].entry
        most_postings += end.start - sources[i].entry.start
    cdef Entry* entries = <Entry*>arena.need(most_entries * sizeof(Entry))
    cdef u8* postings = <u8*>arena.need(most_postings * 5)
    cdef u8* out = postings
    with nogil:
        while True:
            trigram, total, previous = high, 0, NONE
            for i in range(count):
                trigram = min(trigram, sources[i].entry.key)
            if trigram == high:
                break
            for i in range(count):
                if sources[i].entry.key == trigram:
                    total += sources[i].entry[1].start - sources[i].entry.start
            # A bitmap is chosen a little before it is the smaller, being much faster to read.
            density = 0
            if 4 * total >= 3 * bitmap_size:
                density = min(1 + 255 * total // block_count, 255)
            if trigram != NO_TRIGRAM:
                entries[entry_count] = Entry(trigram << 8 | density, out - postings)
                entry_count += 1
            for i in range(count):
                if sources[i].entry.key == trigram:
                    if trigram == NO_TRIGRAM:
                        pass
                    elif density:
                        write_bits(sources + i, out)
                    else:
                        out = write_gaps(sources + i, out, &previous)
                    sources[i].entry += 1
            if density and trigram != NO_TRIGRAM:
                out += bitmap_size
    return (<char*>entries)[:entry_count * sizeof(Entry)], postings[:out - postings]


def write_postings(sealer, parts):
    """Write what `merge` returned, in order, as the postings and entries sections."""
    cdef bytearray entries = bytearray()
    cdef size_t i, done
    cdef u64 written = 0
    for some_entries, postings in parts:
        done = len(entries) // sizeof(Entry)
        entries += some_entries
        for i in range(done, len(entries) // sizeof(Entry)):
            (<Entry*><char*>entries)[i].start += written
        sealer.write(postings)
        written += len(postings)
    if written >= NONE:
        raise ValueError("the postings of a segment must be smaller than 4 GB")
    cdef Entry closing = Entry(NONE, written)
    sealer.end_section()
    sealer.end_section(bytes(entries) + (<char*>&closing)[:sizeof(Entry)])
