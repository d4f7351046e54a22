"""Says what an answer covered, and everything that it did not."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from trigram.query import And, Flagged, Node
from trigram.search import Stop
from waypost.corpus.files import GUESSED, LABELS, SKIPPED
from waypost.corpus.sightings import fresh_at, last_seen
from waypost.planner.answers import Coverage, Degraded, Matched, Returned, Searched, Skipped
from waypost.planner.plan import EVERY_FILE, Plan
from waypost.planner.probes import Paging, Probe, lacks_shard, searcher
from waypost.planner.selection import Selection
from waypost.planner.snapshot import Snapshot
from waypost.planner.view import View

# Gaps that make an answer older or less sure, but leave nothing in its scope unsearched.
_STILL_COMPLETE = frozenset(
    (
        "binary",
        "revision_elsewhere",
        "update_failed",
        "index_changed",
        "syntactic_only",
        "undecided",
        "guessed_encoding",
    )
)

DEADLINE = Degraded("deadline", "the search was stopped early; narrow it, or allow it more time")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]|\\[xpP23]")  # also as a regex may name it
_UNCOUNTED = "no worker could count the files that were skipped in these; try again shortly"


@dataclass(frozen=True)
class _Facts:
    """What is true of a selection whatever the query."""

    skipped: list[Skipped]
    gaps: list[Degraded]
    symbol_gaps: list[Degraded]
    uncommitted: int


_FACTS: WeakKeyDictionary[Selection, _Facts] = WeakKeyDictionary()
_FRESH: WeakKeyDictionary[Selection, tuple[Mapping[str, int], float]] = WeakKeyDictionary()


def report(
    view: View, plan: Plan, matched: Matched, returned: Returned, *, exact: bool
) -> Coverage:
    selection = plan.selection
    uncounted: list[Degraded] = []  # a cluster may lose a worker after the search itself
    facts = _FACTS.get(selection) or _facts(selection, uncounted)
    skipped = facts.skipped
    if plan.filters != EVERY_FILE:
        with suppress(TimeoutError):  # then every file that may be in scope stays listed
            reasons = [each.reason for each in skipped]
            skipped = _skipped(selection, plan.filters, reasons, uncounted, plan.stop)
    degraded = [*plan.gaps, *facts.gaps, *(facts.symbol_gaps if plan.uses_symbols else ())]
    if uncounted and not lacks_shard(plan.gaps):
        degraded.append(replace(uncounted[0], reason="uncounted", message=_UNCOUNTED))
    if _BEYOND_ASCII.search(plan.query.source):
        degraded += _guesses(plan)
    degraded += view.access.gaps if view.access else ()
    if absent := view.unindexed:
        asked = absent.keys() if plan.repositories is None else absent.keys() & plan.repositories
        degraded += _grouped(("not_indexed", absent[name], name) for name in sorted(asked))
    reasons = [each.reason for each in skipped] + [each.reason for each in degraded]
    return Coverage(
        complete=_STILL_COMPLETE.issuperset(reasons),
        exact=exact and not lacks_shard(plan.gaps),
        matched=matched,
        returned=returned,
        repos=Searched(selection.repositories, len(view.repositories)),
        skipped=skipped,
        degraded=degraded,
        manifest=view.digest,
        index_age_seconds=_age(view, selection),
        uncommitted_files=facts.uncommitted,
    )


def _guesses(plan: Plan) -> list[Degraded]:
    """A wrong guess at an encoding garbles all but ASCII."""
    probe = Probe(And((Flagged(GUESSED), plan.filters)))
    found = searcher(plan.selection).page(probe, Paging(1), plan.stop, [])
    if not found.hits:
        return []
    first = found.hits[0]
    place = f"{plan.selection.owners[first.layer].repository}:{first.path}"
    more = f" and {found.files - 1:,} more" if found.files > 1 else ""
    message = f"not UTF-8, so a wrong guess at the encoding may hide a match: {place}{more}"
    return [Degraded("guessed_encoding", message)]


def _age(view: View, selection: Selection) -> int:
    """Since all that is selected was last known to match its source."""
    seen = last_seen(view.data)
    known, at = _FRESH.get(selection, (None, 0))
    if known is not seen:
        at = fresh_at((each.record for each in selection.snapshots), seen)
        _FRESH[selection] = seen, at
    return max(0, int(time.time() - at)) if at else 0


def _facts(selection: Selection, gaps: list[Degraded]) -> _Facts:
    snapshots = selection.snapshots
    reasons = [name for name, bit in LABELS.items() if bit & SKIPPED]
    facts = _Facts(
        skipped=_skipped(selection, EVERY_FILE, reasons, gaps),
        gaps=_grouped((*gap, each.repository) for each in snapshots for gap in _text_gaps(each)),
        symbol_gaps=_grouped(
            (*gap, each.repository) for each in snapshots for gap in symbol_gaps(each)
        ),
        uncommitted=sum(each.uncommitted_files for each in snapshots),
    )
    return facts if gaps else _FACTS.setdefault(selection, facts)


def _skipped(
    selection: Selection,
    filters: Node,
    reasons: list[str],
    gaps: list[Degraded],
    stop: Stop | None = None,
) -> list[Skipped]:
    trees = [And((Flagged(LABELS[reason]), filters)) for reason in reasons]
    counts = searcher(selection).counts(trees, stop, gaps) if trees else []
    return [Skipped(*each) for each in zip(reasons, counts, strict=True) if each[1]]


def _text_gaps(snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    if error := snapshot.record.error:
        yield "update_failed", f"the last update failed, so this may be out of date: {error}"
    if snapshot.problem:
        yield "update_failed", f"searched as last indexed, not as on disk: {snapshot.problem}"


def symbol_gaps(snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    record = snapshot.record
    symbols = record.symbols
    if record.settings.symbols == "none":
        yield "no_symbols", "indexed without symbols; run `waypost index` on it to add them"
        return
    if symbols.parsed != record.version and not symbols.awaited:
        yield "symbols_pending", "symbols are still being built"
    elif record.settings.symbols == "precise" and not symbols.attempted:
        yield "syntactic_only", "links are by name until the indexers have run"
    for problem in symbols.problems if record.settings.symbols == "precise" else ():
        yield "syntactic_only", problem
    if unanalysed := [path for path in symbols.unanalysed if snapshot.find(path)]:
        more = f" and {len(unanalysed) - 1} more" if len(unanalysed) > 1 else ""
        yield "not_analysed", f"too large or too deeply nested to parse: {unanalysed[0]}{more}"


def _grouped(gaps: Iterator[tuple[str, str, str]]) -> list[Degraded]:
    """One entry for each cause, however many repositories it touches."""
    repositories: dict[tuple[str, str], dict[str, None]] = {}
    for reason, message, repository in gaps:
        repositories.setdefault((reason, message), {})[repository] = None
    return [Degraded.of(*cause, list(names)) for cause, names in repositories.items()]
