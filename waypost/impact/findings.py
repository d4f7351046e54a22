"""Turns each changed symbol and its sites into an entry of the answer, and keeps count."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from symbols.model import SUREST_FIRST, Symbol
from symbols.syntax.model import IMPORT
from waypost.impact.comparison import FileChange
from waypost.impact.lines import Hunk
from waypost.impact.model import Change, ChangeKind, Former, Owned, Reference, Summary
from waypost.impact.owners import Owners
from waypost.impact.pins import Pins
from waypost.impact.python_calls import call_at
from waypost.impact.reach import Reach, Step
from waypost.impact.sides import Side, is_test
from waypost.impact.sites import Affected
from waypost.impact.verdicts import FINE, Verdict
from waypost.planner.snapshot import Snapshot

# Listed for one symbol, and for all of them. Past these, references are only counted.
MOST_BROKEN = 2_000
MOST_OTHERS = 200
MOST_LISTED = 50_000

_WIDEST = 240
_KINDS: tuple[ChangeKind, ...] = ("removed", "renamed", "signature", "body", "added")


class Findings:
    def __init__(self, base: Side, head: Side, files: Sequence[FileChange]) -> None:
        self._head, self._files = head, files
        self._was = {file.old_path: file for file in files}
        self._now = {file.path: file for file in files}
        # A host goes by the base's CODEOWNERS, so that a request cannot choose its own reviewers.
        self._owners = cache(lambda tree: Owners(base.snapshot if tree is head.snapshot else tree))
        self._sites: dict[tuple[Snapshot, str], dict[object, Verdict]] = defaultdict(dict)
        self._pins = Pins(base.snapshot, head.snapshot)
        self._listed = 0
        self.changes: list[Change] = []
        self.reach = Reach(head)

    def is_updated(self, site: Affected, *, with_arguments: bool) -> bool:
        file = self._now.get(site.path) if site.tree is self._head.snapshot else None
        if site.edited or not (file and with_arguments):
            return site.edited
        call = call_at(self._head.own(site.path), site.span)
        lines = call.lines[1:] if call else range(0)
        return any(hunk.new.start in lines for hunk in file.lines.hunks)

    def add(
        self,
        kind: ChangeKind,
        old: Symbol | None,
        new: Symbol | None,
        verdicts: Mapping[Affected, Verdict],
        undecided: int = 0,
    ) -> None:
        symbol, number = new or old, len(self.changes)
        assert symbol
        self.reach.add_change(number, symbol)
        verdicts = {
            site: each
            if each.breaks is False
            else each.behind(self._pins.of((old or symbol).path, site.tree, site.path))
            for site, each in verdicts.items()
        }
        sites = self._distinct(verdicts)
        for site, imports in sites.items():
            known = self._sites[site.tree, site.path]
            both = verdicts[site], known.get(site.span, FINE)
            known[site.span] = min(both, key=lambda each: each.rank)
            if not imports:
                user = self._head.around(site.tree, site.path, site.span)
                self.reach.add_use(number, user, Step(site.span.line, site.evidence, site.possible))
        ordered = sorted(sites, key=lambda site: self._standing(site, verdicts[site]))
        broken = sum(verdicts[site].breaks is True for site in sites)
        others = MOST_OTHERS * (self._listed < MOST_LISTED and broken <= MOST_BROKEN)
        shown = ordered[: min(broken, MOST_BROKEN) + others]
        self._listed += len(shown)
        by_file = sorted(shown, key=lambda site: (site.tree.repository, site.path))
        made = {s: self._reference(s, verdicts[s], sites[s], kind) for s in by_file}
        self.changes.append(
            Change(
                symbol=symbol.qualified,
                name=symbol.name,
                kind=symbol.kind,
                path=symbol.path,
                line=symbol.span.line,
                column=symbol.span.column,
                end_column=symbol.span.end_column,
                head_line=symbol.span.line if new else self._stood(symbol),
                signature=symbol.signature,
                change=kind,
                was=_former(old) if old else None,
                owners=self._owners(self._head.snapshot).of(symbol.path),
                references=[made[site] for site in shown],
                more_references=len(sites) - len(shown),
                undecided=undecided,
                callers=[],
                more_callers=0,
            )
        )

    def _distinct(self, sites: Iterable[Affected]) -> dict[Affected, bool]:
        """Whether each is in an import, of which `a as b` names one symbol twice."""
        found, lines = {}, set()
        for site in sorted(sites, key=lambda site: (site.tree.repository, site.path, site.span)):
            use = None
            if site.relation == "reference":
                use = self._head.code(site.tree, site.path).use(site.span)
            imports, line = bool(use and use.flags & IMPORT), (site.tree, site.path, site.span.line)
            if not (imports and line in lines):
                found[site] = imports
                lines.add(line)
        return found

    def _standing(self, site: Affected, verdict: Verdict) -> tuple[object, ...]:
        """What the author is least likely to have seen comes first."""
        return (
            *(verdict.rank, site.possible, site.edited),
            *(is_test(site.tree, site.path), site.tree is self._head.snapshot),
            SUREST_FIRST.index(site.evidence),
        )

    def _reference(
        self, site: Affected, verdict: Verdict, imports: bool, kind: ChangeKind
    ) -> Reference:
        span, line = site.span, self._head.code(site.tree, site.path).line(site.span.line)
        start = max(0, span.column - _WIDEST // 2) if len(line) > _WIDEST else 0
        return Reference(
            repo=site.tree.repository,
            path=site.path,
            line=span.line,
            column=span.column,
            end_column=span.end_column,
            text=line[start : start + _WIDEST],
            relation="import" if imports else site.relation,
            evidence=site.evidence,
            possible=site.possible,
            caller=self._head.around(site.tree, site.path, span).qualified,
            test=is_test(site.tree, site.path),
            updated=self.is_updated(site, with_arguments=kind != "removed"),
            breaks=verdict.breaks,
            reason=verdict.reason,
            pinned=verdict.pinned,
        )

    def _stood(self, symbol: Symbol) -> int:
        file = self._was[symbol.path]
        line = file.lines.follow(symbol.span.line)
        last = len(self._head.own(file.path).text.splitlines())
        return min(line.new.start if isinstance(line, Hunk) else line, max(last, 1)) * bool(
            file.path
        )

    def summary(self) -> Summary:
        verdicts = [each for sites in self._sites.values() for each in sites.values()]
        return Summary(
            changes=len(self.changes),
            references=len(verdicts),
            breaking=sum(each.breaks is True for each in verdicts),
            unknown=sum(each.breaks is None for each in verdicts),
            pinned=sum(bool(each.pinned) for each in verdicts),
            repos=len({tree.repository for tree, _ in self._sites}),
        )

    @property
    def affected_files(self) -> int:
        return len(self._sites)

    def owned(self) -> list[Owned]:
        found: dict[tuple[str, str], Owned] = {}

        def of(tree: Snapshot, path: str) -> Iterable[Owned]:
            for owner in self._owners(tree).of(path):
                blank = Owned(owner=owner, repo=tree.repository, changed=[], affected=[])
                yield found.setdefault((tree.repository, owner), blank)

        paths = {path for file in self._files for path in (file.old_path, file.path) if path}
        for path in sorted(paths):
            for owned in of(self._head.snapshot, path):
                owned.changed.append(path)
        for tree, path in sorted(self._sites, key=lambda file: (file[0].repository, file[1])):
            for owned in of(tree, path):
                owned.affected.append(path)
        return list(found.values())


def seriousness(change: Change) -> tuple[object, ...]:
    verdicts = [each.breaks for each in change.references if not each.possible]
    pinned = sum(bool(each.pinned) for each in change.references)
    return (
        *(-verdicts.count(True), -verdicts.count(None), -pinned, _KINDS.index(change.change)),
        *(-len(change.references) - change.more_references, change.path, change.line),
    )


def _former(symbol: Symbol) -> Former:
    return Former(
        symbol=symbol.qualified, path=symbol.path, line=symbol.span.line, signature=symbol.signature
    )
