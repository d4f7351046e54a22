"""Many small repositories, some of them forks, cut from the files of one folder."""

import random
import shutil
from pathlib import Path

import pygit2

from bench.git import AUTHOR
from bench.harness import WAYPOST

_FILES_EACH = 8
_FORK_EVERY = 10
_LARGEST_FILE = 40_000


def make_repositories(folder: Path, work: Path, count: int) -> list[Path]:
    """Bare ones, as a server holds them. Those made by an earlier run are kept."""
    chance = random.Random(0)
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    files = [path for path in paths if path.stat().st_size < _LARGEST_FILE]
    made = [work / "repositories" / f"r{number:05}.git" for number in range(count)]
    author = pygit2.Signature(*AUTHOR)
    for number, path in enumerate(made):
        start = number * _FILES_EACH % len(files)
        origin = made[chance.randrange(number)] if number % _FORK_EVERY == 1 else None
        if path.exists():
            continue
        if origin:
            shutil.copytree(origin, path)
        repository = pygit2.init_repository(path, bare=True, initial_head="main")
        parents = [repository.head.target] if origin else []
        tree = repository.TreeBuilder(*[repository[parent].tree for parent in parents])
        for file in files[start : start + (1 if origin else _FILES_EACH)]:
            blob = repository.create_blob(file.read_bytes())
            tree.insert(file.name, blob, pygit2.enums.FileMode.BLOB)
        repository.create_commit("HEAD", author, author, path.name, tree.write(), parents)
    return made


def index_command(data: Path, repositories: list[Path]) -> list[str | Path]:
    return [WAYPOST, "index", "--symbols", "none", "--data", data, *repositories]
