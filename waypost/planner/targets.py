"""What a lookup is about: a name, or the name at `REPO[@REV]:PATH:LINE:COLUMN`."""

import re
from typing import NamedTuple, cast

from symbols import model
from symbols.stopping import may_take_long
from waypost.errors import BadRequest, NotFound
from waypost.planner.answers import Symbol
from waypost.planner.snapshot import File, Snapshot
from waypost.planner.view import View

_POSITION = re.compile(r"([^:]+):(.+):([0-9]{1,9}):([0-9]{1,9})", re.DOTALL)


class Position(NamedTuple):
    snapshot: Snapshot
    path: str
    line: int
    column: int


def position_of(view: View, target: str) -> Position | None:
    """None when `target` is a name."""
    if not (found := _POSITION.fullmatch(target)):
        return None
    snapshot = snapshot_named(view, found[1])
    line, column = int(found[3]), int(found[4])
    if not (line and column):
        raise BadRequest("lines and columns count from 1")
    file_at(snapshot, found[2])
    return Position(snapshot, found[2], line, column)


def snapshot_named(view: View, name: str) -> Snapshot:
    """`REPO` or `REPO@REV`. Either part may hold an "@" of its own."""
    if not view.has_usual(name):
        may_take_long()
    for split in re.finditer("@", name) if name not in view.repositories else ():
        if name[: split.start()] in view.repositories:
            return view.snapshot(name[: split.start()], name[split.end() :])
    return view.snapshot(name)


def file_at(snapshot: Snapshot, path: str) -> File:
    if file := snapshot.find(path):
        return file
    raise NotFound(f"{snapshot.repository} has no file {path!r} at {snapshot.rev}")


def snapshot_of(tree: model.Tree) -> Snapshot:
    """The symbol store hands back the trees that it was given."""
    return cast(Snapshot, tree)


def described(
    symbol: model.Symbol,
    evidence: model.Evidence | None = None,
    uses: model.Count | None = None,
    *,
    possible: bool = False,
) -> Symbol:
    snapshot, span = snapshot_of(symbol.tree), symbol.span
    return Symbol(
        symbol=symbol.qualified,
        name=symbol.name,
        kind=symbol.kind,
        repo=snapshot.repository,
        rev=snapshot.rev,
        path=symbol.path,
        line=span.line,
        column=span.column,
        end_column=span.end_column,
        id=symbol.id,
        signature=symbol.signature,
        evidence=evidence or symbol.evidence,
        uses=uses.sure if uses else None,
        uses_estimated=bool(uses and uses.estimated),
        possible=possible,
    )
