"""A new member without a body, which every type that implements its owner must now supply."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from symbols.analysis import TYPES
from symbols.model import Evidence, Site, Span, Symbol, Tree
from symbols.namesakes import nested
from symbols.packages import ecosystem
from symbols.syntax.model import Kind
from waypost.impact.entries import VALUES, Entry
from waypost.impact.inheritance import Defined, Unsure, member_of
from waypost.impact.instances import every
from waypost.impact.sides import Code, Side

_ABSTRACT = re.compile(r"\babstract\b")
_ABSTRACT_IN_PYTHON = re.compile(rb"\b(ABC|ABCMeta|Protocol|abstractmethod)\b")
_NAMELESS = ("object", "lambda_expression", "method_reference")
# What lies between a declaration and the values that have its type.
_YIELDING = (
    *("variable_declarator", "array", "parenthesized_expression", "ternary_expression"),
    *("block", "statement_block", "if_statement", "else_clause", "return_statement"),
)


def is_obligation(member: Entry) -> bool:
    code, main, owner = member.code, member.main, member.parent
    if not owner or owner.main.kind not in TYPES or main.kind in TYPES:
        return False
    if code.grammar == "python":
        return any("abstractmethod" in code.line(n) for n in range(main.extent[0], main.line))
    header = " ".join(map(code.line, range(main.extent[0], main.line + 1)))
    if member.has_body or f"{main.name}?" in header:
        return False
    if main.kind in VALUES and ecosystem(code.grammar) != "npm":
        return False
    return owner.main.kind is Kind.INTERFACE or bool(_ABSTRACT.search(header))


def implementers(owner: Entry) -> Iterator[Site]:
    """Go names no interface, so without an indexer a type is known by its methods' names."""
    navigator = owner.side.navigator
    yield from every(navigator.implementations([owner.symbol]))
    names = [each.main.name for each in owner.members]
    if owner.code.grammar != "go" or owner.symbol.evidence is not Evidence.SYNTACTIC or not names:
        return
    owners = ({_receiver(each.symbol) for each in navigator.named(name)} for name in names)
    for tree, folder, name in sorted(set.intersection(*owners), key=lambda each: each[1:]):
        for found in (each.symbol for each in navigator.named(name) if name):
            is_meant = found.tree is tree and found.path.rpartition("/")[0] == folder
            if is_meant and found.path.endswith(".go") and found.kind in (Kind.STRUCT, Kind.TYPE):
                yield Site(tree, found.path, found.span, found, Evidence.SYNTACTIC, possible=True)


def nameless_implementers(owner: Entry) -> Iterator[Site]:
    """Where it is the written type of an object literal, an anonymous class or a lambda."""
    side = owner.side
    if owner.code.grammar == "java" or ecosystem(owner.code.grammar) == "npm":
        for site in every(side.navigator.references([owner.symbol])):
            if _nameless(side.code(site.tree, site.path), site.span):
                yield site


def _nameless(code: Code, span: Span) -> list[Node]:
    node = name = code.node(span.line, span.column)
    while node and "type" in node.type:
        node = node.parent
    if not node or node == name:
        return []
    if node.type == "object_creation_expression":
        return [each for each in node.named_children if each.type == "class_body"]
    found, pending = [], list(node.named_children)
    while pending:
        node = pending.pop()
        found += [node] * (node.type in _NAMELESS)
        pending += node.named_children if node.type in _YIELDING else ()
    return found


def _members(code: Code, value: Node) -> list[str]:
    parts = value.named_children if value.type in ("object", "class_body") else ()
    keys = (p.child_by_field_name("name") or p.child_by_field_name("key") or p for p in parts)
    return [code.source(key).strip("\"'") for key in keys]


def _receiver(method: Symbol) -> tuple[Tree, str, str]:
    return method.tree, method.path.rpartition("/")[0], nested(method).rpartition(".")[0]


def fulfilment(head: Side, member: Entry, code: Code, span: Span) -> tuple[bool | None, str]:
    """Whether the type whose name is at `span` breaks, and why."""
    name = member.main.name
    definitions = (each for group in code.definitions.values() for each in group)
    heir = next((d for d in definitions if (d.line, d.column) == (span.line, span.column)), None)
    if not heir and (values := _nameless(code, span)):
        # Never sure: the type may be only a part of the value's, as in `Partial<Shape>`.
        if all(name in _members(code, each) for each in values):
            return False, ""
        return None, f"a value of this type is written here without {name}"
    if not heir:
        return None, f"whether it implements {name} is not known"
    if heir.kind is Kind.INTERFACE or _ABSTRACT.search(heir.signature):
        return False, ""
    found = member_of(head, code, heir.qualified_name, name, besides=member)
    lacks = f"{heir.name} does not implement {name}"
    if code.grammar in ("go", "rust"):
        # Its methods may be in any file. Its own header names none of its interfaces.
        namesakes = head.navigator.named(f"{heir.name}.{name}")
        if any(each.symbol.tree is code.tree for each in namesakes):
            return False, ""
        return (True, lacks) if code.grammar == "rust" else (None, f"{lacks}, should it need to")
    if isinstance(found, Defined):
        return False, ""
    if isinstance(found, Unsure):
        return None, f"{lacks}, but {found.reason}"
    if code.grammar == "python":
        assert member.parent
        if _ABSTRACT_IN_PYTHON.search(code.text, *code.bounds(heir)):
            return False, ""
        is_enforced = _ABSTRACT_IN_PYTHON.search(member.parent.main.signature.encode())
        if not is_enforced or head.navigator.implementations([code.symbol(heir)]).files:
            return None, f"{lacks}, which may keep it from being instantiated"
    return True, lacks
