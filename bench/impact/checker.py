"""pyright, as the judge of what a change breaks."""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Error(NamedTuple):
    path: str  # below the folder that was checked
    line: int
    column: int
    message: str


def configure(folder: Path, include: Sequence[str], import_from: Sequence[str]) -> None:
    settings = {"include": include, "extraPaths": import_from, "enableTypeIgnoreComments": False}
    (folder / "pyrightconfig.json").write_text(json.dumps(settings))


def errors(folder: Path, only: Sequence[Path] = ()) -> list[Error]:
    if not shutil.which("pyright"):
        raise SystemExit("pyright is not on PATH. Install npm's pyright.")
    command = ("pyright", "--outputjson", "--pythonpath", sys.executable, "--project", folder)
    report = json.loads(subprocess.run((*command, *only), stdout=subprocess.PIPE).stdout)
    return [
        Error(
            Path(each["file"]).relative_to(folder).as_posix(),
            *(start + 1 for start in map(each["range"]["start"].get, ("line", "character"))),
            each["message"],
        )
        for each in report["generalDiagnostics"]
        if each["severity"] == "error" and "range" in each
    ]


def hide_hooks(folder: Path) -> None:
    """pyright takes any name from a module with a `__getattr__`, even one that it refuses."""
    for file in folder.rglob("*.py"):
        text, count = re.subn(rb"(?m)^def __getattr__\(", b"def _hidden_hook(", file.read_bytes())
        if count:
            file.write_bytes(text)


def errors_in_full(
    folder: Path, only: Sequence[Path], known: set[tuple[str, int]]
) -> tuple[list[Error], list[Error]]:
    """Those of one run, and those of further runs. It edits the files.

    pyright blames a failed import and then excuses every use of the imported name. So the name is
    taken out of each import that newly fails, until no more do.
    """
    first = found = errors(folder, only)
    everything, unbound = list(first), set(known)
    while failed := [
        e for e in found if "unknown import symbol" in e.message and e[:2] not in unbound
    ]:
        for error in sorted(failed, reverse=True):
            _unbind(folder / error.path, error)
        unbound.update(error[:2] for error in failed)
        # More errors can be in the edited files, and in those that use a package's re-export.
        names = {error.message.split('"')[1].encode() for error in failed}
        edited = {folder / error.path for error in failed}
        if any(file.name == "__init__.py" for file in edited):
            texts = ((file, file.read_bytes()) for file in folder.rglob("*.py"))
            edited |= {file for file, text in texts if any(name in text for name in names)}
        everything += (found := errors(folder, sorted(edited)))
    return first, everything


def _unbind(file: Path, error: Error) -> None:
    lines, name = file.read_text().split("\n"), error.message.split('"')[1]
    line, end = lines[error.line - 1], error.column - 1 + len(name)
    rest = line[end:]
    rest = f" as gone_{rest[4:]}" if rest.startswith(" as ") else f" as gone_{name}{rest}"
    lines[error.line - 1] = line[:end] + rest
    file.write_text("\n".join(lines))
