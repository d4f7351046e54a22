"""Link a use by its name: choose the candidates, and let scope and imports decide among them."""

import posixpath
from collections import ChainMap, defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from symbols.atlas import Atlas
from symbols.keys import key_of
from symbols.model import Evidence, Link, Symbol
from symbols.namesakes import nested, whole_file
from symbols.packages import ecosystem
from symbols.project import Project
from symbols.readers import WORDS, Passing, Reader
from symbols.stopping import in_time
from symbols.syntax import grammar_for
from symbols.syntax.linking import Candidate, Closeness, Use
from symbols.syntax.model import IMPORT, LABEL, LOCAL, MEMBER, Import, Kind, Reach

# `x.close()` on an unknown `x` is listed as a possible reference to each `close`, up to this many.
MAX_TIE = 8
# Past this many definitions of a name, a use is compared only with those that its file hints at,
# or finding references would take uses times definitions.
_FEW_CANDIDATES = 24

_MEMBER_KINDS = (Kind.METHOD, Kind.CONSTRUCTOR, Kind.PROPERTY, Kind.FIELD)
_OWN_OBJECT = frozenset({"self", "cls", "this", "Self", "static", "super", "base", "parent"})

Option = tuple[Candidate, Symbol]
Rename = tuple[Candidate, Project, Import]
"""An import under another name, as if it defined that name."""


class Guess(Struct, frozen=True):
    links: tuple[Link, ...] = ()
    crowded: bool = False
    """Too many symbols fit equally well to call this a reference to any one."""
    blind: bool = False
    """The links are only the nearest members of this name. Any other may be meant."""


class _Step(Struct, frozen=True):
    guess: Guess
    onward: tuple[Passing, ...]
    """Imports that pass the name on, nearer than any definition. They may lead nowhere."""

    def ending(self, ends: Iterable[tuple[Link, ...]]) -> Guess:
        found: dict[object, Link] = {}
        for link in chain.from_iterable(ends):
            found.setdefault(link.symbol.place, link)
        if not 0 < len(found) <= MAX_TIE:
            return self.guess
        is_tie = len(found) > 1
        return Guess(tuple(replace(k, possible=k.possible or is_tie) for k in found.values()))


class _Options:
    """One tree's definitions of one name in one ecosystem, as the linker sees them."""

    def __init__(self, options: list[Option], renames: list[Rename]) -> None:
        self.all, self.renames = options, renames
        self.owners = {_owner(candidate) for candidate, _ in options}
        self.are_top_level = not any(c.qualifier or c.kind in _MEMBER_KINDS for c, _ in options)

    def near(self, reader: Reader, use: Use) -> list[Option]:
        """Those that could be more than a guess."""
        if len(self.all) <= _FEW_CANDIDATES:
            return self.all
        members, others = self._by_hint
        named = set(WORDS.findall(" ".join((use.receiver, use.enclosing, *use.supertypes))))
        named.update([reader.renamed[word] for word in named if word in reader.renamed])
        hints = {"", *named, *(reader.hints & others.keys())}
        numbers = {number for hint in hints for number in others.get(hint, ())}
        for owner in named if use.flags & MEMBER else named | (reader.hints & members.keys()):
            numbers.update(members.get(owner, ()))
        return [self.all[number] for number in sorted(numbers)]

    @cached_property
    def typical(self) -> list[Candidate]:
        """One of each kind, to tell whether a use could mean any of them."""
        return list({c.kind: c for c, _ in self.all if c.reach is Reach.ANYWHERE}.values())

    @cached_property
    def _by_hint(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        members, others = defaultdict(list), defaultdict(list)
        exported = []
        for number, (candidate, _) in enumerate(self.all):
            owner = _owner(candidate)
            if owner:
                members[owner].append(number)
            if owner and candidate.kind in _MEMBER_KINDS:
                continue
            hints = {candidate.path}
            if candidate.reach is Reach.ANYWHERE:
                exported.append(number)
                folder, file = posixpath.split(candidate.path)
                hints |= {f"{folder}/", posixpath.basename(folder), file.partition(".")[0]}
                hints.add(candidate.package)
            for hint in hints - {""}:
                others[hint].append(number)
        others[""] = exported if len(exported) <= _FEW_CANDIDATES else []
        return members, others


def _owner(candidate: Candidate) -> str:
    return candidate.qualified_name.rpartition(".")[0].rpartition(".")[2]


class Guesser:
    def __init__(self, atlas: Atlas) -> None:
        self._atlas = atlas
        self.reader = lru_cache(maxsize=20_000)(Reader)
        self._options = lru_cache(maxsize=2_000)(self._gather)
        self._decide = lru_cache(maxsize=1_000)(self._choose)
        self.libraries = lru_cache(maxsize=20_000)(self._libraries)
        self._passed: dict[Passing, tuple[Link, ...]] = {}

    def guess(self, reader: Reader, name: int, use: Use, *, thorough: bool = False) -> Guess:
        """`thorough` compares with every definition, and gives the links of a crowd as well."""
        step = self._step(reader, name, use, thorough)
        if not step.onward:
            return step.guess
        return step.ending(self.passed_on(*each) for each in step.onward)

    def _step(self, reader: Reader, name: int, use: Use, thorough: bool) -> _Step:
        pools = self._pools(reader, name)
        if use.flags & MEMBER and use.receiver not in _OWN_OBJECT:
            # Where `x.name` is written matters only if `x` could be a class that has the name.
            last = use.receiver.rpartition(".")[2]
            if not last or not any(last in pool.owners for pool in pools):
                use = Use(use.name, use.flags, use.receiver)
        return self._decide(reader, tuple(pools), use, thorough)

    def ignores_enclosure(self, reader: Reader, name: int) -> bool:
        """Whether the plain name means the same in whichever function or class of a file."""
        return all(pool.are_top_level for pool in self._pools(reader, name))

    def follows_import(self, reader: Reader, name: int) -> bool:
        """Whether an imported name means the same in each file of this folder that imports it so,
        but for those that define it."""
        return all(
            pool.are_top_level and len(pool.all) <= _FEW_CANDIDATES and not pool.renames
            for pool in self._pools(reader, name)
        )

    def reader_of(self, project: Project, path: str) -> Reader:
        scope = project.scope(path)
        return self.reader(project, path, scope.package, scope.imports)

    def passed_on(self, project: Project, path: str, item: Import) -> tuple[Link, ...]:
        """What a file passes on under another name, through a chain of any length."""
        start = project, path, item
        steps: dict[Passing, _Step] = {}
        ends: dict[Passing, tuple[Link, ...]] = {}
        known, pending, is_circle = ChainMap(ends, self._passed), [start], False
        while pending:
            in_time()
            if (last := pending[-1]) in known:
                pending.pop()
            elif step := steps.get(last):
                is_circle |= any(each not in known for each in step.onward)
                ends[last] = step.ending(known.get(each, ()) for each in step.onward).links
            else:
                steps[last] = step = self._step_from(*last)
                pending += (each for each in step.onward if each not in steps)
        # Broken code can pass a name round in a circle, whose end depends on where one enters it.
        if not is_circle:
            self._passed.update(ends)
        return known[start]

    def _step_from(self, project: Project, path: str, item: Import) -> _Step:
        use = Use(item.local, IMPORT) if item.module else Use(item.name)
        reader = self.reader_of(project, path)
        return self._step(reader, key_of(reader.linker.sought_name(use)), use, False)

    def _pools(self, reader: Reader, name: int) -> list[_Options]:
        system = ecosystem(reader.grammar)
        lent = (self._options(other, name, system, key) for other, key in self.libraries(reader))
        return [self._options(reader.project, name, system, None), *lent]

    def _choose(
        self, reader: Reader, pools: tuple[_Options, ...], use: Use, thorough: bool
    ) -> _Step:
        options = [option for pool in pools for option in pool.near(reader, use)]
        closeness, symbols = _best(reader, use, options)
        onward = _renames(reader, use, pools, closeness) if closeness < Closeness.IMPORTED else ()
        if not (closeness or onward or use.flags & (LOCAL | LABEL)) and any(p.all for p in pools):
            onward = reader.relayed(use)
        crowded = len(symbols) > MAX_TIE
        if closeness <= Closeness.GUESS and len(options) < sum(len(pool.all) for pool in pools):
            if thorough:
                closeness, symbols = _best(reader, use, [o for pool in pools for o in pool.all])
            typical = (candidate for pool in pools for candidate in pool.typical)
            crowded = bool(symbols) or any(reader.linker.closeness(use, c) for c in typical)
        possible = len(symbols) > 1 or closeness <= Closeness.GUESS
        if possible and (module := reader.module(use)):
            link = Link(whole_file(reader.project, module), Evidence.SYNTACTIC)
            return _Step(Guess((link,)), onward)
        if crowded and not thorough:
            return _Step(Guess(crowded=True), onward)
        links = (Link(symbol, Evidence.SYNTACTIC, possible=possible) for symbol in symbols)
        blind = bool(symbols) and closeness <= Closeness.GUESS
        return _Step(Guess(tuple(links), crowded, blind), onward)

    def _libraries(self, reader: Reader) -> list[tuple[Project, int]]:
        if not self._atlas.has_several_repositories:
            return []
        atlas, project = self._atlas, reader.project
        return [(other, key) for key in reader.wanted for other in atlas.libraries(project, key)]

    def _gather(self, project: Project, name: int, system: str, key: int | None) -> _Options:
        """With a `key`, only what an import of it reaches from another repository."""
        layout, own = project.layout, key is None

        def is_reached(path: str, package: str) -> bool:
            grammar = grammar_for(path) or ""
            return ecosystem(grammar) == system and (
                own or layout.offered(path, grammar, package) == key
            )

        options = [
            (
                Candidate(
                    path=path,
                    qualified_name=defined.nested,
                    kind=Kind(defined.kind),
                    same_repository=own,
                    reach=Reach(defined.reach),
                    package=defined.package,
                    is_declaration=defined.declaration,
                    project=layout.project(path, system),
                ),
                symbol,
            )
            for path, defined, symbol in self._atlas.namesakes(project, name).written
            if defined.kind != Kind.IMPLEMENTATION and is_reached(path, defined.package)
        ]
        # What is passed on may be of any kind, and a class can stand wherever a name can.
        renames = [
            (
                Candidate(path, item.local, Kind.CLASS, own, project=layout.project(path, system)),
                project,
                item,
            )
            for path, item in project.renames(name)
            if key_of(item.local) == name and not item.enclosed and is_reached(path, "")
        ]
        return _Options(options, renames)


def _best(reader: Reader, use: Use, options: list[Option]) -> tuple[Closeness, list[Symbol]]:
    closeness, chosen = reader.linker.best(use, [candidate for candidate, _ in options])
    return closeness, list({id(options[n][1]): options[n][1] for n in chosen}.values())


def _renames(
    reader: Reader, use: Use, pools: Iterable[_Options], rival: Closeness
) -> tuple[Passing, ...]:
    """Where another file passes something on under this name, if nearer than any definition."""
    here = reader.project, reader.path
    offered = [each for pool in pools for each in pool.renames if (each[1], each[0].path) != here]
    if not offered:
        return ()
    closeness, chosen = reader.linker.best(use, [candidate for candidate, _, _ in offered])
    if closeness <= rival or closeness < Closeness.PACKAGE:
        return ()
    nearest = (offered[number] for number in chosen)
    return tuple((project, candidate.path, item) for candidate, project, item in nearest)


def elsewhere(links: Iterable[Link], project: Project, name: str) -> tuple[Link, ...]:
    """The links that agree with a run, which knows the name of a symbol but not where it is."""
    return tuple(
        link for link in links if link.symbol.tree != project.tree and nested(link.symbol) == name
    )
