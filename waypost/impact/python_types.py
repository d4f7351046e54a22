"""Whether a changed Python annotation can matter to the code that uses its symbol.

Python enforces none, so one is only a sign that the code behind it takes or gives something else.
It is no such sign if that code is as it was, or if the type is only spelled anew or is kinder.
"""

import ast
import re
import warnings

from tree_sitter import Node

from symbols.model import Symbol
from symbols.syntax.model import Kind
from waypost.impact.entries import VALUES, Entry
from waypost.impact.sides import Code
from waypost.impact.tokens import tokens

Type = frozenset[str]
"""The members of a union. Empty where nothing is stated."""

_ALIASES = {
    **{name: name.lower() for name in ("List", "Dict", "Set", "FrozenSet", "Tuple", "Type")},
    "Text": "str",
    "AbstractSet": "Set",
    "NoReturn": "Never",
}
_VARIABLE = re.compile(r"= *(\w+\.)?(TypeVar|ParamSpec|TypeVarTuple)\(")
_QUALIFIERS = ("Annotated", "ClassVar", "Final")
_ITERABLE = ("Collection", "Iterable")
_KINDS_OF = {
    "bool": ("int", "float"),
    "int": ("float",),
    "list": ("MutableSequence", "Sequence", *_ITERABLE),
    "dict": ("MutableMapping", "Mapping"),
    "MutableMapping": ("Mapping",),
    "Iterator": ("Iterable",),
    **dict.fromkeys(("Sequence", "set", "frozenset"), _ITERABLE),
}


def is_type_variable(symbol: Symbol) -> bool:
    return bool(_VARIABLE.search(symbol.signature))


def type_of(code: Code, annotation: Node | None) -> Type:
    if not annotation:
        return Type()
    try:
        return _members(_parsed(code.source(annotation)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Type({"".join(code.source(annotation).split())})


def covers(wide: Type, narrow: Type) -> bool:
    """Whether every value of `narrow` is one of `wide`, as far as their spelling tells."""
    if not wide or wide & {"Any", "object"}:
        return True
    return all(any(_holds(other, each) for other in wide) for each in narrow - {"Any", "Never"})


def serves_as_before(old: Entry, new: Entry) -> bool:
    """For a variable, a property or a class whose header changed. A record may gain defaults."""
    kinds = {old.main.kind, new.main.kind}
    if kinds == {Kind.CLASS}:
        kept, added = new.fields[: len(old.fields)], new.fields[len(old.fields) :]
        is_tuple = any(base.endswith("NamedTuple") for base in new.main.supertypes)
        fits = kept == old.fields and all(optional and not is_tuple for _, optional in added)
        return fits and _untyped_header(old) == _untyped_header(new)
    if kinds == {Kind.PROPERTY} and len(old.definitions) == len(new.definitions):
        field, runs_alike = "return_type", old.body == new.body
    elif kinds <= VALUES:
        # A record may check its fields against their annotations.
        is_checked = bool(new.parent and new.parent.fields)
        field, runs_alike = "type", not is_checked and [] != _value(old) == _value(new)
    else:
        return False
    return runs_alike or covers(*(type_of(each.code, _part(each, field)) for each in (old, new)))


def _part(entry: Entry, field: str) -> Node | None:
    node = entry.code.node(entry.main.line, entry.main.column)
    node = node.parent if node else None
    node = node.parent if node and node.type == "attribute" else node
    return node.child_by_field_name(field) if node else None


def _value(entry: Entry) -> list[bytes]:
    value = _part(entry, "right")
    return tokens(entry.code, value, {}) if value else []


def _untyped_header(entry: Entry) -> list[object]:
    code, main, listed = entry.code, entry.main, _part(entry, "superclasses")
    bases = (
        each.child_by_field_name("value") if each.type == "subscript" else each
        for each in (listed.named_children if listed else ())
        if not each.is_extra
    )
    names = ("".join(code.source(each).split()) for each in bases)
    decorators = "".join(map(code.line, range(main.extent[0], main.line))).split()
    return [decorators, *(n for n in names if n.rpartition(".")[2] not in ("Generic", "object"))]


def _parsed(source: str) -> ast.expr:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(f"({source}\n)", mode="eval").body


def _members(node: ast.expr) -> Type:
    match node:
        case ast.Constant(str(quoted)):
            return _members(_parsed(quoted))
        case ast.BinOp(left, ast.BitOr(), right):
            return _members(left) | _members(right)
        case ast.Name(name) | ast.Attribute(attr=name):
            return Type({_ALIASES.get(name, name)})
        case ast.List(items):
            return Type({_listed(items)})
        case ast.Subscript(generic, given):
            name = min(_members(generic))
            items = given.elts if isinstance(given, ast.Tuple) else [given]
            if name == "Literal":
                return Type(f"={ast.unparse(each)}" for each in items)
            if name in ("Union", "Optional"):
                return Type(["None"] * (name == "Optional")).union(*map(_members, items))
            return (
                _members((*items, given)[0])
                if name in _QUALIFIERS
                else Type({name + _listed(items)})
            )
    return Type({ast.unparse(node)})


def _listed(items: list[ast.expr]) -> str:
    return f"[{','.join('|'.join(sorted(_members(each))) for each in items)}]"


def _holds(wide: str, narrow: str) -> bool:
    (outer, _, taken), (inner, _, given) = wide.partition("["), narrow.partition("[")
    is_kind = outer == inner or outer in _KINDS_OF.get(inner, ())
    return is_kind and (taken == given or not (taken and given))
