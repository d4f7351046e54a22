"""Finds the files that may match a query, without reading any content.

Each node is given the files that can still reach it and keeps those for which it may hold.
Filters and paths are settled here. Content is only narrowed to blocks.
"""

from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from trigram.machine cimport *
from trigram.matcher cimport Matcher, Stretch, find_line, matches, new_matcher, release
from trigram.scope cimport ScopedLayer, ScopedSegment, ScopedTable, path_of
from trigram.sealed cimport damaged, sound
from trigram.sieve cimport sift, sift_words
from trigram.stop cimport OUT_OF_MEMORY, fail, spend
from trigram.texts cimport Block, Texts, block_at, read_lines
from trigram.tree cimport AND, CONTENT, LAYERS, LISTED, NOT, OR, PATH

cdef enum:
    # Paths are tested one by one if they are fewer than one in this many of the scope's.
    SPARSE = 256
    # A hurried search traces blocks to their files if there is at most one for this many files.
    FEW = 4


cdef size_t prune(
    Watch* watch, const Files* files, Node* node, const u64* given, bint hurried
) noexcept nogil:
    """Fill `node.files` and count them. A `hurried` search expects to look at only a few."""
    cdef size_t i, word, count = count_bits(given, files.words)
    cdef u64* kept = node.files
    if not count or not spend(watch, 8 * files.words):
        memset(kept, 0, 8 * files.words)
        return 0
    if node.kind == LISTED:
        for word in range(files.words):
            kept[word] &= given[word]
    elif node.kind == LAYERS:
        by_layers(files, node, given)
    elif node.kind == CONTENT:
        by_content(watch, files, node, given, count, hurried)
    elif node.kind == PATH:
        by_path(watch, files, node, given, count * SPARSE < files.count)
    elif node.kind == AND:
        for i in range(node.part_count):
            prune(watch, files, node.parts + i, given, hurried)
            given = node.parts[i].files
        memcpy(kept, given, 8 * files.words)
    elif node.kind == OR:
        for i in range(node.part_count):
            prune(watch, files, node.parts + i, given, hurried)
            for word in range(files.words):
                kept[word] |= node.parts[i].files[word]
    else:
        prune(watch, files, node.parts, given, hurried)
        for word in range(files.words):
            kept[word] = given[word] & ~node.parts.files[word] if node.certain else given[word]
    return count_bits(kept, files.words)


cdef void by_layers(const Files* files, Node* node, const u64* given) noexcept nogil:
    cdef size_t file, layer = next_bit(node.layers, 0, files.layer_count)
    cdef const ScopedLayer* scoped
    while layer < files.layer_count:
        scoped = files.layers + layer
        file = next_bit(given, scoped.first_file, scoped.end_file)
        while file < scoped.end_file:
            if files.files[file].layer == layer:
                set_bit(node.files, file)
            file = next_bit(given, file + 1, scoped.end_file)
        layer = next_bit(node.layers, layer + 1, files.layer_count)


cdef void by_content(
    Watch* watch, const Files* files, Node* node, const u64* given, size_t count, bint hurried
) noexcept nogil:
    cdef const ScopedSegment* segment
    cdef size_t i, word_count = 0, most = count // FEW if hurried else 2 * count
    cdef u64* words = NULL  # the blocks in which a literal may earn its bonus
    if hurried and node.named != NULL and node.compiled.sieve.edges.count:
        words = <u64*>malloc(8 * files.block_words)
    for i in range(files.segment_count):
        segment = files.segments + i
        node.block_count += sift(
            watch, &node.compiled.sieve, segment.texts, node.compiled.spans_lines,
            node.blocks + segment.first_word,
        )
        if words:
            word_count += sift_words(
                watch, &node.compiled.sieve, segment.texts, node.blocks + segment.first_word,
                words + segment.first_word,
            )
    # With plenty of whole words, the other files will hardly be needed.
    trace(
        watch, files, node.blocks, node.block_count, 0 if word_count > most // 8 else most, given,
        node.files,
    )
    if words:
        trace(watch, files, words, word_count, most, node.files, node.named)
        free(words)
    elif node.named:
        memcpy(node.named, node.files, 8 * files.words)


cdef void trace(
    Watch* watch, const Files* files, const u64* blocks, size_t count, size_t most,
    const u64* given, u64* found,
) noexcept nogil:
    """Find the files of some blocks. Past `most`, each file had better look up its own later."""
    cdef size_t i, file
    cdef u64 rest
    if count > most:
        memcpy(found, given, 8 * files.words)
    elif count and spend(watch, 16 * count):
        for i in range(files.segment_count):
            trace_segment(watch, files.segments + i, blocks + files.segments[i].first_word, found)
        for i in range(files.words):
            rest = found[i] & files.twinned[i]
            while rest:  # a text's last file was found, and the others come before it
                file = files.files[64 * i + lowest_bit(rest)].twin
                while not has_bit(found, file):
                    set_bit(found, file)
                    file = files.files[file].twin
                rest &= rest - 1
        for i in range(files.words):
            found[i] &= given[i]


cdef void trace_segment(
    Watch* watch, const ScopedSegment* segment, const u64* blocks, u64* found
) noexcept nogil:
    """No step depends on the last, so the processor waits for many records at once."""
    cdef const Texts* texts = segment.texts
    cdef const Block* block
    cdef size_t word
    cdef u64 rest
    for word in range(words_for(texts.block_count)):
        rest = blocks[word]
        while rest:
            block = texts.blocks + 64 * word + lowest_bit(rest)
            if not sound(watch, texts.pages, block, sizeof(Block)):
                return
            if block.text >> 1 >= texts.text_count:
                damaged(watch, texts.pages)
                return
            if segment.files[block.text >> 1]:
                set_bit(found, segment.files[block.text >> 1] - 1)
            rest &= rest - 1


cdef bint name_matches(Watch* watch, Matcher* matcher, Stretch path) noexcept nogil:
    return matches(watch, matcher, after_last(c'/', path.start, path.end), path.end)


cdef void by_path(
    Watch* watch, const Files* files, Node* node, const u64* given, bint sparse
) noexcept nogil:
    cdef Matcher matcher = new_matcher(node.compiled)
    cdef Stretch path
    cdef size_t i
    if sparse or node.compiled.spans_lines:
        i = next_bit(given, 0, files.count)
        while i < files.count and spend(watch, 256):
            path = path_of(watch, files, i)
            if path.start != NULL and matches(watch, &matcher, path.start, path.end):
                set_bit(node.files, i)
                if node.named != NULL and name_matches(watch, &matcher, path):
                    set_bit(node.named, i)
            i = next_bit(given, i + 1, files.count)
    else:
        for i in range(files.table_count):
            search_paths(watch, &matcher, files, files.tables + i, node, given)
    release(&matcher)


cdef void search_paths(
    Watch* watch, Matcher* matcher, const Files* files, const ScopedTable* table, Node* node,
    const u64* given,
) noexcept nogil:
    """Search a table's paths as one text, where a line's number is the path's."""
    cdef const Texts* paths = table.rows.paths
    cdef u64* blocks = <u64*>malloc(8 * words_for(paths.block_count) + 8)
    cdef const Block* block
    cdef const u8* at
    cdef const u8* end
    cdef const u8* hit
    cdef Stretch path
    cdef size_t number, index = paths.block_count
    if not blocks:
        fail(watch, OUT_OF_MEMORY)
    elif sift(watch, &node.compiled.sieve, paths, False, blocks):
        index = next_bit(blocks, 0, paths.block_count)
    while index < paths.block_count and not watch.state:
        block = block_at(watch, paths, index)
        at = read_lines(watch, paths, block.start, block[1].start) if block else NULL
        if not at:
            break
        end, number = paths.content + block[1].start, block.line
        while True:
            hit = find_line(watch, matcher, at, end, block.text & 1)
            if not hit:
                break
            number += count_newlines(at, hit)
            if number >= table.rows.path_count:
                damaged(watch, paths.pages)
                break
            path = Stretch(line_start(at, hit), line_end(hit, end))
            keep_path(watch, matcher, files, table.files[number] - 1, path, node, given)
            at = path.end + 1
            number += 1
        index = next_bit(blocks, index + 1, paths.block_count)
    free(blocks)


cdef void keep_path(
    Watch* watch, Matcher* matcher, const Files* files, u32 file, Stretch path, Node* node,
    const u64* given,
) noexcept nogil:
    """Keep a file and its namesakes."""
    cdef bint named = node.named != NULL and file != NONE and name_matches(watch, matcher, path)
    while file != NONE:
        if has_bit(given, file):
            set_bit(node.files, file)
            if named:
                set_bit(node.named, file)
        file = files.namesakes[file] - 1
