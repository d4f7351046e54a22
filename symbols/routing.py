"""Read a routing table, which sends a name to the few files of a family that mention it.

It is mapped tables alone, with `Header` as their facts, and needs no library loaded: a text search
asks it which blobs define a word.

    sources      source_key       source
    definitions  folded name      low half of the name, source, line, facts
    uses         name             cohort, count     how often it is written
    files        name             syntax file, whether it is a supertype there
    runs         name             run               that has a symbol or an alias of this name
    exports      link             run               that defines it
    externals    name             low half of the link, run, count
    imports      packages.wanted  cohort
    offers       packages.offered repository
    blobs        (by source)      cohort, grammar, and the blob id as its text
    names                         texts that have each folded name on a line, shortest first

Sources are numbered through the syntax files in order, and then come the documents of runs for
which there is no grammar. A cohort is the set of repositories that hold a blob. Counts are kept by
cohort so that forks share them, and yet no repository's count includes another's files.
"""

import re
import resource
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct

from symbols.keys import LOW_HALF, key_of
from symbols.mapped import Mapped
from symbols.opened import kept_while_present

# The bits of a definition's `facts`. The number of its kind is above them.
DECLARATION, TOP_LEVEL, EXPORTED, KIND_SHIFT = 1, 2, 4, 3

_KIND_WEIGHTS = {
    **dict.fromkeys(("class", "struct", "interface", "enum"), 1.0),
    **dict.fromkeys(("function", "type", "method"), 0.9),
    **dict.fromkeys(("macro", "constant", "enum_member", "property"), 0.7),
    **dict.fromkeys(("variable", "module", "constructor"), 0.6),
}
_OTHER_KIND_WEIGHT = 0.5


class Header(Struct, frozen=True):
    syntax: list[tuple[str, int]]
    """The name of each syntax file, and the number of its first source."""
    parsed_sources: int
    runs: list[str]
    repositories: list[str]
    cohorts: list[list[int]]
    kinds: list[str]
    grammars: list[str]


class Defined(Struct, frozen=True, gc=False):
    blob: bytes
    line: int
    kind: str
    declaration: bool
    top_level: bool
    weight: float
    """From 0 to 1: how likely this is what a search for the name wants, from the above."""
    source: int


class Routing:
    def __init__(self, path: Path) -> None:
        mapped = Mapped(path)
        self.header = msgspec.json.decode(mapped.facts, type=Header)
        tables, self._map = mapped.tables, mapped.map
        self._name_table = tables["names"]
        self.blobs = tables["blobs"]
        self.sources = tables["sources"]
        self.definitions = tables["definitions"]
        self.counts = tables["uses"]
        self.files = tables["files"]
        self.runs = tables["runs"]
        self.exports = tables["exports"]
        self.externals = tables["externals"]
        self.imports = tables["imports"]
        self.offers = tables["offers"]

    def defining(self, name: str) -> list[Defined]:
        """The definitions of a name, ignoring case, in any blob of the family."""
        exact = key_of(name) & LOW_HALF
        found = []
        for spelling, source, line, facts in self.definitions[key_of(name.casefold())]:
            kind, same = self.header.kinds[facts >> KIND_SHIFT], spelling == exact
            declaration, top_level = bool(facts & DECLARATION), bool(facts & TOP_LEVEL)
            weight = (
                _KIND_WEIGHTS.get(kind, _OTHER_KIND_WEIGHT)
                * (1.0 if same else 0.3)
                * (0.5 if declaration else 1.0)
                * (1.0 if top_level else 0.8)
                * (1.0 if facts & EXPORTED else 0.8)
            )
            blob = self.blobs.text(source)
            found.append(Defined(blob, line, kind, declaration, top_level, weight, source))
        return found

    def uses(self, name: str, repository: str) -> int:
        """How often a repository's code has this name, other than as a local or a definition."""
        cohorts = self.cohorts_of.get(repository, ())
        return sum(count for cohort, count in self.counts[key_of(name)] if cohort in cohorts)

    @cached_property
    def _names(self) -> tuple[int, int]:
        """Where they lie in the map, once they are checked."""
        self._name_table.section("texts")
        return self._name_table.stored.sections["texts"]

    def names(self, part: str) -> Iterator[str]:
        """The folded names that hold `part`, shortest first. A newline in it marks either end."""
        at, end = self._names
        needle = part.casefold().encode(errors="surrogatepass")
        while 0 <= (hit := self._map.find(needle, at, end)) < end - 1:
            start = self._map.rfind(b"\n", at, hit + 1) + 1
            at = self._map.find(b"\n", start, end)
            yield self._map[start:at].decode()

    def names_matching(self, pattern: re.Pattern[bytes]) -> Iterator[str]:
        """As `names`, for a pattern that stays within a line and runs to its end."""
        at, end = self._names
        for hit in pattern.finditer(self._map, at, end):
            yield self._map[self._map.rfind(b"\n", at, hit.start()) + 1 : hit.end()].decode()

    @cached_property
    def cohorts_of(self) -> dict[str, set[int]]:
        found: dict[str, set[int]] = {name: set() for name in self.header.repositories}
        for cohort, members in enumerate(self.header.cohorts):
            for member in members:
                found[self.header.repositories[member]].add(cohort)
        return found


# A search visits every family's in turn, so keeping all but one is as slow as keeping none. What
# bounds them is that each holds a file descriptor.
@kept_while_present(resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2)
def open_routing(path: Path) -> Routing:
    """Shared by all callers: a file never changes, and its name is never reused."""
    return Routing(path)
