"""Steps through the matching lines of a text, reading only the blocks that the index left.

Judging a file, counting its lines and showing them all use this one walk. A line is known by
the address of its newline, so several cursors over one text can be merged.
"""

from trigram.machine cimport *
from trigram.matcher cimport find_line, find_match
from trigram.needles cimport AHEAD, Needles, fetch_ahead, find_needle, prefetch
from trigram.stop cimport spend
from trigram.texts cimport Block, Text, block_at, read_lines, read_text, text_at

cdef enum:
    HORIZON = 2048  # blocks; how far to look for the next candidate


cdef bint rewind(
    Watch* watch, Cursor* cursor, const Texts* texts, size_t index, const u64* blocks
) noexcept nogil:
    """Go to the first matching line of a text, if it has one."""
    cdef const Text* text = text_at(watch, texts, index)
    cursor.eol, cursor.found_word = NULL, False
    if not text:
        return False
    cursor.texts, cursor.blocks, cursor.end_block = texts, blocks, text[1].first_block
    cursor.block = next_bit(blocks, text.first_block, cursor.end_block)
    if cursor.block == cursor.end_block:
        return False
    if cursor.matcher.compiled.spans_lines:
        return open_text(watch, cursor, text) and settle(watch, cursor, cursor.text.start)
    return open_block(watch, cursor) and seek(watch, cursor, cursor.lines.start)


cdef bint advance(Watch* watch, Cursor* cursor) noexcept nogil:
    if cursor.matcher.compiled.spans_lines:
        return settle(watch, cursor, cursor.eol + 1)
    return seek(watch, cursor, cursor.eol + 1)


cdef size_t count_rest(Watch* watch, Cursor* cursor) noexcept nogil:
    cdef size_t count = 0
    while cursor.eol:
        count += 1
        advance(watch, cursor)
    return count


cdef bint open_block(Watch* watch, Cursor* cursor) noexcept nogil:
    if cursor.block == cursor.end_block:
        return False
    cdef const Block* block = block_at(watch, cursor.texts, cursor.block)
    if not block:
        return False
    if cursor.block != cursor.expected:
        fetch_ahead(cursor.texts.content + block.start)
    look_ahead(cursor, block)
    cursor.lines.start = read_lines(watch, cursor.texts, block.start, block[1].start)
    cursor.lines.end = cursor.texts.content + block[1].start
    cursor.first_line, cursor.exotic, cursor.word_sought = block.line, block.text & 1, False
    cursor.block = next_bit(cursor.blocks, cursor.block + 1, cursor.end_block)
    return cursor.lines.start != NULL


cdef inline void look_ahead(Cursor* cursor, const Block* block) noexcept nogil:
    """Scanning waits mostly for memory, so the next candidate is fetched while this one is read.

    It may be another text's, as files tend to be judged in the order in which they are stored.
    Its record is only a hint, and needs no check.
    """
    cdef const Texts* texts = cursor.texts
    cdef size_t horizon = cursor.end_block
    if not cursor.skips:
        horizon = min(cursor.block + HORIZON, texts.block_count)
    cdef size_t following = next_bit(cursor.blocks, cursor.block + 1, horizon)
    cursor.expected, cursor.matcher.ahead = NONE, AHEAD
    if following < horizon:
        cursor.expected = following
        cursor.matcher.ahead = texts.blocks[following].start - block.start
        prefetch(<void*>(<size_t>texts.content + texts.blocks[following + 1].start - 1))
        prefetch(texts.blocks + next_bit(cursor.blocks, following + 1, horizon))


cdef bint seek(Watch* watch, Cursor* cursor, const u8* at) noexcept nogil:
    while True:
        cursor.hit = find_line(watch, &cursor.matcher, at, cursor.lines.end, cursor.exotic)
        if cursor.hit:
            break
        if watch.state or not open_block(watch, cursor):
            cursor.eol = NULL
            return False
        at = cursor.lines.start
    cursor.eol = line_end(cursor.hit, cursor.lines.end)
    if cursor.seeks_word and not cursor.found_word and not cursor.word_sought:
        cursor.found_word = finds_word(watch, cursor)
    return True


cdef bint finds_word(Watch* watch, Cursor* cursor) noexcept nogil:
    """Look for a match that stands alone: in the rest of the block if that is quick."""
    cdef const Needles* word = &cursor.matcher.compiled.word
    cdef Stretch within, match
    cdef bint found = first_match(watch, cursor, &within, &match)
    while found and not stands_alone(cursor.lines, match):
        if word.count and not cursor.exotic:
            cursor.word_sought = True
            return find_needle(watch, word, cursor.hit, cursor.lines.end - 1, AHEAD) != NULL
        found = next_match(watch, cursor, within, &match)
    return found


cdef inline bint joins(const u8* at) noexcept nogil:
    """Whether a word runs through this place. Anything outside ASCII counts as a letter."""
    return (at[-1] > 127 or is_word(at[-1])) and (at[0] > 127 or is_word(at[0]))


cdef inline bint stands_alone(Stretch lines, Stretch match) noexcept nogil:
    return (
        match.start < match.end and (match.start == lines.start or not joins(match.start))
        and (match.end == lines.end or not joins(match.end))
    )


cdef bint first_match(Watch* watch, Cursor* cursor, Stretch* within, Stretch* match) noexcept nogil:
    """The first match that touches the current line, and where `next_match` should look."""
    if cursor.matcher.compiled.spans_lines:
        within[0], match[0] = cursor.text, cursor.match
        return True
    within[0] = Stretch(cursor.hit, cursor.eol)
    if cursor.matcher.compiled.measures and not cursor.exotic:
        match[0] = Stretch(cursor.hit, cursor.hit + cursor.matcher.compiled.needles.starts[1])
        return True
    within.start = line_start(cursor.lines.start, cursor.hit)
    return find_match(watch, &cursor.matcher, within[0], within.start, cursor.exotic, match)


cdef bint next_match(Watch* watch, Cursor* cursor, Stretch within, Stretch* match) noexcept nogil:
    cdef const u8* at = match.end + <int>(match.start == match.end)
    return at <= within.end and find_match(watch, &cursor.matcher, within, at, cursor.exotic, match)


cdef bint open_text(Watch* watch, Cursor* cursor, const Text* text) noexcept nogil:
    """Find the first match of a pattern that spans lines."""
    cdef const Needles* needles = &cursor.matcher.compiled.needles
    cdef const Block* block
    cdef size_t index
    cursor.lines.start = read_text(watch, cursor.texts, text, &cursor.lines.end)
    if not cursor.lines.start:
        return False
    cursor.text = Stretch(cursor.lines.start, cursor.lines.start + text.size)
    cursor.first_line, cursor.exotic = 0, False
    for index in range(text.first_block, text[1].first_block):
        block = block_at(watch, cursor.texts, index)
        if block == NULL or block.text & 1:
            cursor.exotic = True
    if needles.count and not cursor.exotic:
        if not find_needle(watch, needles, cursor.lines.start, cursor.lines.end, AHEAD):
            return False
    return find_match(
        watch, &cursor.matcher, cursor.text, cursor.text.start, cursor.exotic, &cursor.match
    )


cdef bint settle(Watch* watch, Cursor* cursor, const u8* at) noexcept nogil:
    """Go to the first line from `at` on that a match touches."""
    cdef Stretch* match = &cursor.match
    cursor.eol = NULL
    while True:
        cursor.found_word |= cursor.seeks_word and stands_alone(cursor.lines, match[0])
        if match.end > at or match.start >= at:
            break
        if not next_match(watch, cursor, cursor.text, match):
            return False
    cursor.hit = max(match.start, at)
    if cursor.hit >= cursor.lines.end or not spend(watch, 64):  # no line follows the last newline
        return False
    cursor.eol = line_end(cursor.hit, cursor.lines.end)
    return True


cdef const u8* next_line(Cursor* cursors, u64 chosen) noexcept nogil:
    """The end of the earliest line that any chosen cursor stands on."""
    cdef const u8* first = NULL
    cdef const u8* eol
    while chosen:
        eol = cursors[lowest_bit(chosen)].eol
        if eol and (not first or eol < first):
            first = eol
        chosen &= chosen - 1
    return first


cdef void pass_line(Watch* watch, Cursor* cursors, u64 chosen, const u8* eol) noexcept nogil:
    while chosen:
        if cursors[lowest_bit(chosen)].eol == eol:
            advance(watch, cursors + lowest_bit(chosen))
        chosen &= chosen - 1
