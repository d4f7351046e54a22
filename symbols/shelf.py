"""A family's shared files, as seen from some of its trees.

Those files also hold what other repositories put there. Everything read from them passes through
`places`, `within` or `trees_of`, so nothing gets out that is not at a path of a visible tree.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, lru_cache, partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import TypeVar

from symbols import syntax_file
from symbols.analysis import Defined, Scope
from symbols.keys import source_key
from symbols.mapped import Row
from symbols.model import Family, FormatError, Tree
from symbols.places import Read
from symbols.routing import open_routing
from symbols.syntax import grammar_for
from symbols.syntax.model import ParsedFile

T = TypeVar("T")

ByCohort = dict[int, list[tuple[int, T]]]
"""Things with their sources, whoever may see them."""
Groups = tuple[Read, list[Row]]
"""One file's groups of uses of a name, and what reads their places."""


class Shelf:
    def __init__(self, family: Family, routing: Path, trees: Sequence[Tree]) -> None:
        self.routing = open_routing(routing)
        self._trees = trees
        by_name = {path.name: path for path in family.syntax}
        if missing := [name for name, _ in self.routing.header.syntax if name not in by_name]:
            raise FormatError(f"{routing} was written for other files, such as {missing[0]}.")
        self._files = [by_name[name] for name, _ in self.routing.header.syntax]
        self._firsts = [first for _, first in self.routing.header.syntax]
        self.files = list(zip(self._files, self._firsts, strict=True))
        self._places: dict[int, list[tuple[Tree, str]]] = {}
        self.trees_of_cohort = cache(self._trees_of_cohort)
        self.definitions = lru_cache(maxsize=5_000)(
            partial(self._read, syntax_file.read_definitions)
        )
        self.renames = lru_cache(maxsize=5_000)(partial(self._read, syntax_file.read_renames))
        self.uses = lru_cache(maxsize=32)(partial(self._read, _groups))

    def source(self, blob: bytes, grammar: str) -> int | None:
        """Its number, if a syntax file holds it."""
        for (source,) in self.routing.sources[source_key(blob, grammar)]:
            if source < self.routing.header.parsed_sources:
                return int(source)
        return None

    def places(self, source: int) -> list[tuple[Tree, str]]:
        found = self._places.get(source)
        if found is None:
            blobs, grammars = self.routing.blobs, self.routing.header.grammars
            blob, (cohort, grammar) = blobs.text(source), blobs.row(source)
            found = []
            for tree in self.trees_of_cohort(cohort):
                for path in tree.paths(blob):
                    if (grammar_for(path) or "") == grammars[grammar] and path not in tree.unparsed:
                        found.append((tree, path))
            self._places[source] = found
        return found

    def trees_of(self, repository: int) -> list[Tree]:
        return self._by_repository.get(self.routing.header.repositories[repository], [])

    def _trees_of_cohort(self, cohort: int) -> list[Tree]:
        return [t for member in self.routing.header.cohorts[cohort] for t in self.trees_of(member)]

    def trees_of_run(self, run: int) -> list[tuple[Tree, Path]]:
        return self._by_run.get(self.routing.header.runs[run], [])

    def parsed(self, source: int) -> ParsedFile:
        return syntax_file.read_parsed(*self._stored(source))

    def definition(self, source: int, name: int, line: int, column: int) -> Defined | None:
        path, number = self._stored(source)
        return syntax_file.read_definition(path, number, name, line, column)

    def locals(self, source: int, line: int) -> list[Row]:
        return syntax_file.read_locals(*self._stored(source), line)

    def scope(self, source: int) -> Scope:
        return syntax_file.read_scope(*self._stored(source))

    def _stored(self, source: int) -> tuple[Path, int]:
        file = bisect_right(self._firsts, source) - 1
        return self._files[file], source - self._firsts[file]

    def within(self, tree: Tree, found: ByCohort[T]) -> list[tuple[str, T]]:
        """What a tree has of `definitions`, `renames` or `uses`, by path."""
        cohorts = found and self.routing.cohorts_of.get(tree.repository)
        return [
            (path, item)
            for cohort in (sorted(found.keys() & cohorts) if cohorts else ())
            for source, item in found[cohort]
            for holder, path in self.places(source)
            if holder == tree
        ]

    def _read(self, read: Callable[[Path, int], Iterable[tuple[int, T]]], name: int) -> ByCohort[T]:
        found: ByCohort[T] = {}
        blob = self.routing.blobs.row
        for file, _ in self.routing.files[name]:
            first = self._firsts[file]
            for number, item in read(self._files[file], name):
                found.setdefault(blob(first + number)[0], []).append((first + number, item))
        return found

    @cached_property
    def _by_repository(self) -> dict[str, list[Tree]]:
        found = defaultdict(list)
        for tree in self._trees:
            found[tree.repository].append(tree)
        return found

    @cached_property
    def _by_run(self) -> dict[str, list[tuple[Tree, Path]]]:
        found = defaultdict(list)
        for tree in self._trees:
            for path in tree.runs:
                found[path.name].append((tree, path))
        return found


def _groups(path: Path, name: int) -> list[tuple[int, Groups]]:
    read, groups = partial(syntax_file.read_places, path), syntax_file.read_groups(path, name)
    return [(source, (read, list(rows))) for source, rows in groupby(groups, itemgetter(0))]
