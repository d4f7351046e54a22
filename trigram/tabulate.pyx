"""Builds the sections of a table. The format is described in rows.pyx."""

cimport cython
from cpython.buffer cimport PyBUF_READ
from cpython.memoryview cimport PyMemoryView_FromMemory
from libc.string cimport memcpy

from trigram.arena cimport Arena
from trigram.machine cimport NONE, has_bit, line_end, set_bit, u8, u32, u64, words_for
from trigram.matcher cimport Stretch
from trigram.rows cimport Record, Table, compare, identities
from trigram.texts cimport KEY_SIZE, TEXT_SECTIONS, Segment

from operator import attrgetter

from msgspec import json

from trigram.query import Kept


@cython.final
cdef class Spliced:
    """A collection as ranges of an older table's rows, each followed by some new ones."""

    cdef list pieces
    cdef list rows
    cdef size_t count

    def __init__(self):
        self.pieces, self.rows = [], []

    cdef add(self, size_t start, size_t stop, list rows):
        self.pieces.append((start, stop, rows))
        self.rows += rows
        self.count += stop - start + len(rows)


@cython.final
cdef class Source:
    """An older table that collections are copied from, and what its numbers become."""

    cdef Table table
    cdef Arena arena
    cdef u64* used      # paths
    cdef u32* paths
    cdef u32* segments  # NONE for one that the new table lacks
    cdef u32* languages
    cdef dict replaced  # the number of each path whose row has changed

    def __init__(self, Table table not None, list segments):
        cdef Segment segment
        cdef size_t i
        table.load()
        self.table, self.arena, self.replaced = table, Arena(), {}
        self.used = <u64*>self.arena.need(8 * words_for(table.stored.path_count))
        self.paths = <u32*>self.arena.need(4 * table.stored.path_count)
        self.segments = <u32*>self.arena.need(4 * len(table.segments))
        self.languages = <u32*>self.arena.need(4 * len(table.languages))
        numbers = {segment.file.footer.identity: i for i, segment in enumerate(segments)}
        for i, segment in enumerate(table.segments):
            self.segments[i] = numbers.get(segment.file.footer.identity, NONE)
        for i in range(len(table.languages)):
            self.languages[i] = NONE

    cdef Spliced use(self, kept):
        cdef const u32* bounds = self.table.bounds(kept.collection)
        cdef Spliced spliced = Spliced()
        cdef size_t row, stop, start = bounds[0]
        for path in sorted(kept.changes):
            stop = self.table.seek(bounds, path.encode())
            change = kept.changes[path]
            spliced.add(start, stop, [change] if change else [])
            start = stop + (self.table.find(kept.collection, path) is not None)
            if change and start > stop:
                self.replaced[path] = self.table.stored.records[stop].path
                set_bit(self.used, self.table.stored.records[stop].path)
        spliced.add(start, bounds[1], [])
        for start, stop, _ in spliced.pieces:
            for row in range(start, stop):
                set_bit(self.used, self.table.stored.records[row].path)
        return spliced

    cdef bint keeps_paths(self, list fresh) except -1:
        """Whether rows were only replaced, as by most pushes. Paths then keep their numbers."""
        cdef size_t i
        for i in range(self.table.stored.path_count):
            if not has_bit(self.used, i):
                return False
            self.paths[i] = i
        return self.replaced.keys() >= set(fresh)

    cdef bytes merge(self, list fresh, dict numbers):
        """The text of the paths in use and the sorted `fresh` ones, whose numbers it notes."""
        cdef bytes old = self.table.paths.text(0), new = lines_of(fresh)
        cdef bytearray text = bytearray(len(old) + len(new))
        cdef char* out = text
        cdef Stretch left = line_at(old, old), right = line_at(new, new), chosen
        cdef size_t i = 0, j = 0, count = self.table.stored.path_count
        cdef u32 number = 0
        cdef int order
        while i < count or j < len(fresh):
            self.table.paths.file.require(i == count or left.end != NULL)
            order = 1 if i == count else -1 if j == len(fresh) else compare(left, right)
            chosen = left if order < 0 else right
            if order >= 0:
                numbers[fresh[j]] = number
                right, j = line_at(new, right.end + 1), j + 1
            if order <= 0:
                self.paths[i] = number
                left, i = line_at(old, left.end + 1), i + 1
                if order < 0 and not has_bit(self.used, i - 1):
                    continue
            memcpy(out, chosen.start, chosen.end + 1 - chosen.start)
            out += chosen.end + 1 - chosen.start
            number += 1
        return (<char*>text)[:out - <char*>text]

    cdef list path_sections(self):
        """With the path starts. They are views, which last as long as the table."""
        cdef const char* start
        cdef size_t size
        cdef int index
        sections = []
        for index in range(TEXT_SECTIONS + 1):
            start = <const char*>self.table.paths.file.section(index, 1, &size)
            self.table.paths.file.vouch(start, size)
            sections.append(PyMemoryView_FromMemory(<char*>start, size, PyBUF_READ))
        return sections


@cython.final
cdef class Records:
    cdef list segments
    cdef dict languages
    cdef bytearray data
    cdef Record* next
    cdef size_t segment  # where the last key was found: neighbours tend to share a segment

    def __init__(self, list segments, size_t count):
        self.segments, self.languages, self.data = segments, {}, bytearray(count * sizeof(Record))
        self.next = <Record*><char*>self.data

    cdef int resolve(self, bytes key) except -1:
        cdef size_t _
        for _ in range(len(self.segments)):
            self.next.text = (<Segment>self.segments[self.segment]).lookup(key)
            if self.next.text != NONE:
                self.next.segment = self.segment
                return 0
            self.segment = (self.segment + 1) % len(self.segments)
        raise KeyError(key)

    cdef int add_rows(self, list rows, dict numbers) except -1:
        """Without `numbers`, these rows have all the paths."""
        cdef u32 position
        previous = None
        for position, row in enumerate(rows):
            path = row.path
            if path == previous:
                raise ValueError(f"the path {path!r} is repeated")
            previous = path
            self.resolve(<bytes?>row.key)
            self.next.path = position if numbers is None else numbers[path]
            self.next.flags, self.next.score = row.flags, row.score
            self.next.language = self.languages.setdefault(row.language, len(self.languages))
            self.next += 1
        return 0

    cdef int copy(self, Source source, size_t start, size_t stop) except -1:
        cdef Record old
        cdef size_t row
        for row in range(start, stop):
            self.next[0] = old = source.table.stored.records[row]
            if source.languages[old.language] == NONE:
                source.languages[old.language] = self.languages.setdefault(
                    source.table.languages[old.language], len(self.languages)
                )
            self.next.path = source.paths[old.path]
            self.next.language = source.languages[old.language]
            self.next.segment = source.segments[old.segment]
            if source.segments[old.segment] == NONE:
                segment = source.table.segments[old.segment]
                self.resolve((<Segment>segment).key_at(old.text)[:KEY_SIZE])
            self.next += 1
        return 0


cdef bytes lines_of(list paths):
    cdef bytes text = "\n".join([*paths, ""]).encode()
    if text.count(b"\n") != len(paths):
        raise ValueError("a path holds a newline")
    return text


cdef Stretch line_at(bytes text, const u8* at) noexcept:
    """Its end is NULL if no line is left."""
    return Stretch(at, line_end(at, <const u8*>text + len(text)))


cdef bytes line_starts(bytes text):
    cdef size_t i, count = text.count(b"\n")
    cdef bytearray starts = bytearray((count + 1) * sizeof(u32))
    cdef const u8* at = text
    for i in range(count):
        at = line_at(text, at).end + 1
        (<u32*><char*>starts)[i + 1] = at - <const u8*>text
    return bytes(starts)


def tabulate(list segments, collections):
    """The text of a table's paths, and its other sections.

    If the paths are those of the older table, their sections are copied too, and the text is None.
    """
    cdef list paths = [], ordered = []
    cdef dict numbers = None
    cdef Source source = None
    cdef Spliced spliced
    cdef u32 count = 0
    if len(segments) > 0xFFFF:
        raise ValueError("a table has at most 65,535 segments")
    stamps, firsts = identities(segments), bytearray(sizeof(u32))
    for collection in collections:
        if isinstance(collection, Kept):
            source = source or Source(collection.table, segments)
            if collection.table is not source.table:
                raise ValueError("collections are kept from one table only")
            spliced = source.use(collection)
        else:
            spliced = Spliced()
            spliced.add(0, 0, sorted(collection, key=attrgetter("path")))
        paths += map(attrgetter("path"), spliced.rows)
        count += spliced.count
        ordered.append(spliced)
        firsts += (<char*>&count)[:sizeof(u32)]
    if len(ordered) > 1:
        paths = sorted(dict.fromkeys(paths))
    if source and source.keeps_paths(paths):
        numbers, text = source.replaced, None
    elif source:
        numbers = {}
        text = source.merge(paths, numbers)
    else:
        numbers = dict(zip(paths, range(len(paths)))) if len(ordered) > 1 else None
        text = lines_of(paths)
    cdef Records records = Records(segments, count)
    for spliced in ordered:
        for start, stop, rows in spliced.pieces:
            if start < stop:
                records.copy(source, start, stop)
            records.add_rows(rows, numbers)
    languages = json.encode(list(records.languages))
    sections = [bytes(firsts), bytes(records.data), languages, stamps]
    if text is None or (source and text == source.table.paths.text(0)):
        return None, source.path_sections() + sections
    return text, [line_starts(text), *sections]
