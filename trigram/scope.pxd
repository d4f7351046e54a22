from trigram.arena cimport Arena
from trigram.machine cimport u16, u32, u64
from trigram.matcher cimport Stretch
from trigram.rows cimport Rows, read_path
from trigram.stop cimport Watch
from trigram.texts cimport Texts

cdef struct File:
    u32 layer, row
    u32 segment, text
    u32 twin  # the next file with this text, in a ring
    u32 language
    u16 flags

cdef struct ScopedSegment:
    const Texts* texts
    u32* files         # for each text, the last of its files plus one
    size_t first_word  # of its part of a bitmap over all blocks

cdef struct ScopedTable:
    const Rows* rows
    u32* files      # for each path, the first of its files plus one
    u32* segments   # the scope's number for each of the table's, plus one
    u32* languages  # the scope's number for each

cdef struct ScopedLayer:
    u32 table, place, group
    u32 first_row, end_row
    u32 first_file, end_file  # of its place
    u32* files                # for each row, its file; NONE if it is hidden

cdef struct Files:
    File* files
    # These are apart from the records because they are read for far more files.
    u16* scores
    u32* namesakes   # the next file with this path in this table, plus one
    u32* best_first  # by score, then by number
    u64* twinned     # the files that share their text with an earlier one
    ScopedSegment* segments
    ScopedTable* tables
    ScopedLayer* layers
    size_t count, words, segment_count, table_count, layer_count, group_count, block_words


cdef class Scope:
    cdef Files files
    cdef Arena arena
    cdef list tables, languages
    cdef dict language_numbers, bitmaps

    cdef u32 locate(self, location) except? 0xFFFFFFFE
    cdef const u64* having(self, int flag, language) except NULL


cdef inline Stretch path_of(Watch* watch, const Files* files, size_t file) noexcept nogil:
    cdef const Rows* rows = files.tables[files.layers[files.files[file].layer].table].rows
    return read_path(watch, rows, rows.records[files.files[file].row].path)
