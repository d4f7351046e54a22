"""Find symbols by their names, whole or in part."""

import heapq
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import chain, groupby, islice
from operator import attrgetter

from symbols import outlines
from symbols.atlas import Atlas
from symbols.guessing import Guesser
from symbols.keys import key_of
from symbols.model import SUREST_FIRST, Evidence, Link, Site, Symbol, Tree
from symbols.namesakes import nested
from symbols.places import Places
from symbols.project import Project
from symbols.sites import Collector, site
from symbols.stopping import in_time
from symbols.syntax.model import Kind

_SEPARATOR = re.compile(r"::|->|[.#/\\]")
_MAX_LETTERS = 200

Within = Collection[Tree] | None


def named(atlas: Atlas, guesser: Guesser, query: str, within: Within) -> list[Symbol]:
    """`pay.retry` finds `pay.backoff.retry`, since a package may re-export it: modules may be
    left out of a qualified name, but classes only from its start."""
    parts = _parts(query)
    # The name of an operator can hold a separator.
    for name in dict.fromkeys([*parts[-1:], query]):
        symbols = [
            symbol
            for project in atlas.defining(name)
            if within is None or project.tree in within
            for symbol in atlas.namesakes(project, key_of(name)).symbols
            if symbol.kind != Kind.IMPLEMENTATION and (name == query or _answers_to(symbol, parts))
        ]
        if len(parts) > 1:
            symbols = [symbol for symbol in symbols if _parts(symbol.qualified) == parts] or symbols
        # A whole file is the answer only where nothing within one has the name.
        if symbols:
            return [s for s in symbols if s.span.column != s.span.end_column] or symbols
    return list(_aliased(atlas, guesser, parts, within)) if parts else []


def _aliased(atlas: Atlas, guesser: Guesser, parts: list[str], within: Within) -> Iterable[Symbol]:
    """A name that nothing is defined under may be one that a package exports something as."""
    key, symbols = key_of(parts[-1]), []
    renaming = (
        tree
        for shelf in atlas.shelves
        for cohort in shelf.renames(key)
        for tree in shelf.trees_of_cohort(cohort)
    )
    others = (project.tree for project in (*atlas.defining(parts[-1]), *atlas.edited))
    for project in atlas.in_order([*renaming, *others]):
        for run in project.runs_naming(key):
            for name, number in run.run.aliased(key):
                symbols.append(atlas.namesakes(project, name).standing.get((run, number)))
        for path, item in project.renames(key):
            if item.local == parts[-1] and not project.cover(path):
                symbols += (link.symbol for link in guesser.passed_on(project, path, item))
    return {
        symbol.place: symbol
        for symbol in symbols
        if symbol
        and (within is None or symbol.tree in within)
        and _answers_to(symbol, [*parts[:-1], symbol.name])
    }.values()


def _parts(name: str) -> list[str]:
    return [part for part in _SEPARATOR.split(name) if part]


def _answers_to(symbol: Symbol, parts: list[str]) -> bool:
    inner = _parts(nested(symbol)) or [symbol.name]
    if len(parts) <= len(inner):
        return inner[-len(parts) :] == parts
    modules = iter([*_parts(symbol.tree.repository), *_parts(symbol.qualified)[: -len(inner)]])
    return parts[-len(inner) :] == inner and all(part in modules for part in parts[: -len(inner)])


def containing(atlas: Atlas, part: str, limit: int, within: Within) -> list[Symbol]:
    """Names that start with `part` first, and shorter names before longer ones."""
    if "\n" in part:
        return []
    folded = part.casefold()
    starting = _folded_names(atlas, f"\n{folded}")
    others = (name for name in _folded_names(atlas, folded) if not name.startswith(folded))
    symbols = (s for name in chain(starting, others) for s in _spelled(atlas, name, within))
    return list(islice(symbols, limit))


def resembling(atlas: Atlas, letters: str, limit: int, within: Within) -> list[Symbol]:
    """Shorter names first."""
    wanted = "".join(letters.casefold().split()).encode(errors="replace")
    if not wanted or len(wanted) > _MAX_LETTERS:
        return []
    first, *rest = (re.escape(bytes([byte])) for byte in wanted)
    skips = b"".join(b"[^\n%b]*+%b" % (byte, byte) for byte in rest)
    pattern = re.compile(first + skips + b"[^\n]*+")
    stored = [shelf.routing.names_matching(pattern) for shelf in atlas.shelves]
    names = _merged(atlas, stored, lambda name: pattern.search(name.encode()))
    return list(islice((s for name in names for s in _spelled(atlas, name, within)), limit))


def _folded_names(atlas: Atlas, needle: str) -> Iterator[str]:
    stored = [shelf.routing.names(needle) for shelf in atlas.shelves]
    return _merged(atlas, stored, lambda name: needle in f"\n{name}")


def _merged(
    atlas: Atlas, stored: list[Iterator[str]], accepts: Callable[[str], object]
) -> Iterator[str]:
    edited = {name for name, _, _, _ in _edited(atlas) if accepts(name)}
    merged = heapq.merge(sorted(edited, key=_by_length), *stored, key=_by_length)
    return (name for name, _ in groupby(merged))


def _by_length(name: str) -> tuple[int, str]:
    return len(name), name


def _edited(atlas: Atlas) -> Iterator[tuple[str, Project, str, int]]:
    for project in atlas.edited:
        for path, defined in chain.from_iterable(project.edits.definitions.values()):
            if defined.kind != Kind.IMPLEMENTATION:
                yield defined.spelling.casefold(), project, path, defined.line


def _stored(atlas: Atlas, name: str) -> Iterator[tuple[Project, str, int]]:
    key = key_of(name)
    for shelf in atlas.shelves:
        for _, source, line, _ in shelf.routing.definitions[key]:
            for tree, path in shelf.places(source):
                project = atlas[tree]
                # What only a run defines counts only where that run is.
                cover = source >= shelf.routing.header.parsed_sources and project.cover(path)
                if cover is False or (cover and cover[0].fresh(cover[1])):
                    yield project, path, line


def _spelled(atlas: Atlas, name: str, within: Within) -> Iterator[Symbol]:
    in_time()
    places = [*_stored(atlas, name), *(at[1:] for at in _edited(atlas) if at[0] == name)]
    places.sort(key=lambda place: (place[0].order, *place[1:]))
    spellings: dict[Project, set[str]] = defaultdict(set)
    for project, path, line in places:
        if within is None or project.tree in within:
            known = spellings[project]
            if any(atlas.namesakes(project, key_of(s)).defines(path, line) for s in known):
                continue
            for spelling in _names_on_line(project, path, line):
                if spelling.casefold() == name and spelling not in known:
                    known.add(spelling)
                    symbols = atlas.namesakes(project, key_of(spelling)).symbols
                    yield from (s for s in symbols if s.kind != Kind.IMPLEMENTATION)


def _names_on_line(project: Project, path: str, line: int) -> list[str]:
    """Those defined there. A whole outline for each name would be slow in a large file."""
    parsed = project.parsed(path)
    if not (parsed and parsed.definitions):
        return [
            e.symbol.name for e in outlines.outline(project, path) if e.symbol.span.line == line
        ]
    start, end = (
        bisect_left(parsed.definitions, n, key=attrgetter("line")) for n in (line, line + 1)
    )
    return [definition.name for definition in parsed.definitions[start:end]]


def defining(atlas: Atlas, part: str, within: Within) -> Collector:
    """The counts come from the routing tables, and only the files asked for are opened."""
    folded, collector = part.casefold(), Collector()
    lines: dict[tuple[Project, str], list[tuple[int]]] = defaultdict(list)
    if "\n" not in part:
        for name in _folded_names(atlas, folded):
            in_time()
            for project, path, line in _stored(atlas, name):
                lines[project, path].append((line,))
        for name, project, path, line in _edited(atlas):
            if folded in name:
                lines[project, path].append((line,))
    for (project, path), found in lines.items():
        if within is None or project.tree in within:
            build = partial(_matching, project, folded)
            cover = project.cover(path)
            evidence = cover[0].evidence(cover[1]) if cover else Evidence.SYNTACTIC
            surest = False, SUREST_FIRST.index(evidence)
            collector.promise(project.tree, [(path, Places.of(found))], surest, build)
    return collector


def _matching(project: Project, folded: str, path: str, _: Places) -> list[Site]:
    return [
        site(project.tree, path, symbol.span, Link(symbol, symbol.evidence))
        for symbol in (entry.symbol for entry in outlines.outline(project, path))
        if symbol.kind != Kind.IMPLEMENTATION and folded in symbol.name.casefold()
    ]
