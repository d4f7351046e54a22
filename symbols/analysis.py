"""One parsed file, rearranged so that its names can be stored and linked one name at a time."""

from collections import Counter

from msgspec import Struct

from symbols.keys import key_of
from symbols.packages import ecosystem
from symbols.syntax import parse
from symbols.syntax.linking import Use
from symbols.syntax.model import Definition, Import, Kind, NotAnalysed, ParsedFile, Reach

TYPES = frozenset({Kind.CLASS, Kind.INTERFACE, Kind.STRUCT, Kind.ENUM, Kind.IMPLEMENTATION})
# Here other files can import what a file has imported.
_RE_EXPORTING = ("python", "npm", "rust")


class Defined(Struct, frozen=True, gc=False, array_like=True):
    """A definition, with all that is needed to show it or to link to it."""

    name: int
    line: int
    column: int
    end_column: int
    first_line: int
    last_line: int
    reach: int
    declaration: bool
    top_level: bool
    ordinal: int
    """How many definitions of its file with the same qualified name come before it."""
    kind: str
    spelling: str
    nested: str
    package: str
    signature: str
    documentation: str


class Scope(Struct, frozen=True, array_like=True):
    """The little that linking needs to know about the file that a use is in."""

    package: str
    imports: tuple[Import, ...]
    words: list[str]
    enclosing: list[tuple[str, tuple[str, ...]]]
    """Qualified names, each with the supertypes of the class that it is or is in."""

    def use(self, name: str, flags: int, alias: int, receiver: int, enclosing: int) -> Use:
        return Use(
            self.words[alias] if alias >= 0 else name,
            flags,
            self.words[receiver] if receiver >= 0 else "",
            *(self.enclosing[enclosing] if enclosing >= 0 else ("", ())),
        )


def parsed_or_empty(grammar: str, text: bytes) -> tuple[ParsedFile, str]:
    """With the reason why it is empty, if it is."""
    try:
        return parse(grammar, text), ""
    except NotAnalysed as error:
        return parse(grammar, b""), str(error)


def renames(grammar: str, parsed: ParsedFile) -> list[tuple[int, Import]]:
    """The imports that pass a name on as another, each under the keys of both names."""
    return [
        (key_of(name), item)
        for item in (*parsed.imports, *parsed.exports)
        if ecosystem(grammar) in _RE_EXPORTING
        if item.name not in ("", "default", item.local) and item.local != "default"
        for name in (item.local, item.name)
    ]


def context(parsed: ParsedFile, enclosing: int) -> tuple[str, tuple[str, ...]]:
    """A definition's qualified name, and the supertypes of the class that it is or is in."""
    if enclosing < 0:
        return "", ()
    inner = outer = parsed.definitions[enclosing]
    while outer.kind not in TYPES and outer.parent >= 0:
        outer = parsed.definitions[outer.parent]
    return inner.qualified_name, outer.supertypes


def described(parsed: ParsedFile) -> list[Defined]:
    """In the order of `parsed.definitions`."""
    definitions = parsed.definitions
    seen: Counter[str] = Counter()
    ordinals = [0] * len(definitions)
    # A body is numbered before its overloads, so that adding one does not change the symbol's id.
    for index, definition in sorted(enumerate(definitions), key=lambda item: _minor(item[1])):
        ordinals[index] = seen[definition.qualified_name]
        seen[definition.qualified_name] += 1
    return [
        Defined(
            key_of(d.name), d.line, d.column, d.end_column, d.extent[0], d.extent[2],
            int(d.reach), d.is_declaration, _top_level(d, definitions), ordinal,
            d.kind.value, d.name, d.qualified_name, parsed.package, d.signature, d.documentation,
        )
        for d, ordinal in zip(definitions, ordinals, strict=True)
    ]  # fmt: skip


def _minor(definition: Definition) -> bool:
    return definition.is_declaration or definition.kind is Kind.IMPLEMENTATION


def _top_level(definition: Definition, definitions: list[Definition]) -> bool:
    if definition.parent < 0:
        return definition.kind is not Kind.METHOD and definition.reach is not Reach.BLOCK
    return definitions[definition.parent].kind is Kind.MODULE
