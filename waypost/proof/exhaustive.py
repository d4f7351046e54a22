"""Every match, in the index and in what it left out, and the name of whatever stayed unread."""

import dataclasses
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from msgspec import Struct
from msgspec.structs import asdict, replace

from trigram.pattern import Pattern
from trigram.query import Among, And, Content, Flagged, Line, Location, Node, Not, Or, Row
from trigram.search import Stop
from waypost.corpus.files import BINARY, RECODED, SKIPPED, SUBMODULE, SYMLINK, UNREADABLE
from waypost.corpus.rows import RowMaker
from waypost.planner.answers import Answer, Degraded, Matched, Result, Returned, Skipped
from waypost.planner.coverage import DEADLINE, report
from waypost.planner.plan import NO_FILE
from waypost.planner.probes import Probe
from waypost.planner.search import Matches
from waypost.planner.snapshot import Snapshot
from waypost.planner.terms import Query
from waypost.planner.view import View
from waypost.planner.wording import counted
from waypost.proof.archives import Unpacking
from waypost.proof.originals import Originals, Part, Unreadable
from waypost.proof.readings import lines_in, patterns_in
from waypost.proof.verdicts import content_patterns, may_hold_below, verdict

REASONS = {
    "submodule": "a submodule; index its repository",
    "lfs": "only its LFS pointer is here; fetch the object into the repository",
    "unreadable": "its bytes are missing from the source, or may not be read",
    "changed": "new or changed on disk since it was indexed; index it again",
    "too_large": "larger than 1 GiB",
    "uploaded": "an uploaded change whose bytes were not kept",
    "archive": "an archive that is encrypted, damaged, too large or of a kind not unpacked",
}

_TIPS_ONLY = (
    "Earlier commits, and branches that are not indexed, were not searched. "
    "`waypost index SOURCE --branch '*'` adds every branch and tag."
)

_GONE = "the folder cannot be listed, so it may have changed since it was indexed"
# A NUL past the first 8,000 bytes leaves a file in the index, with any UTF-16 in it unseen.
_PARTLY_BINARY = Content(Pattern.literal("\0", case_sensitive=True), shown=False)

# One encoding need not fit all of a file that is not UTF-8.
_UNSURE = Or((Flagged(RECODED), _PARTLY_BINARY))


class Named(Struct, frozen=True):
    """A file of which something was not seen."""

    repo: str
    rev: str
    commit: str
    path: str
    reason: str


class ExhaustiveAnswer(Answer, kw_only=True, omit_defaults=True):
    scanned: int  # files read as raw bytes
    unread: list[Named]
    other_revisions: int  # indexed in these repositories, and not asked for


class Exhaustive:
    """Reads like `Matches`. The files that the index left out come last."""

    def __init__(
        self,
        view: View,
        query: str | Query,
        stop: Stop | None = None,
        *,
        explain: bool = False,
    ) -> None:
        self.view = view
        self._stop = stop or Stop()
        self._indexed = Matches(view, query, self._stop, explain=explain)
        self.plan, self.explanation = self._indexed.plan, self._indexed.explanation
        self._tree = self.plan.tree
        self._patterns = frozenset(content_patterns(self._tree))
        self._repositories: set[str] = set()
        self._files = self._lines = self._listed = self._scanned = 0
        self._unread: dict[tuple[Snapshot, str], str] = {}

    def __iter__(self) -> Iterator[tuple[Result, Iterator[Line]]]:
        shape = self.plan.query.shape
        try:
            left_out = self._left_out()
            self.plan.tree = And((Not(Among(dict.fromkeys(left_out, 0))), self._tree))
            for result, lines in self._indexed:
                self._repositories.add(result.repo)
                yield result, lines
            for result, found in self._raw_matches(left_out):
                self._files += 1
                self._lines += len(found)
                if shape == "repo":
                    if result.repo in self._repositories:
                        continue
                    result = replace(result, path="", language="", labels=[], matched_lines=0)
                self._repositories.add(result.repo)
                self._listed += 1
                yield result, iter(found if shape == "match" else ())
        except TimeoutError:
            self.plan.gaps.append(DEADLINE)

    def ending(self) -> ExhaustiveAnswer:
        """The answer without its results, once they have all been read."""
        answer = self._indexed.ending()
        was = answer.coverage
        no_files = dataclasses.replace(self.plan, filters=NO_FILE)
        without_skipped = report(self.view, no_files, was.matched, was.returned, exact=was.exact)
        reasons = Counter(self._unread.values())
        lines = self._lines if self.plan.query.shape == "match" else 0
        coverage = replace(
            was,
            complete=not reasons and without_skipped.complete,
            matched=Matched(
                was.matched.lines + self._lines,
                was.matched.files + self._files,
                len(self._repositories),
            ),
            returned=Returned(was.returned.lines + lines, was.returned.files + self._listed),
            skipped=[Skipped(*each) for each in sorted(reasons.items())],
        )
        others = self._other_revisions()
        hints = [] if self._files else list(answer.hints)
        if others:
            hints.append(f"Not asked for: {counted(others, 'indexed revision')}. rev:* covers all.")
        if any(each.record.kind != "folder" for each in self.plan.selection.snapshots):
            hints.append(_TIPS_ONLY)
        return ExhaustiveAnswer(
            **asdict(replace(answer, coverage=coverage, hints=hints)),
            scanned=self._scanned,
            unread=[_named(*place, reason) for place, reason in self._unread.items()],
            other_revisions=others,
        )

    def _other_revisions(self) -> int:
        snapshots = self.plan.selection.snapshots
        covered = {(each.repository, each.revision.name) for each in snapshots}
        records = {each.repository: each.record for each in snapshots}
        return sum(len(each.revisions) for each in records.values()) - len(covered)

    def _left_out(self) -> dict[Location, str]:
        """The path of each file whose text in the index is not all that it holds."""

        def files(tree: Node) -> dict[Location, str]:
            hits = self.plan.stream(Probe(tree), self._stop, lines=False)
            return {(hit.layer, hit.row): hit.path for hit, _ in hits}

        found = files(Flagged(SKIPPED | SYMLINK))
        if self._patterns and not self.plan.uses_symbols:
            found |= files(And((self.plan.filters, _UNSURE)))
        return found

    def _raw_matches(self, files: dict[Location, str]) -> Iterator[tuple[Result, list[Line]]]:
        selection = self.plan.selection
        left_out: dict[Snapshot, list[tuple[str, Location]]] = {}
        for at, path in files.items():
            left_out.setdefault(selection.owners[at[0]], []).append((path, at))
        for name, snapshots in groupby(selection.snapshots, lambda each: each.repository):
            originals = Originals(self.view, self.view.repositories[name])
            clean: set[bytes] = set()
            for snapshot in snapshots:
                for _, at in sorted(left_out.get(snapshot, ())):
                    if self._stop.is_set():
                        raise TimeoutError
                    yield from self._scan(originals, snapshot, at, clean)
                self._note_changes(originals, snapshot)

    def _scan(
        self, originals: Originals, snapshot: Snapshot, at: Location, clean: set[bytes]
    ) -> Iterator[tuple[Result, list[Line]]]:
        """`clean` has the blobs that hold no pattern, which revisions share."""
        table = self.plan.selection.layers[at[0]].table
        row = table.row(at[1])
        if verdict(self.plan.filters, at, row) is None and not (
            row.flags & (SUBMODULE | UNREADABLE) and may_hold_below(self.plan.filters, at, row)
        ):
            return
        # On disk, the key of a large binary file stands only for its start.
        shared = row.flags & BINARY and originals.record.kind != "folder" and not snapshot.edited
        parts: list[Part] = []
        present: set[Pattern] = set()
        if shared and row.key in clean:
            self._scanned += 1
        else:
            parts = self._parts(originals, snapshot, row, table.text(at[1]))
            for part in parts if self._patterns else ():
                present |= patterns_in(part.raw, self._patterns, self._stop)
            if shared and not present and (snapshot, row.path) not in self._unread:
                clean.add(row.key)
        if (shown := verdict(self._tree, at, row, present)) is not None:
            lines: list[Line] = []
            for what, raw in parts if shown else ():
                lines += lines_in(raw, shown, what, self._stop)
            labels = snapshot.labels(row.flags)
            place = (
                snapshot.repository,
                snapshot.rev,
                snapshot.commit,
                snapshot in self.plan.unusual,
            )
            yield Result(*place, row.path, row.language, labels, [], 0, len(lines), []), lines

    def _parts(self, originals: Originals, snapshot: Snapshot, row: Row, text: bytes) -> list[Part]:
        try:
            parts = originals.read(snapshot, row, text)
        except Unreadable as failure:
            reason = self._unread[snapshot, row.path] = failure.args[0]
            return [Part("LFS pointer" if reason == "lfs" else "indexed text", text)]
        self._scanned += 1
        if self._patterns:
            unpacked = Unpacking(parts[-1], self._stop)
            parts += unpacked.parts
            if not unpacked.whole:
                self._unread[snapshot, row.path] = "archive"
        return parts

    def _note_changes(self, originals: Originals, snapshot: Snapshot) -> None:
        at = self.plan.selection.first_layer[snapshot], -1
        maker = RowMaker(snapshot.text)
        try:
            for path in sorted(originals.changed_on_disk(snapshot)):
                if verdict(self.plan.filters, at, maker.row(path, b"", 0)) is not None:
                    self._unread.setdefault((snapshot, path), "changed")
        except OSError:
            self.plan.gaps.append(Degraded.of("source_missing", _GONE, [snapshot.repository]))


def _named(snapshot: Snapshot, path: str, reason: str) -> Named:
    return Named(snapshot.repository, snapshot.rev, snapshot.commit, path, reason)
