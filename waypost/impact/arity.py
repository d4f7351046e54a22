"""Whether a call in Go, Java, Rust or TypeScript still fits, as far as counting can tell.

A call breaks if the old parameters took that many arguments and the new ones do not. It fits if
each argument meets the type that it met before, and the rest of the header is as it was.
"""

from dataclasses import dataclass
from functools import partial
from math import inf
from typing import NamedTuple

from tree_sitter import Node

from symbols.model import Span
from symbols.syntax.model import Definition
from waypost.impact.inheritance import Defined
from waypost.impact.sides import Code
from waypost.impact.tokens import tokens
from waypost.planner.wording import counted as plural

_LANGUAGES = {"go": "go", "java": "java", "rust": "rust", "typescript": "ts", "tsx": "ts"}
_RECEIVERS = {"rust": "self", "typescript": "this", "tsx": "this"}
_FUNCTION_VALUES = ("arrow_function", "function_expression")
_REST = ("variadic_parameter_declaration", "spread_parameter", "variadic_parameter")
_SPREADS = ("variadic_argument", "spread_element")
# What a name may be wrapped in on its way to being called, and the field that then holds it.
_CALLEES = {
    "selector_expression": "field",
    "member_expression": "property",
    "field_expression": "field",
    "scoped_identifier": "name",
    "generic_function": "function",
}
_CALLS = {
    "call_expression": "function",
    "new_expression": "constructor",
    "method_invocation": "name",
}


class _Parameter(NamedTuple):
    name: str
    type: tuple[bytes, ...]
    optional: bool
    rest: bool


@dataclass(frozen=True)
class _Header:
    parameters: list[_Parameter]
    frame: list[bytes]  # modifiers, type parameters, receiver and result
    takes_self: bool  # in Rust, where a call by path passes it like any other argument

    @property
    def least(self) -> int:
        needed = (
            at for at, each in enumerate(self.parameters, 1) if not (each.optional or each.rest)
        )
        return max(needed, default=0)

    @property
    def most(self) -> float:
        return inf if any(each.rest for each in self.parameters) else len(self.parameters)

    def takes(self, count: int) -> bool:
        return self.least <= count <= self.most


def counted(old: Defined, new: Defined, code: Code, span: Span) -> tuple[bool | None, str] | None:
    """Whether the use at `span` breaks, and why. None where there is nothing to say."""
    language = _LANGUAGES.get(code.grammar)
    if not language or {_LANGUAGES.get(each.code.grammar) for each in (old, new)} != {language}:
        return None
    olds, news = _headers(old), _headers(new)
    if not (olds and news):
        return None
    if len(olds) == len(news) and all(map(partial(_agree, count=None), olds, news)):
        return False, ""
    if not (call := _call(code, span)):
        return None
    arguments = _items(call.child_by_field_name("arguments"))
    if any(each.type in _SPREADS for each in arguments):
        return None, "the call unpacks its arguments"
    callee = call.child_by_field_name("function")
    if callee and callee.type == "generic_function":
        callee = callee.child_by_field_name("function")
    by_path = bool(callee and callee.type == "scoped_identifier")
    # Of TypeScript's overloads, any that takes so many arguments may be the one that is meant.
    was, now = (min(headers, key=lambda h: not h.takes(len(arguments))) for headers in (olds, news))
    before, after = (len(arguments) - (by_path and each.takes_self) for each in (was, now))
    if now.takes(after):
        is_same = len(olds) == len(news) == 1 and was.takes(before) and before == after
        if is_same and _agree(was, now, after):
            return False, ""
        return None, "the number of arguments fits, but their types are not checked"
    limit = f"needs {now.least}" if after < now.least else f"takes at most {now.most}"
    limit = limit if len(news) == 1 else "has no overload for that"
    refusal = f"the call passes {plural(after, 'argument')}, and {new.main.name} {limit}"
    # In Go, `f(g())` passes all that `g` returns.
    unpacks = language == "go" and [each.type for each in arguments] == ["call_expression"]
    if unpacks and was.most != 1:
        return None, "the call may unpack its arguments"
    if not was.takes(before) or (language == "java" and _may_inherit(new)):
        return None, f"{refusal}, but the call may mean another"
    return True, refusal


def _agree(was: _Header, now: _Header, count: int | None) -> bool:
    """About the first `count` arguments, or about any use at all."""
    old, new = was.parameters[:count], now.parameters[:count]
    if (was.frame, was.takes_self, len(old)) != (now.frame, now.takes_self, len(new)):
        return False
    if count is None and was.least != now.least:
        return False
    old_names, new_names = ({each.name for each in one.parameters} for one in (was, now))
    return all(
        (a.type, a.rest) == (b.type, b.rest)
        and (a.name == b.name or not (a.name in new_names or b.name in old_names))
        for a, b in zip(old, new, strict=True)
    )


def _may_inherit(method: Defined) -> bool:
    """A supertype may have an overload that takes the call. `Object` has some of its own."""
    owners = method.code.definitions.get(method.main.qualified_name.rpartition(".")[0], ())
    of_object = method.main.name in ("clone", "equals", "hashCode", "toString", "wait")
    return of_object or any(owner.supertypes for owner in owners)


def _headers(defined: Defined) -> list[_Header]:
    """Empty for what is no function, or is overloaded anywhere but in TypeScript."""
    code = defined.code
    every = code.definitions.get(defined.main.qualified_name, [])
    overloads = [each for each in every if each.is_declaration and _LANGUAGES[code.grammar] == "ts"]
    found = [_header(code, each) for each in overloads or every * (len(every) == 1)]
    return list(filter(None, found)) if all(found) else []


def _header(code: Code, main: Definition) -> _Header | None:
    name = code.node(main.line, main.column)
    if not (name and code.root):
        return None
    function = name.parent
    if function and (value := function.child_by_field_name("value")):
        is_plain = value.type in _FUNCTION_VALUES and not function.child_by_field_name("type")
        function = value if is_plain else None
    listed = function.child_by_field_name("parameters") if function else None
    whole = code.root.descendant_for_byte_range(*code.bounds(main))
    if not (function and listed and whole) or listed.has_error:
        return None
    parts = name, listed, function.child_by_field_name("body")
    frame = tokens(code, whole, dict(each.byte_range for each in parts if each))
    parameters = [each for node in _items(listed) for each in _parameters(code, node)]
    if parameters and parameters[0].name == _RECEIVERS.get(code.grammar):
        return _Header(parameters[1:], [*frame, *parameters[0].type], code.grammar == "rust")
    return _Header(parameters, frame, False)


def _parameters(code: Code, node: Node) -> list[_Parameter]:
    """Go declares several with one type."""
    if node.type == "self_parameter":
        return [_Parameter("self", tuple(tokens(code, node, {})), False, False)]
    names = node.children_by_field_name("name") or node.children_by_field_name("pattern")
    stated = node.child_by_field_name("type")
    type = tuple(tokens(code, stated or node, {}))
    rest = node.type in _REST or any(each.type == "rest_pattern" for each in names)
    default = node.child_by_field_name("value")
    # TypeScript lets a last argument of type `void` be left out.
    is_void = "void" in code.source(stated).lstrip(":").replace(" ", "").split("|")
    optional = node.type == "optional_parameter" or bool(default) or is_void
    return [
        _Parameter(name, type, optional, rest) for name in list(map(code.source, names)) or [""]
    ]


def _call(code: Code, span: Span) -> Node | None:
    node = code.node(span.line, span.column)
    while node and (parent := node.parent):
        field = _CALLS.get(parent.type) or _CALLEES.get(parent.type)
        if not field or parent.child_by_field_name(field) != node:
            return None
        if parent.type in _CALLS:
            listed = parent.child_by_field_name("arguments")
            is_list = listed and listed.type in ("arguments", "argument_list")
            return parent if is_list and not parent.has_error else None
        node = parent
    return None


def _items(listed: Node | None) -> list[Node]:
    children = listed.named_children if listed else []
    aside = "attribute_item", "receiver_parameter"
    return [each for each in children if "comment" not in each.type and each.type not in aside]
