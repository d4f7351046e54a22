"""Trees in memory, indexed with the real writers, and checks that read like the source."""

import hashlib
import itertools
import re
import textwrap
from collections import defaultdict
from pathlib import Path

import pytest

from symbols.ingest import ingest
from symbols.model import Family
from symbols.navigator import Navigator
from symbols.routing_writer import write_routing
from symbols.syntax import grammar_for
from symbols.syntax_writer import write_syntax

FIXTURES = Path(__file__).parents[2] / "fixtures"
CARETS = re.compile(r"\s*(?:#|//)\s*(\^+)\s*(.*)")


class MemoryTree:
    def __init__(self, repository, sources, *, fork_of=None):
        self.repository, self.fork_of, self.sources = repository, fork_of, sources
        self.family, self.runs, self.unparsed, self.reports = Family(), [], set(), []
        self._blobs = {path: hashlib.sha1(text.encode()).digest() for path, text in sources.items()}
        self._paths = defaultdict(list)
        for path, blob in self._blobs.items():
            self._paths[blob].append(path)

    def __repr__(self):
        return self.repository

    def files(self):
        return self._blobs.items()

    def blob(self, path):
        return self._blobs.get(path)

    def paths(self, blob):
        return self._paths.get(blob, [])

    def text(self, path):
        return self.sources[path].encode() if path in self.sources else None

    def read(self, path):
        return (self.blob(path), self.text(path)) if path in self.sources else None

    def edited(self, changes):
        """With uncommitted changes: a path's new text, an (old, new) pair, or None to delete it."""
        sources = dict(self.sources)
        for path, change in changes.items():
            if isinstance(change, tuple):
                assert change[0] in sources[path]
                change = sources[path].replace(*change)
            sources[path] = change
        kept = {path: text for path, text in sources.items() if text is not None}
        tree = MemoryTree(self.repository, kept, fork_of=self.fork_of)
        tree.family, tree.runs, tree.unparsed = self.family, self.runs, changes.keys() & kept.keys()
        return tree


class Store:
    """Writes what the indexing path would."""

    def __init__(self, folder):
        self.folder, self._numbers = folder, itertools.count()

    def new_path(self):
        return self.folder / f"file-{next(self._numbers)}"

    def tree(self, repository, sources, **options):
        return MemoryTree(repository, sources, **options)

    def fixture(self, name, index=None, *, repository=None, fork_of=None, **options):
        """A folder of fixtures/, with the index of its name, another one, or none for ""."""
        folder = FIXTURES / name
        files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
        sources = {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in files}
        tree = MemoryTree(repository or name.partition("-")[2], sources, fork_of=fork_of)
        if index != "":
            self.ingest(tree, self.index_path(index or name), **options)
        return tree

    def index_path(self, name):
        return FIXTURES / "indexes" / f"{name}.scip"

    def ingest(self, tree, scip, **options):
        out = self.new_path()
        options = {"root": "", "paths": list(tree.sources), **options}
        report = ingest(
            scip, out, repository=tree.repository, commit="c0", read=tree.read, **options
        )
        tree.runs.append(out)
        tree.reports.append(report)
        return report

    def syntax(self, *trees):
        out = self.new_path()
        items = (
            (blob, grammar, tree.text(path))
            for tree in trees
            for path, blob in tree.files()
            if (grammar := grammar_for(path))
        )
        write_syntax(out, items)
        return out

    def family(self, *trees, syntax=None):
        """Make the trees one family. Returns them."""
        syntax, routing = syntax or [self.syntax(*trees)], self.new_path()
        runs = list(dict.fromkeys(run for tree in trees for run in tree.runs))
        write_routing(routing, syntax=syntax, runs=runs, trees=trees)
        for tree in trees:
            tree.family = Family(tuple(syntax), routing)
        return trees

    def look(self, *trees):
        return Look(trees)


class Look:
    """A navigator whose questions and answers are short strings."""

    def __init__(self, trees):
        self.navigator = Navigator(trees)
        self.trees = {tree.repository: tree for tree in reversed(trees)}

    def links(self, target):
        """A name, or "repository/path: some te$0xt"."""
        if "$0" not in target:
            return [candidate.symbol for candidate in self.navigator.named(target)]
        file, _, excerpt = target.partition(": ")
        repository, _, path = file.partition("/")
        text = self.trees[repository].sources[path]
        before = text[: text.index(excerpt.replace("$0", "")) + excerpt.index("$0")].split("\n")
        return self.navigator.at(self.trees[repository], path, len(before), len(before[-1]) + 1)

    def sites(self, question, target):
        links = self.links(target) if isinstance(target, str) else target
        answer = getattr(self.navigator, question)(links)
        sites = []
        for file in answer.files:
            own = answer.within(file.tree, file.path)
            assert file.lines == len({site.span.line for site in own})
            assert file.possible == all(site.possible for site in own)
            assert file.evidence in {site.evidence for site in own}
            sites += own
        return sites

    def __call__(self, question, target):
        """Each site as "repository/file name:line text evidence", and "possible" if so."""
        return [
            f"{site.tree}/{site.path.rpartition('/')[2]}:{site.span.line} {self.text(site)} "
            f"{site.evidence}{' possible' * site.possible}"
            for site in self.sites(question, target)
        ]

    def text(self, site):
        line = site.tree.sources[site.path].split("\n")[site.span.line - 1]
        return line[site.span.column - 1 : site.span.end_column - 1]

    def assert_both_directions_agree(self):
        """A name leads to a symbol exactly if it is among that symbol's references."""
        forward, symbols = defaultdict(set), {}
        for tree in self.trees.values():
            for path, text in tree.sources.items():
                offered = {(o.line, o.column) for o in self.navigator.occurrences(tree, path)}
                for number, line in enumerate(text.split("\n"), 1):
                    for word in re.finditer(r"\w+", line):
                        at = (number, word.start() + 1)
                        for link in self.navigator.at(tree, path, *at):
                            symbol = symbols[link.symbol.place] = link.symbol
                            own = {
                                (p, s.line, s.column) for p, s in (symbol.place[1:], *symbol.also)
                            }
                            if symbol.kind in ("module", "implementation"):
                                del symbols[symbol.place]
                                continue
                            assert at in offered, (path, at)
                            if symbol.tree != tree or (path, *at) not in own:
                                forward[symbol.place].add((tree, path, *at, link.evidence))
        assert symbols
        for place, symbol in symbols.items():
            found = self.sites("references", [symbol])
            backward = {(s.tree, s.path, s.span.line, s.span.column, s.evidence) for s in found}
            assert backward == forward[place], symbol.id
            card, doubtful = self.navigator.hover([symbol]), sum(s.possible for s in found)
            assert (card.uses.sure, card.uses.possible) == (len(found) - doubtful, doubtful), (
                symbol.id
            )
            assert self.navigator.identified(symbol.tree, symbol.id).place == place


class Check:
    """Asks about the name at `$0`, and expects the names above the carets.

    `#- repository/path` starts a file. A caret line may end in "possible". Each check runs on
    repositories that share their files, that have their own, and that are not stored at all.
    """

    def __init__(self, store):
        self._store = store

    def __getattr__(self, question):
        return lambda source: self._check(question, source)

    def _check(self, question, source):
        repositories, cursor, expected = _split(source)
        for arrangement in ("shared", "apart", "uncommitted"):
            trees = [MemoryTree(name, sources) for name, sources in repositories.items()]
            if arrangement == "apart" and len(trees) == 1:
                continue
            for family in [[tree] for tree in trees] if arrangement == "apart" else [trees]:
                self._store.family(*family)
            if arrangement == "uncommitted":
                trees = [tree.edited(tree.sources) for tree in trees]
            look = Look(trees)
            links = look.navigator.at(look.trees[cursor[0]], *cursor[1:])
            found = {
                (
                    s.tree.repository,
                    s.path,
                    s.span.line,
                    s.span.column,
                    s.span.end_column,
                    s.possible,
                )
                for s in look.sites(question, links)
            }
            assert found == expected, arrangement


def _split(source):
    repositories, expected, cursor = defaultdict(dict), set(), None
    for section in re.split(r"^#- ", textwrap.dedent(source), flags=re.MULTILINE)[1:]:
        name, *marked = section.split("\n")
        repository, _, path = name.partition("/")
        lines = []
        for line in marked:
            if carets := CARETS.fullmatch(line):
                columns = carets.start(1) + 1, carets.end(1) + 1
                expected.add((repository, path, len(lines), *columns, carets[2] == "possible"))
                continue
            lines.append(line.replace("$0", ""))
            if "$0" in line:
                cursor = repository, path, len(lines), line.index("$0") + 1
        repositories[repository][path] = "\n".join(lines)
    return repositories, cursor, expected


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    return Store(tmp_path_factory.mktemp("symbols"))


@pytest.fixture
def check(store):
    return Check(store)


@pytest.fixture(scope="session")
def shapes(store):
    return store.family(store.fixture("py-shapes"))[0]


@pytest.fixture(scope="session")
def garden(store):
    """Indexed with sight of shapes."""
    return store.family(store.fixture("py-garden", libraries=["Shapes"]))[0]
