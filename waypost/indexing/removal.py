"""Takes a repository out of the index, and its content off the disk."""

from collections.abc import Collection

from msgspec.structs import replace

from waypost.corpus.data import DataFolder
from waypost.corpus.ledger import published
from waypost.corpus.manifest import Manifest, Symbols
from waypost.errors import no_repository
from waypost.indexing.contents import Contents
from waypost.indexing.fetching import drop_mirrors
from waypost.indexing.publish import editing, locked, note_seen, sweep_abandoned
from waypost.indexing.tidy import repack


def remove(data: DataFolder, names: Collection[str]) -> None:
    homes = data.catalogue().homes()
    for name in names:
        if name not in homes:
            raise no_repository(name)
    # One that was waiting to be read may find a home meanwhile.
    while families := {homes[name] for name in names if name in homes}:
        for family in families:
            _remove_from(data, family, set(names))
        homes = data.catalogue().homes()
    for name, record in published(data).items():
        if not set(record.symbols.libraries).isdisjoint(names):
            _forget_borrowed(data, name)
    sweep_abandoned(data)
    note_seen(data, {})
    if data.cluster:
        data.cluster.tidy()
    drop_mirrors(data, names)


def _remove_from(data: DataFolder, family: str, names: set[str]) -> None:
    with locked(data, f"{family}.symbols", everywhere=True), editing(data, family) as edit:
        if all(each.name in names for each in edit.manifest.repositories):
            edit.publish(Manifest())
            return
        contents = Contents(edit)
        for name in names:
            contents.repositories.pop(name, None)
        repack(edit, contents, most_dead=0)
        edit.publish(replace(contents.write(), deltas=0))
        has_symbols = bool(edit.manifest.routes)
    if has_symbols:
        _forget_symbols(data, family)
    with editing(data, family) as edit:
        edit.sweep(grace=0)


def _forget_borrowed(data: DataFolder, name: str) -> None:
    """An indexer copies documentation from the libraries it is shown, so it must run again."""
    from waypost.indexing.symbol_files import change_symbols

    def forget(_: object, symbols: Symbols) -> Symbols:
        given = tuple(run for run in symbols.runs if run.given)
        return replace(symbols, runs=given, attempted="", libraries=())

    change_symbols(data, name, forget)
    if family := data.catalogue().homes().get(name):
        with editing(data, family) as edit:
            edit.sweep(grace=0)


def _forget_symbols(data: DataFolder, family: str) -> None:
    from waypost.indexing.symbol_files import editing_symbols
    from waypost.indexing.syntax import merge

    with editing_symbols(data, family) as edit:
        if edit:
            merge(edit, set(map(str, edit.syntax)))
            edit.publish()
