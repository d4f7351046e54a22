"""Compiled literals and regular expressions.

A pattern matches what RE2 matches, with `^` and `$` at every line. As in grep, no class matches
a newline unless the pattern names one or sets `(?s)`.

The commonest pattern, a short ASCII literal, needs no parser or automaton. So those modules are
imported when they are first used.
"""

from functools import lru_cache, partial
from typing import TYPE_CHECKING

from trigram.errors import PatternError
from trigram.matcher import Program
from trigram.needles import LONGEST, ascii_factor

if TYPE_CHECKING:
    from trigram.dfa import Automaton
    from trigram.syntax import Tree

MOST_CHARACTERS = 10_000
# Asking RE2 for a Unicode class takes as long as compiling this many steps.
_CLASS_COST = 3000


class Pattern:
    """Made by `literal` or `regex`. It never changes, and threads may share it.

    `cost` is about the work of compiling it, in steps of its automaton.
    """

    __slots__ = ("case_sensitive", "cost", "is_literal", "program", "source")

    def __init__(self, source: str, is_literal: bool, case_sensitive: bool) -> None:
        if len(source) > MOST_CHARACTERS:
            message = f"the pattern is longer than {MOST_CHARACTERS:,} characters"
            raise PatternError(message, MOST_CHARACTERS)
        try:
            encoded = source.encode()
        except UnicodeEncodeError as error:
            raise PatternError("the pattern is not valid Unicode", error.start) from None
        self.source = source
        self.is_literal = is_literal
        self.case_sensitive = case_sensitive
        if is_literal and source.isascii() and 0 < len(source) <= LONGEST and "\n" not in source:
            factor = ascii_factor(encoded, case_sensitive)
            automaton = partial(_literal_automaton, source, case_sensitive)
            is_word = source.replace("_", "a").isalnum()
            parts = [encoded] if case_sensitive else encoded.lower().replace(b"k", b"s").split(b"s")
            core = ascii_factor(max(parts, key=len), case_sensitive)
            self.program = Program(
                factor,
                (factor,),
                automaton,
                settles=True,
                measures=True,
                is_word=is_word,
                core=core,
            )
            self.cost = len(source)
        else:
            self.program, self.cost = _compile(source, is_literal, case_sensitive)

    @classmethod
    def literal(cls, text: str, *, case_sensitive: bool) -> "Pattern":
        return cls(text, True, case_sensitive)

    @classmethod
    def regex(cls, source: str, *, case_sensitive: bool) -> "Pattern":
        return cls(source, False, case_sensitive)

    def matches(self, text: str) -> bool:
        return self.program.matches(text.encode(errors="replace"))

    @property
    def plan(self) -> str:
        """Which blocks are read, and how they are searched."""
        from trigram.factors import describe

        program = self.program
        needles = " OR ".join(map(describe, program.needles))
        if program.settles:
            scan = f"vector scan for {needles}"
        else:
            scan = "automaton over " + ("whole texts" if program.spans_lines else "lines")
            scan += f" that hold {needles}" if needles else ""
        return f"trigrams of {describe(program.plan)}; {scan}"

    def _identity(self) -> tuple[str, bool, bool]:
        return self.source, self.is_literal, self.case_sensitive

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pattern) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __reduce__(self) -> tuple[type["Pattern"], tuple[str, bool, bool]]:
        return Pattern, self._identity()

    def __repr__(self) -> str:
        kind = "literal" if self.is_literal else "regex"
        return f"Pattern.{kind}({self.source!r}, case_sensitive={self.case_sensitive})"


@lru_cache(maxsize=128)
def _compile(source: str, is_literal: bool, case_sensitive: bool) -> tuple[Program, int]:
    from trigram import factors, syntax

    tree = (syntax.spell if is_literal else syntax.parse)(source, case_sensitive)
    strategy = factors.choose(tree)
    spans_lines = syntax.spans_lines(tree)
    program = Program(
        strategy.plan,
        strategy.needles,
        partial(_automaton, tree),
        settles=strategy.settles and not spans_lines,
        measures=strategy.measures and not spans_lines,
        spans_lines=spans_lines,
    )
    classes = () if is_literal else syntax.UNICODE_CLASS.findall(source)
    return program, syntax.steps(tree) + _CLASS_COST * len(set(classes))


def _automaton(tree: "Tree", backward: bool) -> "Automaton":
    from trigram.nfa import compile_tree

    return compile_tree(tree, backward)


def _literal_automaton(text: str, case_sensitive: bool, backward: bool) -> "Automaton":
    from trigram.syntax import spell

    return _automaton(spell(text, case_sensitive), backward)
