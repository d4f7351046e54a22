from trigram.arena cimport Arena
from trigram.dfa cimport Dfa
from trigram.machine cimport u8
from trigram.needles cimport Needles
from trigram.sieve cimport Sieve
from trigram.stop cimport Watch

cdef struct Compiled:
    Needles needles
    Needles word      # a literal word between two other bytes; empty for other patterns
    Needles core      # a stretch that no exotic character can stand in, if one is known
    Sieve sieve
    bint settles      # a line matches exactly when it holds a needle
    bint measures     # and the needle is the match
    bint spans_lines  # only whole texts can be judged
    void* program

# One thread's use of a pattern.
cdef struct Matcher:
    size_t ahead  # from the lines being read to those that will be read next
    const Compiled* compiled
    Dfa* automata[2]  # forward and backward, made when first needed

cdef struct Stretch:
    const u8* start
    const u8* end


cdef class Program:
    cdef Compiled compiled
    cdef Arena arena
    cdef object make_automaton
    cdef dict automata
    cdef readonly object plan
    cdef readonly tuple needles


cdef Matcher new_matcher(const Compiled* compiled) noexcept nogil
cdef void release(Matcher* matcher) noexcept nogil
cdef const u8* find_line(
    Watch* watch, Matcher* matcher, const u8* at, const u8* end, bint exotic
) noexcept nogil
cdef bint find_match(
    Watch* watch, Matcher* matcher, Stretch text, const u8* at, bint exotic, Stretch* match
) noexcept nogil
cdef bint matches(Watch* watch, Matcher* matcher, const u8* start, const u8* end) noexcept nogil
