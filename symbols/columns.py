"""The parts of an analysis that are arrays. A lookup of stored names loads none of this."""

import zlib
from collections import defaultdict
from collections.abc import Iterable

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from symbols.analysis import Defined, Scope, context, described, renames
from symbols.keys import key_of
from symbols.mapped import Row
from symbols.packages import ecosystem
from symbols.places import Read
from symbols.syntax.linking import Linker, Source, Use
from symbols.syntax.model import (
    CALL,
    LABEL,
    LOCAL,
    MEMBER,
    SUPERTYPE,
    Definition,
    Import,
    ParsedFile,
    References,
)

Columns = NDArray[np.int64]

# The first columns of `Analysis.uses`, which the uses of one group share.
WAY_COLUMNS = 5
_REFERENCE_COLUMNS = References.__struct_fields__[1:]
# Here a plain name that a file imports means what the import does, wherever in the file it stands.
_BOUND_BY_IMPORTS = ("python", "npm")
_MIXERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)


class Analysis(Struct, frozen=True, eq=False):
    definitions: list[Defined]
    uses: Columns
    """Of those that can lead out of their function, a row of the array for each of: the name that
    they are sought by, flags, alias, receiver, binding, line, column, end column and enclosing
    definition. Alias, receiver and the last index the `Scope`, or are -1. A binding is the same for
    names that are imported in the same words, and 0 for all others."""
    scope: Scope
    renames: list[tuple[int, Import]]


class Grouped:
    """One file's uses as a syntax file would hold them."""

    def __init__(self, uses: Columns) -> None:
        uses = uses[:, np.lexsort(uses[WAY_COLUMNS - 1 :: -1])]
        self._groups, self._places = groups(uses, WAY_COLUMNS), uses[WAY_COLUMNS:].copy()
        names, flags = self._groups[:2]
        self.names: set[int] = set(names.tolist())
        self.supertypes: set[int] = set(names[flags & SUPERTYPE != 0].tolist())

    def named(self, name: int) -> tuple[Read, list[Row]]:
        return self._read, list(
            zip(*self._groups[:, self._groups[0] == name].tolist(), strict=True)
        )

    def _read(self, start: int, end: int) -> Iterable[Row]:
        return zip(*self._places[:, start:end].tolist(), strict=True)


def analyse(grammar: str, parsed: ParsedFile) -> Analysis:
    references = parsed.references
    rows = np.flatnonzero(references.flags & (LOCAL | LABEL) == 0)
    spelled, flags = references.name[rows], references.flags[rows]
    names = np.fromiter(map(key_of, references.names), np.int64)[spelled]
    aliases = np.full(len(rows), -1)
    sought = _sought(grammar, parsed)
    for word, local in enumerate(references.names if sought else ()):
        if local in sought:
            chosen = (spelled == word) & (flags & MEMBER == 0)
            names[chosen], aliases[chosen] = key_of(sought[local]), word
    words, (aliases, receivers) = _renumbered(np.stack([aliases, references.receiver[rows]]))
    holders, enclosing = _renumbered(references.enclosing[rows])
    bindings = np.where(flags & MEMBER, 0, _bindings(grammar, parsed)[spelled])
    spans = (column[rows] for column in (references.line, references.column, references.end_column))
    return Analysis(
        definitions=described(parsed),
        uses=np.stack([names, flags, aliases, receivers, bindings, *spans, enclosing]),
        scope=Scope(
            parsed.package,
            tuple(parsed.imports),
            [references.names[word] for word in words],
            [context(parsed, holder) for holder in holders],
        ),
        renames=renames(grammar, parsed),
    )


def _sought(grammar: str, parsed: ParsedFile) -> dict[str, str]:
    """The true name of each thing that it imports under another."""
    found = {}
    if grammar == "python":
        defined = {definition.name for definition in parsed.definitions}
        for item in parsed.imports:
            if not item.name and item.local not in ("*", item.module) and item.local not in defined:
                found[item.local] = item.module.rpartition(".")[2]
    if renamed := {item.local for item in parsed.imports if item.name not in ("", item.local)}:
        linker = Linker(Source("", parsed.package, tuple(parsed.imports)))
        found |= {local: linker.sought_name(Use(local, 0)) for local in renamed}
    return found


def _bindings(grammar: str, parsed: ParsedFile) -> Columns:
    """For each of its names."""
    imports = parsed.imports if ecosystem(grammar) in _BOUND_BY_IMPORTS else []
    words: dict[str, list[str]] = defaultdict(list)
    for item in imports:
        for name in {item.local, item.name}:
            words[name] += item.local, item.module, item.name
    keys = {item.local: key_of(item.local, *words[item.local]) >> 32 for item in imports}
    return np.array([keys.get(name, 0) for name in parsed.references.names], np.int64)


def local_uses(parsed: ParsedFile) -> Columns:
    """For each: the line and column of what binds it, its own span, and whether it is a call."""
    found = parsed.references
    rows = np.flatnonzero((found.binding >= 0) & (found.binding != np.arange(len(found))))
    bound = found.line[found.binding[rows]], found.column[found.binding[rows]]
    own = found.line[rows], found.column[rows], found.end_column[rows], found.flags[rows] & CALL
    return np.array([*bound, *own], np.int64)


def groups(uses: Columns, shared: int, first: int = 0) -> Columns:
    """One for each stretch of uses that agree in their `shared` first columns.

    Line and column must come next, in order. A group has the shared columns, a digest of its
    positions, and the fields of `Places`. The digest of several groups is the XOR of theirs.
    """
    lines, size = uses[shared], uses.shape[1]
    if not size:
        return np.empty((shared + 6, 0), np.int64)
    begins = np.concatenate([[True], (uses[:shared, 1:] != uses[:shared, :-1]).any(axis=0)])
    starts = np.flatnonzero(begins)
    ends = np.append(starts[1:], size)
    mixed = (lines << 32 | uses[shared + 1]).astype(np.uint64)
    for mixer in _MIXERS:
        mixed *= mixer
        mixed ^= mixed >> np.uint64(29)
    digests = np.bitwise_xor.reduceat(mixed, starts).view(np.int64)
    distinct = np.add.reduceat(begins | (np.diff(lines, prepend=0) != 0), starts)
    places = starts + first, ends - starts, lines[starts], lines[ends - 1], distinct
    return np.stack([*uses[:shared, starts], digests, *places])


def _renumbered(indices: NDArray[np.integer]) -> tuple[list[int], NDArray[np.intp]]:
    """The distinct indices, and each index's position among them. -1 stays -1."""
    distinct = np.flatnonzero(np.bincount(indices[indices >= 0]))
    return distinct.tolist(), np.where(indices >= 0, np.searchsorted(distinct, indices), -1)


_Packed = tuple[str, list[Import], list[Definition], bool, tuple[Import, ...], list[str], bytes]
_UNPACK = msgspec.msgpack.Decoder(_Packed)


def pack(parsed: ParsedFile) -> bytes:
    references = parsed.references
    table = np.stack([getattr(references, name) for name in _REFERENCE_COLUMNS]).astype("<i4")
    # Byte planes: the high bytes of small numbers are all alike, and compress to nothing.
    planes = table.view(np.uint8).reshape(-1, 4).T.tobytes()
    fields = parsed.package, parsed.imports, parsed.definitions, parsed.has_errors, parsed.exports
    return zlib.compress(msgspec.msgpack.encode((*fields, references.names, planes)), 1)


def unpack(data: bytes) -> ParsedFile:
    package, imports, definitions, has_errors, exports, names, planes = _UNPACK.decode(
        zlib.decompress(data)
    )
    table = np.frombuffer(planes, np.uint8).reshape(4, -1).T.copy().view("<i4")
    columns = dict(zip(_REFERENCE_COLUMNS, table.reshape(len(_REFERENCE_COLUMNS), -1), strict=True))
    columns["flags"] = columns["flags"].astype(np.uint16)
    references = References(names, **columns)
    return ParsedFile(package, imports, definitions, references, has_errors, exports)
