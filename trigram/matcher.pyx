"""Finds a pattern in text: by its needles where they suffice, else with the automaton.

Needles know only ASCII's `s` and `k`. In `exotic` text, which holds a long s or a Kelvin sign,
the automaton does the work. That is often a whole minified script, so a literal first looks for
its core: its longest stretch without those letters.
"""

from trigram.dfa cimport BOUNDARY, Automaton, Nfa, free_dfa, new_dfa, run
from trigram.machine cimport NEWLINE, ByteSet, has_exotic, line_end, line_start
from trigram.machine cimport is_word as is_word_byte
from trigram.needles cimport AHEAD, find_needle, prepare
from trigram.sieve cimport build_sieve
from trigram.stop cimport OUT_OF_MEMORY, RUNNING, fail, new_watch, raise_failure

# What the vector scan may read past the end of a text.
cdef bytes PADDING = b"\n" * 130
# Anything outside ASCII counts as a letter when a match is judged to be a whole word.
cdef bytes NOT_WORD = sum(
    [<object>1 << byte for byte in bytes(range(128)) if not is_word_byte(byte)]
).to_bytes(sizeof(ByteSet), "little")


cdef class Program:
    """A pattern in the form that the engine runs."""

    def __init__(
        self, plan, tuple needles, make_automaton, *, settles, measures, spans_lines=False,
        is_word=False, bytes core=b"",
    ):
        cdef Compiled* compiled = &self.compiled
        self.plan, self.needles, self.make_automaton = plan, needles, make_automaton
        self.arena, self.automata = Arena(), {}
        compiled.settles, compiled.measures, compiled.spans_lines = settles, measures, spans_lines
        compiled.program = <void*>self
        build_sieve(&compiled.sieve, plan, self.arena)
        if not (measures and needles == (plan,)):  # the plan's edges need not be the match's
            compiled.sieve.edges.count = 0
        prepare(&compiled.needles, needles, <ByteSet*>self.arena.need(sum(map(len, needles))))
        if core:
            prepare(&compiled.core, (core,), <ByteSet*>self.arena.need(len(core)))
        if is_word:
            word = NOT_WORD + needles[0] + NOT_WORD
            prepare(&compiled.word, (word,), <ByteSet*>self.arena.need(len(word)))

    @property
    def settles(self):
        return self.compiled.settles

    @property
    def spans_lines(self):
        return self.compiled.spans_lines

    def matches(self, bytes text not None):
        cdef Watch watch = new_watch(NULL)
        cdef Matcher matcher = new_matcher(&self.compiled)
        cdef bytes padded = text + PADDING
        cdef bint found = matches(&watch, &matcher, padded, <const u8*>padded + len(text))
        release(&matcher)
        raise_failure(&watch)
        return found


cdef const Nfa* nfa_of(void* owner, bint backward) noexcept with gil:
    cdef Program program = <Program>owner
    if backward not in program.automata:
        # Threads may race to here. The first to finish is the one that is kept.
        program.automata.setdefault(backward, program.make_automaton(backward))
    return &(<Automaton>program.automata[backward]).nfa


cdef Matcher new_matcher(const Compiled* compiled) noexcept nogil:
    cdef Matcher matcher
    matcher.compiled, matcher.ahead = compiled, AHEAD
    matcher.automata[0] = matcher.automata[1] = NULL
    return matcher


cdef void release(Matcher* matcher) noexcept nogil:
    free_dfa(matcher.automata[0])
    free_dfa(matcher.automata[1])
    matcher.automata[0] = matcher.automata[1] = NULL


cdef inline bint ready(Watch* watch, Matcher* matcher, bint backward) noexcept nogil:
    cdef const Nfa* nfa
    if not matcher.automata[backward]:
        nfa = nfa_of(matcher.compiled.program, backward)
        matcher.automata[backward] = new_dfa(nfa) if nfa else NULL
        if not matcher.automata[backward]:
            return fail(watch, OUT_OF_MEMORY)
    return watch.state == RUNNING


cdef inline const u8* run_lines(
    Watch* watch, Matcher* matcher, const u8* at, const u8* end
) noexcept nogil:
    if not ready(watch, matcher, False):
        return NULL
    return run(watch, matcher.automata[0], at, end, NEWLINE, -1, True)


cdef const u8* find_line(
    Watch* watch, Matcher* matcher, const u8* at, const u8* end, bint exotic
) noexcept nogil:
    """A place in the first matching line of some whole lines. With `measures`, the match."""
    cdef const Needles* needles = &matcher.compiled.needles
    cdef const Needles* core = &matcher.compiled.core
    cdef const u8* found
    cdef const u8* start
    if exotic and core.count and not find_needle(watch, core, at, end, matcher.ahead):
        return NULL
    if exotic or not needles.count:
        return run_lines(watch, matcher, at, end)
    while True:
        found = find_needle(watch, needles, at, end, matcher.ahead)
        if not found or matcher.compiled.settles:
            return found
        start, at = line_start(at, found), line_end(found, end) + 1
        if run_lines(watch, matcher, start, at):
            return found


cdef bint find_match(
    Watch* watch, Matcher* matcher, Stretch text, const u8* at, bint exotic, Stretch* match
) noexcept nogil:
    """The match that RE2 would find from `at` on, in a text or in a line without its newline."""
    cdef const Needles* needles = &matcher.compiled.needles
    cdef int before = BOUNDARY if at == text.start else <int>at[-1]
    cdef int after
    if matcher.compiled.measures and not exotic:
        match.start = find_needle(watch, needles, at, text.end, AHEAD)
        match.end = match.start + needles.starts[1] if match.start else NULL
        return match.start != NULL
    if not ready(watch, matcher, False):
        return False
    match.end = run(watch, matcher.automata[0], at, text.end, before, BOUNDARY, False)
    if not match.end or not ready(watch, matcher, True):
        return False
    after = BOUNDARY if match.end == text.end else <int>match.end[0]
    match.start = run(watch, matcher.automata[1], match.end, at, after, before, False)
    return match.start != NULL


cdef bint matches(Watch* watch, Matcher* matcher, const u8* start, const u8* end) noexcept nogil:
    """Whether a short text matches. A newline follows it, at `end`."""
    if not matcher.compiled.spans_lines:
        return find_line(watch, matcher, start, end + 1, has_exotic(start, end)) != NULL
    if not ready(watch, matcher, False):
        return False
    return run(watch, matcher.automata[0], start, end, BOUNDARY, BOUNDARY, True) != NULL
