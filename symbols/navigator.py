"""The one way to ask about symbols: a thread-safe view of the trees that a caller may see."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from msgspec.structs import replace

from symbols import naming, outlines
from symbols.analysis import TYPES
from symbols.atlas import Atlas
from symbols.dispatch import Overrides, inheritors
from symbols.following import Follower
from symbols.hierarchy import Hierarchy
from symbols.keys import key_of
from symbols.model import (
    Candidate,
    Count,
    Evidence,
    Hover,
    Link,
    Occurrence,
    OutlineEntry,
    ReferenceGraph,
    Site,
    Sites,
    Symbol,
    Tree,
)
from symbols.namesakes import whole_file
from symbols.naming import Within
from symbols.project import LAST_LINE
from symbols.references import Finder
from symbols.sites import Collector, site
from symbols.syntax.model import Kind, ParsedFile

_LOCAL_ANCHOR = re.compile(r"(.+)@(\d{1,9})\.(\d{1,9})")
_INITIALISERS = ("__init__", "__new__", "initialize", "__construct", "constructor")

Targets = Sequence[Symbol | Link]


class Navigator:
    """Build one for each set of trees, and keep it: it remembers what it has read.

    Any method may raise `FileNotFoundError` if a file has been retired since the trees were made,
    or `TimeoutError` within `stopping.stopped_by`. Those that need NumPy or DuckDB import them.
    """

    def __init__(self, trees: Sequence[Tree]) -> None:
        self._atlas = Atlas(trees)
        self._follower = Follower(self._atlas)
        self._finder = Finder(self._follower)
        self._hierarchy = Hierarchy(self._follower, self._finder)
        self._uses = lru_cache(maxsize=20_000)(self._finder.uses)

    def named(self, name: str, within: Within = None) -> list[Candidate]:
        """The symbols of exactly this name, qualified if wanted, the most used first."""
        return [Candidate(symbol, self.uses(symbol)) for symbol in self.meant(name, within)]

    def meant(self, name: str, within: Within = None) -> list[Symbol]:
        """As `named`, without the work of counting the uses of a symbol that has no rival."""
        symbols = naming.named(self._atlas, self._follower.guesser, name, within)
        return sorted(symbols, key=self._standing) if len(symbols) > 1 else symbols

    def containing(self, part: str, limit: int, within: Within = None) -> list[Symbol]:
        """The first few symbols whose names hold `part`, ignoring case, for completion."""
        return naming.containing(self._atlas, part, limit, within)

    def resembling(self, letters: str, limit: int, within: Within = None) -> list[Symbol]:
        """The first few whose names hold these letters in order, for a fuzzy finder."""
        return naming.resembling(self._atlas, letters, limit, within)

    def defining(self, part: str, within: Within = None) -> Sites:
        """Every definition whose name holds `part`, ignoring case."""
        return naming.defining(self._atlas, part, within).finish(self._atlas)

    def at(self, tree: Tree, path: str, line: int, column: int) -> list[Link]:
        """What the name at a place stands for. There are several where it cannot be told."""
        if not (0 < line < LAST_LINE and 0 < column < LAST_LINE):
            return []
        links = self._follower.at(self._atlas[tree], path, line, column)
        if len(links) > 1:
            links.sort(key=lambda link: self._standing(link.symbol))
        return links

    def identified(self, tree: Tree, symbol_id: str) -> Symbol | None:
        """The symbol with this `Symbol.id`."""
        for colon in re.finditer(":", symbol_id):
            path, anchor = symbol_id[: colon.start()], symbol_id[colon.end() :]
            if tree.blob(path) is not None:
                symbols = self._anchored(tree, path, anchor)
                return next((symbol for symbol in symbols if symbol.id == symbol_id), None)
        return None

    def _anchored(self, tree: Tree, path: str, anchor: str) -> Iterator[Symbol]:
        project = self._atlas[tree]
        if local := _LOCAL_ANCHOR.fullmatch(anchor):
            yield from (link.symbol for link in self.at(tree, path, int(local[2]), int(local[3])))
        elif anchor:
            name = re.sub(r"~\d+$", "", anchor).rpartition(".")[2]
            yield from self._atlas.namesakes(project, key_of(name)).symbols
        else:
            yield self._atlas.whole(whole_file(project, path))
        yield from (entry.symbol for entry in outlines.outline(project, path))

    def definitions(self, targets: Targets) -> Sites:
        """Where each is defined and declared. For links, with their own evidence."""
        links = (t if isinstance(t, Link) else Link(t, t.evidence) for t in targets)
        return self._listed(
            site(link.symbol.tree, path, span, link)
            for link in links
            for path, span in ((link.symbol.path, link.symbol.span), *link.symbol.also)
        )

    def references(self, targets: Targets) -> Sites:
        collector = Collector()
        self._finder.collect(collector, [_asked(symbol) for symbol in self._whole(targets)])
        return collector.finish(self._atlas)

    def implementations(self, targets: Targets) -> Sites:
        """Subtypes and overrides, at any depth."""
        return self._at_definitions(self._hierarchy.implementations(self._whole(targets)))

    def supertypes(self, targets: Targets) -> Sites:
        """Base types, or the methods that a method overrides, at any depth."""
        return self._at_definitions(self._hierarchy.supertypes(self._whole(targets)))

    def callers(self, targets: Targets) -> Sites:
        """Calls, each with its `caller`. One through a base method or an heir is `possible`."""
        return self._calls(targets).finish(self._atlas, self._with_callers)

    def calls(self, targets: Targets) -> Sites:
        """As `callers`, without the work of finding each site's `caller`."""
        return self._calls(targets).finish(self._atlas)

    def _calls(self, targets: Targets) -> Collector:
        symbols, hierarchy = self._whole(targets), self._hierarchy
        made = [s for s in symbols if s.name in _INITIALISERS or s.kind == Kind.CONSTRUCTOR]
        methods = [symbol for symbol in symbols if symbol.kind not in TYPES and symbol not in made]
        classes = [owner for symbol in made if (owner := hierarchy.owner(symbol))]
        bases = [replace(link, possible=True) for link in hierarchy.supertypes(methods)]
        inherited = (s for s in made if s.name in _INITIALISERS)
        # Only possible, since an heir may take its initialiser from another of its bases.
        heirs = (replace(h, possible=True) for s in inherited for h in inheritors(hierarchy, s))
        collector = Collector()
        links = [*map(_asked, symbols + classes), *bases, *heirs]
        self._finder.collect(collector, links, only_calls=True)
        if bases:
            overrides = Overrides(hierarchy, symbols)
            collector.discard(overrides.may_be_bypassed, overrides.are_bypassed)
        return collector

    def calls_through_bases(self, method: Symbol) -> Iterator[Site]:
        """The calls of the methods that it overrides, where they may end in it."""
        [method] = self._whole([method])
        overrides = Overrides(self._hierarchy, [method])
        sites = self.references(self._hierarchy.supertypes([method]))
        for file in sites.files:
            calls = (found for found in sites.within(file.tree, file.path) if found.call)
            yield from (call for call in calls if not overrides.are_bypassed(call))

    def callees(self, targets: Targets) -> Sites:
        """The calls that each makes. A site's `symbol` is what is called there."""
        symbols = self._whole(targets)
        return self._listed(call for s in symbols for call in outlines.calls_in(self._follower, s))

    def hover(self, targets: Targets) -> Hover | None:
        """About the first of the symbols that a name or a place gave."""
        if not targets:
            return None
        link = targets[0] if isinstance(targets[0], Link) else Link(targets[0], targets[0].evidence)
        return Hover(link, link.symbol.documentation, self.uses(link.symbol), len(targets) - 1)

    def uses(self, symbol: Symbol) -> Count:
        return self._uses(symbol)

    def occurrences(self, tree: Tree, path: str) -> list[Occurrence]:
        """The names of a file that can be followed, in order."""
        from symbols.occurrences import occurrences

        return occurrences(self._follower, self._atlas[tree], path)

    def outline(self, tree: Tree, path: str) -> list[OutlineEntry]:
        return outlines.outline(self._atlas[tree], path)

    def parsed(self, tree: Tree, path: str) -> ParsedFile | None:
        """What syntax finds in a file. Its definitions are those of `outline`, in that order."""
        return self._atlas[tree].parsed(path)

    def enclosures(self, tree: Tree, path: str) -> outlines.Enclosures:
        return outlines.Enclosures(self._atlas[tree], path)

    def most_used(self, tree: Tree, limit: int) -> list[Symbol]:
        """Among its top-level symbols, in about that order."""
        from symbols import popularity

        return popularity.most_used(self._atlas, self._finder, self._atlas[tree], limit)

    def dependencies(self, tree: Tree) -> list[Tree]:
        """The other trees that it uses."""
        from symbols import popularity

        return [p.tree for p in popularity.dependencies(self._follower, self._atlas[tree])]

    def dependents(self, tree: Tree) -> list[Tree]:
        """The other trees that import it."""
        from symbols import popularity

        return [project.tree for project in popularity.dependents(self._atlas, self._atlas[tree])]

    def graph(self, tree: Tree) -> ReferenceGraph:
        """For the write path: it reads all of a tree's symbols, and needs scratch space."""
        from symbols import popularity

        return popularity.graph(self._atlas[tree])

    def _standing(self, symbol: Symbol) -> tuple[bool, bool, int]:
        return symbol.tree.fork_of is not None, symbol.declaration, -self.uses(symbol).sure

    def _whole(self, targets: Targets) -> list[Symbol]:
        return [self._atlas.whole(t.symbol if isinstance(t, Link) else t) for t in targets]

    def _at_definitions(self, links: list[Link]) -> Sites:
        return self._listed(site(*link.symbol.place, link) for link in links)

    def _listed(self, sites: Iterable[Site]) -> Sites:
        collector = Collector()
        collector.add(sites)
        return collector.finish(self._atlas)

    def _with_callers(self, sites: list[Site]) -> list[Site]:
        enclosures = outlines.Enclosures(self._atlas[sites[0].tree], sites[0].path)
        return [replace(found, caller=enclosures.around(found.span)) for found in sites]


def _asked(symbol: Symbol) -> Link:
    """The symbol that a question is about is not in doubt."""
    return Link(symbol, Evidence.PRECISE)
