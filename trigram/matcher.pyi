from collections.abc import Callable

from trigram.dfa import Automaton
from trigram.sieve import Plan

class Program:
    plan: Plan
    needles: tuple[bytes, ...]
    settles: bool
    spans_lines: bool
    def __init__(
        self,
        plan: Plan,
        needles: tuple[bytes, ...],
        make_automaton: Callable[[bool], Automaton],
        *,
        settles: bool,
        measures: bool,
        spans_lines: bool = False,
        is_word: bool = False,
        core: bytes = b"",
    ) -> None: ...
    def matches(self, text: bytes) -> bool: ...
