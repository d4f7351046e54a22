"""What a tree uses most, as the inputs of static rank and for a repository's page."""

import numpy as np
from numpy.typing import NDArray

from symbols import database
from symbols.atlas import Atlas
from symbols.following import Follower
from symbols.mapped import Table
from symbols.model import ReferenceGraph, Symbol, Tree
from symbols.packages import ecosystem
from symbols.project import Project
from symbols.references import Finder
from symbols.syntax import grammar_for
from symbols.syntax.model import MEMBER, Reach

# The most written names are seldom all the most used symbols: `get` is many methods.
_NAMES_PER_SYMBOL = 5
_MAX_NAMESAKES = 3


def graph(project: Project) -> ReferenceGraph:
    uses: list[tuple[str, int, str, int]] = []
    edges: list[tuple[str, str, float]] = []
    for run in project.runs.values():
        paths = run.run.paths
        own = {doc for doc, path in enumerate(paths) if project.cover(path) == (run, doc)}
        for doc, old_line, name, count in run.run.used():
            if doc in own and (line := run.line(doc, old_line)):
                uses.append((paths[doc], line, name, count))
        edges += [(paths[a], paths[b], n) for a, b, n in run.run.edges() if a in own and b in own]
    named = _graph_by_name(project)
    return ReferenceGraph(uses + named.uses, edges + named.edges)


def _graph_by_name(project: Project) -> ReferenceGraph:
    """For the files that no run covers. Linking every use would take as long as parsing did."""
    shelf, files = project.shelf, []
    paths: list[str] = []
    systems: dict[str, int] = {}
    for path in sorted(path for path, _ in project.tree.files()):
        source = project.source(path)
        if source is not None:
            system = systems.setdefault(ecosystem(grammar_for(path) or ""), len(systems))
            files.append((len(paths), source, system, project.cover(path) is not None))
            paths.append(path)
    if shelf is None or all(covered for *_, covered in files):
        return ReferenceGraph([], [])
    with database.workspace(shelf.files[0][0]) as connection:
        connection.execute("CREATE TABLE files (file INT, source INT, system INT, covered BOOLEAN)")
        database.append(connection, "files", files)
        connection.execute(database.script("graph_tables"))
        for file, first in shelf.files:
            database.attach(connection, file, "old")
            database.run_script(
                connection, database.script("graph_gather").format(first=first, MEMBER=MEMBER)
            )
            connection.execute("DETACH old")
        database.run_script(
            connection, database.script("graph").format(ANYWHERE=Reach.ANYWHERE.value)
        )
        uses = connection.execute("FROM symbol_uses").fetchall()
        result = connection.execute("FROM edges")
        batches = iter(lambda: result.fetchmany(100_000), [])
        edges = [(paths[a], paths[b], weight) for batch in batches for a, b, weight in batch]
    return ReferenceGraph([(paths[file], *rest) for file, *rest in uses], edges)


def most_used(atlas: Atlas, finder: Finder, project: Project, limit: int) -> list[Symbol]:
    if project.shelf is None:
        return []
    names, counts = _rows(project, project.shelf.routing.counts)
    distinct, inverse = np.unique(names, return_inverse=True)
    ranked = distinct[np.argsort(-np.bincount(inverse, counts), kind="stable")].tolist()
    symbols: list[Symbol] = []
    size = limit * _NAMES_PER_SYMBOL
    for start in range(0, min(len(ranked), size * _NAMES_PER_SYMBOL), size or 1):
        for namesakes in (atlas.namesakes(project, name) for name in ranked[start : start + size]):
            found = {id(s): s for _, defined, s in namesakes.written if defined.top_level}
            symbols += found.values() if len(found) <= _MAX_NAMESAKES else ()
        if len(symbols) >= 2 * limit:
            break
    ranked_symbols = [(finder.popularity(symbol), symbol) for symbol in symbols[: 3 * limit]]
    ranked_symbols.sort(key=lambda pair: (-pair[0], pair[1].id))
    return [symbol for uses, symbol in ranked_symbols[:limit] if uses]


def dependencies(follower: Follower, project: Project) -> list[Project]:
    atlas = follower.atlas
    trees: set[Tree] = set()
    if project.shelf:
        for key in np.unique(_rows(project, project.shelf.routing.imports)[0]).tolist():
            trees.update(other.tree for other in atlas.libraries(project, key))
    for run in project.runs.values():
        links = (follower.joiner.external(run, entry).link for entry in run.run.externals())
        trees.update(link.symbol.tree for link in links if link)
    return atlas.in_order(trees - {project.tree})


def dependents(atlas: Atlas, project: Project) -> list[Project]:
    """The trees that import something of this one's."""
    if project.shelf is None or project.tree.repository not in project.shelf.routing.cohorts_of:
        return []
    routing = project.shelf.routing
    keys, (repositories,) = _columns(routing.offers)
    own = repositories == routing.header.repositories.index(project.tree.repository)
    return atlas.in_order(
        other.tree
        for key in keys[own].tolist()
        for other in atlas.importers(key)
        if project in atlas.libraries(other, key)
    )


def _rows(project: Project, table: Table) -> tuple[NDArray[np.uint64], NDArray[np.integer]]:
    """The keys and last column of a repository's own rows, in a table kept by cohort."""
    assert project.shelf
    cohorts = project.shelf.routing.cohorts_of.get(project.tree.repository, ())
    keys, columns = _columns(table)
    own = np.isin(columns[0], list(cohorts))
    return keys[own], columns[-1][own]


def _columns(table: Table) -> tuple[NDArray[np.uint64], list[NDArray[np.integer]]]:
    rows = np.frombuffer(table.section("rows"), [("", f"<{code}") for code in table.stored.layout])
    starts = np.frombuffer(table.section("starts"), "<u4")
    keys = np.repeat(np.frombuffer(table.section("keys"), "<u8"), np.diff(starts))
    return keys, [rows[field] for field in rows.dtype.names or ()]
