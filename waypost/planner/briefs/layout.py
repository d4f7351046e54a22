"""What all briefs share: provenance, quoted code and the closing lines."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ranking.budget import Parcel, clip, estimate
from trigram.search import Stop
from waypost.errors import BadRequest
from waypost.planner import wording
from waypost.planner.answers import Coverage, Matched, Returned
from waypost.planner.coverage import report
from waypost.planner.cursors import cursor_at, resumed
from waypost.planner.plan import NO_FILE, Plan
from waypost.planner.snapshot import Snapshot
from waypost.planner.terms import All, Query
from waypost.planner.view import View

__all__ = ["Parcel", "clip", "estimate"]

DEFAULT_BUDGET = 2000
LEAST_BUDGET = 200
MOST_BUDGET = 100_000
# Held back for the line that says how much is shown and how to go on.
TALLY_TOKENS = 48

_WIDEST = 400


@dataclass(frozen=True)
class Asked:
    """How much of an answer is wanted, from where, and until when."""

    budget: int = DEFAULT_BUDGET
    cursor: str | None = None
    stop: Stop | None = None

    def __post_init__(self) -> None:
        if not LEAST_BUDGET <= self.budget <= MOST_BUDGET:
            raise BadRequest(f"budget must be from {LEAST_BUDGET} to {MOST_BUDGET} tokens")


def repo_of(view: View, snapshot: Snapshot) -> str:
    """What to pass as `repo` to get this very snapshot again."""
    return snapshot.repository + ("" if view.is_usual(snapshot) else f"@{snapshot.rev}")


def labels_of(snapshot: Snapshot, path: str) -> list[str]:
    file = snapshot.find(path)
    return snapshot.labels(file.row.flags if file else 0)


def provenance(rev: str, commit: str, seconds: int, facts: Iterable[str | None]) -> str:
    """Such as `[main 4be1c2d, 5m old, syntactic, test]`."""
    units = (("d", 86_400), ("h", 3600), ("m", 60), ("s", 1))
    age = next((f"{seconds // size}{unit}" for unit, size in units if seconds >= size), "0s")
    return f"[{', '.join((f'{rev} {commit[:7]}'.strip(), f'{age} old', *filter(None, facts)))}]"


def provenance_of(view: View, snapshot: Snapshot, path: str, *facts: str | None) -> str:
    age, labels = view.age_of(snapshot.repository), labels_of(snapshot, path)
    return provenance(snapshot.rev, snapshot.commit, age, (*facts, *labels))


def fenced(code: str) -> str:
    """No text in a file can end its own quotation, and so pass for our words."""
    fence = "`" * max((3, *(len(run) + 1 for run in re.findall("`{3,}", code))))
    return f"{fence}\n{code}\n{fence}"


def one_line(text: str, widest: int = _WIDEST) -> str:
    text = " ".join(text.split())
    return text if len(text) <= widest else text[:widest] + "..."


def tally(shown: int, total: int, noun: str, cursor: str | None, offset: int = 0) -> str:
    after = f" after the first {offset}" if offset else ""
    more = f' More: cursor="{cursor}".' if cursor else ""
    if not (more or after) and shown == total:
        return wording.counted(total, noun) + "."
    return f"{shown} of {wording.counted(total, noun)} shown{after}.{more}"


def coverage_of(view: View, snapshot: Snapshot | None = None, *, symbols: bool) -> Coverage:
    """For an answer that is no search: about one snapshot, or else all that the caller sees."""
    plan = everywhere(view)
    if snapshot:
        plan.selection, plan.repositories = view.selection((snapshot,)), [snapshot.repository]
        plan.filters = NO_FILE  # other files that were skipped have no bearing on this one
    plan.uses_symbols = symbols
    return report(view, plan, Matched(0, 0, 0), Returned(0, 0), exact=True)


def everywhere(view: View) -> Plan:
    return Plan(Query("", All(())), view.everything, None)


def listing(
    view: View, opening: str, entries: Sequence[str], noun: str, coverage: Coverage, asked: Asked
) -> str:
    """A page of entries that each take a line."""
    offset, _, gaps = resumed(view, asked.cursor)
    coverage.degraded += gaps
    parcel, last = Parcel(asked.budget), closing(coverage, asked.budget)
    keep = estimate(last) + TALLY_TOKENS
    if opening:
        parcel.add(clip(opening, (parcel.left - keep) // 2))
    widest = parcel.left - keep  # so that no entry is too long to get past
    shown = parcel.add_while_fitting((clip(each, widest) for each in entries[offset:]), keep=keep)
    more = cursor_at(view, offset + shown) if offset + shown < len(entries) else None
    parcel.add(tally(shown, len(entries), noun, more, offset))
    parcel.add(last)
    return str(parcel)


def closing(coverage: Coverage, budget: int) -> str:
    """The coverage line, in at most a quarter of `budget`. Its verdict is never what gets cut."""
    verdict = "complete" if coverage.complete else "INCOMPLETE"
    gaps = [one_line(wording.degraded(gap)) for gap in wording.briefly(coverage.degraded)]
    parts = [verdict, *gaps, wording.searched(coverage)]
    return clip(f"Coverage: {'; '.join(parts)}.", min(budget // 4, 250))
