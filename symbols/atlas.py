"""The visible trees, and which of them can lead to which.

Every question here goes to the routing tables, one for each family, and never to each tree.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from symbols.keys import LOW_HALF, key_of
from symbols.model import Family, Symbol, Tree
from symbols.namesakes import Namesakes, gather, position
from symbols.packages import wanted
from symbols.project import Project
from symbols.shelf import Shelf
from symbols.syntax import grammar_for


class Atlas:
    def __init__(self, trees: Sequence[Tree]) -> None:
        self._order = {tree: order for order, tree in reversed(list(enumerate(trees)))}
        self._projects: dict[Tree, Project] = {}
        families: dict[Family, list[Tree]] = defaultdict(list)
        for tree in dict.fromkeys(trees):
            families[tree.family].append(tree)
        self._shelves = {
            family: Shelf(family, family.routing, members)
            for family, members in families.items()
            if family.routing
        }
        self.shelves = list(self._shelves.values())
        self.edited = [self[tree] for tree in dict.fromkeys(trees) if tree.unparsed]
        self.has_several_repositories = len({tree.repository for tree in trees}) > 1
        self.namesakes = lru_cache(maxsize=20_000)(gather)
        self.providers = lru_cache(maxsize=10_000)(self._providers)
        self.writers = lru_cache(maxsize=256)(self._writers)
        self.importers = lru_cache(maxsize=1_000)(self._importers)

    def __getitem__(self, tree: Tree) -> Project:
        if tree not in self._projects:
            project = Project(tree, self._shelves.get(tree.family), self._order[tree])
            self._projects.setdefault(tree, project)
        return self._projects[tree]

    def namesakes_of(self, symbol: Symbol) -> Namesakes:
        return self.namesakes(self[symbol.tree], key_of(symbol.name))

    def whole(self, symbol: Symbol) -> Symbol:
        """The symbol that one of its definitions belongs to."""
        if symbol.local:
            return symbol
        return self.namesakes_of(symbol).at.get(position(symbol), symbol)

    def defining(self, name: str) -> list[Project]:
        """The trees that may define a name."""
        key, folded = key_of(name), key_of(name.casefold())
        trees = {project.tree for project in self.edited if key in project.edits.definitions}
        for shelf in self.shelves:
            for _, source, _, _ in shelf.routing.definitions[folded]:
                trees.update(tree for tree, _ in shelf.places(source))
            for (run,) in shelf.routing.runs[key]:
                trees.update(tree for tree, _ in shelf.trees_of_run(run))
        return self.in_order(trees)

    def exporters(self, link: int) -> Iterator[tuple[Project, Path]]:
        """The runs that define a symbol with this link."""
        for shelf in self.shelves:
            for (run,) in shelf.routing.exports[link]:
                yield from ((self[tree], path) for tree, path in shelf.trees_of_run(run))

    def consumers(self, name: int, link: int | None) -> Iterator[tuple[Project, Path, int]]:
        """The runs that use a symbol and do not define it, each with its count."""
        for shelf in self.shelves:
            table = shelf.routing.externals
            for number in table.numbers(name):
                low_link, run, count = table.row(number)
                if link is None or link & LOW_HALF == low_link:
                    for tree, path in shelf.trees_of_run(run):
                        yield self[tree], path, count

    def libraries(self, project: Project, key: int) -> list[Project]:
        """The other repositories' trees that an import with this key can mean."""
        providers = self.providers(key)
        if any(other.tree.repository == project.tree.repository for other in providers):
            return []
        return [other for other in originals(providers) if not related(project.tree, other.tree)]

    def _writers(self, name: int) -> Counter[Project]:
        """The trees that may use a name, with about how often their repositories write it."""
        found = Counter(dict.fromkeys(self.edited, 0))
        for shelf in self.shelves:
            for cohort, count in shelf.routing.counts.lazily(name):
                for tree in shelf.trees_of_cohort(cohort):
                    found[self[tree]] += count
        return found

    def _providers(self, key: int) -> list[Project]:
        return self.in_order(
            trees[0]
            for shelf in self.shelves
            for (repository,) in shelf.routing.offers[key]
            if (trees := shelf.trees_of(repository))
        )

    def _importers(self, key: int) -> list[Project]:
        """The trees that import something that their own repository does not offer."""
        trees = set(self._edited_imports.get(key, ()))
        for shelf in self.shelves:
            for (cohort,) in shelf.routing.imports[key]:
                trees.update(shelf.trees_of_cohort(cohort))
        offering = {project.tree.repository for project in self.providers(key)}
        return self.in_order(tree for tree in trees if tree.repository not in offering)

    @cached_property
    def _edited_imports(self) -> dict[int, set[Tree]]:
        found = defaultdict(set)
        for project in self.edited:
            for path, scope in project.edits.scopes.items():
                for key in wanted(grammar_for(path) or "", scope.imports):
                    found[key].add(project.tree)
        return found

    def in_order(self, trees: Iterable[Tree]) -> list[Project]:
        return [self[tree] for tree in sorted(set(trees), key=self._order.__getitem__)]


def related(one: Tree, other: Tree) -> bool:
    """Revisions and forks of a repository each have their own definitions."""
    return bool({one.repository, one.fork_of} & {other.repository, other.fork_of} - {None})


def originals(projects: list[Project]) -> list[Project]:
    """Without the forks, unless there is nothing else."""
    return [project for project in projects if project.tree.fork_of is None] or projects
