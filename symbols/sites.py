"""Answers that count their sites by file first, and build those of a file when it is asked for."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter

from msgspec.structs import astuple

from symbols.atlas import Atlas
from symbols.model import SUREST_FIRST, FileCount, Link, Site, Span, Tree
from symbols.places import Places, distinct_lines
from symbols.stopping import in_time

File = tuple[Tree, str]
Doubt = tuple[bool, int]
Build = Callable[[str, Places], list[Site]]
_Promises = dict[Tree, dict[str, list[tuple[Doubt, Places, Build]]]]
_SPAN = attrgetter("span")


def doubt(link: Link | Site) -> Doubt:
    """Sorts the surest first."""
    return link.possible, SUREST_FIRST.index(link.evidence)


def site(tree: Tree, path: str, span: Span, link: Link, *, call: bool = False) -> Site:
    return Site(tree, path, span, link.symbol, link.evidence, link.versions, call, link.possible)


@dataclass
class Collector:
    undecided: int = 0
    _promises: _Promises = field(default_factory=lambda: defaultdict(lambda: defaultdict(list)))

    def promise(
        self, tree: Tree, files: Iterable[tuple[str, Places]], surest: Doubt, build: Build
    ) -> None:
        by_path = self._promises[tree]
        for path, places in files:
            by_path[path].append((surest, places, build))

    def add(self, sites: Iterable[Site]) -> None:
        by_file = defaultdict(list)
        for found in sites:
            by_file[found.tree, found.path].append(found)
        for (tree, path), own in by_file.items():
            places = Places.of([astuple(found.span) for found in own])
            self.promise(tree, [(path, places)], min(map(doubt, own)), partial(_given, own))

    def discard(self, among: Callable[[File], bool], unwanted: Callable[[Site], bool]) -> None:
        """Only the sites of the files that pass `among` are built and looked at."""
        files = [(tree, path) for tree, by_path in self._promises.items() for path in by_path]
        for tree, path in filter(among, files):
            in_time()
            promised = self._promises[tree].pop(path)
            sites = [found for _, places, build in promised for found in build(path, places)]
            self.add(found for found in sites if not unwanted(found))

    def finish(
        self, atlas: Atlas, complete: Callable[[list[Site]], list[Site]] = list
    ) -> "LazySites":
        """`complete` adds to a file's sites what is too dear to find for all."""
        files = []
        for project in atlas.in_order(self._promises):
            tree, by_path = project.tree, self._promises[project.tree]
            for path in sorted(by_path):
                promised = by_path[path]
                if len(promised) == 1:
                    [(surest, places, _)] = promised
                    lines = places.lines
                else:
                    doubts, several, _ = zip(*promised, strict=True)
                    surest, lines = min(doubts), distinct_lines(several)
                files.append(FileCount(tree, path, lines, SUREST_FIRST[surest[1]], surest[0]))
        return LazySites(files, self.undecided, self._promises, complete)


def _given(sites: list[Site], *_: object) -> list[Site]:
    return sites


@dataclass(frozen=True)
class LazySites:
    files: list[FileCount]
    undecided: int
    _promises: _Promises
    _complete: Callable[[list[Site]], list[Site]]

    def within(self, tree: Tree, path: str) -> list[Site]:
        promised = self._promises.get(tree, {}).get(path, ())
        sites = [found for _, places, build in promised for found in build(path, places)]
        sites.sort(key=_SPAN)
        return self._complete(_surest(sites)) if sites else []


def _surest(sites: list[Site]) -> list[Site]:
    """One for each place."""
    kept = sites[:1]
    for found in sites[1:]:
        if found.span != kept[-1].span:
            kept.append(found)
        elif doubt(found) < doubt(kept[-1]):
            kept[-1] = found
    return kept
