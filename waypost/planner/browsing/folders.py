"""Folders: their listings, their READMEs, and the tree beside a file."""

import re

from msgspec import Struct
from msgspec.structs import replace

from symbols.languages import language_of
from waypost.corpus.files import NO_TEXT, label_names
from waypost.planner.browsing.code import lines_of
from waypost.planner.browsing.editions import Edition, Heading, Spot
from waypost.planner.view import View

ENTRIES_PER_PAGE = 1000
MOST_DOCUMENT_BYTES = 512 << 10

# The tree is sent with every page, so it shows only the neighbours in a crowded folder.
_MOST_BRANCHES = 200
_README = re.compile(r"readme(\.(md|markdown|rst|txt|adoc))?", re.IGNORECASE)


class Branch(Struct):
    name: str
    spot: Spot
    is_folder: bool
    inside: "Tree | None" = None  # where it is on the way to the current page


class Tree(Struct):
    spot: Spot
    branches: list[Branch]
    left_out: int


class Entry(Struct):
    name: str
    spot: Spot
    is_folder: bool
    language: str = ""
    labels: list[str] = []
    size: int | None = None  # of its text


class Document(Struct):
    spot: Spot
    text: str
    is_markdown: bool


class Folder(Struct):
    heading: Heading
    tree: Tree
    entries: list[Entry]
    skipped: int
    total: int
    readme: Document | None
    per_page: int = ENTRIES_PER_PAGE


def open_folder(view: View, spot: Spot, skip: int = 0) -> Folder | None:
    """None where the path is a file's."""
    edition = Edition.of(view, spot)
    names = edition.children(spot.path)
    if spot.path and not names:
        if edition.content(spot.path):
            return None
        raise edition.missing(spot.path)
    entries = [_entry(edition, spot.path, name) for name in names[skip : skip + ENTRIES_PER_PAGE]]
    readmes = [_joined(spot.path, name) for name in names if _README.fullmatch(name)]
    readme = _document(edition, max(readmes, key=is_markdown)) if readmes and not skip else None
    heading = edition.heading(spot.path)
    return Folder(heading, tree_to(edition, spot.path), entries, skip, len(names), readme)


def unfolded(view: View, spot: Spot) -> Tree:
    """One more level of the tree."""
    return tree_to(Edition.of(view, spot), spot.path, spot.path)


def tree_to(edition: Edition, path: str, folder: str = "") -> Tree:
    """What is in `folder`, opened along the way to `path`."""
    names = edition.children(folder)
    ahead = path.removeprefix(folder).lstrip("/").partition("/")[0]
    at = next((index for index, name in enumerate(names) if name.rstrip("/") == ahead), 0)
    start = max(0, min(at - _MOST_BRANCHES // 2, len(names) - _MOST_BRANCHES))
    branches = []
    for name in names[start : start + _MOST_BRANCHES]:
        whole = _joined(folder, name)
        inside = tree_to(edition, path, whole) if name == f"{ahead}/" else None
        branch = Branch(name.rstrip("/"), edition.spot(whole), name.endswith("/"), inside)
        # Java's `src/main/java/com/acme` would leave no width for the names below it.
        if inside and whole != path and [each.is_folder for each in inside.branches] == [True]:
            branch = replace(inside.branches[0], name=name + inside.branches[0].name)
        branches.append(branch)
    return Tree(edition.spot(folder), branches, len(names) - len(branches))


def is_markdown(path: str) -> bool:
    return language_of(path) == "Markdown"


def _joined(folder: str, name: str) -> str:
    return f"{folder}/{name}".strip("/")


def _entry(edition: Edition, folder: str, name: str) -> Entry:
    spot = edition.spot(_joined(folder, name))
    if name.endswith("/"):
        return Entry(name[:-1], spot, True)
    file = None if edition.past else edition.snapshot.find(spot.path)
    if not file:
        return Entry(name, spot, False, language_of(name))
    row = file.row
    size = None if row.flags & NO_TEXT else file.table.text_size(file.number)
    return Entry(name, spot, False, row.language, label_names(row.flags), size)


def _document(edition: Edition, path: str) -> Document | None:
    content = edition.content(path)
    if not content or not 0 < len(content.text) <= MOST_DOCUMENT_BYTES:
        return None
    return Document(edition.spot(path), "\n".join(lines_of(content.text)), is_markdown(path))
