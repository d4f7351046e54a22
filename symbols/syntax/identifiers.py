"""The table of a file's identifiers: one row each, in source order, with what the query saw."""

import re
from collections import defaultdict
from itertools import count

import numpy as np

from symbols.syntax.grammars import Captures
from symbols.syntax.macros import scan_unparsed
from symbols.syntax.model import (
    CALL,
    IMPORT,
    LABEL,
    MACRO,
    MEMBER,
    PATH,
    SUPERTYPE,
    TAG,
    TYPE,
    TYPED_RECEIVER,
)
from symbols.syntax.spans import Mask, Offsets

_FLAGS = {
    "call": CALL,
    "member": MEMBER,
    "path": MEMBER | PATH,
    "label": LABEL,
    "type": TYPE,
    "macro": CALL | MACRO,
    "tag": TAG,
    "key": MEMBER,
}
_SEPARATORS = re.compile(r"\s*(?:[?!&]*\.|::|\??->|\\)\s*")
_TYPE_ARGUMENTS = re.compile(r"<[^<>]*>|\[[^\[\]]*\]|\([^()]*\)")
_DOTTED_NAME = re.compile(r"[\w$@#]+(?:\.[\w$@#]+)*")
# Without a bound, a chain of n members would have receivers of n² bytes in all.
_LONGEST_RECEIVER = 120


def dotted(source: str) -> str:
    """`a::b`, `a->b` or `\\a\\b` as `a.b`."""
    return _SEPARATORS.sub(".", source).strip(". ")


def type_name(source: str) -> str:
    """The dotted name in `a::B<T>`, `B[T]` or `B(x)`; "" if the source is no such thing."""
    source, removed = source[:1000], 1
    while removed:
        source, removed = _TYPE_ARGUMENTS.subn("", source)
    name = dotted(source)
    return name if _DOTTED_NAME.fullmatch(name) else ""


class Identifiers:
    def __init__(self, captures: Captures) -> None:
        self._text = text = captures.text
        self._ids: defaultdict[bytes, int] = defaultdict(count().__next__)
        macros = scan_unparsed(captures)
        type_starts = captures.starts("name.type")
        starts = np.concatenate((captures.starts("name"), type_starts, macros.starts))
        ends = np.concatenate((captures.ends("name"), captures.ends("name.type"), macros.ends))
        # Error recovery invents empty identifiers.
        real = np.flatnonzero(ends > starts)
        if "skip" in captures.by_name:
            real = real[~np.isin(starts[real], captures.starts("skip"))]
        self.starts, first = np.unique(starts[real], return_index=True)
        self.ends = ends[real[first]]
        self.count = len(self.starts)
        self.name = self._intern(self.starts, self.ends)

        # Indexed by byte offset; 0 means that no identifier starts there.
        self._row_after = np.zeros(len(text) + 1, np.int32)
        self._row_after[self.starts] = np.arange(1, self.count + 1)

        self.flags = np.zeros(self.count, np.uint16)
        self.flags[self.rows_at(type_starts)] = TYPE
        self.flags[self.rows_at(macros.starts)] = macros.flags
        for capture, flag in _FLAGS.items():
            if capture in captures.by_name:
                self.flags[self.rows_at(captures.starts(capture))] |= flag
        self.flags[self.rows_at(captures.starts("value"))] &= ~np.uint16(TYPE)
        if "import" in captures.by_name:
            self.flags[captures.spans("import").innermost(self.starts) >= 0] |= IMPORT
        if "unlinked" in captures.by_name:
            self.flags[captures.spans("unlinked").innermost(self.starts) >= 0] |= LABEL
        self._mark_supertypes(captures)

        self.receiver = np.full(self.count, -1)
        self.receiver_row = np.full(self.count, -1)  # where the receiver starts
        if "tokens" in captures.by_name:
            self._read_punctuation(captures.spans("tokens").innermost(self.starts) >= 0)
        self._attach_receivers(
            np.concatenate((captures.starts("receiver"), macros.receiver_starts)),
            np.concatenate((captures.ends("receiver"), macros.receiver_ends)),
        )
        if "key" in captures.by_name:
            self._attach_literals(captures)

    def rows_at(self, offsets: Offsets) -> Offsets:
        rows = self._row_after[offsets].astype(np.int64)
        return rows[rows > 0] - 1

    def mask_at(self, offsets: Offsets) -> Mask:
        mask = np.zeros(self.count, np.bool_)
        mask[self.rows_at(offsets)] = True
        return mask

    def id_of(self, name: str) -> int:
        return self._ids[name.encode()] if name else -1

    def names(self) -> list[str]:
        return [name.decode() for name in self._ids]

    def _intern(self, starts: Offsets, ends: Offsets) -> Offsets:
        text, ids = self._text, self._ids
        pairs = zip(starts.tolist(), ends.tolist(), strict=True)
        return np.array([ids[text[start:end]] for start, end in pairs], np.int64)

    def _mark_supertypes(self, captures: Captures) -> None:
        """Flags the `B` of `a.B<T>`: the last identifier before any bracket."""
        for node in captures.nodes("supertype"):
            head = re.split(rb"[<\[(]", self._text[node.start_byte : node.end_byte], maxsplit=1)[0]
            row = self.starts.searchsorted(node.start_byte + len(head)) - 1
            if row >= 0 and self.starts[row] >= node.start_byte:
                self.flags[row] |= SUPERTYPE

    def _read_punctuation(self, among: Mask) -> None:
        """Gives roles to bare tokens, from the bytes on either side of each."""
        rows = np.flatnonzero(among)
        data = np.frombuffer(self._text + b"  ", np.uint8)
        starts, ends = self.starts[rows], self.ends[rows]
        before, earlier, after = data[starts - 1], data[starts - 2], data[ends]
        is_field = (before == ord(".")) & (earlier != ord("."))
        is_path = (before == ord(":")) & (earlier == ord(":"))
        is_macro = (after == ord("!")) & (data[ends + 1] != ord("="))
        self.flags[rows[is_field]] |= MEMBER
        self.flags[rows[is_path]] |= MEMBER | PATH
        self.flags[rows[after == ord("(")]] |= CALL
        self.flags[rows[is_macro]] |= CALL | MACRO
        touches = (is_field | is_path) & (self.ends[rows - 1] == starts - 1 - is_path)
        previous = rows[touches] - 1
        previous = previous[self.flags[previous] & (MEMBER | PATH) != MEMBER]
        self._attach_receivers(self.starts[previous], self.ends[previous])

    def _attach_receivers(self, starts: Offsets, ends: Offsets) -> None:
        rows = self.starts.searchsorted(ends)
        usable = (rows < self.count) & (ends - starts <= _LONGEST_RECEIVER)
        usable[usable] = self.flags[rows[usable]] & MEMBER != 0
        rows, starts, ends = rows[usable], starts[usable], ends[usable]
        # PHP's identifiers begin after the `$`.
        starts += (self._row_after[starts] == 0) & (
            self._row_after[np.minimum(starts + 1, ends)] > 0
        )
        text = self._text
        sources = [text[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
        ids = {source: self._receiver_id(source) for source in dict.fromkeys(sources)}
        self.receiver[rows] = [ids[source] for source in sources]
        self.receiver_row[rows] = self._row_after[starts] - 1

    def _attach_literals(self, captures: Captures) -> None:
        """The `Run` of `Command{Run: f}` is reached as through a value of that type."""
        types = {node.start_byte: captures.source(node) for node in captures.nodes("literal.type")}
        literals, rows = captures.spans("literal"), self.rows_at(captures.starts("key"))
        starts = literals.starts[literals.innermost(self.starts[rows])].tolist()
        ids = {
            start: self.id_of(type_name(types.get(start, ""))) for start in dict.fromkeys(starts)
        }
        self.receiver[rows] = [ids[start] for start in starts]
        self.flags[rows] |= TYPED_RECEIVER

    def _receiver_id(self, source: bytes) -> int:
        if source in self._ids:
            return self._ids[source]
        name = source.decode()
        if name.startswith("super(") or name.endswith(">"):
            return self.id_of(type_name(name))
        name = dotted(name)
        return self.id_of(name) if _DOTTED_NAME.fullmatch(name) else -1
