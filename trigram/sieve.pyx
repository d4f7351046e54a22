"""Turns a plan into the blocks of a segment that may match.

Every mark and posting list only removes blocks, so any may be skipped. Marks need no lookup, and
come first. Lists are applied rarest first, for as long as reading one costs less than scanning the
blocks that it is likely to remove.
"""

from libc.stdlib cimport free, malloc
from libc.string cimport memcmp, memcpy, memset

from trigram.machine cimport *
from trigram.marks cimport ZONE_WORDS, mark_of, marks_of
from trigram.needles cimport frequency
from trigram.sealed cimport damaged, sound
from trigram.stop cimport OUT_OF_MEMORY, RUNNING, fail, spend
from trigram.texts cimport Entry, Text, text_of


class AllOf(tuple):
    """Plans that must all hold. With none, every block."""


class AnyOf(tuple):
    """Plans of which one must hold."""


Plan = bytes | AllOf | AnyOf

cdef enum:
    # Costs, in the time that it takes to decode one byte of a list.
    LOOKUP_COST = 100
    BYTES_PER_COST = 8  # scanned in that time
    NARROW = 8          # trigrams in a window: enough for three letters in any case
    MOST_NARROW = 24    # windows of one factor
    MOST_TRIGRAMS = 48  # in all of those
    MOST_WINDOWS = 6
    MOST_PAIRS = 1024   # of first and second bytes, in a window

# Whether to apply every list, whatever it costs. Tests need this to reach them on tiny texts.
cdef bint thorough = False

cdef struct Sifting:
    Watch* watch
    const Texts* texts
    bint whole_texts
    size_t words
    size_t block_cost
    u64* spare

# The lists of a narrow window. A block must be in one of them.
cdef struct Choice:
    const Entry** entries
    size_t count, length, cost


def be_thorough(bint value):
    global thorough
    thorough = value


cdef inline size_t width(const ByteSet* allowed) noexcept nogil:
    return count_bits(allowed.words, 4)


cdef void add_narrow(Sieve* sieve, const ByteSet* sets) noexcept:
    cdef size_t second, third, first = next_bit(sets[0].words, 0, 256)
    while first < 256:
        second = next_bit(sets[1].words, 0, 256)
        while second < 256:
            third = next_bit(sets[2].words, 0, 256)
            while third < 256:
                sieve.trigrams[sieve.trigram_count] = first << 16 | second << 8 | third
                sieve.trigram_count += 1
                third = next_bit(sets[2].words, third + 1, 256)
            second = next_bit(sets[1].words, second + 1, 256)
        first = next_bit(sets[0].words, first + 1, 256)
    sieve.ends[sieve.narrow_count] = sieve.trigram_count
    sieve.narrow_count += 1


cdef int add_windows(Sieve* sieve, bytes factor, Arena arena) except -1:
    """Choose the windows that are likely to be rarest."""
    cdef size_t i, pairs, trigrams, size = len(factor) // sizeof(ByteSet)
    cdef ByteSet* sets = <ByteSet*>arena.need((size + 2) * sizeof(ByteSet))
    memset(sets + size, 0xFF, 2 * sizeof(ByteSet))
    memcpy(sets, <char*>factor, len(factor))
    marks_of(sets, size, &sieve.marks, &sieve.edges)
    sieve.trigrams = <u32*>arena.need(MOST_TRIGRAMS * sizeof(u32))
    sieve.ends = <u8*>arena.need(MOST_NARROW)
    cdef list shares = [frequency(sets + i) for i in range(size + 2)]
    cdef dict wide = {}  # in order
    for _, i in sorted([
        (shares[i] * shares[i + 1] * shares[i + 2], i) for i in range(max(size, 3) - 2)
    ]):
        pairs = width(sets + i) * width(sets + i + 1)
        trigrams = pairs * width(sets + i + 2)
        if trigrams <= NARROW:
            if sieve.narrow_count < MOST_NARROW and sieve.trigram_count + trigrams <= MOST_TRIGRAMS:
                add_narrow(sieve, sets + i)
        elif (pairs <= MOST_PAIRS or size == 1) and len(wide) < MOST_WINDOWS:
            wide[(<char*>(sets + i))[:sizeof(Window)]] = None
    if wide:
        chosen = b"".join(wide)
        sieve.windows = <Window*>memcpy(arena.need(len(chosen)), <char*>chosen, len(chosen))
        sieve.window_count = len(wide)
    return 0


cdef int build_sieve(Sieve* sieve, plan, Arena arena) except -1:
    if isinstance(plan, bytes):
        sieve.kind = FACTOR
        return add_windows(sieve, plan, arena)
    sieve.kind = ANY_OF if isinstance(plan, AnyOf) else ALL_OF
    sieve.parts = <Sieve*>arena.need(len(plan) * sizeof(Sieve))
    for part in plan:
        build_sieve(sieve.parts + sieve.part_count, part, arena)
        sieve.part_count += 1
    return 0


cdef const Entry* entry_at(Sifting* s, size_t index) noexcept nogil:
    """NULL at the end. The entry after it can be read too."""
    cdef const Entry* entry = s.texts.entries + index
    if index < s.texts.entry_count and sound(s.watch, s.texts.pages, entry, 2 * sizeof(Entry)):
        if entry.start < entry[1].start <= s.texts.postings_size:
            return entry
        damaged(s.watch, s.texts.pages)
    return NULL


cdef void seek(Sifting* s, const u32* trigrams, size_t count, size_t* places) noexcept nogil:
    """Find the first entry at or after each trigram.

    The searches advance in step, so that they wait for memory together.
    """
    cdef const Entry* entry
    cdef size_t i, half, size = s.texts.entry_count + 1
    memset(places, 0, count * sizeof(size_t))
    while size > 1:
        half = size >> 1
        for i in range(count):
            entry = s.texts.entries + places[i] + half - 1
            if not sound(s.watch, s.texts.pages, entry, sizeof(Entry)):
                return
            places[i] += half * (entry.key >> 8 < trigrams[i])
        size -= half


cdef inline size_t length_of(Sifting* s, const Entry* entry) noexcept nogil:
    """About how many blocks hold the trigram."""
    if entry.key & 255:
        return (entry.key & 255) * s.texts.block_count // 255
    return entry[1].start - entry.start


cdef inline size_t cost_of(Sifting* s, const Entry* entry) noexcept nogil:
    return LOOKUP_COST + (s.words if entry.key & 255 else entry[1].start - entry.start)


cdef const u8* postings_of(Sifting* s, const Entry* entry) noexcept nogil:
    cdef size_t size = entry[1].start - entry.start
    cdef const u8* start = s.texts.postings + entry.start
    if not spend(s.watch, 8 * size + 256) or not sound(s.watch, s.texts.pages, start, size):
        return NULL
    if size != 8 * s.words if entry.key & 255 else start[size - 1] > 127:
        damaged(s.watch, s.texts.pages)
        return NULL
    return start


cdef void add_blocks(Sifting* s, const Entry* entry, u64* blocks) noexcept nogil:
    cdef const u8* at = postings_of(s, entry)
    cdef size_t i, shift, block = 0, block_count = s.texts.block_count
    if not at:
        return
    if entry.key & 255:
        for i in range(s.words):
            blocks[i] |= load64(at + 8 * i)
        return
    cdef const u8* end = at + (entry[1].start - entry.start)
    while at < end:
        block += at[0] & 127
        shift = 0
        while at[0] > 127:
            at += 1
            shift += 7
            block += <size_t>(at[0] & 127) << (shift & 31)
        at += 1
        if block >= block_count:
            damaged(s.watch, s.texts.pages)
            return
        set_bit(blocks, block)
        block += 1


cdef size_t intersect(u64* blocks, const void* other, size_t words) noexcept nogil:
    cdef size_t i, count = 0
    for i in range(words):
        blocks[i] &= load64(<const u8*>other + 8 * i)
        count += popcount(blocks[i])
    return count


cdef size_t keep_blocks(Sifting* s, const Choice* choice, u64* blocks) noexcept nogil:
    cdef const u8* bitmap = <u8*>s.spare
    cdef size_t i
    if choice.count == 1 and choice.entries[0].key & 255:
        bitmap = postings_of(s, choice.entries[0])
    else:
        memset(s.spare, 0, 8 * s.words)
        for i in range(choice.count):
            add_blocks(s, choice.entries[i], s.spare)
    return intersect(blocks, bitmap, s.words) if bitmap else 0


cdef inline const u64* marked(const Texts* texts, u32 gram, size_t zone) noexcept nogil:
    cdef size_t mark = mark_of(gram, zone) & (texts.mark_count - 1)
    return texts.marks + mark * words_for(texts.block_count) + zone * ZONE_WORDS


cdef size_t by_marks(
    Watch* watch, const Texts* texts, const Marks* marks, u64* blocks
) noexcept nogil:
    cdef size_t i, zone, word, size, words = words_for(texts.block_count)
    cdef const u64* bitmap
    cdef u64* part
    cdef u64 left = words
    for i in range(marks.count):
        if not (left and spend(watch, words)):
            return 0
        left = 0
        for zone in range((words + ZONE_WORDS - 1) // ZONE_WORDS):
            prefetch(marked(texts, marks.grams[min(i + 1, marks.count - 1)], zone))
            bitmap, part = marked(texts, marks.grams[i], zone), blocks + zone * ZONE_WORDS
            size = min(words - zone * ZONE_WORDS, <size_t>ZONE_WORDS)
            if not sound(watch, texts.pages, bitmap, 8 * size):
                return 0
            for word in range(size):
                part[word] &= bitmap[word]
                left |= part[word]
    return count_bits(blocks, words)


cdef size_t by_trigrams(Sifting* s, const Sieve* sieve, u64* blocks, size_t count) noexcept nogil:
    cdef size_t[MOST_TRIGRAMS] places
    cdef const Entry* entries[MOST_TRIGRAMS]
    cdef Choice[MOST_NARROW] choices
    cdef Choice choice
    cdef const Entry* entry
    cdef size_t i, j, left, wasted = 0, start = 0
    seek(s, sieve.trigrams, sieve.trigram_count, places)
    for i in range(sieve.narrow_count):
        choice = Choice(&entries[start], 0, 0, 0)
        for j in range(start, sieve.ends[i]):
            entry = entry_at(s, places[j])
            if entry != NULL and entry.key >> 8 == sieve.trigrams[j]:
                choice.entries[choice.count] = entry
                choice.count += 1
                choice.length += length_of(s, entry)
                choice.cost += cost_of(s, entry)
        if not choice.count:
            return 0
        j, start = i, sieve.ends[i]
        while j and choices[j - 1].length > choice.length:
            choices[j] = choices[j - 1]
            j -= 1
        choices[j] = choice
    for i in range(sieve.narrow_count):
        # Once lists stop paying for themselves, allow a quarter of the scan's cost for more tries.
        if 4 * (wasted + choices[i].cost) > count * s.block_cost and not thorough:
            continue
        left = keep_blocks(s, &choices[i], blocks)
        wasted += choices[i].cost
        wasted -= min(wasted, (count - left) * s.block_cost)
        count = left
    return count


cdef bint visit(Sifting* s, const Window* window, size_t budget, u64* blocks) noexcept nogil:
    """Add the blocks of a window's trigrams. With no `blocks`, only say whether that would pay."""
    cdef const u64* firsts = &window.sets[0].words[0]
    cdef const u64* seconds = &window.sets[1].words[0]
    cdef const Entry* entry
    cdef size_t place = 0, cost = 0, second, first = next_bit(firsts, 0, 256)
    cdef double missed = 1  # the share of blocks in none of the lists, if they were independent
    cdef u32 pair, trigram
    while first < 256:
        second = next_bit(seconds, 0, 256)
        while second < 256:
            pair = first << 8 | second
            entry = entry_at(s, place)
            if entry != NULL and entry.key >> 16 < pair:
                trigram = pair << 8
                seek(s, &trigram, 1, &place)
                entry = entry_at(s, place)
                cost += LOOKUP_COST
            while entry != NULL and entry.key >> 16 == pair:
                if has_bit(window.sets[2].words, entry.key >> 8 & 255):
                    if blocks:
                        add_blocks(s, entry, blocks)
                    cost += cost_of(s, entry)
                    missed *= max(0.0, 1 - length_of(s, entry) / <double>s.texts.block_count)
                place += 1
                entry = entry_at(s, place)
            if not blocks and (cost > budget or missed < 0.01):
                return False
            second = next_bit(seconds, second + 1, 256)
        first = next_bit(firsts, first + 1, 256)
    return spend(s.watch, cost)


cdef size_t by_factor(Sifting* s, const Sieve* sieve, u64* blocks, size_t count) noexcept nogil:
    cdef size_t i
    count = by_marks(s.watch, s.texts, &sieve.marks, blocks)
    if count * s.block_cost > LOOKUP_COST * sieve.trigram_count or (count and thorough):
        count = by_trigrams(s, sieve, blocks, count)
    for i in range(sieve.window_count):
        if count and (thorough or visit(s, sieve.windows + i, count * s.block_cost // 8, NULL)):
            memset(s.spare, 0, 8 * s.words)
            visit(s, sieve.windows + i, 0, s.spare)
            count = intersect(blocks, s.spare, s.words)
    return count


cdef void widen(Sifting* s, u64* blocks) noexcept nogil:
    """Add every block of each text that has one."""
    cdef size_t end = s.texts.block_count, block = next_bit(blocks, 0, end)
    cdef const Text* text
    while block < end and spend(s.watch, 256):
        text = text_of(s.watch, s.texts, block)
        if not text:
            return
        for block in range(text.first_block, text[1].first_block):
            set_bit(blocks, block)
        block = next_bit(blocks, text[1].first_block, end)


cdef size_t narrow(Sifting* s, const Sieve* sieve, u64* blocks, size_t count) noexcept nogil:
    """Remove blocks and return how many are left. At zero, the bitmap means nothing."""
    cdef size_t i, word
    if not count or not spend(s.watch, 4096):
        return 0
    if sieve.kind == FACTOR:
        count = by_factor(s, sieve, blocks, count)
        if count and s.whole_texts:  # the other factors may lie in other blocks
            widen(s, blocks)
            count = count_bits(blocks, s.words)
        return count
    if sieve.kind == ALL_OF:
        for i in range(sieve.part_count):
            count = narrow(s, sieve.parts + i, blocks, count)
        return count
    cdef u64* given = <u64*>malloc(16 * s.words)
    if not given:
        return fail(s.watch, OUT_OF_MEMORY)
    cdef u64* branch = given + s.words
    memcpy(given, blocks, 8 * s.words)
    memset(blocks, 0, 8 * s.words)
    for i in range(sieve.part_count):
        memcpy(branch, given, 8 * s.words)
        if narrow(s, sieve.parts + i, branch, count):
            for word in range(s.words):
                blocks[word] |= branch[word]
    free(given)
    return count_bits(blocks, s.words)


cdef size_t sift_words(
    Watch* watch, const Sieve* sieve, const Texts* texts, const u64* blocks, u64* words
) noexcept nogil:
    """Fill `words` with those `blocks` in which a literal may stand alone, and count them."""
    memcpy(words, blocks, 8 * words_for(texts.block_count))
    return by_marks(watch, texts, &sieve.edges, words)


cdef size_t sift(
    Watch* watch, const Sieve* sieve, const Texts* texts, bint whole_texts, u64* blocks
) noexcept nogil:
    """Fill `blocks` with those that may match, and count them."""
    cdef Sifting s = Sifting(watch, texts, whole_texts, words_for(texts.block_count), 0, NULL)
    cdef size_t count = texts.block_count
    if not count:
        return 0
    s.block_cost = LOOKUP_COST + texts.content_size // count // BYTES_PER_COST
    s.spare = <u64*>malloc(8 * s.words)
    if not s.spare:
        return fail(watch, OUT_OF_MEMORY)
    fill_bits(blocks, count)
    count = narrow(&s, sieve, blocks, count)
    free(s.spare)
    if not count or watch.state != RUNNING:
        memset(blocks, 0, 8 * s.words)
        return 0
    return count
