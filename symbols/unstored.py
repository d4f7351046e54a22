"""Syntax for texts that no syntax file holds, such as uncommitted edits, parsed on the spot."""

import threading
from collections import OrderedDict, defaultdict

from symbols.analysis import Defined, Scope, parsed_or_empty
from symbols.mapped import Row
from symbols.model import Tree
from symbols.shelf import Groups
from symbols.stopping import QUICK_ROWS, in_time, may_take_long
from symbols.syntax import grammar_for
from symbols.syntax.model import Import

# Kept by blob across navigators, since each saved edit brings a new one.
_MOST_KEPT = 2_000
_kept: OrderedDict[tuple[bytes, str], "Unstored"] = OrderedDict()
_lock = threading.Lock()


class Unstored:
    def __init__(self, grammar: str, text: bytes) -> None:
        from symbols.columns import Grouped, analyse

        self.parsed, _ = parsed_or_empty(grammar, text)
        analysis = analyse(grammar, self.parsed)
        self.scope, self.definitions = analysis.scope, analysis.definitions
        self.uses, self.renames = Grouped(analysis.uses), analysis.renames

    def locals(self, line: int) -> list[Row]:
        from symbols.columns import local_uses

        may_take_long()
        uses = local_uses(self.parsed)
        return list(zip(*uses[1:, uses[0] == line].tolist(), strict=True))


def unstored(tree: Tree, path: str) -> Unstored | None:
    blob, grammar = tree.blob(path), grammar_for(path)
    if not (blob and grammar):
        return None
    if found := _kept.get((blob, grammar)):
        return found
    if (text := tree.text(path)) is None:
        return None
    may_take_long()
    in_time()
    found = Unstored(grammar, text)
    with _lock:
        _kept[blob, grammar] = found
        if len(_kept) > _MOST_KEPT:
            _kept.popitem(last=False)
    return found


class Edits:
    """A tree's unparsed files, by the key of each name."""

    def __init__(self, tree: Tree) -> None:
        self.scopes: dict[str, Scope] = {}
        self.definitions: dict[int, list[tuple[str, Defined]]] = defaultdict(list)
        self._users: dict[int, list[tuple[str, Unstored]]] = defaultdict(list)
        self.renames: dict[int, list[tuple[str, Import]]] = defaultdict(list)
        self.supertypes: set[int] = set()
        for path in tree.unparsed:
            may_take_long()
            if file := unstored(tree, path):
                user = path, file
                self.scopes[path] = file.scope
                self.supertypes |= file.uses.supertypes
                for defined in file.definitions:
                    self.definitions[defined.name].append((path, defined))
                for name in file.uses.names:
                    self._users[name].append(user)
                for name, item in file.renames:
                    self.renames[name].append((path, item))

    def uses(self, name: int) -> list[tuple[str, Groups]]:
        users = self._users.get(name, ())
        if len(users) > QUICK_ROWS:
            may_take_long()
        return [(path, file.uses.named(name)) for path, file in users]
