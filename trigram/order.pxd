from trigram.judge cimport Match
from trigram.machine cimport u32, u64
from trigram.scope cimport Files
from trigram.stop cimport Watch
from trigram.tree cimport Query

cdef struct Ranking:
    Match* matches  # the last `ranked` of them are the best, with the very best at the end
    size_t count, ranked
    u32* hits       # the best match of each hit, in order
    size_t hit_count
    u32* slots      # a hash table from key to hit plus one; NULL if nothing is folded
    size_t slot_count

cdef void rank(Watch* watch, const Files* files, Ranking* ranking, size_t wanted) noexcept nogil
cdef u32* hit_slot(
    Watch* watch, const Files* files, const Ranking* ranking, const Match* match
) noexcept nogil
cdef void most_promising(
    const Files* files, const Query* query, const u64* waiting, u64 floor, u64* best, size_t most,
    u64* lifted,
) noexcept nogil
