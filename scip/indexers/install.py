"""Find Node, and install the pinned npm indexers into Waypost's cache on first use."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import filelock
import platformdirs

from scip.errors import IndexerError, IndexerUnavailableError
from scip.indexers.process import Budget, execute, find_program, search_path
from scip.indexers.project import Limits

NODE_FILES = Path(__file__).with_name("node")
OLDEST_NODE = 18
_GET_NODE = f"Install Node.js {OLDEST_NODE} or later, with npm, from https://nodejs.org."
_INSTALL_LIMITS = Limits(seconds=900)
_NPM_CI = (
    *("ci", "--ignore-scripts", "--legacy-peer-deps", "--no-bin-links", "--no-audit", "--no-fund"),
    # npm's own retries take over a minute to find that the machine is offline.
    *("--no-update-notifier", "--fetch-retries=1", "--fetch-retry-mintimeout=1000"),
)


def pinned_version(indexer: str) -> str:
    manifest = json.loads((NODE_FILES / "package.json").read_bytes())
    return str(manifest["dependencies"][f"@sourcegraph/{indexer}"])


def installation() -> Path:
    """The folder of the indexers, named after the lock file. It exists only when it is whole."""
    root = os.environ.get("WAYPOST_CACHE") or platformdirs.user_cache_dir("waypost")
    digest = hashlib.sha256((NODE_FILES / "package-lock.json").read_bytes()).hexdigest()
    return Path(root).resolve() / "indexers" / digest[:16]


def package_folder(indexer: str) -> Path:
    return installation() / "node_modules" / "@sourcegraph" / indexer


def find_node(indexer: str) -> str:
    """The real Node binary: a version manager's shim would not work in our bare environment."""
    program = find_program("node")
    if program is None:
        raise IndexerUnavailableError(f"{indexer} needs Node.js, which is not on PATH. {_GET_NODE}")
    version, binary = _describe_node(program)
    if version < OLDEST_NODE:
        raise IndexerUnavailableError(f"{program} is too old for {indexer}. {_GET_NODE}")
    return binary


def find_npm(indexer: str) -> str:
    program = find_program("npm")
    if program is None:
        raise IndexerUnavailableError(
            f"Installing {indexer} needs npm, which is not on PATH. {_GET_NODE}"
        )
    return program


def install(indexer: str) -> Path:
    """The folder of an npm indexer's package, installed first if need be."""
    target = installation()
    if not target.is_dir():
        npm = find_npm(indexer)
        budget = Budget(f"Installing {indexer}", _INSTALL_LIMITS)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with _locked(target.with_suffix(".lock"), budget):
                if not target.is_dir():
                    _download(npm, target, budget)
        except OSError as error:
            raise IndexerUnavailableError(
                f"Cannot install {indexer} into {target.parent}: {error.strerror}. "
                "Set WAYPOST_CACHE to a folder that Waypost can write."
            ) from None
    return package_folder(indexer)


@contextmanager
def _locked(path: Path, budget: Budget) -> Iterator[None]:
    lock = filelock.FileLock(path)
    while not lock.is_locked:
        budget.check()
        with suppress(filelock.Timeout):
            lock.acquire(timeout=0.2)
    try:
        yield
    finally:
        lock.release()


def _download(npm: str, target: Path, budget: Budget) -> None:
    partial = target.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    try:
        for name in ("package.json", "package-lock.json"):
            shutil.copyfile(NODE_FILES / name, partial / name)
        # The user's own npm settings apply, for their registry and proxy; no repository's do.
        ended = execute([npm, *_NPM_CI, "--prefix", partial], partial, _user_environment(), budget)
        if ended.status != 0:
            raise IndexerUnavailableError(
                f"{budget.label} with npm failed ({ended.summary()}). Connect to an npm registry "
                f"once, or copy {target} from a machine that has it."
            )
        partial.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _user_environment() -> dict[str, str]:
    environment = {**os.environ, "PATH": search_path()}
    for name in ("NODE_OPTIONS", "NODE_PATH"):
        environment.pop(name, None)
    return environment


@cache
def _describe_node(program: str) -> tuple[int, str]:
    question = [program, "-p", "parseInt(process.versions.node) + ' ' + process.execPath"]
    try:
        ended = execute(question, Path("/"), _user_environment(), Budget("node", Limits(60)))
    except IndexerError as error:
        raise IndexerUnavailableError(f"{error} {_GET_NODE}") from None
    version, _, binary = "".join(ended.lines[-1:]).partition(" ")
    if ended.status != 0 or not version.isdecimal():
        raise IndexerUnavailableError(f"{program} does not run ({ended.summary()}). {_GET_NODE}")
    return int(version), binary
