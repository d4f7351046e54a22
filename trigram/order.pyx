"""Ranks matches, folds copies, and picks the files that could still reach the page."""

from libc.string cimport memcmp, memset

from trigram.judge cimport rank_of
from trigram.machine cimport count_bits, has_bit, i64, lowest_bit, u8
from trigram.scope cimport File
from trigram.sealed cimport sound
from trigram.texts cimport KEY_SIZE, Texts, hash_key

cdef enum:
    FEW = 32  # at most one file in this many


cdef void sink(Match* heap, size_t size, size_t at) noexcept nogil:
    cdef Match sinking = heap[at]
    cdef size_t child = 2 * at + 1
    while child < size:
        child += child + 1 < size and heap[child + 1].rank > heap[child].rank
        if heap[child].rank < sinking.rank:
            break
        heap[at] = heap[child]
        at, child = child, 2 * child + 1
    heap[at] = sinking


cdef const u8* key_of(Watch* watch, const Files* files, const Match* match) noexcept nogil:
    cdef const File* file = files.files + match.file
    cdef const Texts* texts = files.segments[file.segment].texts
    cdef const u8* key = texts.keys + <size_t>file.text * KEY_SIZE
    return key if sound(watch, texts.pages, key, KEY_SIZE) else NULL


cdef u32* hit_slot(
    Watch* watch, const Files* files, const Ranking* ranking, const Match* match
) noexcept nogil:
    """Where the hit that a match folds into is, or would be. NULL if it never folds."""
    if not ranking.slots or not match.lines:
        return NULL
    cdef const u8* key = key_of(watch, files, match)
    cdef const u8* other
    cdef const Match* hit
    if not key:
        return NULL
    cdef size_t slot = hash_key(key) * <u64>ranking.slot_count >> 32
    while ranking.slots[slot]:
        hit = ranking.matches + ranking.hits[ranking.slots[slot] - 1]
        if hit.shown == match.shown and hit.lines == match.lines:
            other = key_of(watch, files, hit)
            if other != NULL and not memcmp(key, other, KEY_SIZE):
                break
        slot = slot + 1 if slot + 1 < ranking.slot_count else 0
    return ranking.slots + slot


cdef void rank(Watch* watch, const Files* files, Ranking* ranking, size_t wanted) noexcept nogil:
    """Heapsort, stopped as soon as `wanted` hits are known."""
    cdef Match* heap = ranking.matches
    cdef size_t at, size = ranking.count
    cdef u32* slot
    if ranking.slots:
        memset(ranking.slots, 0, ranking.slot_count * sizeof(u32))
    for at in range(size // 2, 0, -1):
        sink(heap, size, at - 1)
    ranking.hit_count = 0
    while size and ranking.hit_count < wanted:
        size -= 1
        heap[0], heap[size] = heap[size], heap[0]
        sink(heap, size, 0)
        slot = hit_slot(watch, files, ranking, heap + size)
        if not slot or not slot[0]:
            ranking.hits[ranking.hit_count] = size
            ranking.hit_count += 1
            if slot:
                slot[0] = ranking.hit_count
    ranking.ranked = ranking.count - size


cdef void replace_least(u64* heap, size_t size, u64 value) noexcept nogil:
    cdef size_t at = 0, child = 1
    while child < size:
        child += child + 1 < size and heap[child + 1] < heap[child]
        if heap[child] >= value:
            break
        heap[at] = heap[child]
        at, child = child, 2 * child + 1
    heap[at] = value


cdef inline void consider(
    const Files* files, const Query* query, size_t file, u64* best, size_t most
) noexcept nogil:
    cdef i64 score = files.scores[file]
    cdef size_t i
    for i in range(query.prospect_count):
        score += query.prospects[i].points * has_bit(query.prospects[i].files, file)
    if rank_of(score, file) > best[0]:
        replace_least(best, most, rank_of(score, file))


cdef void most_promising(
    const Files* files, const Query* query, const u64* waiting, u64 floor, u64* best, size_t most,
    u64* lifted,
) noexcept nogil:
    """Fill `best` with the highest ranks above `floor` that waiting files could have.

    It has `most` places, the first for the lowest. Those left over hold `floor`. `lifted` is room
    for a bitmap: of the files that are looked at one by one, being few or having points that few
    have. The others are taken best first, until none could enter.
    """
    cdef size_t word, file, i
    cdef u64 rest
    cdef i64 common = 0
    cdef bint many = count_bits(waiting, files.words) * FEW > files.count
    for i in range(most):
        best[i] = floor
    memset(lifted, 0 if many else 0xFF, 8 * files.words)
    for i in range(query.prospect_count if many else 0):
        if count_bits(query.prospects[i].files, files.words) * FEW > files.count:
            common += query.prospects[i].points
        else:
            for word in range(files.words):
                lifted[word] |= query.prospects[i].files[word]
    for word in range(files.words):
        rest = waiting[word] & lifted[word]
        while rest:
            consider(files, query, 64 * word + lowest_bit(rest), best, most)
            rest &= rest - 1
    for i in range(files.count if many else 0):
        file = files.best_first[i]
        if rank_of(files.scores[file] + common, file) <= best[0]:
            break
        if has_bit(waiting, file) and not has_bit(lifted, file):
            consider(files, query, file, best, most)
