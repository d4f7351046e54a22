"""Builds the lines of a hit. They are found without the GIL, and become objects afterwards."""

from libc.stdlib cimport free, qsort, realloc
from libc.string cimport memset

from trigram.cursor cimport (
    EXCERPT_BYTES, excerpt_around, first_match, next_line, next_match, pass_line
)
from trigram.judge cimport open_leaf
from trigram.machine cimport count_characters, count_newlines, line_start, lowest_bit
from trigram.rows cimport decode
from trigram.stop cimport OUT_OF_MEMORY, fail
from trigram.tree cimport MOST_LEAVES

from trigram.query import Line, Span

cdef enum:
    MOST_SPANS = 50  # from one pattern in one line
    MOST_CHOICES = 20_000  # the best lines are chosen from this many


cdef bint reserve(
    Watch* watch, void** items, size_t* room, size_t size, size_t need
) noexcept nogil:
    cdef void* grown
    if need > room[0]:
        grown = realloc(items[0], (2 * need + 256) * size)
        if not grown:
            return fail(watch, OUT_OF_MEMORY)
        items[0], room[0] = grown, 2 * need + 256
    return True


cdef int by_start(const void* left, const void* right) noexcept nogil:
    cdef Py_ssize_t gap = (<const Stretch*>left).start - (<const Stretch*>right).start
    return <int>(gap > 0) - <int>(gap < 0)


cdef int by_worth(const void* left, const void* right) noexcept nogil:
    cdef double gap = (<const Choice*>right).worth - (<const Choice*>left).worth
    return <int>(gap > 0) - <int>(gap < 0) if gap else by_place(left, right)


cdef int by_place(const void* left, const void* right) noexcept nogil:
    return 1 if (<const Choice*>left).eol > (<const Choice*>right).eol else -1


cdef class Excerpts:
    """The owner sets `tree`, `cursors` and `watch`."""

    def __dealloc__(self):
        free(self.gathered)
        free(self.spans)
        free(self.choices)

    cdef void open(self, const Match* match) noexcept nogil:
        cdef u64 rest = match.shown
        self.leaves, self.counted_to = match.shown, NULL
        while rest:
            self.cursors[lowest_bit(rest)].seeks_word = False
            open_leaf(
                &self.watch, &self.tree.scope.files, &self.tree.query, self.cursors,
                lowest_bit(rest), match.file,
            )
            rest &= rest - 1

    cdef size_t gather(self, size_t most, bint last) noexcept nogil:
        """Find more lines of the open file. With `last`, no further ones will be asked for."""
        cdef const u8* eol
        cdef size_t count = 0
        while count < most:
            eol = next_line(self.cursors, self.leaves)
            if not eol or not add_line(self, eol):
                break
            count += 1
            if count < most or not last:
                pass_line(&self.watch, self.cursors, self.leaves, eol)
        return count

    cdef size_t gather_best(self, const Match* match, size_t most) noexcept nogil:
        """Find the lines of the open file that tell the most. No others will be asked for.

        Each pattern has the same worth, which the lines that it matches share.
        """
        cdef size_t i, count = weigh_lines(self, max(most, <size_t>MOST_CHOICES))
        cdef const u8* eol
        if not count:
            return 0
        qsort(self.choices, count, sizeof(Choice), by_worth)
        count = min(count, most)
        qsort(self.choices, count, sizeof(Choice), by_place)
        self.open(match)
        for i in range(count):
            eol = next_line(self.cursors, self.leaves)
            while eol != NULL and eol < self.choices[i].eol:
                pass_line(&self.watch, self.cursors, self.leaves, eol)
                eol = next_line(self.cursors, self.leaves)
            if not eol or not add_line(self, eol):
                return i
        return count

    cdef list take(self, size_t count):
        """The next lines, in the order in which they were gathered."""
        cdef const Excerpt* excerpt
        cdef const Stretch* span
        cdef const u8* at
        cdef size_t _, __, column, width
        cdef list lines = [], spans
        for _ in range(count):
            excerpt, spans = self.gathered + self.taken, []
            at, column = excerpt.text.start, excerpt.offset + 1
            for __ in range(excerpt.span_count):
                span = self.spans + self.spans_taken
                column += count_characters(at, span.start)
                width = count_characters(span.start, span.end)
                spans.append(Span(column, column + width))
                at, column = span.end, column + width
                self.spans_taken += 1
            lines.append(
                Line(excerpt.line, decode(excerpt.text), spans, excerpt.offset, excerpt.cut)
            )
            self.taken += 1
        if self.taken == self.count:
            self.taken = self.count = self.spans_taken = self.span_count = 0
        return lines


cdef size_t weigh_lines(Excerpts self, size_t most) noexcept nogil:
    cdef size_t[MOST_LEAVES] lines
    cdef const u8* eol = next_line(self.cursors, self.leaves)
    cdef size_t i, leaf, count = 0, leaves = self.tree.query.leaf_count
    memset(lines, 0, sizeof(lines))
    while eol != NULL and count < most and reserve(
        &self.watch, <void**>&self.choices, &self.choice_room, sizeof(Choice), count + 1
    ):
        self.choices[count] = Choice(eol, 0, 0)
        for leaf in range(leaves):
            if self.leaves >> leaf & 1 and self.cursors[leaf].eol == eol:
                self.choices[count].leaves |= <u64>1 << leaf
                lines[leaf] += 1
        count += 1
        pass_line(&self.watch, self.cursors, self.leaves, eol)
        eol = next_line(self.cursors, self.leaves)
    for i in range(count):
        for leaf in range(leaves):
            if self.choices[i].leaves >> leaf & 1:
                self.choices[i].worth += 1.0 / lines[leaf]
    return count


cdef bint add_line(Excerpts self, const u8* eol) noexcept nogil:
    cdef Stretch line = Stretch(NULL, eol)
    cdef const u8* anchor = eol
    cdef size_t first_span = self.span_count
    cdef u64 rest = self.leaves
    cdef Cursor* cursor
    while rest:
        cursor = self.cursors + lowest_bit(rest)
        rest &= rest - 1
        if cursor.eol != eol:
            continue
        if not line.start:
            line.start = line_start(cursor.lines.start, cursor.hit)
            if not self.counted_to or self.counted_to < cursor.lines.start:
                self.counted_to, self.lines_before = cursor.lines.start, cursor.first_line
        anchor = min(anchor, add_spans(self, cursor, line))
    if self.watch.state or not reserve(
        &self.watch, <void**>&self.gathered, &self.room, sizeof(Excerpt), self.count + 1
    ):
        return False
    cdef Excerpt* excerpt = self.gathered + self.count
    self.count += 1
    self.lines_before += count_newlines(self.counted_to, line.start)
    self.counted_to = line.start
    excerpt.text = excerpt_around(line, anchor)
    excerpt.line, excerpt.cut = self.lines_before + 1, excerpt.text.end < eol
    excerpt.offset = count_characters(line.start, excerpt.text.start)
    excerpt.span_count = tidy(self.spans + first_span, self.span_count - first_span, excerpt.text)
    self.span_count = first_span + excerpt.span_count
    return True


cdef const u8* add_spans(Excerpts self, Cursor* cursor, Stretch line) noexcept nogil:
    """Add one pattern's matches that could be shown, and return where the first one starts."""
    cdef Stretch within, match, span
    cdef size_t most = self.span_count + MOST_SPANS
    if not reserve(&self.watch, <void**>&self.spans, &self.span_room, sizeof(Stretch), most):
        return line.end
    if not first_match(&self.watch, cursor, &within, &match):
        return line.end
    cdef const u8* first = max(match.start, line.start)
    while self.span_count < most and match.start - first < EXCERPT_BYTES:
        span = Stretch(max(match.start, line.start), min(match.end, line.end))
        if span.start < span.end:
            self.spans[self.span_count] = span
            self.span_count += 1
        if match.end >= line.end or not next_match(&self.watch, cursor, within, &match):
            break
    return first


cdef size_t tidy(Stretch* spans, size_t count, Stretch shown) noexcept nogil:
    """Sort spans, join those that overlap, and cut them to the excerpt."""
    cdef size_t i, kept = 0
    cdef Stretch span
    if count > 1:
        qsort(spans, count, sizeof(Stretch), by_start)
    for i in range(count):
        span = Stretch(spans[i].start, min(spans[i].end, shown.end))
        if kept and span.start < spans[kept - 1].end:
            spans[kept - 1].end = max(spans[kept - 1].end, span.end)
        elif span.start < span.end:
            spans[kept] = span
            kept += 1
    return kept
