"""The symbols of a file at one end of a change, each with a digest of its header and its body."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from tree_sitter import Node
from xxhash import xxh3_64_intdigest

from symbols.analysis import TYPES
from symbols.model import Symbol
from symbols.namesakes import OVERLOADING
from symbols.syntax.model import Definition, Kind, Reach
from waypost.impact.sides import Code, Side
from waypost.impact.tokens import tokens

VALUES = frozenset({Kind.VARIABLE, Kind.CONSTANT, Kind.FIELD, Kind.ENUM_MEMBER})
_CONTAINERS = TYPES | {Kind.MODULE, Kind.TYPE}
_DEEPEST = 30  # what is nested further is part of the body around it
_FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function", "func_literal")
_IMPORTS = re.compile(r"import|include|^us(e|ing)_|package|namespace_use")
# A Python class whose fields are its constructor's parameters.
_RECORD = re.compile(r"\b(dataclass|attrs?\.\w+|define|frozen|NamedTuple|Struct|BaseModel)\b")
_DEFAULT = re.compile(r"^[^=]*=(?! *[\w.]*([fF]ield|ib)\()|\b(default\w*|factory) *=")


@dataclass(eq=False)
class Entry:
    """Overloads and accessors are one entry, unless the language makes them several functions."""

    side: Side
    path: str
    key: str  # its name below its parent
    parent: "Entry | None"
    definitions: list[Definition] = field(default_factory=list)
    members: list["Entry"] = field(default_factory=list)

    @property
    def code(self) -> Code:
        return self.side.own(self.path)

    @property
    def main(self) -> Definition:
        return main_of(self.definitions)

    @cached_property
    def symbol(self) -> Symbol:
        return self.code.symbol(self.main)

    @property
    def header(self) -> int:
        return self._digests[0]

    @property
    def body(self) -> int:
        """Without its members."""
        return self._digests[1]

    @cached_property
    def words(self) -> Counter[bytes]:
        """With its members, to tell how alike two entries are."""
        code, name = self.code, self.main.name.encode()
        nodes = (node for each in self.definitions if (node := _extent(code, each)))
        found = (token for node in nodes for token in tokens(code, node, {}))
        return Counter(token for token in found if token != name and token[:1] != b"\0")

    @property
    def has_body(self) -> bool:
        extent = _extent(self.code, self.main)
        return bool(extent and _body(self.code, self.main, extent))

    def with_members(self) -> Iterator["Entry"]:
        yield self
        for member in self.members:
            yield from member.with_members()

    @cached_property
    def _digests(self) -> tuple[int, int]:
        code, kind = self.code, self.main.kind
        members = dict(code.bounds(each) for entry in self.members for each in entry.definitions)
        header, body = [b"value" if kind in VALUES else kind.encode()], []
        for definition in self.definitions:
            if not (node := _extent(code, definition)):
                continue
            if code.grammar == "python" and kind in VALUES:
                stated = node.child_by_field_name("type")
                header += tokens(code, stated, {}) if stated else ()
                body += tokens(code, node, {})
                continue
            inside = _body(code, definition, node)
            header += tokens(code, node, members | dict([inside.byte_range] if inside else ()))
            body += tokens(code, inside, members) if inside else ()
        header += (f"{name}{optional}".encode() for name, optional in self.fields)
        name = self.main.name.encode()
        return _digest(header, name), _digest(body, name)

    @cached_property
    def fields(self) -> list[tuple[str, bool]]:
        """Those of a Python record, each with whether it has a default."""
        code, main = self.code, self.main
        if code.grammar != "python" or main.kind is not Kind.CLASS:
            return []
        decorators = map(code.line, range(main.extent[0], main.line))
        if not _RECORD.search(" ".join((*decorators, *main.supertypes))):
            return []
        values = (each.main for each in self.members if each.main.kind in VALUES)
        stated = (each for each in values if each.signature.startswith(f"{each.name}:"))
        return [(each.name, bool(_DEFAULT.search(each.signature))) for each in stated]


def main_of(definitions: list[Definition]) -> Definition:
    return next((each for each in definitions if not each.is_declaration), definitions[0])


def entries_of(side: Side, path: str) -> list[Entry]:
    """Those at the top. What a function defines inside itself is part of its body."""
    code = side.own(path)
    definitions = code.parsed.definitions if path and code.parsed else []
    top: list[Entry] = []
    made: dict[int, Entry] = {}
    groups: dict[tuple[Entry | None, str], Entry] = {}
    for index in sorted(range(len(definitions)), key=lambda at: _depth(definitions, at)):
        definition = definitions[index]
        above = definitions[definition.parent] if definition.parent >= 0 else None
        parent = made.get(definition.parent)
        hidden = definition.reach is Reach.BLOCK or _depth(definitions, index) > _DEEPEST
        if hidden or definition.kind is Kind.IMPLEMENTATION:
            continue
        in_block = above and above.kind is Kind.IMPLEMENTATION and above.reach is not Reach.BLOCK
        if above and not in_block and not (parent and above.kind in _CONTAINERS | VALUES):
            continue
        key = definition.name if parent else definition.qualified_name
        apart = code.grammar in OVERLOADING and definition.kind not in _CONTAINERS
        if apart or (parent, key) not in groups:
            groups[parent, key] = Entry(side, path, key, parent)
            (parent.members if parent else top).append(groups[parent, key])
        made[index] = groups[parent, key]
        made[index].definitions.append(definition)
    return top


def loose_code(code: Code, entries: list[Entry]) -> int:
    """A digest of what is outside every definition, imports aside."""
    if not code.root:
        return _digest((), b"")
    within = (
        each for entry in entries for member in entry.with_members() for each in member.definitions
    )
    without = dict(sorted(map(code.bounds, within)))
    nodes = (node for node in code.root.children if not _IMPORTS.search(node.type))
    found = (token for node in nodes for token in tokens(code, node, without))
    return _digest(found, b"")


def _depth(definitions: list[Definition], index: int) -> int:
    return definitions[index].qualified_name.count(".")


def _digest(found: Iterable[bytes], name: bytes) -> int:
    """Its own name is left out, so that a renamed symbol can be known again."""
    return xxh3_64_intdigest(b"\n".join(b"" if token == name else token for token in found))


def _extent(code: Code, definition: Definition) -> Node | None:
    return code.root.descendant_for_byte_range(*code.bounds(definition)) if code.root else None


def _body(code: Code, definition: Definition, extent: Node) -> Node | None:
    node = code.node(definition.line, definition.column)
    while node and node != extent and (node := node.parent):
        named = (node.child_by_field_name(name) for name in ("body", "value", "right"))
        typed = (child for child in node.children if child.type.endswith("_body"))
        if found := next(filter(None, named), None) or next(typed, None):
            return found.child_by_field_name("body") if found.type in _FUNCTION_VALUES else found
    return None
