"""Load one SCIP index into one run file, a document at a time."""

import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np

from scip.reader import IndexFile, open_index
from scip.schema import Document
from symbols import database, run_file
from symbols.carrying import line_hashes
from symbols.checking import Checked, check
from symbols.database import Connection
from symbols.identity import PYTHON, Identities, Identity, Trait, package_name
from symbols.keys import key_of
from symbols.mapped import Row
from symbols.model import ForeignIndexError, Package, RunReport

Read = Callable[[str], tuple[bytes, bytes] | None]

_MEGABYTES = 250
_BATCH_OCCURRENCES = 100_000
_BATCH_DOCUMENTS = 2_000
# How much of an index is compared with each folder that could be its root.
_SAMPLED_DOCUMENTS = 200
_TRIED_ROOTS = 50
_USUAL_SOURCE_ROOTS = ("src", "lib", "python")
_GROUPED_BY = 4  # columns of `placed`
_STORED_FIELDS = Identity.__struct_fields__.index("scheme")
_BITS = {
    **{trait.name or "": trait.value for trait in Trait},
    **run_file.FLAGS,
}
_COUNTS = """
    SELECT total - claims, repaired, aliases - claims, given, kept
    FROM tally, (SELECT count(*) AS total, count(*) FILTER (flags & $repaired != 0) AS repaired,
                        count(*) FILTER (flags & $alias != 0) AS aliases FROM mentions)
"""


def ingest(
    scip: Path,
    out: Path,
    *,
    repository: str,
    commit: str,
    read: Read,
    root: str | None,
    paths: Iterable[str] = (),
    package: Package = Package(),  # noqa: B008
    libraries: Collection[str] = (),
) -> RunReport:
    """Write the run file `out`, or raise `SymbolsError` or `ScipError` and leave none.

    `read` gives the blob id and text of a repository path, or None. `root` is the project's folder
    in the repository; if it is None, it is worked out from the repository's `paths`. `libraries`
    names the packages of other repositories that the indexer was shown.
    """
    index = open_index(scip)
    if root is None:
        root = _find_root(index, paths, read)
    facts = run_file.Facts(repository, commit, index.tool, package)
    with database.creating(out, facts, _MEGABYTES) as connection:
        connection.execute(database.script("staging"))
        database.append(connection, "lent", [(package_name(name),) for name in libraries])
        stage = _Stage(connection, index, root, read, package)
        for path, document in index.documents():
            if path is not None:
                stage.add(path, document)
        stage.flush()
        if not stage.numbers or len(stage.stale) > stage.fitting:
            raise _foreign(scip, repository, stage)
        script = database.script("ingest").format(PYTHON=index.tool == PYTHON, **_BITS)
        database.run_script(connection, script)

        bits = {"repaired": run_file.REPAIRED, "alias": run_file.ALIAS}
        [(total, repaired, aliases, given, kept)] = connection.execute(_COUNTS, bits).fetchall()
        database.run_script(connection, database.script("map_run").format(**_BITS))
        database.append_groups(connection, "placed", _GROUPED_BY)
        names = b"".join(os.fsencode(path) + b"\0" for path in stage.numbers)
        database.append(connection, "mapped.documents", [(names,), (b"".join(stage.blobs),)])
        return RunReport(
            indexer=index.tool,
            root=root,
            documents=len(stage.numbers),
            stale_documents=len(stage.stale),
            precise=total - repaired,
            repaired=repaired,
            aliases=aliases,
            demoted=stage.demoted + given - kept,
            duplicates=kept - total,
        )


class _Stage:
    """Checks documents and inserts their rows in batches."""

    def __init__(
        self, connection: Connection, index: IndexFile, root: str, read: Read, package: Package
    ) -> None:
        self._connection, self._tool, self._root, self._read = connection, index.tool, root, read
        self._identities = Identities(_importable(root, package, read))
        self._occurrences: list[int] = []
        self._rows: dict[str, list[Row]] = defaultdict(list)
        self.numbers: dict[str, int] = {}
        self.blobs: list[bytes] = []
        self.stale: dict[str, str] = {}
        self.fitting = self.demoted = 0

    def add(self, path: str, document: Document) -> None:
        whole_path = posixpath.join(self._root, path)
        found = self._read(whole_path)
        if found is None:
            self.stale[whole_path] = "is not in it"
            return
        blob, text = found
        number = self.numbers.get(whole_path, len(self.numbers))
        checked = check(document, number, path, text.decode(), self._tool, self._identities)
        if not checked.fits:
            self.stale[whole_path] = "has other text"
            return
        if whole_path not in self.numbers:
            self.numbers[whole_path] = number
            self.blobs.append(blob)
            self.fitting += checked.matching > 0
            self._rows["out.documents"].append((number, os.fsencode(whole_path), blob))
            self._rows["out.line_hashes"].append((number, line_hashes(text).tobytes()))
        self._collect(checked)
        if (
            len(self._occurrences) > 6 * _BATCH_OCCURRENCES
            or len(self._rows["out.documents"]) > _BATCH_DOCUMENTS
        ):
            self.flush()

    def _collect(self, checked: Checked) -> None:
        self.demoted += checked.demoted
        self._occurrences += checked.occurrences
        self._identities.new += checked.locals
        self._rows["defined"] += checked.definitions
        self._rows["suspects"] += checked.suspects
        self._rows["aliases"] += checked.aliases
        self._rows["related"] += checked.relations

    def flush(self) -> None:
        self._rows["mentioned"] = [_mention(identity) for identity in self._identities.new]
        for table, rows in self._rows.items():
            database.append(self._connection, table, rows)
        columns = np.array(self._occurrences, dtype=np.int64).reshape(-1, 6).T
        database.append_columns(self._connection, "seen", list(columns))
        self._rows.clear()
        self._occurrences.clear()
        self._identities.new.clear()


def _mention(identity: Identity) -> Row:
    return key_of(identity.name), *msgspec.structs.astuple(identity)[:_STORED_FIELDS]


def _foreign(scip: Path, repository: str, stage: _Stage) -> ForeignIndexError:
    if not stage.stale:
        return ForeignIndexError(f"{scip} has no documents from {repository}.")
    path, fault = next(iter(stage.stale.items()))
    total = len(stage.stale.keys() | stage.numbers.keys())
    return ForeignIndexError(
        f"{scip} was not made from this revision of {repository}: {len(stage.stale)} of its "
        f"{total} documents do not match the repository ({path} {fault})."
    )


def _importable(root: str, package: Package, read: Read) -> Callable[[str], str]:
    """Takes the source root off a Python module's name: `src.pay.client` is `pay.client`."""

    def exists(module: str) -> bool:
        stem = posixpath.join(root, module.replace(".", "/"))
        return any(read(stem + ending) for ending in (".py", "/__init__.py"))

    folders = {*package.source_roots, *_USUAL_SOURCE_ROOTS} - {"", "."}
    prefixes = [folder.replace("/", ".") + "." for folder in folders if not exists(folder)]
    prefixes.sort(key=len, reverse=True)

    @lru_cache(maxsize=10_000)
    def importable(module: str) -> str:
        for prefix in prefixes:
            if module.startswith(prefix) and not exists(module.removeprefix(prefix)):
                return module.removeprefix(prefix)
        return module

    return importable


def _find_root(index: IndexFile, paths: Iterable[str], read: Read) -> str:
    """The folder below which most documents exist and, among equals, fit their text."""
    named = ((path, document) for path, document in index.documents() if path is not None)
    sample = dict(islice(named, _SAMPLED_DOCUMENTS))
    votes: Counter[str] = Counter()
    for path in paths:
        parts = path.split("/")
        for depth in range(len(parts)):
            if "/".join(parts[depth:]) in sample:
                votes["/".join(parts[:depth])] += 1
    most = max(votes.values(), default=0)
    hint = os.fsdecode(index.metadata.project_root).rstrip("/")
    likely = sorted(
        (root for root in votes if 2 * votes[root] > most),
        key=lambda root: (not hint.endswith(f"/{root}"), -votes[root], len(root), root),
    )[:_TRIED_ROOTS]

    def fit(root: str) -> int:
        identities, total = Identities(str), 0
        for path, document in sample.items():
            if found := read(posixpath.join(root, path)):
                checked = check(document, 0, path, found[1].decode(), index.tool, identities)
                total += checked.matching if checked.fits else 0
        return total

    return max(likely, key=fit) if len(likely) > 1 else next(iter(likely), "")
