"""Functions to ask about."""

from pathlib import Path

from symbols.model import Symbol
from waypost.corpus.data import DataFolder
from waypost.planner.reader import Reader


def used_functions(data: Path, repository: str, count: int) -> list[Symbol]:
    """Some that are used and have no namesake, spread evenly over the repository."""
    view = Reader(DataFolder(data)).ask(lambda view: view)
    snapshot, navigator = view.snapshot(repository), view.navigator()
    paths = [row.path for row in snapshot.rows() if not row.flags]
    names = [
        entry.symbol.name
        for path in paths[:: len(paths) // 300 + 1]
        for entry in navigator.outline(snapshot, path)
        if entry.symbol.kind in ("function", "method")
    ]
    named = (navigator.named(name) for name in names[:: len(names) // 200 + 1])
    used = [each[0].symbol for each in named if len(each) == 1 and each[0].uses.sure]
    return used[:: len(used) // count + 1]
