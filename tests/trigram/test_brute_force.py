"""Indexed search must equal a plain scan with RE2, whichever path it takes."""

import os
from collections import Counter
from functools import cache
from itertools import product
from random import Random

import pytest
import re2
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from trigram import needles
from trigram.errors import PatternError
from trigram.pattern import Pattern
from trigram.query import (
    Among,
    And,
    Content,
    Flagged,
    Hit,
    InLanguage,
    InLayers,
    InPath,
    Line,
    Not,
    Or,
    Span,
    Tally,
)
from trigram.search import Layer, Scope, search, stream

# WAYPOST_EFFORT=50 runs fifty times as many examples, and different ones each time.
EFFORT = int(os.environ.get("WAYPOST_EFFORT", "1"))


def examples(count):
    return settings(
        max_examples=count * EFFORT,
        derandomize=EFFORT == 1,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


LETTERS = [*"aaabbbAB  ks_01.", "K", "\u017f", "\u212a", "é", "É", "р", "Р", "σ", "ς", "😀", "\0"]
PLAIN_ATOMS = r"""
    . \w \d \S ^ $ \b \B \A \z [ab] [a-k0] [éр] \x61 \141 \pL \p{Greek} [[:upper:]] [à-ÿ]
    [^\x00-\x7f] \Qa.\E ab aba abab bab
"""
# Each atom, and what it means in a pattern that names no newline.
ATOMS = {letter: letter for letter in map(re2.escape, LETTERS)} | {
    **{atom: atom for atom in PLAIN_ATOMS.split()},
    r"\s": r"[^\S\n]",
    r"\W": r"[^\w\n]",
    r"\PL": r"[^\pL\n]",
    "[^a]": r"[^a\n]",
    "[^ké]": r"[^ké\n]",
}
REPEATS = ["*", "+", "?", "*?", "+?", "??", "{2}", "{0}", "{1,3}", "{0,2}?", "{2,}", "{1,5}"]
GROUPS = ["(", "(?:", "(?i:", "(?-i:", "(?U:", "(?-m:"]


def combine(template, *parts):
    return tuple(template.format(*(part[side] for part in parts)) for side in (0, 1))


def regexes_over(atoms):
    return st.recursive(
        st.sampled_from(list(atoms.items())),
        lambda inner: st.one_of(
            st.lists(inner, min_size=2, max_size=4).map(lambda p: combine("{}" * len(p), *p)),
            st.builds(lambda a, b: combine("(?:{}|{})", a, b), inner, inner | st.just(("", ""))),
            st.builds(lambda a, r: combine("(?:{}){}", a, (r, r)), inner, st.sampled_from(REPEATS)),
            st.builds(lambda g, a: combine("{}{})", (g, g), a), st.sampled_from(GROUPS), inner),
        ),
        max_leaves=8,
    )


within_lines = st.builds(
    lambda start, body, end: combine("{}{}{}", (start, start), body, (end, end)),
    st.sampled_from(["", "", "", "^"]),
    regexes_over(ATOMS),
    st.sampled_from(["", "", "", "$", r"\b"]),
)
across_lines = st.builds(
    lambda left, middle, right: (left[0] + middle + right[0],) * 2,
    within_lines,
    st.sampled_from(
        [r"\n", r"\n?", r"\n+", r"[\na]", "(?s).", "(?s:.*)", "(?s:.{0,4}?)", r"|\n\n"]
    ),
    within_lines,
)


def strings(alphabet, **sizes):
    return st.lists(st.sampled_from(alphabet), **sizes).map("".join)


texts = strings([*LETTERS, "ab", "aba", "abab", "bab", "\n", "\n", "\n", "a\n"], max_size=50)
literals = strings([*LETTERS, "ab", "ab", "aba", "\n"], max_size=4)
paths = strings([*"aAbk//.", "é", "\u017f", "ab"], min_size=1, max_size=6)
MEANINGS = {}


@st.composite
def patterns(draw):
    case_sensitive = draw(st.booleans())
    if draw(st.integers(0, 2)):
        source, meaning = draw(st.one_of(within_lines, within_lines, across_lines))
        try:
            pattern = Pattern.regex(source, case_sensitive=case_sensitive)
        except PatternError as error:
            assert "too large" in error.message
            return draw(st.nothing())
    else:
        source = draw(literals)
        pattern, meaning = (
            Pattern.literal(source, case_sensitive=case_sensitive),
            re2.escape(source),
        )
    MEANINGS[pattern] = ("(?m)" if case_sensitive else "(?mi)") + meaning
    return pattern


@cache
def oracle(pattern):
    return re2.compile(MEANINGS[pattern].encode())


def find_all(pattern, data):
    at = 0
    while at <= len(data) and (match := oracle(pattern).search(data, at)):
        yield match.span()
        at = match.end() + (match.start() == match.end())


def scan(pattern, text):
    """For each matching line, the byte ranges in it that match."""
    data, found, start = text.encode(), {}, 0
    matches = list(find_all(pattern, data))
    for number, line in enumerate(data.removesuffix(b"\n").split(b"\n") if data else [], 1):
        end = start + len(line)
        for low, high in matches:
            if low <= end and max(low, high - 1) >= start:
                found.setdefault(number, []).append((max(low - start, 0), min(high, end) - start))
        start = end + 1
    return found


def holds_word(pattern, text):
    data = text.encode()
    word = [byte > 127 or chr(byte).isalnum() or byte == ord("_") for byte in b" " + data + b" "]
    return pattern.is_literal and any(
        low < high and not any(word[edge] and word[edge + 1] for edge in (low, high))
        for low, high in find_all(pattern, data)
    )


def judge(node, location, row, text):
    """None if the file fails; else what it earns, as (points, extra lines, ranges by line).

    A pattern whose lines are shown also names itself, before its ranges.
    """
    match node:
        case Content(pattern, shown, bonus):
            found = scan(pattern, text)
            points = bonus * holds_word(pattern, text)
            return [(points, 0, id(node), found) if shown else (points, 0, {})] if found else None
        case InPath(pattern, bonus):
            named = bool(oracle(pattern).search(row.path.rpartition("/")[2].encode()))
            return [(bonus * named, 0, {})] if oracle(pattern).search(row.path.encode()) else None
        case Among(lines):
            return [(0, lines[location], {})] if location in lines else None
        case InLanguage(languages):
            return [] if row.language in languages else None
        case Flagged(bits):
            return [] if row.flags & bits else None
        case InLayers(layers):
            return [] if location[0] in layers else None
        case Not(part):
            return [] if judge(part, location, row, text) is None else None
    parts = [judge(part, location, row, text) for part in node.parts]
    held = [part for part in parts if part is not None]
    enough = len(held) == len(parts) if isinstance(node, And) else held
    return [credit for part in held for credit in part] if enough else None


def render(text, credits):
    lines = []
    for number in sorted({number for *_, found in credits for number in found}):
        line, spans = text.split("\n")[number - 1], []
        for low, high in sorted(span for *_, found in credits for span in found.get(number, ())):
            if low < high:
                column, end = (len(line.encode()[:edge].decode()) + 1 for edge in (low, high))
                if spans and column < spans[-1].end_column:
                    spans[-1].end_column = max(spans[-1].end_column, end)
                else:
                    spans.append(Span(column, end))
        lines.append(Line(number, line, spans))
    return lines


SHOWN_BY = {}  # the patterns behind each file's lines, in the latest scan


def brute_force(layers, query, boosts):
    hits = []
    for index, layer in enumerate(layers):
        for row in layer.table.rows(layer.collection):
            number = layer.table.find(layer.collection, row.path)
            text = layer.table.text(number).decode()
            credits = None if number in layer.hidden else judge(query, (index, number), row, text)
            if credits is not None:
                lines = render(text, credits)
                SHOWN_BY[index, number] = frozenset(c[2] for c in credits if len(c) == 4)
                score = row.score + boosts.get((index, number), 0) + sum(c[0] for c in credits)
                count = len(lines) + sum(c[1] for c in credits)
                hits.append(
                    Hit(index, number, row.path, row.language, row.flags, score, count, lines, [])
                )
    return sorted(hits, key=lambda hit: (-hit.score, layers[hit.layer].place, hit.path))


tunings = st.fixed_dictionaries(
    {
        "block_bytes": st.sampled_from([1, 8, 4096]),
        "run_bytes": st.sampled_from([16, 1 << 22, 1 << 22]),
        "kernel": st.sampled_from(needles.kernels()),
        "threads": st.sampled_from([1, 3]),
        "thorough": st.booleans(),
    }
)


@examples(250)
@given(
    st.lists(texts, min_size=4, max_size=8), st.lists(patterns(), min_size=5, max_size=5), tunings
)
def test_a_pattern_finds_the_lines_and_spans_that_re2_finds(build, contents, sought, tuning):
    with build.tuned(**tuning):
        files = {f"{number}": text for number, text in enumerate(contents)}
        layers = [Layer(build.files(files), 0, 0, 0)]
        for pattern in sought:
            query = Content(pattern, word_bonus=5)
            found = search(Scope(layers), query, limit=99, lines_per_file=99, fold=False)
            assert found.hits == brute_force(layers, query, {}), pattern
            for text in contents:
                assert pattern.matches(text) == bool(oracle(pattern).search(text.encode()))


def queries(locations):
    leaves = st.one_of(
        st.builds(Content, patterns(), st.sampled_from([True, True, False]), st.integers(-1, 3)),
        st.builds(Content, patterns(), st.just(True), st.integers(0, 3)),
        st.builds(InPath, patterns(), st.integers(-1, 3)),
        st.builds(InLanguage, st.frozensets(st.sampled_from(["C", "Go", "Zig"]))),
        st.builds(Flagged, st.sampled_from([1, 2, 0x8001])),
        st.builds(InLayers, st.frozensets(st.integers(0, 4))),
        st.builds(Among, st.dictionaries(locations, st.integers(0, 2))),
    )
    return st.recursive(
        leaves,
        lambda inner: st.one_of(
            st.lists(inner, max_size=3).map(lambda parts: Or(tuple(parts))),
            st.lists(inner, max_size=3).map(lambda parts: And(tuple(parts))),
            st.builds(Not, inner),
        ),
        max_leaves=5,
    )


def draw_layers(draw, build):
    """Tables that share segments, segments that share texts, and layers that share places."""
    contents = draw(st.lists(texts, min_size=2, max_size=6))
    segments = [build.segment(contents[::2]), build.segment(contents[1:])]
    details = st.tuples(
        st.sampled_from(contents),
        st.sampled_from(["C", "Go"]),
        st.sampled_from([0, 1, 2, 0x8000]),
        st.integers(0, 4),
    )
    collection = st.dictionaries(paths, details, max_size=8).map(
        lambda files: [build.row(path, *rest) for path, rest in files.items()]
    )
    full = [build.row(f"a/{index}", text, score=index % 3) for index, text in enumerate(contents)]
    tables = [
        build.table(segments, [full, draw(collection)]),
        build.table(segments[::-1], [draw(collection), draw(collection)]),
    ]
    layers, locations, taken = [], [], set()
    for index in range(draw(st.integers(1, 5))):
        table, number = tables[index % 2], draw(st.integers(0, 1)) if index else 0
        place, hidden = draw(st.integers(0, 2)), []
        for row in table.rows(number):
            locations.append((index, table.find(number, row.path)))
            if (place, row.path) in taken or draw(st.integers(0, 9)) == 9:
                hidden.append(locations[-1][1])
            else:
                taken.add((place, row.path))
        layers.append(Layer(table, number, place, place // 2, hidden))
    return layers, st.sampled_from(locations)


def folded(layers, hits):
    first = {}
    for hit in hits:
        text = layers[hit.layer].table.row(hit.row).key
        key = (text, hit.line_count, SHOWN_BY[hit.layer, hit.row]) if hit.line_count else id(hit)
        if key in first:
            first[key].copies.append((hit.layer, hit.row))
        else:
            first[key] = replace(hit, copies=[])
    return list(first.values())


@examples(250)
@given(st.data(), tunings, st.integers(0, 2), st.integers(0, 4), st.booleans())
def test_a_query_tree_gives_the_page_of_a_plain_scan(build, data, tuning, offset, limit, fold):
    with build.tuned(**tuning):
        layers, locations = draw_layers(data.draw, build)
        query = data.draw(queries(locations))
        boosts = data.draw(st.dictionaries(locations, st.integers(-6, 6), max_size=3))
        scope, everything = Scope(layers), brute_force(layers, query, boosts)

        streamed = stream(scope, query, boosts=boosts)
        assert [replace(hit, lines=list(lines)) for hit, lines in streamed] == everything

        ranked = folded(layers, everything) if fold else everything
        more = len(ranked) > offset + limit
        for count in (True, False):
            seen = everything
            if more and not count:
                seen = seen[: seen.index(replace(ranked[offset + limit], copies=[])) + 1]
            page = (folded(layers, seen) if fold else seen)[offset : offset + limit]
            options = {"count": count, "fold": fold, "boosts": boosts, "tally": True}
            found = search(scope, query, limit=limit, offset=offset, lines_per_file=2, **options)
            assert found.hits == [replace(hit, lines=hit.lines[:2]) for hit in page]
            assert (found.more, found.exact, found.finished) == (more, count or not more, True)
            assert (found.files, found.lines) == (len(seen), sum(hit.line_count for hit in seen))
            assert found.groups == len({layers[hit.layer].group for hit in seen})
            assert found.tally == Tally(
                Counter(layers[hit.layer].place for hit in seen),
                Counter(hit.language for hit in seen),
                Counter(hit.path.partition("/")[0] if "/" in hit.path else "" for hit in seen),
            )


@examples(15)
@given(st.randoms(use_true_random=True), patterns(), tunings)
def test_stopping_early_among_many_files_keeps_the_best_page(build, random, pattern, tuning):
    def word(alphabet, most):
        return "".join(random.choices(alphabet, k=random.randint(1, most)))

    with build.tuned(**tuning | {"run_bytes": 1024}):
        files = {word("abk/.", 9): word([*LETTERS, "\n"], 30) for _ in range(700)}
        rows = [build.row(*file, score=random.randrange(9)) for file in files.items()]
        layers = [Layer(build.table([build.segment(files.values())], [rows]), 0, 0, 0)]
        term = Or((Content(pattern, word_bonus=3), InPath(pattern, name_bonus=2)))
        for query in term, And((Among({(0, 7): 0}), term)):
            expected = brute_force(layers, query, {})[:10]
            for count in (True, False):
                options = {"lines_per_file": 99, "count": count, "fold": False}
                assert search(Scope(layers), query, limit=10, **options).hits == expected


@examples(60)
@given(st.randoms(use_true_random=True), tunings, st.integers(1, 3))
def test_marks_lose_no_literal_and_no_whole_word(build, random, tuning, limit):
    def words(most):
        pieces = [*"abAB_1 .(\né", "ab", "ba", "aba", "s", "\u017f", "sea", "Teas", "k", "\u212a"]
        return "".join(random.choices(pieces, k=random.randint(2, most)))

    with build.tuned(**tuning):
        files = {f"f{number}": words(40) for number in range(200)}
        rows = [build.row(*file, score=random.randrange(3)) for file in files.items()]
        layers = [Layer(build.table([build.segment(files.values())], [rows]), 0, 0, 0)]
        for text in random.sample(list(files.values()), 4):
            start = random.randrange(len(text))
            literal = text[start : start + random.randint(2, 8)]
            pattern = Pattern.literal(literal, case_sensitive=random.random() < 0.5)
            MEANINGS[pattern] = ("(?m)" if pattern.case_sensitive else "(?mi)") + re2.escape(
                literal
            )
            query = Content(pattern, word_bonus=5)
            options = {"lines_per_file": 99, "count": False, "fold": False}
            found = search(Scope(layers), query, limit=limit, **options)
            assert found.hits == brute_force(layers, query, {})[:limit]


def test_marks_hold_in_every_zone_of_a_large_segment(build):
    random = Random(1)
    lines = ["".join(random.choices("aeinoST_ ", k=400)) + "\n" for _ in range(20_000)]
    with build.tuned(block_bytes=256, run_bytes=1 << 19):
        scope = build.scope({f"f{at}": "".join(lines[at : at + 50]) for at in range(0, 20_000, 50)})
    for line in lines[::997]:
        for literal in (line[:5], line[100:107], line[-10:-1]):
            found = search(scope, Content(Pattern.literal(literal, case_sensitive=True)), limit=0)
            assert found.lines == sum(literal in other for other in lines)


@pytest.mark.parametrize("start", range(8170, 8196))
def test_a_gram_of_wide_letters_survives_the_cut_in_a_long_line(build, start):
    scope = build.scope({"f": "-" * start + "\u017f" * 5 + "\u212a" * 5 + "-" * 9000})
    query = Content(Pattern.literal("ssssskkkkk", case_sensitive=False))
    assert search(scope, query, limit=1).lines == 1


LONG_TOKENS = r"\d \W \Q \E \x \pL \p{ \0 \12 \b (?i) (?P<n> (?:"
TOKENS = [*r"ab1,-^$.|*+?(){}[]:\<>", *LONG_TOKENS.split()]


@examples(150)
@given(st.lists(strings([*TOKENS, "[:alpha:]", "{1,2}", "[^"], max_size=7), min_size=10))
def test_the_parser_accepts_what_re2_accepts_and_reads_it_alike(sources):
    options = re2.Options()
    options.log_errors = False
    for source in sources:
        try:
            expected = re2.compile("(?m)" + source, options)
        except re2.error:
            expected = None
        try:
            pattern = Pattern.regex(source, case_sensitive=True)
        except PatternError as error:
            assert expected is None, source
            assert 0 <= error.position <= len(source)
            continue
        for text in ["", "a", "ab", "B1", "a-b", "]", "{1,", "aa{", ":", "é", "\\", source]:
            assert pattern.matches(text) == bool(expected.search(text)), (source, text)


@pytest.mark.parametrize("kernel", needles.kernels())
def test_patterns_past_each_size_that_the_planner_handles_agree_with_re2(build, kernel):
    chance = Random(1)
    words = ["".join(chance.choices("abkSé_1", k=chance.randint(2, 7))) for _ in range(300)]
    rows = [" ".join(chance.choices(words, k=chance.choice([1, 3, 40]))) for _ in range(150)]
    rows += ["x" * size for size in range(126, 133)]
    longest = max(rows, key=len)
    choices = ["|".join(chance.sample(words, size)) for size in (3, 5, 9, 17, 64, 65, 200)]
    sources = [form.format(choice) for choice in choices for form in ("{}", r"(?:{})\b", "({})+ a")]
    sources += [f"({left}) ({right})" for left in choices[:3] for right in choices[2:]]
    sources += [f"{form}{{{size}}}" for size in (127, 128, 129) for form in ("x", "^x", r"[\w é]")]
    sources += [longest[:size] + end for size in range(100, 140, 3) for end in ("", "z")]
    with build.tuned(block_bytes=64, kernel=kernel, thorough=True):
        scope = build.scope({"a": "\n".join(rows)})
        for source, flags in product(sources, ["", "(?i)"]):
            query = Content(Pattern.regex(flags + source, case_sensitive=True))
            found = [line.text for _, lines in stream(scope, query) for line in lines]
            assert found == list(filter(re2.compile(flags + source).search, rows)), source
