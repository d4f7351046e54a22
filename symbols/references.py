"""From symbols to the places that refer to them, and how many those are."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial

from msgspec.structs import replace

from symbols.following import Follower, known_as
from symbols.keys import key_of
from symbols.locals import local_uses
from symbols.model import Count, Evidence, Link, Site, Span, Symbol, Tree
from symbols.namesakes import nested, position
from symbols.places import Places
from symbols.project import PlacedRun, Project
from symbols.run_file import Entry
from symbols.sites import Collector, doubt
from symbols.stopping import in_time
from symbols.syntax.model import Kind
from symbols.usage import Counts, Usage, usage_of

# A count is for ranking and for a hover card. Past this many files of a tree that write the name,
# what only syntax links is estimated from a sample. So are the uses in further trees than these.
COUNTED_FILES = 1_000
COUNTED_TREES = 20


class Finder:
    def __init__(self, follower: Follower) -> None:
        self._follower, self._atlas = follower, follower.atlas
        self.usage = lru_cache(maxsize=256)(partial(usage_of, follower))
        self._counts = lru_cache(maxsize=2_000)(self._count_links)

    def collect(
        self, into: Collector, targets: Sequence[Link], *, only_calls: bool = False
    ) -> None:
        """Add the references to each link's symbol, known no better than that link."""
        by_name: dict[str, dict[object, Link]] = defaultdict(dict)
        for target in targets:
            sites = self._scoped_uses(target.symbol)
            into.add(found for found in sites if found.call or not only_calls)
            if not target.symbol.local:
                by_name[target.symbol.name].setdefault(target.symbol.place, target)
        for name, wanted in by_name.items():
            for project, written in self.spellings([link.symbol for link in wanted.values()]):
                usage = self.usage(project, written)
                self._select(into, usage, wanted, only_calls, name if written == name else None)

    def spellings(self, namesakes: Sequence[Symbol]) -> list[tuple[Project, str]]:
        """The trees that can refer to these, with each name that they may have there."""
        found = [(project, namesakes[0].name) for project in self._reaching(namesakes)]
        known = set(found)
        for project, name in found:  # it grows
            in_time()
            for path, item in project.renames(key_of(name)):
                if item.name == name:
                    users = (project, *self._importing(project, [path], item.local))
                    found += [(p, item.local) for p in users if (p, item.local) not in known]
                    known.update((p, item.local) for p in users)
        return found

    def _reaching(self, symbols: Iterable[Symbol]) -> list[Project]:
        atlas, trees = self._atlas, set()
        for symbol in symbols:
            trees.add(symbol.tree)
            if atlas.has_several_repositories:
                importing = self._importing(atlas[symbol.tree], symbol.paths, symbol.name)
                trees.update(project.tree for project in (*self._consumed(symbol), *importing))
        return atlas.in_order(trees)

    def indexed(self, symbol: Symbol) -> list[tuple[PlacedRun, Entry]]:
        """What the runs of its tree know it as."""
        if not self._atlas[symbol.tree].runs:
            return []
        return self._atlas.namesakes_of(symbol).indexed.get(position(symbol), [])

    def _scoped_uses(self, symbol: Symbol) -> list[Site]:
        """What is known of it as a local, which a nested function is to an indexer."""
        if not symbol.local and self.indexed(symbol):
            return []
        return local_uses(self._follower, symbol)

    def uses(self, symbol: Symbol) -> Count:
        """In one tree of each repository."""
        scoped = len(self._scoped_uses(symbol))
        if symbol.local:
            return Count(scoped)
        chosen = {symbol.tree.repository: symbol.tree}
        names: dict[Project, list[str]] = defaultdict(list)
        for project, name in self.spellings([symbol]):
            if chosen.setdefault(project.tree.repository, project.tree) == project.tree:
                names[project].append(name)
        own = self._atlas[symbol.tree]
        others = [project for project in names if project is not own]
        sample, scale = others[:COUNTED_TREES], 1.0
        if len(others) > COUNTED_TREES:
            # By the indexers' counts, or else by how often the name is written.
            written = {**self._atlas.writers(key_of(symbol.name)), **self._consumed(symbol)}
            counted, whole = (sum(written.get(p, 0) for p in part) for part in (sample, others))
            scale = whole / counted if counted else len(others) / len(sample)

        here, elsewhere = (
            [self._counts(p, name) for p in part for name in names[p]] for part in ([own], sample)
        )

        def total(part: list[tuple[Counts, bool]], possible: bool) -> int:
            return sum(counts[symbol.place, possible] for counts, _ in part)

        return Count(
            sure=scoped + total(here, False) + round(scale * total(elsewhere, False)),
            possible=total(here, True) + round(scale * total(elsewhere, True)),
            estimated=sample != others or any(sampled for _, sampled in here + elsewhere),
        )

    def popularity(self, symbol: Symbol) -> int:
        """For a rough order: the indexers' own counts, which cost nothing, or else `uses`."""
        if not (indexed := self.indexed(symbol)):
            return self.uses(symbol).sure
        return sum(entry.uses for _, entry in indexed) + self._consumed(symbol).total()

    def _consumed(self, symbol: Symbol) -> Counter[Project]:
        """The trees whose runs may use it from outside, and how often."""
        counts: Counter[Project] = Counter()
        for name, link in {(entry.name, entry.link) for _, entry in self.indexed(symbol)}:
            for project, _, count in self._atlas.consumers(name, link):
                counts[project] += count
        return counts

    def _importing(self, own: Project, paths: list[str], name: str) -> Iterator[Project]:
        """The other trees that import one of these files and write this name."""
        atlas = self._atlas
        for path in paths if atlas.has_several_repositories else ():
            if (key := own.offered(path)) and (importers := atlas.importers(key)):
                writers = atlas.writers(key_of(name))
                yield from (p for p in importers if p in writers and own in atlas.libraries(p, key))

    def _count_links(self, project: Project, name: str) -> tuple[Counts, bool]:
        """And whether they are from a sample."""
        if len(project.uses(key_of(name))) > COUNTED_FILES:
            usage = usage_of(self._follower, project, name, COUNTED_FILES)
        else:
            usage = self.usage(project, name)
        return usage.counts, usage.sampled

    def _select(
        self,
        into: Collector,
        usage: Usage,
        wanted: dict[object, Link],
        only_calls: bool,
        name: str | None,
    ) -> None:
        """`name` is None if this is the usage of another name, where no doubtful use counts."""
        in_time()
        tree = usage.project.tree
        crowded = name is not None and any(choice.guess.crowded for choice in usage.choices)
        any_of = self._any_of(usage.project, name, wanted) if name and crowded else None
        members = name is not None and any("." in nested(link.symbol) for link in wanted.values())
        for choice in usage.choices:
            if only_calls and not choice.call:
                continue
            guess = choice.guess
            links = (
                _via(k, wanted[k.symbol.place]) for k in guess.links if k.symbol.place in wanted
            )
            if link := any_of if guess.crowded else next(links, None):
                into.promise(
                    tree, choice.files, doubt(link), partial(_sites, tree, link, choice.call)
                )
            elif crowded if guess.crowded else guess.blind and members:
                into.undecided += sum(places.count for _, places in choice.files)

    def _any_of(self, project: Project, name: str, wanted: dict[object, Link]) -> Link | None:
        """If all the symbols of a name are asked about, it is no matter which one a use means."""
        symbols = self._atlas.namesakes(project, key_of(name)).symbols
        symbols = [s for s in symbols if s.kind not in (Kind.IMPLEMENTATION, Kind.MODULE)]
        if not symbols or any(symbol.place not in wanted for symbol in symbols):
            return None
        return Link(wanted[symbols[0].place].symbol, Evidence.SYNTACTIC, possible=True)


def _via(link: Link, target: Link) -> Link:
    link = known_as(link, target.evidence)
    return replace(link, possible=True) if target.possible else link


def _sites(tree: Tree, link: Link, call: bool, path: str, places: Places) -> list[Site]:
    known = link.symbol, link.evidence, link.versions, call, link.possible
    return [Site(tree, path, Span(row[0], row[1], row[2]), *known) for row in places.rows()]
