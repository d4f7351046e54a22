from trigram.arena cimport Arena
from trigram.machine cimport ByteSet, u8, u32, u64
from trigram.marks cimport Marks
from trigram.stop cimport Watch
from trigram.texts cimport Texts

# Three neighbouring sets of a factor.
cdef struct Window:
    ByteSet sets[3]

cdef enum Mesh:
    FACTOR, ALL_OF, ANY_OF

cdef struct Sieve:
    Mesh kind
    Sieve* parts
    u32* trigrams    # those of the narrow windows, such as one trigram in each of its cases
    u8* ends         # where each narrow window's trigrams end
    Window* windows  # the wide ones
    Marks marks
    Marks edges      # the further marks of a whole word
    size_t part_count, trigram_count, narrow_count, window_count

cdef int build_sieve(Sieve* sieve, plan, Arena arena) except -1
cdef size_t sift_words(
    Watch* watch, const Sieve* sieve, const Texts* texts, const u64* blocks, u64* words
) noexcept nogil
cdef size_t sift(
    Watch* watch, const Sieve* sieve, const Texts* texts, bint whole_texts, u64* blocks
) noexcept nogil
