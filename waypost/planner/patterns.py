"""Turns the text, path and name in a query into the engine's patterns."""

import re

from symbols.stopping import may_take_long
from trigram.errors import PatternError
from trigram.pattern import Pattern
from waypost.errors import QueryError
from waypost.planner.terms import Filter, Query, Text

_BRACES = r"\{(?!\d+,\d*\})[^{},]*,[^{}]*\}"  # {js,ts}, but not a regex's {1,3}
_GLOB_PART = re.compile(rf"\*\*/|\*\*|\*|\?|\[[!^]?[^\]/\\\[]+\]|{_BRACES}|.", re.DOTALL)
_GLOB_LOOKS = re.compile(rf"[*?]|{_BRACES}")
# Syntax that real paths hold too, as in `app/(shop)/[id]/+page.ts`.
_NAME_LOOKS = re.compile(r"[^\\|^]*[\[({?+][^\\|^]*")
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_ESCAPE = re.compile(r"\\(?:[pPx]\{[^}]*\}|[pP].|x..|.)|\(\?(?:P?<\w+>|[-imsU]+)")
_REGEX_LOOKS = re.compile(r"\.[*+?]|\\[bdsw.(]|\w\||^\^|\$$|\[\w-\w|\{\d+(,\d*)?\}")

# Compiling takes time by the character, but far more for a counted repeat or for Unicode.
_QUICK_CHARACTERS = 80
_COSTLY = re.compile(r"\{|\\[pP]|[^\x00-\x7f]")


def text_pattern(query: Query, term: Text) -> Pattern:
    source = term.value if term.regex else term.value.replace("\r\n", "\n")  # as files are stored
    return compiled(query, term, source, regex=term.regex)


def path_patterns(query: Query, term: Filter) -> list[Pattern]:
    """The filter holds when any of them matches."""
    value = term.value
    if term.regex:
        return [compiled(query, term, value, regex=True)]
    value = value.removeprefix(".") if value.startswith("./") else value
    found = [compiled(query, term, _glob(value), regex=True)] if _GLOB_LOOKS.search(value) else []
    if term.key == "file":
        # `src/*.py` is a valid regex too, and as one it would find nothing.
        try:
            found.append(compiled(query, term, term.value, regex=True))
        except QueryError:
            if not found:
                raise
    if found and not _NAME_LOOKS.fullmatch(value):
        return found
    if value.startswith("/") and value != "/":
        return [*found, compiled(query, term, f"(?:^|/){escaped(value[1:])}", regex=True)]
    return [*found, compiled(query, term, value, regex=False)]


def compiled(query: Query, term: Text | Filter, source: str, *, regex: bool) -> Pattern:
    letters = _ESCAPE.sub("", term.value) if regex and query.case == "auto" else term.value
    sensitive = query.case == "yes" or (query.case == "auto" and letters != letters.lower())
    if len(source) > _QUICK_CHARACTERS or (regex and _COSTLY.search(source)):
        may_take_long()
    try:
        return (Pattern.regex if regex else Pattern.literal)(source, case_sensitive=sensitive)
    except PatternError as error:
        offset = term.offset + (error.position if source == term.value else 0)
        message = f"invalid regex: {error.message}" if regex else error.message
        raise QueryError(message, query.source, offset) from error


def looks_like_regex(term: Text | Filter) -> bool:
    if term.regex or not _REGEX_LOOKS.search(term.value):
        return False
    may_take_long()
    try:
        Pattern.regex(term.value, case_sensitive=True)
    except PatternError:
        return False
    return True


def _glob(value: str) -> str:
    """Matches whole parts of a path: from the top if it starts with "/", else from any folder."""
    start = "^" if value.startswith("/") else "(?:^|/)"
    return start + _wildcards(value.strip("/")) + "(?:/|$)"


def _wildcards(glob: str) -> str:
    parts = []
    for part in _GLOB_PART.findall(glob):
        if part in _WILDCARDS or len(part) == 1:
            parts.append(_WILDCARDS.get(part) or escaped(part))
        elif part.startswith("{"):
            parts.append(f"(?:{'|'.join(map(_wildcards, part[1:-1].split(',')))})")
        else:  # a class, or a folder such as `[id]`
            members = re.sub(r"^\[!", "[^", part)
            parts.append(f"(?:{members}|{escaped(part)})")
    return "".join(parts)


def escaped(text: str) -> str:
    """As a regex. Unlike `re.escape`, it leaves spaces and dashes readable."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)
