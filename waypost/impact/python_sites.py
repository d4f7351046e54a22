"""Python sites that no link leads to: quoted types, local aliases and a class's type arguments."""

import re
from collections.abc import Container, Iterable, Iterator

import numpy as np
from tree_sitter import Node

from symbols.following import row_at, span_of
from symbols.model import Site, Span
from symbols.syntax.model import CALL
from waypost.impact.inheritance import imported_as
from waypost.impact.instances import every
from waypost.impact.sides import Code, Side
from waypost.planner.snapshot import Snapshot

_GENERICS = re.compile(
    r"(typing|typing_extensions|collections\.abc)\.\w+|type|list|dict|tuple|set|frozenset"
)
_TAKE_TYPES = re.compile(r"(typing|typing_extensions)\.(cast|TypeVar)")
_WITHIN_TYPES = ("string", "list", "tuple", "binary_operator", "parenthesized_expression")


def quoted_types(code: Code, name: str, uses: Iterable[Span]) -> Iterator[Span]:
    """Where a string that is read as a type names a symbol, which this file has at `uses`."""
    imports, known = code.parsed.imports if code.parsed else (), set(map(code.written, uses))
    aliases = {item.local for item in imports if item.name == name and item.local in known}
    for written in aliases or {name}:
        pattern = re.compile(rf"(?<![\w.]){re.escape(written)}\b")
        for number, line in enumerate(code.lines, 1):
            if written.encode() in line and (b'"' in line or b"'" in line):
                for found in pattern.finditer(line.decode()):
                    node = code.node(number, found.start() + 1)
                    if node and node.type == "string_content" and _is_type(code, node):
                        yield Span(number, found.start() + 1, found.end() + 1)


def _is_type(code: Code, node: Node) -> bool:
    while (above := node.parent) and above.type in _WITHIN_TYPES:
        node = above
    if above and above.type == "type" and above.parent and above.parent.type == "type_parameter":
        node, above = above, above.parent.parent  # in an annotation, as in `list["A"]`
    if not above or above.type == "type":
        return bool(above)
    if above.type in ("subscript", "generic_type"):
        generic = imported_as(code, code.source(above.children[0]))
        if generic.endswith(".Literal") or (generic.endswith(".Annotated") and not _is_first(node)):
            return False
        return bool(_GENERICS.fullmatch(generic)) or _is_type(code, above)
    is_bound = above.type == "keyword_argument" and code.source(above.children[0]) == "bound"
    listed = above.parent if is_bound else above
    if not (listed and listed.type == "argument_list" and listed.parent):
        return False
    called = _TAKE_TYPES.fullmatch(imported_as(code, code.source(listed.parent.children[0])))
    return bool(called and _is_first(node) == (called[2] == "cast" and not is_bound))


def _is_first(node: Node) -> bool:
    return bool(node.prev_sibling and node.prev_sibling.type in ("(", "["))


def calls_of_alias(code: Code, span: Span) -> list[Span]:
    """After `send = self.send`, the calls of that local, if nothing else is done with it."""
    node = code.node(span.line, span.column) if re.search(r"\w = ", code.line(span.line)) else None
    if node and node.parent and node.parent.child_by_field_name("attribute") == node:
        node = node.parent
        if code.source(node.children[0]) not in ("self", "super()"):
            return []  # whether the method is bound would not show at the calls
    above = node.parent if node else None
    if not (above and above.type == "assignment" and above.child_by_field_name("right") == node):
        return []
    assert code.parsed
    local, rows = code.span(above.children[0]), code.parsed.references
    if (row := row_at(code.parsed, local.line, local.column)) is None or rows.binding[row] != row:
        return []
    others = [each for each in np.flatnonzero(rows.binding == row).tolist() if each != row]
    is_only_called = above.children[0].type == "identifier" and all(rows.flags[others] & CALL)
    return [span_of(code.parsed, each) for each in others] if is_only_called else []


def specialisations(
    side: Side, code: Code, span: Span, lost: Container[tuple[Snapshot, str, Span]]
) -> Iterator[Site]:
    """The uses like `Box[int]` of a class that loses a type parameter with the name at `span`.

    That name is a type variable among its bases, or a base that is given one. Another such base
    would keep the parameter, unless it is `lost` too.
    """
    line = code.line(span.line)
    is_base = line[span.end_column - 1 :].startswith("[")
    node = code.node(span.line, span.column) if "[" in line else None
    while node and node.parent and node.parent.type not in ("class_definition", "block"):
        node = node.parent
    if not (node and node.parent and node.parent.child_by_field_name("superclasses") == node):
        return
    generics = (each.children[0] for each in node.named_children if each.type == "subscript")
    names = [code.span(each.child_by_field_name("attribute") or each) for each in generics]
    if is_base and not (span in names and all((code.tree, code.path, at) in lost for at in names)):
        return
    first = node.parent.start_point.row + 1
    heirs = [d for group in code.definitions.values() for d in group if d.line == first]
    for site in every(side.navigator.references([code.symbol(each) for each in heirs[:1]])):
        text = side.code(site.tree, site.path).line(site.span.line)
        if text[site.span.end_column - 1 :].startswith("["):
            yield site
