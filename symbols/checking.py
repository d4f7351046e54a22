"""Compare one SCIP document with its source text, and turn it into rows.

What can be settled within the document is settled here: ranges, locals, aliases, overloads. An
occurrence whose text is not its symbol's name is marked as a suspect; sql/ingest.sql repairs or
demotes it once every definition is known.
"""

import posixpath
import re
import string
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from scip import reader
from scip.generics import type_parameters
from scip.positions import Positions, Range, convention
from scip.schema import Document, Occurrence
from symbols import headers
from symbols.identity import (
    LOCAL,
    MODULE,
    NUMBERED,
    PYTHON,
    STANDARD,
    TOP_LEVEL,
    Identities,
    Identity,
)
from symbols.keys import key_of
from symbols.mapped import Row
from symbols.run_file import ALIAS, CALL, DEFINITION, QUALIFIED, REPAIRED

# A few of an indexer's ranges are simply wrong. More than this share means other text.
_MISPLACED_SHARE = 0.05

_WORD = re.compile(r"[#@$]?[\w$]+")
_CALL = re.compile(r"\s*(?:(?:::)?<[^()=;]*>|!|\?\.)?\(")
_LETTERS = frozenset(string.ascii_letters + string.digits + "_")
_BEFORE_ARGUMENTS, _QUALIFIERS = frozenset(" <:!?"), frozenset(".:")
_RENAMED = re.compile(r"(\S+)\s+as\s+(\w+)")
_PYTHON_DEFINITION = re.compile(r"\s*(?:async\s+)?(def|class)\s+")
_IMPORTED_AS = re.compile(r"(?:\bas|^\s*import(?:\s+type)?)\s+$")
_STANDS_FOR_ANY = {"self", "Self", "this", "super", "base", "crate", "constructor", "default"}
_DEFINING = reader.DEFINITION | reader.FORWARD_DEFINITION


@dataclass
class Checked:
    """Rows for the staging tables of sql/staging.sql."""

    occurrences: list[int] = field(default_factory=list)
    definitions: list[Row] = field(default_factory=list)
    suspects: list[Row] = field(default_factory=list)
    aliases: list[Row] = field(default_factory=list)
    relations: list[Row] = field(default_factory=list)
    locals: list[Identity] = field(default_factory=list)
    demoted: int = 0
    matching: int = 0
    misplaced: int = 0

    @property
    def fits(self) -> bool:
        """Whether the document was made from this text."""
        if self.misplaced > _MISPLACED_SHARE * (self.matching + self.misplaced):
            return False
        return self.matching > 0 or not self.suspects


def check(
    document: Document, number: int, path: str, text: str, tool: str, identities: Identities
) -> Checked:
    """`path` is the document's own, from the project root."""
    habit = convention(tool, document.position_encoding)
    source = _Source(document, number, path, text, tool, identities)
    checked = source.check(Positions(text, habit))
    if checked.misplaced and habit.counts_bom:
        # We no longer see a byte order mark that the indexer may have counted.
        shifted = source.check(Positions(text, habit, bom=True))
        if shifted.matching > checked.matching:
            return shifted
    return checked


class _Source:
    def __init__(
        self, document: Document, number: int, path: str, text: str, tool: str, known: Identities
    ) -> None:
        self.document, self.number, self.path, self.text = document, number, path, text
        self.python = tool == PYTHON
        self.identities = known
        # Until the document says better: only the indexer knows where its imports started.
        self.module = posixpath.splitext(path)[0].removesuffix("/__init__").replace("/", ".")
        self.misread = type_parameters(text) if self.python else set()
        self.described = {info.symbol: info for info in document.symbols}

    def check(self, positions: Positions) -> Checked:
        self.positions, self.lines = positions, positions.lines
        self.out = out = Checked()
        self.locals: dict[bytes, Identity] = {}
        self.parameters: dict[int, int] = {}
        local_uses: list[tuple[bytes, str, Range]] = []
        known, use = self.identities.known, self._use
        for occurrence, token, span in self._tokens():
            symbol = occurrence.symbol
            identity = known.get(symbol)
            if identity is None:
                if symbol.startswith(b"local "):
                    if occurrence.symbol_roles & _DEFINING and _WORD.fullmatch(token):
                        self._define_local(occurrence, token, span)
                    else:
                        local_uses.append((symbol, token, span))
                    continue
                if (identity := self.identities.of(symbol)) is None:
                    out.demoted += bool(symbol)
                    continue
            if identity.traits & MODULE:
                self._module(occurrence, identity, token, span)
            elif identity.kind == "constructor" and _WORD.fullmatch(token):
                self._constructor(occurrence, identity, token, span)
            elif token == identity.name:
                out.matching += 1
                self._accept(occurrence, identity, span)
            else:
                self._spelled_otherwise(occurrence, identity, token, span)
        for symbol, token, span in local_uses:
            local = self.locals.get(symbol)
            if local and local.name == token:
                out.matching += 1
                use(local.key, span)
            else:
                out.demoted += 1
        self._relate()
        return out

    def _tokens(self) -> Iterator[tuple[Occurrence, str, Range]]:
        """Each occurrence with its text and range, unless that leaves the text or cuts a word."""
        lines, convert, range_of = self.lines, self.positions.convert, reader.occurrence_range
        misread = self.misread
        for occurrence in self.document.occurrences:
            if (given := range_of(occurrence)) is None:
                continue
            if (span := convert(given)) is None:
                self.out.misplaced += bool(occurrence.symbol)
                continue
            row, start, end_row, end = span
            line = lines[row]
            token = line[start:end] if row == end_row else ""
            plain = (
                token.isidentifier()
                and line[end : end + 1] not in _LETTERS
                and line[start - 1 : start] not in _LETTERS
            )
            if token in misread and not occurrence.symbol_roles & _DEFINING:
                self.out.demoted += 1
            elif plain or not token or not _cuts_a_word(line, start, end):
                yield occurrence, token, span
            else:
                self.out.misplaced += bool(occurrence.symbol)

    def _use(self, key: int, span: Range, flags: int = 0) -> None:
        row, start, _, end = span
        line = self.lines[row]
        after = line[end : end + 1]
        if after == "(" or (after in _BEFORE_ARGUMENTS and _CALL.match(line, end)):
            flags |= CALL
        if line[start - 1 : start] in _QUALIFIERS:
            flags |= QUALIFIED
        self.out.occurrences += (self.number, row + 1, start + 1, end + 1, key, flags)

    def _accept(self, occurrence: Occurrence, identity: Identity, span: Range) -> None:
        if identity.traits & LOCAL:
            self._parameter(occurrence, identity, span)
        # scip-python calls an overloaded function's body, and a property's setter, a read.
        elif occurrence.symbol_roles & _DEFINING or (
            self.python
            and identity.kind in ("function", "method")
            and _PYTHON_DEFINITION.fullmatch(self.lines[span[0]], 0, span[1])
        ):
            self._define(occurrence, identity, span)
        else:
            self._use(identity.key, span)

    def _parameter(self, occurrence: Occurrence, identity: Identity, span: Range) -> None:
        """Overloads, and a property with its setter, give their parameters the same symbols."""
        key = identity.key
        if not occurrence.symbol_roles & _DEFINING:
            self._use(self.parameters.get(key, key), span)
            return
        if key in self.parameters:
            identity = replace(identity, key=key_of(f"{self.number} {span[0]} {span[1]}"), link=0)
            self.out.locals.append(identity)
        self.parameters[key] = identity.key
        self._define(occurrence, identity, span)

    def _define(self, occurrence: Occurrence, identity: Identity, span: Range) -> None:
        row, start, _, end = span
        self.out.occurrences += (self.number, row + 1, start + 1, end + 1, identity.key, DEFINITION)
        first = last = row
        if identity.traits & LOCAL:
            name = identity.name
            self.out.definitions.append((
                identity.key, self.number, row + 1, start + 1, end + 1, row + 1, row + 1,
                False, key_of(name), name, headers.signature(self.lines, row, start, ""), "",
            ))  # fmt: skip
            return
        if identity.traits & MODULE:
            first, last, signature = 0, len(self.lines) - 1, identity.module
        else:
            signature = headers.signature(self.lines, row, start, identity.kind)
            given = reader.enclosing_range(occurrence)
            if given and (extent := self.positions.convert(given)):
                first, last = min(row, extent[0]), max(row, extent[2])
        declaration = bool(occurrence.symbol_roles & reader.FORWARD_DEFINITION) or (
            headers.only_declares(self.path, self.lines, row, identity.kind, signature)
        )
        name = self.lines[row][start:end]
        if identity.traits & MODULE or not _WORD.fullmatch(name):
            name = identity.name
        self.out.definitions.append((
            identity.key, self.number, row + 1, start + 1, end + 1, first + 1, last + 1,
            declaration, key_of(name), name, signature, self._documentation(occurrence.symbol),
        ))  # fmt: skip

    def _documentation(self, symbol: bytes) -> str:
        """Only what this file says: an indexer also copies a library's text to an override."""
        info = self.described.get(symbol)
        for part in map(reader.text, info.documentation if info else ()):
            opening = part.strip().partition("\n")[0][:30]
            if opening and not opening.startswith("```") and opening in self.text:
                return part.strip()
        return ""

    def _define_local(self, occurrence: Occurrence, name: str, span: Range) -> None:
        row, start, _, _ = span
        if headers.imports(self.lines, row, start):
            # An import that the indexer could not follow. Its uses are linked by that import.
            self.out.demoted += 1
            return
        local = self.locals.get(occurrence.symbol)
        if local is None:
            # By position: numbers restart in each of several documents with one path.
            key = key_of(f"{self.number} {row} {start}")
            local = Identity(key, 0, name, name, "", "", "", "variable", LOCAL)
            self.locals[occurrence.symbol] = local
            self.out.locals.append(local)
        if local.name == name:
            self.out.matching += 1
            self._define(occurrence, local, span)
        else:
            self.out.demoted += 1

    def _module(self, occurrence: Occurrence, identity: Identity, token: str, span: Range) -> None:
        row, start, _, end = span
        if occurrence.symbol_roles & _DEFINING:
            if token and self.python:
                # scip-python takes the `X` of `type X = int` for the definition of its module.
                self.out.demoted += 1
            else:
                self.module = identity.module
                self._define(occurrence, identity, span if token else (0, 0, 0, 0))
            return
        flags = 0
        if renamed := _RENAMED.fullmatch(token):
            token, end = renamed[1], start + renamed.end(1)
        # scip-python leaves the package out of a relative import's module, and after `import a.b`
        # it calls `a` by the name `a.b`.
        relative = token.startswith(".") and token.strip(".")
        if self.python and (relative or token == identity.home != identity.name):
            module = self._absolute(token) if relative else token
            meant = self.identities.module(occurrence.symbol, module) or identity
            flags = REPAIRED if meant.key != identity.key else 0
            identity = meant
        if token == identity.name or token.endswith((f".{identity.name}", f":{identity.name}")):
            self.out.matching += 1
            self._use(identity.key, (row, end - len(identity.name), row, end), flags)
            if self.python:
                self._packages(occurrence, identity.module, token, (row, start, row, end), flags)
        elif token and (token[0] in "'\"" or self.lines[row][start - 1 : start] == '"'):
            self._use(identity.key, span)
        else:
            self._spelled_otherwise(occurrence, identity, token, span)

    def _packages(
        self, occurrence: Occurrence, module: str, token: str, span: Range, flags: int
    ) -> None:
        """One range covers all of `import a.b.c`, though `a` and `b` are modules too."""
        row, _, _, end = span
        for written in token.lstrip(".").split(".")[::-1][:-1]:
            end -= len(written) + 1
            module = module.rpartition(".")[0]
            package = self.identities.module(occurrence.symbol, module) if module else None
            if package and self.lines[row].endswith(package.name, 0, end):
                self._use(package.key, (row, end - len(package.name), row, end), flags)

    def _absolute(self, relative: str) -> str:
        name = relative.lstrip(".")
        upward = len(relative) - len(name) - posixpath.basename(self.path).startswith("__init__.")
        parts = self.module.split(".")
        return ".".join([*parts[: max(0, len(parts) - upward)], name])

    def _spelled_otherwise(
        self, occurrence: Occurrence, identity: Identity, token: str, span: Range
    ) -> None:
        row, start, _, end = span
        renamed = _RENAMED.fullmatch(token)
        if renamed and renamed[1] == identity.name:
            self.out.matching += 1
            self._use(identity.key, (row, start, row, start + renamed.end(1)))
            self._alias(identity, renamed[2], (row, start + renamed.start(2), row, end))
        elif renamed:
            self._suspect(
                occurrence, identity, renamed[1], (row, start, row, start + renamed.end(1))
            )
        elif not _WORD.fullmatch(token):
            # An operator or an implicit call: there is no name here to link.
            if token.strip("'\"") == identity.name.strip("'\"") != "":
                self._accept(occurrence, identity, span)
            else:
                self.out.demoted += 1
        elif identity.traits & NUMBERED and token.rstrip(string.digits) == identity.name:
            self._accept(occurrence, identity, span)
        elif not self.python and token in _STANDS_FOR_ANY:
            self._use(identity.key, span, ALIAS)
        elif not self.python and self._renames(identity, span):
            self._alias(identity, token, span)
        else:
            self._suspect(occurrence, identity, token, span)

    def _renames(self, identity: Identity, span: Range) -> bool:
        """`x as y`, `import y from`, `{x: y}`, or Go's `y "path"`."""
        row, start, _, end = span
        if identity.traits & MODULE and self.lines[row].startswith(' "', end):
            return True
        before = self.lines[row][max(0, start - 200) : start]
        return bool(_IMPORTED_AS.search(before)) or before.rstrip().endswith(f"{identity.name}:")

    def _alias(self, identity: Identity, alias: str, span: Range) -> None:
        self._use(identity.key, span, ALIAS if alias != identity.name else 0)
        self.out.aliases.append((identity.key, key_of(alias)))

    def _constructor(
        self, occurrence: Occurrence, identity: Identity, token: str, span: Range
    ) -> None:
        """`new Point()` is a use of the class as well."""
        self._accept(occurrence, identity, span)
        owner = self.identities.owner(occurrence.symbol)
        if owner and owner.name == token and not occurrence.symbol_roles & _DEFINING:
            self.out.matching += 1
            self._use(owner.key, span)

    def _suspect(self, occurrence: Occurrence, named: Identity, token: str, span: Range) -> None:
        if occurrence.symbol_roles & _DEFINING:
            # scip-python takes the `T` of `class A[T]` for another definition of `A`.
            self.out.demoted += 1
            return
        row, start, _, end = span
        guess = renamed = 0
        if named.traits & TOP_LEVEL and not named.traits & STANDARD:
            guess, renamed = self.identities.suppose(named, token)
        flags = CALL if _CALL.match(self.lines[row], end) else 0
        dotted = self.lines[row][start - 1 : start] == "."
        self.out.suspects.append((
            self.number, row + 1, start + 1, end + 1, named.key, flags,
            key_of(token), dotted, guess, renamed,
        ))  # fmt: skip

    def _relate(self) -> None:
        mentioned = set(self.out.occurrences[4::6])
        for symbol, info in self.described.items():
            for relationship in info.relationships:
                if not relationship.is_implementation:
                    continue
                child = self.locals.get(symbol) or self.identities.of(symbol)
                target = relationship.symbol
                parent = self.locals.get(target) or self.identities.of(target)
                # A base class reached through `import *` is as wrong here as in the text.
                if child and parent:
                    unchecked = self.python and parent.kind == "class"
                    if not unchecked or parent.key in mentioned:
                        self.out.relations.append((child.key, parent.key))


def _cuts_a_word(line: str, start: int, end: int) -> bool:
    first, last = line[start], line[end - 1]
    if first == " " or last == " ":
        # rust-analyzer marks the spaces around an operator.
        return not line[start:end].isspace()
    before, after = line[start - 1 : start], line[end : end + 1]
    return ((before.isalnum() or before == "_") and (first.isalnum() or first == "_")) or (
        (after.isalnum() or after == "_") and (last.isalnum() or last == "_")
    )
