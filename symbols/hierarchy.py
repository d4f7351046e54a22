"""Subtypes and supertypes, and the methods that override one another.

A class extends whatever the names in its header lead to, so these links cross repositories and
survive edits just as any others do. Runs add what is written nowhere, such as the interfaces that
a Go type satisfies.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from msgspec.structs import replace

from symbols.analysis import TYPES
from symbols.following import Follower, known_as, span_of
from symbols.keys import key_of
from symbols.mapped import Row
from symbols.model import Evidence, Link, Symbol
from symbols.namesakes import OVERLOADING, nested
from symbols.project import PlacedRun, Project
from symbols.references import Finder
from symbols.run_file import Entry
from symbols.sites import doubt
from symbols.stopping import in_time
from symbols.syntax import grammar_for
from symbols.syntax.model import SUPERTYPE, Kind

_Step = Callable[[Symbol], list[Link]]


class Hierarchy:
    def __init__(self, follower: Follower, finder: Finder) -> None:
        self._follower, self._finder, self._atlas = follower, finder, follower.atlas
        self._heirs = lru_cache(maxsize=2_000)(self._find_heirs)
        self._below = lru_cache(maxsize=20_000)(self._directly_below)
        self._above = lru_cache(maxsize=20_000)(self._directly_above)

    def implementations(self, symbols: Sequence[Symbol]) -> list[Link]:
        return self._related(symbols, self._below)

    def supertypes(self, symbols: Sequence[Symbol]) -> list[Link]:
        return self._related(symbols, self._above)

    def _related(self, symbols: Sequence[Symbol], step: _Step) -> list[Link]:
        found: dict[object, Link] = {}
        for symbol in symbols:
            links = _closure(symbol, step)
            if symbol.kind not in TYPES and (owner := self.owner(symbol)):
                links += self._overrides(symbol, _closure(owner, step))
            for link in links:
                found.setdefault(link.symbol.place, link)
        return list(found.values())

    def owner(self, member: Symbol) -> Symbol | None:
        """The type that it is a member of."""
        name = nested(member).rpartition(".")[0]
        if member.local or not name:
            return None
        namesakes = self._atlas.namesakes(self._atlas[member.tree], key_of(name.rpartition(".")[2]))
        types = [s for s in namesakes.symbols if s.kind in TYPES and nested(s) == name]
        near = [symbol for symbol in types if not set(symbol.paths).isdisjoint(member.paths)]
        around = [s for s in near if s.first_line <= member.span.line <= s.last_line]
        return next(iter(around or near or (types if len(types) == 1 else ())), None)

    def _overrides(self, member: Symbol, types: list[Link]) -> Iterator[Link]:
        """The members of that name in related types."""
        by_name_only = grammar_for(member.path) in OVERLOADING
        kin = {
            (link.symbol.tree, path, nested(link.symbol)): link
            for link in types
            for path in link.symbol.paths
        }
        for project in self._atlas.in_order(tree for tree, _, _ in kin):
            for path, defined, other in self._atlas.namesakes(project, key_of(member.name)).written:
                link = kin.get((project.tree, path, defined.nested.rpartition(".")[0]))
                if link is None or other.place == member.place:
                    continue
                link = known_as(replace(link, symbol=other), other.evidence)
                if not by_name_only:
                    yield link
                elif Evidence.SYNTACTIC in (member.evidence, other.evidence):
                    # It may be an overload. Between two indexed methods, the run has said.
                    yield known_as(link, Evidence.SYNTACTIC)

    def _directly_below(self, symbol: Symbol) -> list[Link]:
        key = key_of(symbol.name)
        links: list[Link] = []
        in_time()
        for project, name in self._finder.spellings([symbol]):
            if symbol.kind in (*TYPES, Kind.TYPE, Kind.MODULE) and project.may_extend(key_of(name)):
                links += self._heirs(project, name).get(symbol.place, ())
            for run in project.runs_naming(key) if name == symbol.name else ():
                for number in self._numbers(run, symbol):
                    if below := run.run.below(number):
                        link = self._follower.joiner.meaning(run, number, key).link
                        if link and link.symbol.place == symbol.place:
                            links += (
                                _onward(link, child)
                                for entry, child in self._named(run, below)
                                if not _superseded(run, entry)
                            )
        return links

    def _numbers(self, run: PlacedRun, symbol: Symbol) -> list[int]:
        """The symbols of a run that may stand for this one."""
        namesakes = self._atlas.namesakes(self._atlas[run.tree], key_of(symbol.name))
        own = self._finder.indexed(symbol)
        if any(source is run for source, _ in own):
            return [entry.symbol for source, entry in own if source is run]
        return [n for (source, n), e in namesakes.entries.items() if source is run and e.doc < 0]

    def _find_heirs(self, project: Project, name: str) -> dict[object, list[Link]]:
        """The classes that name a base so, by the place of the symbol that each one means."""
        usage = self._finder.usage(project, name)
        bases = usage.supertypes()
        found: dict[object, list[Link]] = defaultdict(list)
        for choice in usage.choices:
            for path, places in choice.files if choice.guess.links else ():
                if heirs := bases.get(path):
                    for line, column, *_ in places.rows():
                        for child in self._heir(project, path, line, heirs.get((line, column), -1)):
                            for link in choice.guess.links:
                                found[link.symbol.place].append(_onward(link, child))
        return found

    def _heir(self, project: Project, path: str, line: int, enclosing: int) -> Iterator[Link]:
        if enclosing >= 0:
            heir = project.scope(path).enclosing[enclosing][0]
            namesakes = self._atlas.namesakes(project, key_of(heir.rpartition(".")[2]))
            for defined, symbol in namesakes.written_in.get(path, ()):
                if defined.nested == heir and defined.first_line <= line <= defined.last_line:
                    yield Link(symbol, symbol.evidence)

    def _directly_above(self, symbol: Symbol) -> list[Link]:
        in_time()
        paths = symbol.paths if symbol.kind in TYPES else ()
        links = [link for path in paths for link in self._written_bases(symbol, path)]
        own = Link(symbol, symbol.evidence)
        for run, entry in self._finder.indexed(symbol):
            if not _superseded(run, entry):
                above = run.run.above(entry.symbol)
                links += (_onward(own, link) for _, link in self._named(run, above))
        return links

    def _written_bases(self, symbol: Symbol, path: str) -> Iterator[Link]:
        project = self._atlas[symbol.tree]
        if not (parsed := project.parsed(path)):
            return
        lines = {span.line for at, span in ((symbol.path, symbol.span), *symbol.also) if at == path}
        references = parsed.references
        for row in (references.flags & SUPERTYPE).nonzero()[0].tolist():
            span, enclosing = span_of(parsed, row), references.enclosing[row]
            heir = parsed.definitions[enclosing] if enclosing >= 0 else None
            # Rust names a type's traits in blocks of their own.
            if (
                heir
                and heir.qualified_name == nested(symbol)
                and (heir.line in lines or heir.kind is Kind.IMPLEMENTATION)
            ):
                yield from self._follower.at(project, path, span.line, span.column)

    def _named(self, run: PlacedRun, related: list[Row]) -> Iterator[tuple[Entry, Link]]:
        project = self._atlas[run.tree]
        for name, number in related:
            if link := self._follower.joiner.meaning(run, number, name).link:
                yield self._atlas.namesakes(project, name).entries[run, number], link


def _superseded(run: PlacedRun, child: Entry) -> bool:
    """Whether an edit may have changed what it extends, which its class's header now tells."""
    grammar = grammar_for(run.run.paths[child.doc])
    if run.fresh(child.doc) or grammar in (None, "go"):
        return False
    if child.kind == "class":
        return not run.line(child.doc, child.line)
    return grammar not in OVERLOADING


def _onward(first: Link, second: Link) -> Link:
    """The second link, reached through the first."""
    return replace(
        known_as(second, first.evidence),
        versions=second.versions or first.versions,
        possible=first.possible or second.possible,
    )


def _closure(start: Symbol, step: _Step) -> list[Link]:
    """Nearest first. Broken code can have cycles."""
    reached: dict[object, Link] = {start.place: Link(start, Evidence.PRECISE)}
    frontier: Iterable[Link] = list(reached.values())
    while frontier:
        links = [_onward(link, onward) for link in frontier for onward in step(link.symbol)]
        links.sort(key=doubt)
        frontier = [link for link in links if reached.setdefault(link.symbol.place, link) is link]
    return list(reached.values())[1:]
