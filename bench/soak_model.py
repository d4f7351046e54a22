"""Repositories whose every version is known, for `bench.soak` to check answers against.

Each has real files that never change, and a package in which each push rewrites one module: its
mark changes, its function moves, and it calls `settle` another number of times.
"""

import re
from functools import cache, lru_cache
from pathlib import Path
from threading import Lock

import pygit2

from bench.git import AUTHOR

WORDS = ("amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron", "ivory", "jade")
MODULES = range(len(WORDS))

Lines = frozenset[tuple[str, int, str]]  # path, number and text


class Modelled:
    def __init__(self, folder: Path, still: dict[str, str]) -> None:
        self.folder = folder
        self.name = folder.stem
        self.settle = f"settle_{self.name}"
        self.commits: list[str] = []  # by version
        self.seen = 0  # the newest version that an answer has shown; none may go back from it
        self._seeing = Lock()
        self._git = pygit2.init_repository(folder, bare=True, initial_head="main")
        self._index = pygit2.Index()
        imports = (f"from {self.name}.m{each} import {self.step(each)}\n" for each in MODULES)
        calls = (f"    {self.step(each)}(1)\n" for each in MODULES)
        self._still = still | {
            f"{self.name}/__init__.py": "",
            f"{self.name}/core.py": f"def {self.settle}(amount):\n    return amount\n",
            f"{self.name}/main.py": "".join((*imports, "\ndef run_all():\n", *calls)),
        }
        self._still_lines = cache(lambda pattern: _scan(self._still, pattern))
        self.lines = lru_cache(512)(self._lines)
        self._commit(self._still | self._modules(0))

    def push(self) -> None:
        version = len(self.commits)
        module = version % len(MODULES)
        self._commit({self.path(module): self.text(module, version)})

    def note_seen(self, version: int) -> None:
        with self._seeing:
            self.seen = max(self.seen, version)

    def path(self, module: int) -> str:
        return f"{self.name}/m{module}.py"

    def step(self, module: int) -> str:
        return f"step_{self.name}_{module}"

    def mark(self, module: int, version: int) -> str:
        return f"mark_{self.name}_{module}_at_{_written(module, version)}_end"

    def text(self, module: int, version: int) -> str:
        written = _written(module, version) // len(MODULES) + bool(_written(module, version))
        return "".join(
            (
                f"from {self.name}.core import {self.settle}\n",
                "\n" * (1 + written % 4),
                f"def {self.step(module)}(amount):\n",
                f'    """Reconciles the {WORDS[module]} ledger."""\n',
                f"    amount = {self.settle}(amount)\n" * (1 + written % 3),
                f'    return amount, "{self.mark(module, version)}"\n',
            )
        )

    def _lines(self, pattern: str, version: int) -> Lines:
        return self._still_lines(pattern) | _scan(self._modules(version), pattern)

    def _modules(self, version: int) -> dict[str, str]:
        return {self.path(each): self.text(each, version) for each in MODULES}

    def _commit(self, files: dict[str, str]) -> None:
        """The model learns of a commit before the server can."""
        for path, text in files.items():
            blob = self._git.create_blob(text.encode())
            self._index.add(pygit2.IndexEntry(path, blob, pygit2.enums.FileMode.BLOB))
        author, tree = pygit2.Signature(*AUTHOR), self._index.write_tree(self._git)
        commit = self._git.create_commit(None, author, author, "Push", tree, self.commits[-1:])
        self.commits.append(str(commit))
        self._git.references.create("refs/heads/main", commit, force=True)


def real_files(folder: Path, shares: int, each: int) -> list[dict[str, str]]:
    """No two are alike, so that none is folded into another."""
    texts: dict[str, str] = {}
    for path in sorted(folder.rglob("*.py")):
        if len(texts) < shares * each and (raw := path.read_bytes()).isascii():
            text = raw.decode()
            if not re.search(r"[\0\r\f]|.{200}", text):  # long lines come back as excerpts
                texts.setdefault(text, f"real/{path.relative_to(folder)}")
    files = [(path, text) for text, path in texts.items()]
    return [dict(files[share::shares]) for share in range(shares)]


def _written(module: int, version: int) -> int:
    """The version that last rewrote it."""
    return max(0, version - (version - module) % len(MODULES))


def _scan(files: dict[str, str], pattern: str) -> Lines:
    search = re.compile(pattern).search
    return frozenset(
        (path, number, line)
        for path, text in files.items()
        if search(text)
        for number, line in enumerate(text.split("\n"), 1)
        if search(line)
    )
