"""Decides whether one file matches, and counts its lines without building them."""

from trigram.cursor cimport advance, count_rest, next_line, pass_line, rewind
from trigram.machine cimport has_bit, lowest_bit, next_bit, prefetch
from trigram.scope cimport File, ScopedSegment
from trigram.stop cimport spend
from trigram.texts cimport Block, Text, Texts, text_at
from trigram.tree cimport AND, CONTENT, NOT, OR, Node

# What the leaves that made a query true have earned so far.
cdef struct Credit:
    u64 leaves
    int bonus
    u32 lines


cdef bint open_leaf(
    Watch* watch, const Files* files, const Query* query, Cursor* cursors, int leaf, size_t file
) noexcept nogil:
    cdef const ScopedSegment* segment = files.segments + files.files[file].segment
    cdef const u64* blocks = query.leaves[leaf].blocks + segment.first_word
    return rewind(watch, cursors + leaf, segment.texts, files.files[file].text, blocks)


cdef bint open_own(Judge* judge, int leaf, size_t file) noexcept nogil:
    judge.cursors[leaf].seeks_word = judge.query.leaves[leaf].bonus != 0
    judge.unmoved |= <u64>1 << leaf
    return open_leaf(&judge.watch, judge.files, judge.query, judge.cursors, leaf, file)


cdef bint may_hold(Judge* judge, const Node* node, size_t file) noexcept nogil:
    """What the index alone can tell, so that no part of an AND is read if another must fail."""
    cdef const ScopedSegment* segment = judge.files.segments + judge.segment
    cdef const Text* text
    cdef size_t i
    if not has_bit(node.files, file):
        return False
    if node.kind == CONTENT:
        text = text_at(&judge.watch, segment.texts, judge.text)
        return text != NULL and text[1].first_block > next_bit(
            node.blocks + segment.first_word, text.first_block, text[1].first_block
        )
    if node.certain or node.kind == NOT:
        return True
    for i in range(node.part_count):
        if may_hold(judge, node.parts + i, file) == (node.kind == OR):
            return node.kind == OR
    return node.kind == AND


cdef bint holds(Judge* judge, const Node* node, size_t file, Credit* credit) noexcept nogil:
    cdef Credit before = credit[0]
    cdef bint held = False
    cdef u64 leaf
    cdef size_t i
    if not has_bit(node.files, file):
        return False
    if node.kind == CONTENT:
        leaf = <u64>1 << node.leaf
        if not judge.tried & leaf:
            judge.tried |= leaf
            judge.found |= leaf if open_own(judge, node.leaf, file) else 0
        credit.leaves |= judge.found & leaf
        return judge.found & leaf != 0
    if node.kind == NOT:
        return node.certain or not holds(judge, node.parts, file, &before)
    if node.kind == OR:
        for i in range(node.part_count):
            held |= holds(judge, node.parts + i, file, credit)
            if held and not node.credited:
                break
        return held
    if node.kind == AND:
        if judge.query.leaf_count > 1 and not may_hold(judge, node, file):
            return False
        for i in range(node.part_count):
            if not holds(judge, node.parts + i, file, credit):
                credit[0] = before
                return False
        return True
    if node.named != NULL and has_bit(node.named, file):
        credit.bonus += node.bonus
    if node.lines:
        credit.lines += node.lines[file]
    return True


cdef void count(Judge* judge, u64 leaves, size_t file) noexcept nogil:
    """Count the lines of these leaves together, and add up their bonuses."""
    cdef u64 rest = leaves & ~judge.unmoved, shown = leaves & judge.query.shown
    cdef Cursor* cursor
    while rest:
        open_own(judge, lowest_bit(rest), file)
        rest &= rest - 1
    judge.unmoved &= ~leaves
    judge.counted, judge.lines, judge.bonus = leaves, 0, 0
    if shown & (shown - 1):
        while next_line(judge.cursors, shown):
            judge.lines += 1
            pass_line(&judge.watch, judge.cursors, shown, next_line(judge.cursors, shown))
    elif shown:
        judge.lines = count_rest(&judge.watch, judge.cursors + lowest_bit(shown))
    while leaves:
        cursor = judge.cursors + lowest_bit(leaves)
        while cursor.eol and cursor.seeks_word and not cursor.found_word:
            advance(&judge.watch, cursor)
        if cursor.found_word:
            judge.bonus += judge.query.leaves[lowest_bit(leaves)].bonus
        leaves &= leaves - 1


cdef void foresee(const Judge* judge, const Match* matches, size_t count) noexcept nogil:
    """Ask memory for the way to each file's first block, a step at a time for all of them.

    The records are only hints here, and need no check.
    """
    cdef const Block* blocks[LONGEST_SLICE]
    cdef const Texts* texts[LONGEST_SLICE]
    cdef const ScopedSegment* segment
    cdef const File* file
    cdef const Text* text
    cdef size_t i, end, block, found = 0
    if not judge.query.leaf_count:
        return
    for i in range(count):
        file = judge.files.files + matches[i].file
        prefetch(judge.files.segments[file.segment].texts.texts + file.text)
    for i in range(count):
        file = judge.files.files + matches[i].file
        segment = judge.files.segments + file.segment
        text = segment.texts.texts + file.text
        end = min(text[1].first_block, segment.texts.block_count)
        block = next_bit(judge.query.leaves[0].blocks + segment.first_word, text.first_block, end)
        if block < end:
            texts[found], blocks[found] = segment.texts, segment.texts.blocks + block
            prefetch(blocks[found])
            found += 1
    for i in range(found):
        prefetch(<void*>(<size_t>texts[i].content + blocks[i].start))
        prefetch(<void*>(<size_t>texts[i].content + blocks[i][1].start - 1))


cdef void decide(Judge* judge, Match* match) noexcept nogil:
    cdef const File* file = judge.files.files + match.file
    cdef Credit credit = Credit(0, 0, 0)
    if file.segment != judge.segment or file.text != judge.text:
        judge.segment, judge.text = file.segment, file.text
        judge.tried = judge.found = judge.unmoved = judge.counted = judge.lines = judge.bonus = 0
    if not spend(&judge.watch, 512) or not holds(judge, &judge.query.root, match.file, &credit):
        return
    if credit.leaves != judge.counted:
        count(judge, credit.leaves, match.file)
    if judge.watch.state:
        return  # an interrupted scan proves nothing
    if judge.query.boosts:
        credit.bonus += judge.query.boosts[match.file]
    credit.bonus += judge.bonus
    match.rank = rank_of(<i64>judge.files.scores[match.file] + credit.bonus, match.file)
    match.shown, match.lines = credit.leaves & judge.query.shown, credit.lines + judge.lines
