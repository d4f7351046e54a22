"""Questions from a repository's history: a commit's message, and the functions that it edited."""

import re
import shutil
import tarfile
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path

import msgspec

from bench.git import git, git_bytes
from ranking.labels import Labeller
from symbols.languages import language_of
from symbols.syntax import grammar_for, parse
from symbols.syntax.model import Kind, NotAnalysed
from waypost.cli.main import main

# A commit that edits more is a sweep, such as a reformatting, and its message asks nothing.
_MOST_FUNCTIONS = 6
_FEWEST_WORDS = 4

_FUNCTIONS = (Kind.FUNCTION, Kind.METHOD, Kind.CONSTRUCTOR)
_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? ", re.MULTILINE)
_NOISE = re.compile(r"^[\w-]+-by:.*$|https?://\S+|\(?#\d+\)?", re.MULTILINE | re.IGNORECASE)
_PATH_LIKE = re.compile(r"[\w.-]*[./][\w./-]*\w")


class Function(msgspec.Struct, frozen=True):
    path: str
    first_line: int
    last_line: int


class Case(msgspec.Struct):
    parent: str
    question: str
    edited: list[tuple[Function, list[int]]]  # with the lines that the commit touched


def prepared(repository: Path, count: int, cache: Path) -> list[tuple[Case, Path]]:
    """The newest cases, each with a folder holding `tree`, its parent's files, and `data`."""
    listing = cache / repository.name / f"cases-{count}.json"
    if not listing.exists():
        listing.parent.mkdir(parents=True, exist_ok=True)
        listing.write_bytes(msgspec.json.encode(list(islice(_cases(repository), count))))
    cases = msgspec.json.decode(listing.read_bytes(), type=list[Case])
    folders: list[Path] = []
    for case in reversed(cases):
        folders.append(_indexed(repository, case.parent, listing.parent, folders[-1:]))
    return list(zip(cases, reversed(folders), strict=True))


def is_source(path: str) -> bool:
    """Code in a language with functions, and neither a test nor vendored nor generated."""
    return bool(grammar_for(path)) and not Labeller(lambda _: None).labels(path, 0)


def functions(path: str, text: bytes) -> list[Function]:
    """Those that are inside no other."""
    try:
        definitions = parse(grammar_for(path) or "", text).definitions
    except NotAnalysed:
        return []
    extents = {(each.extent[0], -each.extent[2]) for each in definitions if each.kind in _FUNCTIONS}
    found: list[Function] = []
    for first, last in sorted(extents):
        if not found or first > found[-1].last_line:
            found.append(Function(path, first, -last))
    return found


def _cases(repository: Path) -> Iterator[Case]:
    log = git(repository, "log", "--no-merges", "--min-parents=1", "-z", "--format=%H %P %B")
    for entry in log.split("\0")[:-1]:
        commit, parent, message = entry.split(" ", 2)
        names = git(repository, "diff", "--name-only", "-z", "--diff-filter=M", parent, commit)
        paths = list(filter(is_source, names.split("\0")))
        if not 0 < len(paths) <= _MOST_FUNCTIONS:
            continue
        edited = [each for path in paths for each in _edited(repository, parent, commit, path)]
        question = _without_paths(_NOISE.sub("", message), paths)
        if 0 < len(edited) <= _MOST_FUNCTIONS and len(question.split()) >= _FEWEST_WORDS:
            yield Case(parent, question, edited)


def _without_paths(message: str, edited: list[str]) -> str:
    def kept(found: re.Match[str]) -> str:
        word = found[0]
        names_edited = "/" in word and any(word in path for path in edited)
        return "" if names_edited or language_of(word) else word

    return " ".join(_PATH_LIKE.sub(kept, message).split())


def _edited(
    repository: Path, parent: str, commit: str, path: str
) -> Iterator[tuple[Function, list[int]]]:
    diff = git(repository, "diff", "-U0", parent, commit, "--", path)
    hunks = [(int(start), int(size or 1)) for start, size in _HUNK.findall(diff)]
    for function in functions(path, git_bytes(repository, "show", f"{parent}:{path}")):
        inside = range(function.first_line, function.last_line + 1)
        lines = [at for start, size in hunks for at in range(start, start + size) if at in inside]
        lines += [start for start, size in hunks if not size and start in inside[:-1]]
        if lines:
            yield function, lines


def _indexed(repository: Path, commit: str, cache: Path, earlier: list[Path]) -> Path:
    """From an export, so that nothing of the commit or of later ones is in reach.

    It updates a copy of an earlier commit's index, which saves parsing every file again.
    """
    folder, export = cache / commit[:12], cache / "export"
    if not (folder / "tree").exists():
        for unfinished in (folder, export):
            shutil.rmtree(unfinished, ignore_errors=True)
        for each in earlier:
            shutil.copytree(each / "data", folder / "data")
        with tarfile.open(fileobj=BytesIO(git_bytes(repository, "archive", commit))) as archive:
            archive.extractall(export, filter="tar")
        options = ("--name", repository.name, "--symbols", "syntax", "--data", str(folder / "data"))
        if main(["index", str(export), *options]):
            raise RuntimeError(f"{repository.name} at {commit} could not be indexed")
        export.rename(folder / "tree")
    return folder
