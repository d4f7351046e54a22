"""Translates between the editor's files and positions and the index's."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from threading import Lock
from urllib.parse import quote, unquote_to_bytes, urlsplit

from lsprotocol import types
from pygls.workspace import PositionCodec

from waypost.corpus.files import original, printable
from waypost.planner.navigation import Definition, Place
from waypost.planner.snapshot import Snapshot
from waypost.planner.view import View
from waypost.service import Service
from waypost.upkeep.private import Changes

_BUFFER_SECONDS = 3600


def path_of(uri: str) -> Path | None:
    parts = urlsplit(uri)
    return Path(os.fsdecode(unquote_to_bytes(parts.path))) if parts.scheme == "file" else None


class Documents:
    """Files of the workspace are themselves. Any other is a read-only copy under `copies`."""

    def __init__(self, roots: Mapping[str, Path], copies: Path) -> None:
        """`roots` are by repository, spelled as the editor spells them."""
        self.roots = roots
        self._copies = copies.resolve()
        self._copying = Lock()
        self._copied: dict[Path, tuple[str, str, bytes | None]] = {}
        self._sent: dict[str, tuple[dict[str, str | None], float]] = {}

    def send_buffers(self, service: Service, buffers: Mapping[str, str]) -> None:
        """Lays the editor's buffers, by URI, over the files on disk."""
        files: dict[str, dict[str, str | None]] = {name: {} for name in self.roots}
        for uri, text in buffers.items():
            if own := self._own(uri):
                files[own[0]][own[1]] = text.encode(errors="replace").decode()
        for name, wanted in files.items():
            sent, until = self._sent.get(name, ({}, 0.0))
            if wanted == sent and (not wanted or time.monotonic() < until):
                continue
            record = service.ask(lambda view: view.repositories).get(name)
            if record and record.revisions:
                service.overlays.put("", record, Changes(wanted, seconds=_BUFFER_SECONDS))
                self._sent[name] = wanted, time.monotonic() + _BUFFER_SECONDS / 2

    def file(self, view: View, uri: str) -> tuple[Snapshot, str] | None:
        """None for a file that is not indexed, and for a copy that has gone out of date."""
        copy = self._copied.get(path_of(uri) or Path())
        name, path = (copy or self._own(uri) or ("", ""))[:2]
        if name not in view.repositories or name in view.unindexed:
            return None
        snapshot = view.snapshot(name)
        blob = snapshot.blob(path)
        return (snapshot, path) if blob and (not copy or copy[2] == blob) else None

    def uri(self, snapshot: Snapshot, path: str) -> str:
        if root := self.roots.get(snapshot.repository):
            return (root / os.fsdecode(original(path))).as_uri()
        blob = snapshot.blob(path)
        # A git tree can hold an entry named "..".
        parts = (part if part.strip(".") else "_" for part in path.split("/"))
        folder = self._copies / quote(snapshot.repository, safe="") / (blob or b"").hex()[:12]
        copy = folder.joinpath(*parts)
        with self._copying:
            if not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(snapshot.text(path) or b"")
                copy.chmod(0o444)
        self._copied[copy] = snapshot.repository, path, blob
        return copy.as_uri()

    def _own(self, uri: str) -> tuple[str, str] | None:
        if not (path := path_of(uri)):
            return None
        real = path.resolve()
        holding = {name: root.resolve() for name, root in self.roots.items()}
        holding = {name: root for name, root in holding.items() if root in real.parents}
        if not holding:
            return None
        name = max(holding, key=lambda name: len(holding[name].parts))
        inside = real.relative_to(holding[name])
        return None if ".git" in inside.parts else (name, printable(os.fsencode(inside)))


class Translator:
    """For one request. Editors count columns in units of their choice, and the index in characters.

    Lines come from the index, since pygls also ends them at form feeds, and the protocol does not.
    """

    def __init__(self, view: View, documents: Documents, codec: PositionCodec) -> None:
        self.view = view
        self.documents = documents
        self._codec = codec
        self._texts: dict[tuple[Snapshot, str], list[str]] = {}

    def target(self, uri: str, position: types.Position) -> str | None:
        """A cursor just after a name is on that name."""
        if not (file := self.documents.file(self.view, uri)):
            return None
        line = self._line(*file, position.line + 1) + "\n"
        at = types.Position(0, position.character)
        column = self._codec.position_from_client_units([line], at).character
        if column and not _is_in_name(line[column : column + 1]) and _is_in_name(line[column - 1]):
            column -= 1
        return f"{file[0].repository}:{file[1]}:{position.line + 1}:{column + 1}"

    def location(self, place: Place) -> types.Location:
        return types.Location(self.documents.uri(place.snapshot, place.path), self.range(place))

    def range(self, place: Place) -> types.Range:
        ends = (
            self._position(place, place.line, at - 1) for at in (place.column, place.end_column)
        )
        return types.Range(*ends)

    def extent(self, definition: Definition) -> types.Range:
        place = definition.place
        first, last = min(definition.first_line, place.line), max(definition.last_line, place.line)
        last = min(last, len(self._lines(place.snapshot, place.path)))
        return types.Range(self._position(place, first, 0), self._position(place, last, None))

    def _position(self, place: Place, line: int, characters: int | None) -> types.Position:
        before = self._line(place.snapshot, place.path, line)[:characters]
        return types.Position(max(line - 1, 0), self._codec.client_num_units(before))

    def _line(self, snapshot: Snapshot, path: str, number: int) -> str:
        return "".join(self._lines(snapshot, path)[number - 1 : number])

    def _lines(self, snapshot: Snapshot, path: str) -> list[str]:
        if (snapshot, path) not in self._texts:
            self._texts[snapshot, path] = (snapshot.text(path) or b"").decode().split("\n")
        return self._texts[snapshot, path]


def _is_in_name(character: str) -> bool:
    return character.isalnum() or character in ("_", "$")
