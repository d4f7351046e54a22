from trigram.arena cimport Arena
from trigram.cursor cimport Cursor
from trigram.machine cimport u32, u64
from trigram.matcher cimport Compiled
from trigram.scope cimport Scope

cdef enum:
    MOST_LEAVES = 64  # so that a set of them is one word

# An AND narrows by its parts in this order: the cheap and the selective first.
cdef enum Kind:
    LISTED, LAYERS, CONTENT, PATH, AND, OR, NOT

cdef struct Node:
    Kind kind
    Node* parts
    size_t part_count
    u64* files     # those for which it may hold, among those that reach it
    bint certain   # it holds for exactly those
    bint credited  # not under a NOT
    int bonus
    u64* named     # PATH: the files that earn the bonus; CONTENT: those that may
    u64* layers    # LAYERS
    u32* lines     # LISTED: what each file adds to its count; may be NULL
    u64* blocks    # CONTENT: those that may match
    size_t block_count  # CONTENT: of those
    int leaf       # CONTENT: its cursor
    const Compiled* compiled

# Points that some files may earn.
cdef struct Prospect:
    const u64* files
    int points

cdef struct Query:
    Node root
    Node* leaves[MOST_LEAVES]
    size_t leaf_count
    u64 shown  # leaves whose lines are counted and returned
    Prospect* prospects
    size_t prospect_count
    int* boosts  # for each file; may be NULL


cdef class Tree:
    cdef Query query
    cdef Scope scope
    cdef Arena arena
    cdef list patterns, lent

    cdef Cursor* new_cursors(self) except NULL
