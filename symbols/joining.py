"""What a run's symbol stands for now: one of its own tree's, or another repository's."""

from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from scip.requirements import excludes
from symbols.atlas import Atlas, originals, related
from symbols.identity import PYTHON, Trait, package_name
from symbols.keys import key_of
from symbols.model import Evidence, Link, Symbol, weakest
from symbols.namesakes import scoped
from symbols.project import PlacedRun, Project
from symbols.run_file import Entry

_REVISION_LENGTH = 40


class Meaning(Struct, frozen=True):
    link: Link | None = None
    open: bool = False
    """The run knows nothing that can be shown, so syntax may link the name."""
    nested: str = ""
    """If so, and this is set: only to another repository's symbol of this name."""


NOTHING, UNKNOWN = Meaning(), Meaning(open=True)


class Joiner:
    def __init__(self, atlas: Atlas) -> None:
        self._atlas = atlas
        self.external = lru_cache(maxsize=20_000)(self._external)

    def meaning(self, run: PlacedRun, symbol: int, name: int) -> Meaning:
        """`NOTHING` for a local, or for a name of the language's own library."""
        project = self._atlas[run.tree]
        namesakes = self._atlas.namesakes(project, name)
        entry = namesakes.entries.get((run, symbol))
        if entry is None:
            return NOTHING
        if entry.doc < 0:
            return self.external(run, entry)
        found = namesakes.standing.get((run, symbol))
        return Meaning(Link(found, found.evidence)) if found else UNKNOWN

    def _external(self, run: PlacedRun, wanted: Entry) -> Meaning:
        links = [
            (_preference(project, link), link)
            for project in self._providers(run, wanted)
            for link in self._offered(project, run, wanted)
        ]
        if links:
            return Meaning(min(links, key=lambda ranked: ranked[0])[1])
        # Without a library that we lent it, the indexer would not have known the name. A caller
        # who cannot see that library gets the same answer as if it had never been there.
        if wanted.traits & (Trait.LENT | Trait.GUESSED) or not wanted.package:
            return UNKNOWN
        return Meaning(open=True, nested=wanted.nested or wanted.spelling)

    def _providers(self, run: PlacedRun, wanted: Entry) -> list[Project]:
        projects = self._atlas.in_order(p.tree for p, _ in self._atlas.exporters(wanted.link))
        if own := [project for project in projects if project.tree == run.tree]:
            return own
        return originals([project for project in projects if not related(run.tree, project.tree)])

    def _offered(self, project: Project, run: PlacedRun, wanted: Entry) -> Iterator[Link]:
        alike = list(self._linked(project, wanted))
        exact = [found for found in alike if found[1].module == wanted.module]
        if not exact and len({symbol.place for _, _, symbol in alike}) > 1:
            return
        for source, entry, symbol in exact or alike:
            if link := _link(run, wanted, source, entry, symbol):
                yield link

    def _linked(self, project: Project, wanted: Entry) -> Iterator[tuple[PlacedRun, Entry, Symbol]]:
        if wanted.local:
            # A keyword argument names a library's parameter.
            for source in project.runs.values():
                for entry in source.run.linked(wanted.name, wanted.link):
                    if entry.doc >= 0 and (symbol := scoped(project, source, entry)):
                        yield source, entry, symbol
            return
        namesakes = self._atlas.namesakes(project, wanted.name)
        for (source, number), symbol in namesakes.standing.items():
            if (entry := namesakes.entries[source, number]).link == wanted.link:
                yield source, entry, symbol


def _link(
    run: PlacedRun, wanted: Entry, source: PlacedRun, entry: Entry, symbol: Symbol
) -> Link | None:
    renamed = wanted.traits & Trait.RENAMED
    if renamed and (entry.name, entry.symbol) not in source.run.aliased(key_of(wanted.nested)):
        return None
    package = source.run.facts.package
    version = package.version or entry.version
    differ = wanted.version != version and _is_release(wanted.version) and _is_release(version)
    evidence = Evidence.PRECISE
    if entry.module != wanted.module:
        if wanted.traits & Trait.DECLARATION_FILE:
            # A build may gather all of a package's declarations in one file.
            evidence = Evidence.REPAIRED
        elif differ:
            evidence = Evidence.SYNTACTIC
        else:
            return None
    if wanted.traits & Trait.NUMBERED and not wanted.traits & Trait.LENT:
        # Only our own runs number these alike for a library and for its consumer.
        evidence = Evidence.SYNTACTIC
    named_alike = wanted.package and wanted.package in (entry.package, package_name(package.name))
    if not named_alike and source.tree != run.tree:
        if run.run.facts.indexer == PYTHON:
            # Two distributions can offer one module name.
            evidence = Evidence.SYNTACTIC
        elif not wanted.package or entry.package:
            return None
    versions = (wanted.version, version) if differ else None
    if source.tree != run.tree and (asked := _unmet(run, package.name or entry.package, version)):
        versions = asked, version
    return Link(symbol, weakest(evidence, symbol.evidence), versions)


def _unmet(consumer: PlacedRun, library: str, version: str) -> str:
    """The range that the consumer's manifest gives for a library, if `version` is outside it."""
    ranges = consumer.run.requirements.get(package_name(library), ())
    python = consumer.run.facts.indexer == PYTHON
    # A manifest may name a package once for each platform.
    outside = _is_release(version) and all(excludes(r, version, python=python) for r in ranges)
    return ranges[0] if ranges and outside else ""


def _is_release(version: str) -> bool:
    """Indexers put a commit id, or a stand-in, where a project states no version."""
    return version not in ("", "HEAD", "unknown") and len(version) != _REVISION_LENGTH


def _preference(project: Project, link: Link) -> tuple[bool, bool, int]:
    return link.evidence is Evidence.SYNTACTIC, link.versions is not None, project.order
