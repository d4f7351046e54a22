"""Whether a Python call, or an override, fits a function's parameters."""

import re
from dataclasses import dataclass
from inspect import Parameter, Signature

from tree_sitter import Node

from symbols.model import Span
from symbols.syntax.model import LOCAL_RECEIVER, Kind
from waypost.impact.inheritance import Defined, imported_as
from waypost.impact.python_types import is_type_variable, type_of
from waypost.impact.sides import Code, Side
from waypost.impact.tokens import tokens

_FOR_CHECKERS = ("override", "final", "overload", "no_type_check")
# These leave a function's parameters as they are.
_PLAIN_DECORATORS = frozenset(
    (
        *("staticmethod", "classmethod", "abstractmethod", *_FOR_CHECKERS),
        *("cache", "lru_cache", "contextmanager", "asynccontextmanager", "deprecated"),
    )
)
_KEEPS_TYPE = re.compile(r"\(\w+: *(\w+)(?:, */)?\) *-> *\1$|-> *[\w.]*Callable\[\[(\w+)\], *\2\]$")
# These call one of their arguments, given by its place, with those that follow it.
_FORWARDERS = {
    **dict.fromkeys(("functools.partial", "asyncio.to_thread", "self.addCleanup"), 0),
    **dict.fromkeys(("pytest.raises", "pytest.warns", "self.assertRaises", "self.assertWarns"), 1),
    **dict.fromkeys(("self.assertRaisesRegex", "self.assertWarnsRegex"), 2),
}
_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_ORDERED = (*_POSITIONAL, Parameter.VAR_POSITIONAL)
_GATHERING = {
    "list_splat_pattern": Parameter.VAR_POSITIONAL,
    "dictionary_splat_pattern": Parameter.VAR_KEYWORD,
}


@dataclass(frozen=True)
class Call:
    positional: int
    keywords: tuple[str, ...] = ()
    unpacks: bool = False
    lines: range = range(0)
    unpacks_keywords: bool = False
    discards: bool = False  # its result


@dataclass(frozen=True)
class Function:
    signature: Signature  # an annotation is a `Type`
    is_constructor: bool
    takes_self: bool
    takes_class: bool
    is_async: bool
    decorators: tuple[str, ...]
    wrapper: str  # a decorator that may change what it takes
    body: tuple[bytes, ...]  # its tokens

    def implied(self, *, on_class: bool) -> int:
        return self.takes_class or (self.takes_self and not on_class)

    def refusal(self, call: Call, *, on_class: bool) -> str:
        """Only what is sure, whatever the call unpacks."""
        bind = self.signature.bind_partial if call.unpacks else self.signature.bind
        count = call.positional + self.implied(on_class=on_class)
        try:
            bind(*range(count), **dict.fromkeys(call.keywords))
        except TypeError as error:
            return str(error)
        for each in () if call.unpacks_keywords else self.signature.parameters.values():
            needed = each.kind is Parameter.KEYWORD_ONLY and each.default is Parameter.empty
            if needed and each.name not in call.keywords:
                return f"missing a required argument: {each.name!r}"
        return ""

    def receivers(self, call: Call, *, on_class: bool) -> list[Parameter | None]:
        """The parameter that each argument goes to. None where it is gathered."""
        named, skipped = self.signature.parameters, self.implied(on_class=on_class)
        ordered = [each for each in named.values() if each.kind in _POSITIONAL][skipped:]
        gathered = [None] * max(0, call.positional - len(ordered))
        return [*ordered[: call.positional], *gathered, *map(named.get, call.keywords)]

    def extends(self, old: "Function") -> bool:
        """Whether it takes every call that `old` took, each argument going where it went."""
        was, now = old.signature.parameters, self.signature.parameters
        before, after = ([p.name for p in f.values() if p.kind in _ORDERED] for f in (was, now))
        return (
            (self.takes_self, self.takes_class) == (old.takes_self, old.takes_class)
            and after[: len(before)] == before
            and all(each.name in now and now[each.name].kind is each.kind for each in was.values())
            and all(
                not _is_needed(p) or (p.name in was and _is_needed(was[p.name]))
                for p in now.values()
            )
        )

    def usual_calls(self) -> tuple[Call, Call, Call]:
        """With the arguments that it needs, with all that it takes, and with all by name."""
        every = list(self.signature.parameters.values())[self.implied(on_class=False) :]

        def call(parameters: list[Parameter]) -> Call:
            keywords = (each.name for each in parameters if each.kind is Parameter.KEYWORD_ONLY)
            return Call(sum(each.kind in _POSITIONAL for each in parameters), tuple(keywords))

        # A name that starts with an underscore is not meant to be given.
        unnamed = sum(
            each.kind is Parameter.POSITIONAL_ONLY
            or (each.kind in _POSITIONAL and each.name[0] == "_")
            for each in every
        )
        names = tuple(each.name for each in every[unnamed:] if each.kind not in _GATHERING.values())
        return call(list(filter(_is_needed, every))), call(every), Call(unnamed, names)


def _is_needed(parameter: Parameter) -> bool:
    return parameter.default is Parameter.empty and parameter.kind not in _GATHERING.values()


def function_of(side: Side, defined: Defined) -> Function | None:
    """None for anything else, and for one that is defined in several ways."""
    code, main = defined.code, defined.main
    name = code.node(main.line, main.column)
    node = name.parent if name and code.grammar == "python" else None
    if not node or node.type != "function_definition" or main.kind is Kind.PROPERTY:
        return None
    listed = node.child_by_field_name("parameters")
    if not listed or listed.has_error or sum(not d.is_declaration for d in defined.definitions) > 1:
        return None
    try:
        returns = type_of(code, node.child_by_field_name("return_type"))
        signature = Signature(_parameters(code, listed), return_annotation=returns)
    except ValueError:
        return None
    around = node.parent.children if node.parent else []
    decorators = [_decorator(each) for each in around if each.type == "decorator"]
    names = tuple(map(code.source, decorators))
    wrappers = (code.source(each) for each in decorators if not _is_plain(side, code, each))
    is_method = main.kind is not Kind.FUNCTION and "staticmethod" not in names
    return Function(
        signature=signature,
        is_constructor=main.kind is Kind.CONSTRUCTOR,
        takes_self=is_method,
        takes_class=is_method and ("classmethod" in names or main.name == "__init_subclass__"),
        is_async=node.children[0].type == "async",
        decorators=tuple(each for each in names if each not in _FOR_CHECKERS),
        wrapper=next(wrappers, ""),
        body=tuple(tokens(code, node.children[-1], {})),
    )


def call_at(code: Code, span: Span) -> Call | None:
    node = code.node(span.line, span.column) if code.grammar == "python" else None
    if node and node.parent and node.parent.child_by_field_name("attribute") == node:
        node = node.parent
    if node and node.parent and node.parent.child_by_field_name("value") == node:
        node = node.parent if node.parent.type == "subscript" else node  # as in Box[int](1)
    if node and node.parent and code.source(node.parent) == "type(self)":
        node = node.parent
    above = node.parent if node else None
    if above and above.type == "decorator":
        return Call(1)
    listed = above.child_by_field_name("arguments") if above and above.type == "call" else None
    forwarder = ""
    if above and above.type == "argument_list" and above.parent:
        listed, forwarder = above, imported_as(code, code.source(above.parent.children[0]))
    if not listed or listed.has_error:
        return None
    lines = range(span.line, listed.end_point.row + 2)
    if listed.type == "generator_expression":
        return Call(1, lines=lines)
    given = [each for each in listed.named_children if not each.is_extra]
    if forwarder:
        if (at := _FORWARDERS.get(forwarder)) is None or given[at : at + 1] != [node]:
            return None
        del given[: at + 1]
    named = [each.children[0] for each in given if each.type == "keyword_argument"]
    unpacked = sum(each.type in ("list_splat", "dictionary_splat") for each in given)
    keywords = tuple(map(code.source, named))
    is_open = forwarder == "functools.partial"
    by_keyword = is_open or any(each.type == "dictionary_splat" for each in given)
    statement = above.parent if above else None
    discards = bool(statement and statement.type == "expression_statement")
    positional = len(given) - len(named) - unpacked
    return Call(positional, keywords, is_open or bool(unpacked), lines, by_keyword, discards)


def may_forward(code: Code, span: Span) -> bool:
    """A look at the text, which saves parsing most files. At most two arguments come first."""
    near = "".join(map(code.line, range(span.line - 3, span.line + 1)))
    return any(f"{name.rpartition('.')[2]}(" in near for name in _FORWARDERS)


def is_on_class(function: Function, code: Code, span: Span) -> bool:
    """As in `Base.send(self)`, where the object is an argument like any other."""
    use, node = code.use(span), code.node(span.line, span.column)
    if not (use and node and node.parent) or (function.is_constructor and use.name != "__init__"):
        return False
    receiver = node.parent.child_by_field_name("object")
    written = code.source(receiver) if receiver != node else ""
    if written == "cls" or written.endswith(".__class__") or written == "type(self)":
        return True
    if not receiver or not use.receiver or receiver.type == "call" or use.flags & LOCAL_RECEIVER:
        return False
    links = code.navigator.at(code.tree, code.path, span.line, span.column - 2)
    return any(link.symbol.kind == Kind.CLASS for link in links)


def _parameters(code: Code, listed: Node) -> list[Parameter]:
    found: list[Parameter] = []
    after_star = False
    for node in (each for each in listed.named_children if not each.is_extra):
        if node.type == "positional_separator":
            found = [each.replace(kind=Parameter.POSITIONAL_ONLY) for each in found]
        elif node.type == "keyword_separator":
            after_star = True
        else:
            name = node.children[0] if node.type.endswith("parameter") else node
            plain = Parameter.KEYWORD_ONLY if after_star else Parameter.POSITIONAL_OR_KEYWORD
            found.append(
                Parameter(
                    code.source(name).lstrip("* "),
                    _GATHERING.get(name.type, plain),
                    default=None if "default" in node.type else Parameter.empty,
                    annotation=type_of(code, node.child_by_field_name("type")),
                )
            )
            after_star |= name.type in _GATHERING
    return found


def _decorator(node: Node) -> Node:
    """Its last name."""
    node = node.named_children[0] if node.named_child_count else node
    node = node.child_by_field_name("function") or node
    return node.child_by_field_name("attribute") or node


def _is_plain(side: Side, code: Code, name: Node) -> bool:
    if code.source(name) in _PLAIN_DECORATORS:
        return True
    span = code.span(name)
    is_bare = not code.line(span.line)[span.end_column - 1 :].startswith("(")
    links = side.navigator.at(code.tree, code.path, span.line, span.column)
    if len(links) != 1 or links[0].possible:
        return False
    decorator = links[0].symbol
    if _KEEPS_TYPE.search(decorator.signature):
        return True
    # One that is applied uncalled, and returns a bare type variable, returns what it is given.
    home, returned = (
        side.code(decorator.tree, decorator.path),
        decorator.signature.rpartition("-> ")[2],
    )
    variables = home.definitions.get(returned, ()) if is_bare else ()
    return any(is_type_variable(home.symbol(each)) for each in variables)
