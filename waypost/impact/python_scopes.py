"""Whether a Python module or class binds a name on every way through its body.

A name that is still defined somewhere in the text may yet be missing when the code runs.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Flag, auto

from tree_sitter import Node

from symbols.model import Span
from symbols.syntax.model import Definition
from waypost.impact.sides import Code

_DEEPEST = 100  # Python refuses blocks that are nested further
_PATTERNS = ("pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern")
_LISTS = (*_PATTERNS, "tuple", "list", "expression_list", "parenthesized_expression")
_DEFERRED = ("function_definition", "lambda")
_JUMPS = {f"{way}_statement": way for way in ("break", "continue", "return")}
NEVER_TRUE = re.compile(r"(\w+\.)?TYPE_CHECKING( and [^()]*)?|MYPY|False|0")
_ALWAYS_TRUE = re.compile(r"not (\w+\.)?TYPE_CHECKING|not MYPY|True|1")
_ENDS = re.compile(r"((sys\.)?exit|os\._exit|(\w+\.)?assert_never)\(|assert (False|0)\b")
_SWALLOWS = re.compile(r"\b(suppress|raises|assertRaises\w*)\(")
_OWN_METHOD = re.compile(r"self\.(\w+)")
_BINDS_WITHIN = re.compile(r":=|\bas\b|\bself\.\w+\(")


class _Fate(Flag):
    UNTOUCHED = auto()
    BOUND = auto()
    DELETED = auto()


_Fates = dict[str, _Fate]
"""All that some code may do to each name. Attributes are written `self.name`."""
_Exits = dict[str, _Fates]
"""By the way in which it ends: next, break, continue or return. Raising is not one."""


class Scope:
    """A module, or a class together with what its initialiser gives an instance."""

    def __init__(self, code: Code, body: Node) -> None:
        self.code = code
        self._bound: dict[str, list[range]] = defaultdict(list)  # stretches of bytes
        self._deleted: dict[str, list[int]] = defaultdict(list)
        self._depth = 0
        self._methods: dict[str, Node] = {}
        self._called: dict[str, _Fates] = {}
        exits = self._block(body, {})
        self.ends = "next" in exits  # a script that exits has no end at which to judge its names
        self._fates = exits.get("next", {})
        for name in ("__init__", "__post_init__") if body.type != "module" else ():
            _then(self._fates, self._call(name))

    def sureness(self, name: str) -> int:
        """2 if it is always bound, 1 if sometimes and 0 if never."""
        fates = self._fates_of(name)
        return 2 if _Fate.BOUND in fates else int(any(_Fate.BOUND in each for each in fates))

    def lack(self, name: str) -> str:
        is_possible = self.sureness(name)
        if any(_Fate.DELETED in each for each in self._fates_of(name)):
            return "may now be deleted" if is_possible else "is now deleted"
        if is_possible:
            return "is now bound only conditionally"
        return "is still declared, but may no longer be bound when the code runs"

    def has_at(self, name: str, span: Span) -> bool:
        """Whether every way to this place in its own file has bound it."""
        at, node = self.code.offset(span.line, span.column), self.code.node(span.line, span.column)
        is_deferred = any(each.type in _DEFERRED for each in around(node))
        until = len(self.code.text) if is_deferred else at
        return any(
            at in stretch and not any(stretch.start <= gone < until for gone in self._deleted[key])
            for key in (name, f"self.{name}")
            for stretch in self._bound[key]
        )

    def _fates_of(self, name: str) -> list[_Fate]:
        return [self._fates.get(key, _Fate.UNTOUCHED) for key in (name, f"self.{name}")]

    def _block(self, block: Node | None, before: _Fates) -> _Exits:
        """What `before` and then the block do."""
        fates: _Fates = dict(before)
        if not block or self._depth > _DEEPEST:
            return {"next": fates}
        self._note(fates, fates, block.start_byte, block)
        jumps: list[_Exits] = []
        for statement in block.named_children:
            self._depth += 1
            exits = self._statement(statement)
            self._depth -= 1
            jumps += ({way: _then(dict(fates), exits[way])} for way in exits if way != "next")
            if "next" not in exits:
                return _either(jumps)
            _then(fates, exits["next"])
            is_definition = statement.type.endswith("_definition")  # its body may name it
            start = statement.start_byte if is_definition else statement.end_byte
            self._note(exits["next"], fates, start, block)
        return _either([*jumps, {"next": fates}])

    def _note(self, names: Iterable[str], fates: _Fates, start: int, block: Node) -> None:
        for name in names:
            if fates[name] is _Fate.BOUND:
                self._bound[name].append(range(start, block.end_byte))

    def _statement(self, node: Node) -> _Exits:
        kind, field = node.type, node.child_by_field_name
        if kind == "if_statement":
            return self._if(node)
        if kind in ("for_statement", "while_statement"):
            return self._loop(node)
        if kind == "try_statement":
            return self._try(node)
        if kind == "match_statement":
            return self._match(node)
        if kind == "with_statement":
            items = _child(node, "with_clause")
            entered = self._within(items)
            ways = [self._block(field("body"), entered)]
            is_swallowed = bool(_SWALLOWS.search(self.code.source(items)))
            return _either(ways + [{"next": entered}] * is_swallowed)
        if kind.endswith("_definition"):
            defined = field("definition") or node
            name = self.code.source(defined.child_by_field_name("name"))
            self._methods[name] = defined
            return {"next": {name: _Fate.BOUND}}
        if kind in _JUMPS:
            return {_JUMPS[kind]: {}}
        if kind == "delete_statement":
            names = [name for each in node.named_children for name in self._targets(each)]
            for name in names:
                self._deleted[name].append(node.end_byte)
            return {"next": dict.fromkeys(names, _Fate.DELETED)}
        text = self.code.source(node)
        if kind == "raise_statement" or _ENDS.match(text):
            return {}
        assigned = dict.fromkeys(self._assigned(node), _Fate.BOUND)
        return {"next": self._within(node) | assigned}

    def _if(self, node: Node) -> _Exits:
        ways: list[_Exits] = []
        tested: _Fates = {}
        for clause in (node, *node.children_by_field_name("alternative")):
            condition = clause.child_by_field_name("condition")
            tested |= self._within(condition)
            if not NEVER_TRUE.fullmatch(self.code.source(condition)):
                ways.append(self._block(_body(clause), tested))
            if not condition or _ALWAYS_TRUE.fullmatch(self.code.source(condition)):
                return _either(ways)
        return _either([*ways, {"next": tested}])

    def _loop(self, node: Node) -> _Exits:
        field = node.child_by_field_name
        tested, listed = self._within(field("condition")), field("right")
        each_time = dict.fromkeys(self._targets(field("left")), _Fate.BOUND)
        body = self._block(field("body"), tested | each_time)
        rounds = [{"next": body[way]} for way in ("next", "continue") if way in body]
        if not (listed and listed.type in ("list", "tuple") and listed.named_child_count):
            rounds.append({"next": tested})
        ways = [{to: body[way]} for way, to in (("break", "next"), ("return",) * 2) if way in body]
        if rounds and not _ALWAYS_TRUE.fullmatch(self.code.source(field("condition"))):
            ways.append(self._block(_body(field("alternative")), _either(rounds)["next"]))
        return _either(ways)

    def _try(self, node: Node) -> _Exits:
        body = self._block(_body(node), {})
        ways = [{way: fates for way, fates in body.items() if way != "next"}]
        if "next" in body:
            ways.append(self._block(_body(_child(node, "else_clause")), body["next"]))
        partly = {name: fate | _Fate.UNTOUCHED for name, fate in body.get("next", {}).items()}
        for handler in _children(node, "except_clause", "except_group_clause"):
            caught = (self._within(each) for each in _children(handler, "as_pattern"))
            dropped = {name: _Fate.DELETED for names in caught for name in names}
            exits = self._block(_body(handler), partly)
            ways.append({way: fates | dropped for way, fates in exits.items()})
        exits = _either(ways)
        for last in _children(node, "finally_clause"):
            after = self._block(_body(last), {}).get("next", {})
            exits = {way: _then(fates, after) for way, fates in exits.items()}
        return exits

    def _match(self, node: Node) -> _Exits:
        ways = []
        for case in _children(_body(node), "case_clause"):
            ways.append(self._block(_body(case), {}))
            pattern = ",".join(map(self.code.source, _children(case, "case_pattern")))
            takes_all = pattern.isidentifier() and pattern not in ("None", "True", "False")
            if takes_all and not case.child_by_field_name("guard"):
                return _either(ways)
        return _either([*ways, {"next": {}}])

    def _call(self, method: str) -> _Fates:
        """What one of the class's own methods does to the instance.

        One that only raises is there to be overridden, and its caller goes on.
        """
        if method not in self._called:
            self._called[method] = {}  # it may call itself
            exits = self._block(_body(self._methods.get(method)), {})
            self._called[method] = _either(
                {"next": {name: fate for name, fate in fates.items() if name.startswith("self.")}}
                for fates in exits.values()
            ).get("next", {})
        return self._called[method]

    def _assigned(self, node: Node) -> Iterator[str]:
        """By a simple statement."""
        if node.type in ("import_statement", "import_from_statement"):
            for each in node.children_by_field_name("name"):
                yield self.code.source(each.child_by_field_name("alias") or each).partition(".")[0]
        elif node.type == "type_alias_statement":
            yield self.code.source(node.child_by_field_name("left")).partition("[")[0]
        for each in _children(node, "assignment"):
            while each.type == "assignment" and (value := each.child_by_field_name("right")):
                yield from self._targets(each.child_by_field_name("left"))
                each = value

    def _within(self, expression: Node | None) -> _Fates:
        """What `:=`, `as` and calls of the class's own methods bind."""
        fates: _Fates = {}
        pending = [expression] if _BINDS_WITHIN.search(self.code.source(expression)) else []
        while pending and (node := pending.pop()):
            if node.type in ("named_expression", "as_pattern_target"):
                fates |= dict.fromkeys(self._targets(node.named_child(0)), _Fate.BOUND)
            elif node.type == "call":
                callee = self.code.source(node.child_by_field_name("function"))
                if own := _OWN_METHOD.fullmatch(callee):
                    _then(fates, self._call(own[1]))
            if node.type != "lambda":
                pending += node.named_children
        return fates

    def _targets(self, target: Node | None) -> Iterator[str]:
        pending = [target]
        while pending and (node := pending.pop()):
            if node.type in _LISTS:
                pending += node.named_children
            else:
                yield self.code.source(node)


def scope_of(code: Code, owner: Definition | None) -> Scope | None:
    """Nothing in a stub is run."""
    if code.grammar != "python" or code.path.endswith(".pyi") or not code.root:
        return None
    name = code.node(owner.line, owner.column) if owner else None
    body = _body(name.parent) if name else code.root
    return Scope(code, body) if body else None


def _then(fates: _Fates, later: _Fates) -> _Fates:
    """Changes `fates`."""
    for name, fate in later.items():
        earlier = fates.get(name, _Fate.UNTOUCHED)
        fates[name] = (fate ^ _Fate.UNTOUCHED) | earlier if _Fate.UNTOUCHED in fate else fate
    return fates


def _either(ways: Iterable[_Exits]) -> _Exits:
    found: _Exits = {}
    for way, fates in (each for exits in ways for each in exits.items()):
        known = found.get(way, fates)
        found[way] = {
            name: known.get(name, _Fate.UNTOUCHED) | fates.get(name, _Fate.UNTOUCHED)
            for name in known.keys() | fates.keys()
        }
    return found


def _children(node: Node | None, *kinds: str) -> list[Node]:
    return [each for each in node.named_children if each.type in kinds] if node else []


def _child(node: Node | None, kind: str) -> Node | None:
    return next(iter(_children(node, kind)), None)


def _body(node: Node | None) -> Node | None:
    return _child(node, "block")


def around(node: Node | None) -> Iterator[Node]:
    while node:
        yield node
        node = node.parent
