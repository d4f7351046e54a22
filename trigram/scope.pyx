"""Numbers the files that a caller may search, in the order of place and path.

A query then works on bitmaps over those numbers. It never meets a layer, nor a row outside the
scope, and a file's number breaks ties in the ranking.
"""

from trigram.machine cimport NONE, set_bit, words_for
from trigram.rows cimport Record, Table, compare
from trigram.texts cimport Segment

from itertools import groupby


cdef class Scope:
    """Built once from layers, then shared by any number of searches and threads."""

    def __init__(self, layers):
        cdef Files* files = &self.files
        cdef size_t i, rows = 0
        cdef ScopedLayer* scoped
        cdef const u32* bounds
        cdef Table table
        cdef dict table_numbers = {}, groups = {}, segment_numbers = {}
        layers = list(layers)
        self.arena, self.language_numbers, self.bitmaps = Arena(), {}, {}
        files.layer_count = len(layers)
        files.layers = <ScopedLayer*>self.arena.need(len(layers) * sizeof(ScopedLayer))
        for i, layer in enumerate(layers):
            scoped, table = files.layers + i, <Table?>layer.table
            bounds = table.bounds(layer.collection)
            scoped.table = table_numbers.setdefault(table, len(table_numbers))
            scoped.place, scoped.group = layer.place, groups.setdefault(layer.group, len(groups))
            scoped.first_row, scoped.end_row = bounds[0], bounds[1]
            rows += bounds[1] - bounds[0]
        if rows >= NONE:
            raise ValueError("a scope holds fewer than 2**32 files")
        self.tables, files.group_count = list(table_numbers), len(groups)
        add_tables(self)
        files.files = <File*>self.arena.need(rows * sizeof(File))
        files.scores = <u16*>self.arena.need(rows * sizeof(u16))
        files.namesakes = <u32*>self.arena.need(rows * sizeof(u32))
        files.twinned = <u64*>self.arena.need(8 * words_for(rows))
        cdef u32* numbers = <u32*>self.arena.need(rows * sizeof(u32))
        for i, layer in enumerate(layers):
            scoped = files.layers + i
            scoped.files = numbers
            numbers += scoped.end_row - scoped.first_row
            for row in layer.hidden:
                scoped.files[position_in(scoped, row)] = NONE
        places = [layer.place for layer in layers]
        in_order = sorted(range(len(layers)), key=places.__getitem__)
        cdef u32* next_rows = <u32*>self.arena.need(len(layers) * sizeof(u32))
        for _, members in groupby(in_order, places.__getitem__):
            add_place(self, list(members), next_rows, segment_numbers)
        files.words = words_for(files.count)
        sort_by_score(self)

    def __len__(self):
        return self.files.count

    cdef u32 locate(self, location) except? 0xFFFFFFFE:
        """The number of a (layer, row), or NONE if the layer hides it."""
        cdef Py_ssize_t layer
        layer, row = location
        if not 0 <= layer < <Py_ssize_t>self.files.layer_count:
            raise IndexError(f"no layer {layer} in this scope")
        return self.files.layers[layer].files[position_in(self.files.layers + layer, row)]

    cdef const u64* having(self, int flag, language) except NULL:
        """The files with a flag bit or in a language. The bitmap is kept for later queries."""
        cdef u32 number = self.language_numbers.get(language, NONE)
        cdef const File* files = self.files.files
        cdef u64* bitmap
        cdef size_t i
        if (flag, number) not in self.bitmaps:
            bitmap = <u64*>self.arena.need(8 * self.files.words)
            for i in range(self.files.count):
                if files[i].flags & flag or files[i].language == number:
                    set_bit(bitmap, i)
            self.bitmaps[flag, number] = <size_t>bitmap
        return <u64*><size_t>self.bitmaps[flag, number]


cdef Py_ssize_t position_in(const ScopedLayer* layer, Py_ssize_t row) except -1:
    if not layer.first_row <= row < layer.end_row:
        raise IndexError(f"row {row} is not in the layer's collection")
    return row - layer.first_row


cdef int add_tables(Scope scope) except -1:
    cdef Files* files = &scope.files
    cdef ScopedTable* scoped
    cdef Table table
    cdef size_t i, segments = 0
    cdef dict languages = scope.language_numbers
    files.tables = <ScopedTable*>scope.arena.need(len(scope.tables) * sizeof(ScopedTable))
    for table in scope.tables:
        scoped = files.tables + files.table_count
        files.table_count += 1
        scoped.rows = &table.stored
        scoped.files = <u32*>scope.arena.need(table.stored.path_count * sizeof(u32))
        scoped.segments = <u32*>scope.arena.need(len(table.segments) * sizeof(u32))
        scoped.languages = <u32*>scope.arena.need(len(table.languages) * sizeof(u32))
        for i, language in enumerate(table.languages):
            scoped.languages[i] = languages.setdefault(language, len(languages))
        segments += len(table.segments)
    files.segments = <ScopedSegment*>scope.arena.need(segments * sizeof(ScopedSegment))
    scope.languages = list(languages)
    return 0


cdef int add_place(Scope scope, list members, u32* next_rows, dict segment_numbers) except -1:
    """Merge the layers of one place by path."""
    cdef ScopedLayer* layers = scope.files.layers
    cdef u32 layer, other, row
    cdef Stretch bound, path
    cdef Table table
    for layer in members:
        layers[layer].first_file, next_rows[layer] = scope.files.count, layers[layer].first_row
    waiting = [layer for layer in members if next_rows[layer] < layers[layer].end_row]
    while waiting:
        # Take rows from the layer that comes first, until another layer's turn.
        layer, bound.start = waiting[0], NULL
        for other in waiting[1:]:
            path = (<Table>scope.tables[layers[other].table]).path_at(next_rows[other])
            table = scope.tables[layers[layer].table]
            if compare(path, table.path_at(next_rows[layer])) < 0:
                layer, bound = other, table.path_at(next_rows[layer])
            elif not bound.start or compare(path, bound) < 0:
                bound = path
        table, row = scope.tables[layers[layer].table], next_rows[layer]
        while True:
            add_file(scope, table, layer, row, segment_numbers)
            row += 1
            if row == layers[layer].end_row:
                waiting.remove(layer)
                break
            if bound.start and compare(table.path_at(row), bound) >= 0:
                break
        next_rows[layer] = row
    for layer in members:
        layers[layer].end_file = scope.files.count
    return 0


cdef inline int add_file(Scope scope, Table table, u32 layer, u32 row, dict numbers) except -1:
    cdef Files* files = &scope.files
    cdef u32* slot = files.layers[layer].files + (row - files.layers[layer].first_row)
    if slot[0] == NONE:
        return 0
    cdef ScopedTable* scoped = files.tables + files.layers[layer].table
    cdef const Record* record = scoped.rows.records + row
    if not scoped.segments[record.segment]:
        scoped.segments[record.segment] = add_segment(
            scope, table.segments[record.segment], numbers
        )
    cdef u32 number = files.count, segment = scoped.segments[record.segment] - 1
    cdef u32* twin = files.segments[segment].files + record.text
    files.files[number] = File(
        layer, row, segment, record.text, number, scoped.languages[record.language], record.flags
    )
    files.scores[number], files.namesakes[number] = record.score, scoped.files[record.path]
    if twin[0]:
        files.files[number].twin = files.files[twin[0] - 1].twin
        files.files[twin[0] - 1].twin = number
        set_bit(files.twinned, number)
    twin[0] = scoped.files[record.path] = number + 1
    slot[0] = number
    files.count += 1
    return 0


cdef int sort_by_score(Scope scope) except -1:
    cdef Files* files = &scope.files
    cdef Arena scratch = Arena()
    cdef size_t file, top = 0, total = 0
    for file in range(files.count):
        top = max(top, files.scores[file])
    cdef u32* starts = <u32*>scratch.need((top + 1) * sizeof(u32))  # by distance from the top
    files.best_first = <u32*>scope.arena.need(files.count * sizeof(u32))
    for file in range(files.count):
        starts[top - files.scores[file]] += 1
    for file in range(top + 1):
        starts[file], total = total, total + starts[file]
    for file in range(files.count):
        files.best_first[starts[top - files.scores[file]]] = file
        starts[top - files.scores[file]] += 1
    return 0


cdef u32 add_segment(Scope scope, Segment segment, dict numbers) except 0:
    """Only segments that hold a file of the scope are added, and only those are searched."""
    cdef Files* files = &scope.files
    cdef u32* holders
    if segment not in numbers:
        holders = <u32*>scope.arena.need(segment.texts.text_count * sizeof(u32))
        files.segments[files.segment_count] = ScopedSegment(
            &segment.texts, holders, files.block_words
        )
        files.block_words += words_for(segment.texts.block_count)
        files.segment_count += 1
        numbers[segment] = files.segment_count
    return numbers[segment]
