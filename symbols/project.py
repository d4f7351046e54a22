"""One tree with all that is known of it: its runs, laid over its files as they are now, and its
syntax, whether stored or parsed on the spot."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from symbols.analysis import Defined, Scope
from symbols.keys import LOW_HALF, key_of
from symbols.mapped import Row
from symbols.model import Evidence, Tree
from symbols.packages import Layout, declares_packages
from symbols.routing import TOP_LEVEL
from symbols.run_file import DEFINITION, REPAIRED, Mark, open_run
from symbols.shelf import Groups, Shelf
from symbols.stopping import may_take_long
from symbols.syntax import grammar_for
from symbols.syntax.model import Import, ParsedFile
from symbols.unstored import Edits, unstored

LAST_LINE = 2**31 - 1


class PlacedRun:
    """A run, and where the lines of its documents are in one tree."""

    def __init__(self, tree: Tree, path: Path) -> None:
        self.tree, self.run = tree, open_run(path)
        self._moved = lru_cache(maxsize=2_000)(self._carry)
        self.fresh = lru_cache(maxsize=50_000)(self._fresh)

    def _fresh(self, doc: int) -> bool:
        return self.tree.blob(self.run.paths[doc]) == self.run.blob(doc)

    def line(self, doc: int, line: int) -> int:
        """Where an indexed line is now; 0 if it was changed."""
        return line if self.fresh(doc) else self._moved(doc)[0][line]

    def evidence(self, doc: int, flags: int = 0) -> Evidence:
        if not self.fresh(doc):
            return Evidence.CARRIED
        return Evidence.REPAIRED if flags & REPAIRED else Evidence.PRECISE

    def carried(self, doc: int, rows: Iterable[Row]) -> list[Row]:
        """Rows that start with an indexed line, with that line as it is now, if it still is."""
        if self.fresh(doc):
            return list(rows)
        moved = self._moved(doc)[0]
        return [(moved[row[0]], *row[1:]) for row in rows if moved[row[0]]]

    def occurrences(self, doc: int, first_line: int = 1, last_line: int = LAST_LINE) -> list[Row]:
        """Those on these lines of the file as it is now."""
        if not self.fresh(doc):
            now, then = self._moved(doc)[1:]
            start, end = bisect_left(now, first_line), bisect_right(now, last_line)
            if start >= end:
                return []
            first_line, last_line = then[start], then[end - 1]
        return self.carried(doc, self.run.occurrences(doc, first_line, last_line))

    def marks(self, doc: int, first_line: int, last_line: int) -> list[Mark]:
        return list(map(self.run.mark, self.occurrences(doc, first_line, last_line)))

    def marks_at(self, doc: int, line: int, column: int) -> list[Mark]:
        rows = self.occurrences(doc, line, line)
        return [self.run.mark(row) for row in rows if row[1] <= column < row[2]]

    def definitions(self, doc: int) -> set[tuple[int, int]]:
        """The line and column of each."""
        return {row[:2] for row in self.occurrences(doc) if row[3] & DEFINITION}

    def _carry(self, doc: int) -> tuple[list[int], list[int], list[int]]:
        """The new number of each old line; and of those that are left, the new and the old."""
        from symbols.carrying import carry_to

        moved = carry_to(self.run.line_hashes(doc), self.tree.text(self.run.paths[doc]))
        then = [line for line, now in enumerate(moved) if now]
        return moved, [moved[line] for line in then], then


class Project:
    def __init__(self, tree: Tree, shelf: Shelf | None, order: int) -> None:
        self.tree, self.shelf, self.order = tree, shelf, order
        self.layout = Layout(tree)
        self._runs: dict[Path, PlacedRun] | None = None
        self._edits: Edits | None = None
        self._covers: dict[str, tuple[PlacedRun, int] | None] = {}

    # These two may be slow, and a `cached_property` would make every other project wait for them.
    @property
    def runs(self) -> dict[Path, PlacedRun]:
        if self._runs is None:
            may_take_long()
            runs = {path: PlacedRun(self.tree, path) for path in self.tree.runs}
            self._runs = self._runs or runs
        return self._runs

    @property
    def edits(self) -> Edits:
        if self._edits is None:
            self._edits = Edits(self.tree)
        return self._edits

    def cover(self, path: str) -> tuple[PlacedRun, int] | None:
        """The run and document that speak for a file: the first with its very text, if any."""
        if path in self._covers:
            return self._covers[path]
        found = None
        for run in self.runs.values():
            if (doc := run.run.numbers.get(path)) is not None:
                if run.fresh(doc):
                    self._covers[path] = run, doc
                    return run, doc
                found = found or (run, doc)
        return None if self.tree.blob(path) is None else self._covers.setdefault(path, found)

    def runs_naming(self, name: int) -> list[PlacedRun]:
        if self.shelf is None or not self.runs:
            return list(self.runs.values())
        routing = self.shelf.routing
        routed = {routing.header.runs[run] for (run,) in routing.runs[name]}
        return [run for path, run in self.runs.items() if path.name in routed]

    def parsed(self, path: str) -> ParsedFile | None:
        source = self.source(path)
        if self.shelf and source is not None:
            return self.shelf.parsed(source)
        found = unstored(self.tree, path)
        return found.parsed if found else None

    def locals(self, path: str, line: int) -> list[Row]:
        """The uses of what is bound on a line: that column, their span, and whether each calls."""
        source = self.source(path)
        if self.shelf and source is not None:
            return self.shelf.locals(source, line)
        found = unstored(self.tree, path)
        return found.locals(line) if found else []

    def definition(self, path: str, name: int, line: int, column: int) -> Defined | None:
        source = self.source(path)
        if self.shelf and source is not None:
            return self.shelf.definition(source, name, line, column)
        for at, defined in self.edits.definitions.get(name, ()):
            if (at, defined.line, defined.column) == (path, line, column):
                return defined
        return None

    def definitions(self, name: int) -> list[tuple[str, Defined]]:
        stored = self.shelf.within(self.tree, self.shelf.definitions(name)) if self.shelf else ()
        found = [*stored, *self.edits.definitions.get(name, ())]
        return sorted(found, key=lambda each: (each[0], each[1].line, each[1].column))

    def uses(self, name: int) -> list[tuple[str, Groups]]:
        """Each file's uses of a name."""
        stored = self.shelf.within(self.tree, self.shelf.uses(name)) if self.shelf else ()
        return [*stored, *self.edits.uses(name)]

    def renames(self, name: int) -> list[tuple[str, Import]]:
        """The imports that pass this name on as another, or another as this."""
        stored = self.shelf.within(self.tree, self.shelf.renames(name)) if self.shelf else ()
        return [*stored, *self.edits.renames.get(name, ())]

    def defines(self, name: str, *, top_level: bool) -> bool:
        """By syntax, at the top level or at any."""
        key = key_of(name)
        if key in self.edits.definitions:
            return True
        return self.shelf is not None and any(
            tree == self.tree
            for spelling, source, _, facts in self.shelf.routing.definitions.lazily(
                key_of(name.casefold())
            )
            if spelling == key & LOW_HALF and (facts & TOP_LEVEL or not top_level)
            for tree, _ in self.shelf.places(source)
        )

    def defines_at(self, path: str, line: int, name: str) -> bool:
        source = self.source(path)
        if self.shelf is None or source is None:
            return key_of(name) in self.edits.definitions
        rows = self.shelf.routing.definitions.lazily(key_of(name.casefold()))
        return any(row[1:3] == (source, line) for row in rows)

    def offered(self, path: str) -> int | None:
        """The key under which other repositories import a file."""
        grammar = grammar_for(path) or ""
        parsed = self.parsed(path) if declares_packages(grammar) else None
        return self.layout.offered(path, grammar, parsed.package if parsed else "")

    def may_extend(self, name: int) -> bool:
        """False if no class here has a supertype of this name."""
        stored = self.shelf.routing.files[name] if self.shelf else []
        return name in self.edits.supertypes or any(supertype for _, supertype in stored)

    def scope(self, path: str) -> Scope:
        """For a file that `uses` or `renames` gave."""
        source = self.source(path)
        if self.shelf and source is not None:
            return self.shelf.scope(source)
        return self.edits.scopes[path]

    def source(self, path: str) -> int | None:
        """Its number on the shelf, if its syntax is stored."""
        blob, grammar = self.tree.blob(path), grammar_for(path)
        if not (self.shelf and blob and grammar) or path in self.tree.unparsed:
            return None
        return self.shelf.source(blob, grammar)
