"""Copies a query into C structures over the files of one scope."""

cimport cython

from trigram.machine cimport NONE, set_bit, words_for
from trigram.matcher cimport Program, new_matcher, release

from trigram.errors import PatternError
from trigram.query import Among, And, Content, Flagged, InLanguage, InLayers, InPath, Not, Or

cdef enum:
    MOST_NODES = 1024
    MOST_DEPTH = 100
    MOST_POINTS = 1 << 20  # so that no sum of them overflows a score

cdef dict KINDS = {
    Flagged: LISTED, InLanguage: LISTED, Among: LISTED, InLayers: LAYERS, Content: CONTENT,
    InPath: PATH, And: AND, Or: OR, Not: NOT,
}


def _cost(part):
    return KINDS[type(part)]


@cython.no_gc
cdef class Tree:
    def __init__(self, Scope scope not None, query, boosts):
        self.scope, self.arena, self.patterns, self.lent = scope, Arena(), [], []
        self.query.prospects = <Prospect*>self.arena.need(
            (count_nodes(query, 0, 0) + 1) * sizeof(Prospect)
        )
        build(self, &self.query.root, query, True)
        if boosts:
            add_boosts(self, boosts)

    cdef Cursor* new_cursors(self) except NULL:
        """One cursor for each leaf, for one thread. They are released with the tree."""
        cdef Cursor* cursors = <Cursor*>self.arena.need(self.query.leaf_count * sizeof(Cursor))
        cdef size_t i
        for i in range(self.query.leaf_count):
            cursors[i].matcher = new_matcher(self.query.leaves[i].compiled)
        self.lent.append(<size_t>cursors)
        return cursors

    def __dealloc__(self):
        cdef size_t i, cursors
        for cursors in self.lent or ():
            for i in range(self.query.leaf_count):
                release(&(<Cursor*>cursors)[i].matcher)


cdef Py_ssize_t count_nodes(node, Py_ssize_t count, int depth) except -1:
    cdef Kind kind = KINDS[type(node)]
    count += 1
    if count > MOST_NODES or depth > MOST_DEPTH:
        raise PatternError("the query has too many parts, or is nested too deeply")
    if kind >= AND:
        for part in (node.part,) if kind == NOT else node.parts:
            count = count_nodes(part, count, depth + 1)
    return count


cdef u64* new_bitmap(Tree tree) except NULL:
    return <u64*>tree.arena.need(8 * tree.scope.files.words)


cdef int checked_points(points) except? -1:
    if abs(points) > MOST_POINTS:
        raise ValueError(f"a bonus or boost is at most {<int>MOST_POINTS}")
    return points


cdef void add_prospect(Query* query, const u64* files, int points) noexcept:
    if points > 0:
        query.prospects[query.prospect_count] = Prospect(files, points)
        query.prospect_count += 1


cdef int add_boosts(Tree tree, boosts) except -1:
    cdef u64* boosted = new_bitmap(tree)
    cdef int most = 0
    cdef u32 file
    tree.query.boosts = <int*>tree.arena.need(tree.scope.files.count * sizeof(int))
    for location, points in boosts.items():
        file = tree.scope.locate(location)
        if file != NONE:
            tree.query.boosts[file] = checked_points(points)
            most = max(most, tree.query.boosts[file])
            set_bit(boosted, file)
    add_prospect(&tree.query, boosted, most)
    return 0


cdef int build(Tree tree, Node* node, source, bint credited) except -1:
    cdef Py_ssize_t layer
    node.kind, node.files = KINDS[type(source)], new_bitmap(tree)
    node.certain, node.credited = node.kind != CONTENT, credited
    if node.kind == LISTED:
        list_files(tree, node, source)
    elif node.kind == LAYERS:
        node.layers = <u64*>tree.arena.need(8 * words_for(tree.scope.files.layer_count))
        for layer in source.layers:
            if 0 <= layer < <Py_ssize_t>tree.scope.files.layer_count:
                set_bit(node.layers, layer)
    elif node.kind == CONTENT or node.kind == PATH:
        add_pattern(tree, node, source)
    else:
        parts = (source.part,) if node.kind == NOT else sorted(source.parts, key=_cost)
        node.parts = <Node*>tree.arena.need(len(parts) * sizeof(Node))
        for part in parts:
            build(tree, node.parts + node.part_count, part, credited and node.kind != NOT)
            node.certain &= node.parts[node.part_count].certain
            node.part_count += 1
    return 0


cdef int add_pattern(Tree tree, Node* node, source) except -1:
    cdef Query* query = &tree.query
    pattern = source.pattern
    tree.patterns.append(pattern.program)
    node.compiled = &(<Program?>pattern.program).compiled
    if node.kind == PATH:
        if node.credited and source.name_bonus:
            node.bonus, node.named = checked_points(source.name_bonus), new_bitmap(tree)
            add_prospect(query, node.named, node.bonus)
        return 0
    if query.leaf_count == MOST_LEAVES:
        raise PatternError(f"the query has more than {<int>MOST_LEAVES} patterns")
    node.leaf = query.leaf_count
    query.leaves[node.leaf] = node
    query.leaf_count += 1
    query.shown |= <u64><bint>source.shown << node.leaf
    node.blocks = <u64*>tree.arena.need(8 * tree.scope.files.block_words)
    if node.credited and pattern.is_literal and source.word_bonus:
        node.bonus, node.named = checked_points(source.word_bonus), new_bitmap(tree)
        add_prospect(query, node.named, node.bonus)
    return 0


cdef void add_files(Tree tree, Node* node, const u64* files) noexcept:
    cdef size_t i
    for i in range(tree.scope.files.words):
        node.files[i] |= files[i]


cdef int list_files(Tree tree, Node* node, source) except -1:
    cdef int bit
    cdef u32 file
    if isinstance(source, Flagged):
        for bit in range(16):
            if source.bits >> bit & 1:
                add_files(tree, node, tree.scope.having(1 << bit, None))
    elif isinstance(source, InLanguage):
        for language in source.languages:
            add_files(tree, node, tree.scope.having(0, language))
    else:
        node.lines = <u32*>tree.arena.need(tree.scope.files.count * sizeof(u32))
        for location, lines in source.lines.items():
            file = tree.scope.locate(location)
            if file != NONE:
                node.lines[file] = lines
                set_bit(node.files, file)
    return 0
