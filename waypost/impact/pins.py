"""Whether a consumer's manifest keeps it on releases that were made before the change.

The version that will carry the change is not known, and a manifest's own may be stale. So a range
counts as a pin only if it admits nothing later. Lock files and `go.mod` set no upper bound.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from posixpath import dirname, join

from scip.indexers.manifests import Manifest, Sibling, cargo_manifest, npm_manifest, python_manifest
from scip.requirements import excludes, python_requirement
from symbols.identity import package_name
from symbols.packages import Layout, ecosystem
from symbols.syntax import grammar_for
from waypost.planner.snapshot import Snapshot

_EXACT = re.compile(r"={2,3}\d[\w.+!]*|[=v]?\d+\.\d+\.\d+([-+][\w.+-]+)?")
_NUMBERS = re.compile(r"(\d{1,9})(?:\.(\d{1,9}))?(?:\.(\d{1,9}))?")
_STATED_VERSION = re.compile(rb"""^__version__\b[^\n"']*["']([\w.+!-]+)["']""", re.MULTILINE)
_VERSION_FILES = ("__init__.py", "__version__.py", "_version.py", "version.py", "__about__.py")
_FAR_AHEAD = (999_999, 0, 0)


def _python_project(sibling: Sibling) -> Manifest | None:
    """An application may have nothing but a list of requirements."""
    if (manifest := python_manifest(sibling)) or not (listed := sibling("requirements.txt")):
        return manifest
    return Manifest(requirements=tuple(filter(None, map(python_requirement, listed.splitlines()))))


_READERS: dict[str, Callable[[Sibling], Manifest | None]] = {
    "python": _python_project,
    "npm": npm_manifest,
    "rust": cargo_manifest,
}


class Pins:
    def __init__(self, base: Snapshot, head: Snapshot) -> None:
        self._base, self._head = base, head
        self._manifest, self.of = cache(self._nearest), cache(self._pin)

    def _pin(self, changed: str, consumer: Snapshot, path: str) -> str:
        """The requirement that keeps a consumer's file from a changed one, such as `pay ==1.2`."""
        system = ecosystem(grammar_for(changed) or "")
        if consumer.repository == self._head.repository or system not in _READERS:
            return ""
        library = self._manifest(self._base, dirname(changed), system).name
        required = self._manifest(consumer, dirname(path), system).requirements
        ranges = [
            wanted for name, wanted in required if package_name(name) == package_name(library)
        ]
        if not ranges:
            return ""
        was, now = (self._version(end, changed, system) for end in (self._base, self._head))
        is_unreleased = now != was or not _NUMBERS.fullmatch(now)
        for wanted in ranges:
            is_exact = _EXACT.fullmatch(wanted.strip())
            later = [now] * bool(now and is_unreleased) + [*_after(now, wanted)]
            is_known = is_exact or _NUMBERS.match(now)
            if not (
                is_known and all(excludes(wanted, v, python=system == "python") for v in later)
            ):
                return ""
        return f"{library} {ranges[0]}"

    def _nearest(self, tree: Snapshot, folder: str, system: str) -> Manifest:
        def sibling(name: str) -> str | None:
            text = tree.text(join(folder, name))
            return None if text is None else text.decode()

        if found := _READERS[system](sibling):
            return found
        return self._manifest(tree, dirname(folder), system) if folder else Manifest()

    def _version(self, tree: Snapshot, changed: str, system: str) -> str:
        stated = self._manifest(tree, dirname(changed), system).version
        if stated or system != "python":
            return stated
        # A build tool most often reads it from the package.
        layout = Layout(tree)
        top = layout.python_module(changed, layout.module(changed, system, "").partition(".")[0])
        paths = (top, *(join(dirname(top), name) for name in _VERSION_FILES)) if top else ()
        found = (_STATED_VERSION.search(tree.text(path) or b"") for path in paths)
        return next((each[1].decode() for each in found if each), "")


def _after(version: str, wanted: str) -> Iterator[str]:
    """Releases later than `version`, of which `wanted` admits one if it admits any."""
    named = [
        tuple(int(part or 0) for part in each) for each in _NUMBERS.findall(f"{version} {wanted}")
    ]
    for major, minor, patch in (*named, _FAR_AHEAD):
        releases = (major, minor, patch), (major, minor, patch + 1)
        yield from (".".join(map(str, each)) for each in releases if named and each > named[0])
