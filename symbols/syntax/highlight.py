"""Syntax highlighting as plain ranges: tree-sitter where we have a grammar, else Pygments."""

import posixpath
from enum import StrEnum
from functools import cache, lru_cache
from time import thread_time
from typing import TYPE_CHECKING

import numpy as np

from symbols.syntax import grammar_for
from symbols.syntax.grammars import Captures
from symbols.syntax.model import NotAnalysed
from symbols.syntax.spans import Offsets, Ruler, Spans

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# Past these a page is better served at once and plain. Each takes about half a second.
MAX_BYTES = 2 * 2**20
MAX_PYGMENTS_BYTES = 512 * 2**10
# Some of Pygments' regular expressions take time quadratic in the length of a line.
MAX_PYGMENTS_LINE = 5_000
_PYGMENTS_SECONDS = 1.0


class Style(StrEnum):
    """Also the capture names in `highlights/*.scm`. Of two styles for one token, the later wins."""

    VARIABLE = "variable"
    TYPE = "type"
    FUNCTION = "function"
    ATTRIBUTE = "attribute"  # also a decorator or annotation
    TAG = "tag"  # also a key or a heading
    KEYWORD = "keyword"
    CONSTANT = "constant"
    NUMBER = "number"
    STRING = "string"
    ESCAPE = "escape"
    COMMENT = "comment"
    INSERTED = "inserted"
    DELETED = "deleted"


# Line, column, end column and style. A plain tuple, because a page has tens of thousands.
Highlight = tuple[int, int, int, Style]

_STYLES = list(Style)
_PLAIN = -1
_PYGMENTS_STYLES = {
    ("Comment",): Style.COMMENT,
    ("Comment", "Preproc"): Style.KEYWORD,
    ("Generic", "Deleted"): Style.DELETED,
    ("Generic", "Heading"): Style.TAG,
    ("Generic", "Inserted"): Style.INSERTED,
    ("Generic", "Subheading"): Style.TAG,
    ("Keyword",): Style.KEYWORD,
    ("Keyword", "Constant"): Style.CONSTANT,
    ("Keyword", "Type"): Style.TYPE,
    ("Literal", "Number"): Style.NUMBER,
    ("Literal", "String"): Style.STRING,
    ("Literal", "String", "Escape"): Style.ESCAPE,
    ("Name", "Attribute"): Style.ATTRIBUTE,
    ("Name", "Builtin"): Style.FUNCTION,
    ("Name", "Class"): Style.TYPE,
    ("Name", "Constant"): Style.CONSTANT,
    ("Name", "Decorator"): Style.ATTRIBUTE,
    ("Name", "Entity"): Style.ESCAPE,
    ("Name", "Function"): Style.FUNCTION,
    ("Name", "Tag"): Style.TAG,
    ("Name", "Variable"): Style.VARIABLE,
    ("Operator", "Word"): Style.KEYWORD,
}


def highlight(path: str, text: bytes) -> list[Highlight]:
    """Sorted ranges that neither overlap nor cross a line end. Past a limit there are none."""
    if not text or len(text) > MAX_BYTES:
        return []
    text = text if text.endswith(b"\n") else text + b"\n"
    grammar = grammar_for(path)
    try:
        tokens = _parsed(grammar, text) if grammar else _lexed(path, text)
    except NotAnalysed:
        return []
    return _flatten(text, *tokens)


def _parsed(grammar: str, text: bytes) -> tuple[Spans, Offsets]:
    captures = Captures(grammar, text, "highlights")
    # @plain cuts a hole in the range around it, such as an interpolation in a string.
    names = ["plain", *_STYLES]
    counts = [len(captures.by_name.get(name, ())) for name in names]
    return captures.spans(*names), np.repeat(np.arange(_PLAIN, len(_STYLES)), counts)


def _lexed(path: str, text: bytes) -> tuple[Spans, Offsets]:
    sizes, styles = [0], []
    fits = len(text) <= MAX_PYGMENTS_BYTES and max(map(len, text.split(b"\n"))) <= MAX_PYGMENTS_LINE
    if fits and (lexer := _lexer_for(posixpath.basename(path))):
        deadline = thread_time() + _PYGMENTS_SECONDS
        for _, token, value in lexer.get_tokens_unprocessed(text.decode()):
            sizes.append(len(value.encode()))
            styles.append(_style_of(token))
            if len(sizes) % 64 == 0 and thread_time() > deadline:
                break
    edges = np.minimum(np.cumsum(sizes), len(text))
    return Spans(edges[:-1], edges[1:]), np.array(styles, np.int64)


@lru_cache(maxsize=256)
def _lexer_for(name: str) -> "Lexer | None":
    from pygments.lexers import find_lexer_class_for_filename

    lexer = find_lexer_class_for_filename(name)
    return lexer() if lexer else None


@cache
def _style_of(token: tuple[str, ...]) -> int:
    for length in range(len(token), 0, -1):
        if style := _PYGMENTS_STYLES.get(token[:length]):
            return _STYLES.index(style)
    return _PLAIN


def _flatten(text: bytes, spans: Spans, styles: Offsets) -> list[Highlight]:
    """Cuts the text at every edge and line end; each piece takes its innermost style."""
    data = np.frombuffer(text, np.uint8)
    newlines = np.flatnonzero(data == 10)
    is_cut = np.zeros(len(text) + 1, np.bool_)
    for edges in (spans.starts[:-1], spans.ends[:-1], newlines, newlines + 1):
        is_cut[edges] = True
    cuts = np.flatnonzero(is_cut)
    pieces = np.append(styles, _PLAIN)[spans.innermost(cuts)]
    pieces[np.append(data, np.uint8(10))[cuts] == 10] = _PLAIN
    changes = np.diff(pieces, prepend=_PLAIN) != 0
    cuts, pieces = cuts[changes], pieces[changes]

    lines, columns = Ruler(text).locate(cuts)
    styled = np.flatnonzero(pieces != _PLAIN)
    found = lines[styled].tolist(), columns[styled].tolist(), columns[styled + 1].tolist()
    return list(zip(*found, map(_STYLES.__getitem__, pieces[styled].tolist()), strict=True))
