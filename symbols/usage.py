"""Every use of one name in one tree, each with the symbols that it stands for.

This is following.py for all the places at once. Files hold uses in groups that must mean the same,
so the work is by the group, and a group's places are read only when they are shown.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from msgspec import Struct

from symbols import run_file
from symbols.following import Follower, known_as, narrowest
from symbols.guessing import Guess, elsewhere
from symbols.keys import key_of
from symbols.mapped import Row
from symbols.places import Places, Read
from symbols.project import PlacedRun, Project
from symbols.shelf import Groups
from symbols.stopping import in_time
from symbols.syntax import grammar_for
from symbols.syntax.model import CALL, MEMBER, SUPERTYPE, Kind

_FLAGS, _DIGEST, _PLACES = 1, 5, 6  # in a row of a syntax file's groups

Counts = Counter[tuple[object, bool]]
"""Uses, by the place of their symbol and whether they are only possible."""


class Choice(Struct):
    """The uses that stand for the same symbols, and are all calls or all not."""

    guess: Guess
    call: bool
    files: list[tuple[str, Places]]
    weight: int = 1
    """Over 1 if these are from a sample of the files."""
    symbol: int = 0
    """Its number in the run, if one made the link."""


@dataclass(eq=False)
class Usage:
    project: Project
    written: list[tuple[str, Groups]]
    """As syntax saw them, whether a run knows them or not."""
    choices: list[Choice] = field(default_factory=list)
    sampled: bool = False

    @cached_property
    def counts(self) -> Counts:
        counts: Counts = Counter()
        indexed = defaultdict(list)
        for choice in self.choices:
            count = choice.weight * sum([places.count for _, places in choice.files])
            for link in choice.guess.links:
                counts[key := (link.symbol.place, link.possible)] += count
                if choice.symbol:
                    indexed[key].append(choice)
        # A run may mark one place with two symbols that are one here: a class and its constructor.
        for key, choices in indexed.items():
            if len({choice.symbol for choice in choices}) > 1:
                files = (file for choice in choices for file in choice.files)
                places = [(path, row) for path, each in files for row in each.rows()]
                counts[key] -= len(places) - len(set(places))
        return counts

    def supertypes(self) -> dict[str, dict[tuple[int, int], int]]:
        """By path and position, the class that names a base there: an index into its `Scope`."""
        found: dict[str, dict[tuple[int, int], int]] = defaultdict(dict)
        for path, (read, groups) in self.written:
            for group in groups:
                if group[_FLAGS] & SUPERTYPE:
                    for line, column, _, enclosing in Places(read, *group[_PLACES:]).rows():
                        found[path][line, column] = enclosing
        return found


def usage_of(follower: Follower, project: Project, name: str, most_files: int = 0) -> Usage:
    """With `most_files`, syntax links the uses that no run knows in a sample of about that many."""
    in_time()
    key = key_of(name)
    usage = Usage(project, project.uses(key))
    settled: dict[str, int] = {}
    for run in project.runs_naming(key):
        usage.choices += _indexed(follower, project, run, key, settled)
    left = []
    for file in usage.written:
        # Nearly always, a run has settled the very places that syntax saw.
        if (digest := settled.get(file[0])) is not None:
            for group in file[1][1]:
                digest ^= group[_DIGEST]
        if digest != 0:
            left.append(file)
    stride = -(-len(left) // most_files) if most_files and left else 1
    usage.sampled = stride > 1
    guessed = _Guessed(follower, project, name, stride)
    for path, groups in sorted(left, key=lambda file: file[0])[::stride]:
        guessed.add(path, *groups)
    usage.choices += guessed.choices.values()
    return usage


def _indexed(
    follower: Follower, project: Project, run: PlacedRun, key: int, settled: dict[str, int]
) -> list[Choice]:
    """Adds to `settled` the digest of each unchanged file's places that syntax has no say in."""
    choices: dict[tuple[int, int, bool], tuple[bool, Choice]] = {}
    read, paths = run.run.places, run.run.paths
    last, path, covered, fresh = -1, "", False, False
    for doc, symbol, flags, digest, start, count, first_line, last_line, lines in run.run.groups(
        key
    ):
        if doc != last:
            last, path, fresh = doc, paths[doc], run.fresh(doc)
            covered = project.cover(path) == (run, doc)
        if not covered:
            continue
        if not (known := choices.get((symbol, flags, fresh))):
            meaning = follower.joiner.meaning(run, symbol, key)
            links = (known_as(meaning.link, run.evidence(doc, flags)),) if meaning.link else ()
            choice = Choice(Guess(links), bool(flags & run_file.CALL), [], symbol=symbol)
            known = choices[symbol, flags, fresh] = not meaning.open, choice
        places = Places(read, start, count, first_line, last_line, lines)
        if fresh:
            known[1].files.append((path, places))
            if known[0]:
                settled[path] = settled.get(path, 0) ^ digest
        elif rows := run.carried(doc, places.rows()):
            known[1].files.append((path, Places.of(rows)))
    return [choice for _, choice in choices.values() if choice.guess.links and choice.files]


class _Guessed:
    """Links by syntax what a run has left open."""

    def __init__(self, follower: Follower, project: Project, name: str, weight: int) -> None:
        self._follower, self._project, self._weight = follower, project, weight
        self._name, self._key = name, key_of(name)
        self._imported: dict[tuple[str, str | None, int, int], Choice] = {}
        self.choices: dict[tuple[object, ...], Choice] = {}

    def add(self, path: str, read: Read, groups: list[Row]) -> None:
        project = self._project
        cover = project.cover(path) if project.runs else None
        folder, grammar = path.rpartition("/")[0], grammar_for(path)
        for _, flags, alias, receiver, binding, _, *fields in groups:
            in_time()
            places, way = Places(read, *fields), (flags, alias, receiver)
            if cover:
                for required, rows in self._left_open(*cover, places).items():
                    self._link(path, way, Places.of(rows), required)
            elif (
                not binding or path in self._follower.atlas.namesakes(project, self._key).written_in
            ):
                self._link(path, way, places)
            elif choice := self._imported.get(like := (folder, grammar, flags, binding)):
                choice.files.append((path, places))
            else:
                choice = self._link(path, way, places)
                guesser, links = self._follower.guesser, choice.guess.links
                sure = links and not links[0].possible and links[0].symbol.kind != Kind.MODULE
                if sure and guesser.follows_import(guesser.reader_of(project, path), self._key):
                    self._imported[like] = choice

    def _left_open(self, run: PlacedRun, doc: int, places: Places) -> dict[str, list[Row]]:
        """By the name, if any, that the run says their symbol has in some other repository."""
        found = defaultdict(list)
        for row in places.rows():
            marks = narrowest(run.marks_at(doc, row[0], row[1]))
            meanings = [self._follower.joiner.meaning(run, m.symbol, m.name) for m in marks]
            if all(meaning.open for meaning in meanings):
                found[meanings[0].nested if meanings else ""].append(row)
        return found

    def _link(
        self, path: str, way: tuple[int, int, int], places: Places, required: str = ""
    ) -> Choice:
        """Returns the last of the choices that it has added to."""
        guesser, scope = self._follower.guesser, self._project.scope(path)
        reader = guesser.reader(self._project, path, scope.package, scope.imports)
        parts = {-1: places}
        if way[0] & MEMBER or not guesser.ignores_enclosure(reader, self._key):
            by_enclosing = defaultdict(list)
            for row in places.rows():
                by_enclosing[row[3]].append(row)
            parts = {enclosing: Places.of(rows) for enclosing, rows in by_enclosing.items()}
        for enclosing, part in parts.items():
            guess = guesser.guess(reader, self._key, scope.use(self._name, *way, enclosing))
            if required:
                guess = Guess(elsewhere(guess.links, self._project, required))
            call = bool(way[0] & CALL)
            linked = ((id(link.symbol), link.possible) for link in guess.links)
            outcome = (call, guess.crowded, guess.blind, *linked)
            choice = self.choices.setdefault(outcome, Choice(guess, call, [], self._weight))
            choice.files.append((path, part))
        return choice
