"""References to locals and parameters, which are found by position and never by name."""

from collections.abc import Iterator

from symbols import run_file
from symbols.following import Follower, known_as
from symbols.model import Evidence, Link, Site, Span, Symbol
from symbols.places import Places
from symbols.project import PlacedRun, Project
from symbols.run_file import Mark
from symbols.sites import site


def local_uses(follower: Follower, symbol: Symbol) -> list[Site]:
    project, path, span = follower.atlas[symbol.tree], symbol.path, symbol.span
    bound = _bound(project, symbol) if symbol.local else {}
    marks: dict[Span, list[Mark]] = {}
    sites: list[Site] = []
    if cover := project.cover(path):
        run, doc = cover
        lines = [span.line, *(other.line for other in bound)]
        for row in run.occurrences(doc, min(lines), max(lines)):
            if (at := Span(row[0], row[1], row[2])) == span or at in bound:
                marks.setdefault(at, []).append(run.run.mark(row))
        for mark in marks.get(span, ()):
            if mark.flags & run_file.DEFINITION and mark.flags & run_file.SCOPED:
                sites += _indexed(follower, run, mark, symbol)
    known = {found.span for found in sites if (found.tree, found.path) == (symbol.tree, path)}
    for other, call in bound.items():
        if other in known:
            continue
        if other in marks:
            links = follower.links(project, path, other.line, other.column, marks[other])
            if all(link.symbol.place != symbol.place for link in links):
                continue
        sites.append(site(project.tree, path, other, Link(symbol, Evidence.SYNTACTIC), call=call))
    return sites


def _bound(project: Project, symbol: Symbol) -> dict[Span, bool]:
    """The names that syntax binds to it, and whether each is called."""
    return {
        Span(*span): bool(called)
        for column, *span, called in project.locals(symbol.path, symbol.span.line)
        if column == symbol.span.column
    }


def _indexed(follower: Follower, run: PlacedRun, mark: Mark, symbol: Symbol) -> Iterator[Site]:
    """A parameter's include the keyword arguments of other files and other repositories."""
    atlas, name = follower.atlas, mark.name
    own = Link(symbol, run.evidence(mark.home))
    yield from _uses(atlas[run.tree], run, mark.symbol, mark.symbol, own)
    if mark.flags & run_file.VARIABLE or not any(atlas.consumers(name, None)):
        return
    key = run.run.entries(mark.symbol)[0].link
    for project, path, _ in atlas.consumers(name, key):
        other = project.runs[path]
        for used in other.run.linked(name, key):
            link = follower.joiner.external(other, used).link if used.doc < 0 else None
            if link and link.symbol.place == symbol.place:
                yield from _uses(project, other, name, used.symbol, link)


def _uses(project: Project, run: PlacedRun, key: int, symbol: int, link: Link) -> Iterator[Site]:
    for doc, used, flags, _, *places in run.run.groups(key):
        path = run.run.paths[doc]
        if used == symbol and project.cover(path) == (run, doc):
            known, call = known_as(link, run.evidence(doc, flags)), bool(flags & run_file.CALL)
            for row in run.carried(doc, Places(run.run.places, *places).rows()):
                yield site(project.tree, path, Span(*row), known, call=call)
