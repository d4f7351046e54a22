"""Replaces each manifest that cannot be read, so that its family can be indexed again."""

from contextlib import suppress

from msgspec.structs import replace

from waypost.corpus.data import DataFolder
from waypost.corpus.formats import Damaged
from waypost.corpus.manifest import Manifest
from waypost.indexing.contents import Contents
from waypost.indexing.progress import Progress
from waypost.indexing.publish import editing
from waypost.indexing.target import Target

_EMPTIED = "its index was damaged, and its source has not been read since"


def repair_manifests(data: DataFolder, progress: Progress) -> list[Target]:
    """Returns the repositories that are left with nothing indexed."""
    emptied: list[Target] = []
    for family, entry in data.catalogue().families.items():
        if _read(data, family, entry.manifest):
            continue
        spare = (entry.spare and _read(data, family, entry.spare)) or Manifest()
        records = tuple(replace(each, error=_EMPTIED) for each in spare.repositories)
        with editing(data, family, stand_in=replace(spare, spare=entry.spare)) as edit:
            if edit.entry != entry:  # it was only retired, or another writer has repaired it
                continue
            edit.publish(replace(Contents(edit, blank=True).write(), repositories=records))
        emptied += (Target.of(each) for each in records if each.kind != "group")
        if not records:
            lost = ", ".join(entry.repositories)
            progress.warn(f"the sources and settings of these are lost; add them again: {lost}")
    return emptied


def _read(data: DataFolder, family: str, name: str) -> Manifest | None:
    """One from a newer Waypost is refused, and not taken for damage."""
    if data.cluster:  # only what is in storage counts
        (data.family_folder(family) / name).unlink(missing_ok=True)
    with suppress(Damaged, FileNotFoundError):
        return data.manifest(family, name)
    return None
