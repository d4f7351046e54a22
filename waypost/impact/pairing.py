"""Pairs the symbols of the base with those of the head, and says what became of each."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from symbols.analysis import parsed_or_empty
from waypost.corpus.files import NO_TEXT, label_names
from waypost.impact.comparison import FileChange
from waypost.impact.entries import VALUES, Entry, entries_of, loose_code
from waypost.impact.lines import Hunk, Lines, Stretches
from waypost.impact.model import ChangeKind
from waypost.impact.python_bindings import Bindings, Name, Unbinding
from waypost.impact.sides import Code, Side

_ALIKE = 0.6
# Shorter code is too often the same by chance to be known again anywhere but in its own place.
_TELLING_WORDS = 8
_MOST_COMPARED = 2_500


@dataclass(frozen=True, eq=False)
class Delta:
    kind: ChangeKind
    old: Entry | None
    new: Entry | None
    owner: Entry | None = None  # at the head, the type that `old` was a member of
    old_owner: Entry | None = None  # at the base, the type that `new` was added to
    unbinding: Unbinding | None = None

    @property
    def entry(self) -> Entry:
        entry = self.new or self.old
        assert entry
        return entry


class Pairing:
    def __init__(self, base: Side, head: Side) -> None:
        self._base, self._head = base, head
        self._deltas: list[Delta] = []
        self._bindings = Bindings()
        self._gone: list[Entry] = []
        self._come: list[Entry] = []
        self._now: dict[Entry | None, Entry] = {}
        self.misread: list[str] = []  # code whose changed symbols may be missing

    def add(self, file: FileChange) -> str:
        """Returns why the file, or some of it, was not analysed."""
        ends = [side.own(path) for side, path in self._ends(file) if path]
        if reason := next(filter(None, map(_unreadable, ends)), ""):
            if any(code.grammar and code.text for code in ends):
                self.misread.append(file.path or file.old_path)
            return reason
        old, new = (entries_of(side, path) for side, path in self._ends(file))
        self._match(old, new, file.lines)
        before, after = self._base.own(file.old_path), self._head.own(file.path)
        if _is_broken(after) and not _is_broken(before):
            self.misread.append(file.path)
            return "it has syntax errors, so some of its symbols may be misread"
        if not (old or new):
            return "it defines no symbols"
        loose = _outside(old, file.lines.removed) or _outside(new, file.lines.added)
        if loose and len(ends) == 2 and loose_code(before, old) != loose_code(after, new):
            return "code outside its definitions changed"
        return ""

    def finish(self) -> list[Delta]:
        """What is left in one place may have moved to another."""
        for group, score in ((_name_and_kind, _has_moved), (_length_and_kind, _is_copy)):
            taken = set(self._now.values())
            gone = [old for old in self._gone if old not in self._now]
            come = [new for top in self._come for new in top.with_members() if new not in taken]
            for old, new in list(_alike(gone, come, group, score)):
                self._pair(old, new, None, renamed=True)
        was: dict[Entry | None, Entry | None] = {new: old for old, new in self._now.items()}
        removed = [
            Delta("removed", old, None, owner=self._now.get(old.parent))
            for old in self._gone
            if old not in self._now and not _is_key_of(old, self._now.get(old.parent))
        ]
        added = [
            Delta("added", None, new, old_owner=was.get(new.parent))
            for new in dict.fromkeys(self._come)
            if new not in was and not _is_key_of(new, was.get(new.parent))
        ]
        return self._deltas + removed + added

    def _ends(self, file: FileChange) -> tuple[tuple[Side, str], ...]:
        return (self._base, file.old_path), (self._head, file.path)

    def _match(self, olds: list[Entry], news: list[Entry], lines: Lines | None) -> None:
        """Among siblings. `lines` is None where they are not two versions of one file."""
        ways: tuple[Callable[[Entry], Hashable], ...] = (
            lambda entry: (entry.key, entry.main.signature),
            lambda entry: entry.key,
        )
        for way in ways:
            waiting = defaultdict(list)
            for new in reversed(news):
                waiting[way(new)].append(new)
            for old in olds:
                if waiting[way(old)]:
                    new = waiting[way(old)].pop()
                    self._pair(old, new, lines, renamed=not old.parent and old.path != new.path)
            olds, news = self._unpaired(olds, news)
        for old, new in _alike(olds, news, _kind, partial(_is_renamed, lines=lines)):
            self._pair(old, new, lines, renamed=True)
        olds, news = self._unpaired(olds, news)
        self._gone += olds
        self._come += news

    def _unpaired(self, olds: list[Entry], news: list[Entry]) -> tuple[list[Entry], list[Entry]]:
        taken = {self._now.get(old) for old in olds}
        return [old for old in olds if old not in self._now], [n for n in news if n not in taken]

    def _pair(self, old: Entry, new: Entry, lines: Lines | None, *, renamed: bool) -> None:
        self._now[old] = new
        kind: ChangeKind | None = "renamed" if renamed else None
        touched = not lines or _touched(old, lines.removed) or _touched(new, lines.added)
        if touched and not renamed:
            kind = "signature" if old.header != new.header else None
            kind = kind or ("body" if old.body != new.body else None)
        # The `if` around a definition, or a `del` after it, is no part of its digests.
        lost = None if _is_field(new) else self._bindings.lost(_name(old), _name(new))
        if kind or lost:
            owner = self._now.get(old.parent)
            self._deltas.append(Delta(kind or "body", old, new, owner, unbinding=lost))
        self._match(old.members, new.members, lines)


def _name(entry: Entry) -> Name:
    return entry.code, entry.parent.main if entry.parent else None, entry.main.name


def _is_field(entry: Entry) -> bool:
    """A record's constructor binds it."""
    return bool(entry.parent and (entry.main.name, False) in entry.parent.fields)


def _unreadable(code: Code) -> str:
    file = code.tree.find(code.path)
    if file and file.row.flags & NO_TEXT:
        return f"it has no text ({', '.join(label_names(file.row.flags & NO_TEXT))})"
    if not code.grammar:
        return "its language has no parser"
    reason = "" if code.parsed else parsed_or_empty(code.grammar, code.text)[1]
    return reason and f"it is {reason}"


def _is_broken(code: Code) -> bool:
    return bool(code.parsed and code.parsed.has_errors)


def _touched(entry: Entry, changed: Stretches) -> bool:
    return any(changed.touch(each.extent[0], each.extent[2]) for each in entry.definitions)


def _outside(entries: list[Entry], changed: Stretches) -> bool:
    extents = (each.extent for entry in entries for each in entry.definitions)
    inside = {line for extent in extents for line in range(extent[0], extent[2] + 1)}
    return not all(inside.issuperset(lines) for lines in changed.ranges)


def _kind(entry: Entry) -> Hashable:
    return "value" if entry.main.kind in VALUES else entry.main.kind


def _name_and_kind(entry: Entry) -> Hashable:
    return entry.main.name.lstrip("_"), _kind(entry)


def _length_and_kind(entry: Entry) -> Hashable:
    return entry.main.extent[2] - entry.main.extent[0], _kind(entry)


def _is_key_of(entry: Entry, value: Entry | None) -> bool:
    """An object's keys are symbols only where it is written plainly, and it may have been cast."""
    return bool(value and value.main.kind in VALUES and entry.main.name.encode() in value.words)


def _likeness(old: Entry, new: Entry) -> float:
    return (old.words & new.words).total() / max(old.words.total(), new.words.total(), 1)


def _is_copy(old: Entry, new: Entry) -> bool:
    return old.words.total() >= _TELLING_WORDS and old.words == new.words


def _is_renamed(old: Entry, new: Entry, lines: Lines | None) -> float:
    hunk = lines.follow(old.main.line) if lines else None
    if isinstance(hunk, Hunk) and new.main.line in hunk.new:
        if old.main.kind not in VALUES:
            return _likeness(old, new)
        # An entry's words leave out its own name, which its value may hold: `a = source.a`.
        names = {old.main.name.encode(), new.main.name.encode()}
        return set((old.words - new.words) + (new.words - old.words)) <= names
    return _is_copy(old, new)


def _has_moved(old: Entry, new: Entry) -> float:
    return _is_copy(old, new) if old.parent or new.parent else _likeness(old, new)


def _alike(
    olds: Sequence[Entry],
    news: Sequence[Entry],
    group: Callable[[Entry], Hashable],
    score: Callable[[Entry, Entry], float],
) -> Iterator[tuple[Entry, Entry]]:
    """The best pairs first, outer ones before their members."""
    groups: dict[Hashable, tuple[list[Entry], list[Entry]]] = defaultdict(lambda: ([], []))
    for side, entries in enumerate((olds, news) if olds and news else ()):
        for entry in entries:
            groups[group(entry)][side].append(entry)
    pairs: list[tuple[Entry, Entry]] = []
    for gone, come in groups.values():
        if len(gone) * len(come) <= _MOST_COMPARED:
            pairs += ((old, new) for old in gone for new in come)
        else:
            pairs += zip(gone, come, strict=False)
    scored = [(share, *pair) for pair in pairs if (share := score(*pair)) >= _ALIKE]
    taken: set[Entry] = set()
    for _, old, new in sorted(scored, key=lambda each: (each[2].parent is not None, -each[0])):
        if old not in taken and new not in taken:
            taken.update(old.with_members(), new.with_members())
            yield old, new
