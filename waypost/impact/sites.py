"""The places that a changed symbol affects, where they are at the head.

They are looked up at the base, where the symbol still has its old name and an indexer's links, and
are then followed through the diff. Only the names on added lines are looked up at the head.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from symbols.analysis import TYPES
from symbols.following import span_of
from symbols.model import Evidence, Site, Sites, Span, Symbol, weakest
from symbols.namesakes import nested
from symbols.syntax.linking import Candidate, Closeness, Linker, Source, Use
from symbols.syntax.model import CALL, IMPORT, LABEL, LOCAL, MEMBER, Kind
from waypost.impact.comparison import FileChange
from waypost.impact.entries import Entry
from waypost.impact.instances import every, instantiations
from waypost.impact.lines import Hunk
from waypost.impact.model import Relation
from waypost.impact.obligations import implementers, is_obligation, nameless_implementers
from waypost.impact.pairing import Delta
from waypost.impact.python_sites import calls_of_alias, quoted_types
from waypost.impact.sides import Code, Side
from waypost.planner.snapshot import Snapshot
from waypost.planner.targets import snapshot_of

MOST_SITES = 20_000  # of one symbol
_CALLED = (Kind.FUNCTION, Kind.METHOD)


@dataclass(frozen=True, slots=True)
class Affected:
    tree: Snapshot
    path: str
    span: Span
    relation: Relation
    evidence: Evidence
    possible: bool
    edited: bool = False
    through_base: bool = False  # it names a method that the changed one overrides


@dataclass
class Found:
    sites: dict[tuple[Snapshot, str, Span], Affected] = field(default_factory=dict)
    undecided: int = 0
    cut: bool = False
    # For each file, how its changed lines used to write the symbol.
    ways: dict[str, dict[tuple[object, ...], Affected]] = field(default_factory=dict)

    def add(self, site: Affected) -> None:
        self.sites.setdefault((site.tree, site.path, site.span), site)


class Finder:
    def __init__(
        self, base: Side, head: Side, files: Sequence[FileChange], deltas: Sequence[Delta]
    ) -> None:
        self._base, self._head = base, head
        self._files = {file.old_path: file for file in files}
        self._now = {file.path: file for file in files}
        self._added: dict[str, list[tuple[str, Span, Use]]] = defaultdict(list)
        self._links = cache(partial(head.navigator.at, head.snapshot))
        wanted = {name for delta in deltas for name in _names(delta)}
        for file in files if wanted else ():
            code = head.own(file.path)
            for name, span in added_names(code, file):
                if name in wanted and (use := code.use(span)):
                    self._added[name].append((file.path, span, use))

    def of(self, delta: Delta) -> Found:
        found, navigator = Found(), self._base.navigator
        if old := delta.old:
            self.follow(found, navigator.references([old.symbol]))
            if old.main.kind is Kind.CONSTRUCTOR and old.parent:
                self._follow(found, instantiations(old.parent, old))
            elif old.main.kind in TYPES or "." in old.main.qualified_name:
                relation: Relation = "subtype" if old.main.kind in TYPES else "override"
                self._follow(found, every(navigator.implementations([old.symbol])), relation)
            if old.main.kind is Kind.METHOD:
                self._follow(found, navigator.calls_through_bases(old.symbol), through_base=True)
        elif delta.old_owner and delta.entry.main.kind is Kind.CONSTRUCTOR:
            self._follow(found, instantiations(delta.old_owner, None))
        elif delta.old_owner and is_obligation(delta.entry):
            self._follow(found, implementers(delta.old_owner), "subtype")
            self._follow(found, nameless_implementers(delta.old_owner), "subtype")
        for name in _names(delta):
            for added in self._added.get(name, ()):
                if site := self._on_added_line(delta, found, *added):
                    found.add(site)
        if old and old.code.grammar == "python":
            for site in list(self._unlinked(delta, old, found)):
                found.add(site)
        return found

    def _unlinked(self, delta: Delta, old: Entry, found: Found) -> Iterator[Affected]:
        head = self._head
        if delta.kind == "signature" and old.main.kind in _CALLED:
            for site in (each for each in found.sites.values() if each.relation == "reference"):
                for span in calls_of_alias(head.code(site.tree, site.path), site.span):
                    yield self._beside(site, span, "call")
        elif delta.kind in ("removed", "renamed") and not (old.parent or old.main.kind in _CALLED):
            home = self._files[old.path].path
            own = Affected(
                head.snapshot, home, old.symbol.span, "reference", Evidence.SYNTACTIC, False
            )
            by_file: dict[tuple[Snapshot, str], list[Affected]] = {(own.tree, home): [own]}
            for site in found.sites.values():
                use = head.code(site.tree, site.path).use(site.span)
                if use and use.flags & IMPORT:
                    by_file.setdefault((site.tree, site.path), []).append(site)
            for file, sites in by_file.items():
                for span in quoted_types(head.code(*file), old.main.name, (s.span for s in sites)):
                    yield self._beside(sites[0], span, "reference")

    def _beside(self, origin: Affected, span: Span, relation: Relation) -> Affected:
        file = self._now.get(origin.path) if origin.tree is self._head.snapshot else None
        edited = bool(file and file.lines.added.touch(span.line, span.line))
        return replace(
            origin, span=span, relation=relation, evidence=Evidence.SYNTACTIC, edited=edited
        )

    def follow(self, found: Found, sites: Sites) -> None:
        found.undecided += sites.undecided
        self._follow(found, every(sites))

    def _follow(
        self,
        found: Found,
        sites: Iterable[Site],
        relation: Relation | None = None,
        *,
        through_base: bool = False,
    ) -> None:
        for site in sites:
            if len(found.sites) >= MOST_SITES:
                found.cut = True
                break
            kind = relation or ("call" if site.call else "reference")
            place = snapshot_of(site.tree), site.path, site.span
            possible = site.possible or through_base
            self._carry(
                found, site, Affected(*place, kind, site.evidence, possible, False, through_base)
            )

    def _carry(self, found: Found, origin: Site, site: Affected) -> None:
        if site.tree is not self._base.snapshot:
            found.add(site)
            return
        site = replace(site, tree=self._head.snapshot)
        if not (file := self._files.get(site.path)):
            found.add(site)
        elif file.path:
            site, span = replace(site, path=file.path), site.span
            if not isinstance(line := file.lines.follow(span.line), Hunk):
                found.add(replace(site, span=Span(line, span.column, span.end_column)))
            elif site.relation in ("override", "subtype"):
                code = self._head.own(file.path)
                for each in code.definitions.get(nested(origin.symbol), ())[:1]:
                    span = Span(each.line, each.column, each.end_column)
                    found.add(replace(site, span=span, edited=True))
            elif use := self._base.own(file.old_path).use(span):
                found.ways.setdefault(file.path, {}).setdefault(_way(use), site)

    def _on_added_line(
        self, delta: Delta, found: Found, path: str, span: Span, use: Use
    ) -> Affected | None:
        called = bool(use.flags & CALL)
        site = Affected(
            *(self._head.snapshot, path, span, "call" if called else "reference"),
            evidence=Evidence.SYNTACTIC,
            possible=True,
            edited=True,
        )
        targets = [delta.new] if delta.new else []
        if delta.entry.main.kind is Kind.CONSTRUCTOR and use.name != delta.entry.main.name:
            if not called:
                return None
            targets = [owner] if (owner := delta.owner or delta.entry.parent) else []
        links = self._links(path, span.line, span.column)
        ours = [link for link in links if any(is_symbol(link.symbol, each) for each in targets)]
        if not ours and any(not link.possible for link in links):
            return None
        if twin := found.ways.get(path, {}).get(_way(use)):
            evidence = weakest(twin.evidence, Evidence.CARRIED)
            return replace(twin, span=span, relation=site.relation, evidence=evidence, edited=True)
        if ours:
            return replace(site, evidence=ours[0].evidence, possible=ours[0].possible)
        if delta.old and delta.kind in ("removed", "renamed"):
            fit = closeness(self._head.own(path), use, delta.old)
            return replace(site, possible=fit < Closeness.PACKAGE) if fit else None
        return None


def added_names(code: Code, file: FileChange) -> Iterator[tuple[str, Span]]:
    """Each under the name that its definition has."""
    if not (parsed := code.parsed):
        return
    rows = parsed.references
    aliases = {item.local: item.name for item in parsed.imports if item.name not in ("", "default")}
    for lines in file.lines.added.ranges:
        for row in range(*rows.line.searchsorted([lines.start, lines.stop]).tolist()):
            name, flags = rows.names[rows.name[row]], rows.flags[row]
            if not flags & (LOCAL | LABEL):
                yield name if flags & MEMBER else aliases.get(name, name), span_of(parsed, row)


def _names(delta: Delta) -> list[str]:
    entries = [entry for entry in (delta.old, delta.new) if entry]
    if delta.entry.main.kind is Kind.CONSTRUCTOR and (owner := delta.owner or delta.entry.parent):
        entries.append(owner)
    return list(dict.fromkeys(entry.main.name for entry in entries))


def _way(use: Use) -> tuple[object, ...]:
    """A member is known by its receiver, whatever the member is called now."""
    if use.flags & MEMBER:
        return use.receiver, use.enclosing
    return use.name, use.flags & IMPORT


def is_symbol(symbol: Symbol, entry: Entry) -> bool:
    lines = (each.line for each in entry.definitions)
    places = (symbol.path, symbol.span), *symbol.also
    here = {span.line for path, span in places if path == entry.path}
    return symbol.tree is entry.side.snapshot and not here.isdisjoint(lines)


def closeness(code: Code, use: Use, entry: Entry) -> Closeness:
    """How well a name fits a symbol by scope and imports, even one of the other end."""
    assert code.parsed and entry.code.parsed
    linker = Linker(Source(code.path, code.parsed.package, tuple(code.parsed.imports)))
    main, package = entry.main, entry.code.parsed.package
    if linker.sought_name(use) != main.name:
        return Closeness.IMPOSSIBLE
    meant = Candidate(entry.path, main.qualified_name, main.kind, reach=main.reach, package=package)
    return linker.closeness(use, meant)
