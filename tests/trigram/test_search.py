import os
import random
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from trigram import needles
from trigram.errors import CorruptIndex, PatternError, TooSlow
from trigram.pattern import Pattern
from trigram.query import And, Content, Flagged, InPath, Line, Not, Or, Span
from trigram.search import Layer, Scope, Stop, search, stream
from trigram.segment import Segment


def literal(text, case_sensitive=False):
    return Content(Pattern.literal(text, case_sensitive=case_sensitive))


def regex(source):
    return Content(Pattern.regex(source, case_sensitive=True))


def lines(scope, query):
    return [line for hit in search(scope, query, limit=10).hits for line in hit.lines]


@pytest.mark.parametrize(
    ("text", "query", "spans"),
    [
        ("launch(7)", literal("launch("), [(1, 8)]),
        ("see https://a.test/b", literal("https://a.test/b"), [(5, 21)]),
        ("geo::Point p", literal("geo::Point"), [(1, 11)]),
        ("stop", regex("stop$"), [(1, 5)]),
        ("😀 ÉTÉ", literal("été"), [(3, 6)]),
        ("\u212ai\u017f\u017f kiss", literal("KISS"), [(1, 5), (6, 10)]),
        ("a\0b", literal("\0"), [(2, 3)]),
    ],
)
def test_a_line_is_found_with_its_spans(build, text, query, spans):
    scope = build.scope({"a": f"first\n{text}\n"})
    assert lines(scope, query) == [Line(2, text, [Span(*span) for span in spans])]


def test_the_best_lines_hold_the_most_patterns_and_the_rarest(build):
    text = "at\n" * 20 + "but at\n" + "but\n" * 4 + "expected\nat\n"
    scope = build.scope({"a": text})
    query = And(tuple(map(literal, ("at", "but", "expected"))))

    def shown(most):
        found = search(scope, query, limit=1, lines_per_file=most, best_lines=True)
        return [(line.line, line.text, len(line.spans)) for line in found.hits[0].lines]

    assert shown(1) == [(26, "expected", 1)]
    assert shown(3) == [(21, "but at", 2), (22, "but", 1), (26, "expected", 1)]
    assert len(shown(99)) == 27


def test_under_a_brief_stop_a_search_answers_in_full_or_not_at_all(build):
    with build.tuned(block_bytes=1):
        scope = build.scope({f"{n}": f"{n} hay\n" * 10 for n in range(1000)} | {"a": "needle"})
    assert search(scope, literal("needle"), limit=1, stop=Stop(600, brief=True)).exact
    for text, seconds in ("hay", 600), ("needle", 0):
        with pytest.raises(TooSlow):
            search(scope, literal(text), limit=1, stop=Stop(seconds, brief=True))


def test_a_match_across_lines_is_found_wherever_blocks_end(build):
    files = {f"{size}": "x" * size + "red\nblue\n" + "y" * 2000 for size in range(4085, 4100)}
    for query in regex("(?s)red.blue"), And((literal("red"), literal("blue"))):
        found = search(build.scope(files), query, limit=0)
        assert (found.files, found.lines) == (len(files), 2 * len(files))


@pytest.mark.parametrize("kernel", needles.kernels())
def test_a_word_is_found_wherever_a_long_line_is_divided(build, kernel):
    sizes = [*range(8180, 8210), *range(16378, 16390)]
    with build.tuned(kernel=kernel, thorough=True):
        for word in "kiss", "\u212ai\u017f\u017f":
            scope = build.scope({f"{size}": "." * size + word + "." * 40 for size in sizes})
            assert search(scope, literal("kiss"), limit=0).files == len(sizes)


def test_a_huge_line_is_searched_in_full_and_shown_in_short(build):
    scope = build.scope({"bundle.js": "é;" * 10_000_000 + "needle" + "x" * 9999})
    (line,) = lines(scope, literal("needle"))
    assert line.spans == [Span(20_000_001, 20_000_007)]
    assert line.text[20_000_000 - line.offset :].startswith("needle")
    assert line.cut
    assert len(line.text) <= 500
    assert len(lines(scope, literal(";"))[0].spans) == 50


def test_rare_words_are_found_among_many_blocks(build):
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghijklmnop", k=5)) for _ in range(40_000)]
    with build.tuned(block_bytes=1, run_bytes=50_000):
        scope = build.scope({"a": "\n".join(words)})
    for word in words[::1000]:
        for part in word, word[:3], word[-2:]:
            assert search(scope, literal(part), limit=0).lines == sum(part in w for w in words)


def test_an_automaton_that_outgrows_its_memory_stays_right(build):
    chance = random.Random(1)
    rows = ["".join(chance.choices("ab", k=60)) for _ in range(5000)]
    found = search(
        build.scope({"a": "\n".join(rows)}), regex("(?:a|xy*z)(?:[ab]|x+){20}$"), limit=1
    )
    assert found.lines == sum(row[-21] == "a" for row in rows)


def test_content_that_a_filter_or_the_scope_excludes_is_never_read(build):
    files = {"open": "word\n", "secret": "padding\n" * 2000 + "word marker\n" + "padding\n" * 2000}
    data = build.segment_bytes(files.values()).replace(b"marker", b"damage")
    table = build.table([Segment.from_bytes(data)], [[build.row(*file) for file in files.items()]])
    whole, narrow = Scope([Layer(table, 0, 0, 0)]), Scope([Layer(table, 0, 0, 0, hidden=[1])])
    elsewhere = Not(InPath(Pattern.literal("secret", case_sensitive=True)))
    assert search(narrow, literal("word"), limit=9).files == 1
    assert search(whole, And((literal("word"), elsewhere)), limit=9).files == 1
    assert search(whole, And((literal("word"), Flagged(1))), limit=9).files == 0
    with pytest.raises(CorruptIndex):
        search(whole, literal("word"), limit=9)


def test_a_stream_holds_few_lines_at_a_time(build):
    scope = build.scope({"a": "match\n" * 100_000})
    tracemalloc.start()
    try:
        ((hit, found),) = stream(scope, literal("match"))
        assert all(line.line == number for number, line in enumerate(found, 1))
        assert tracemalloc.get_traced_memory()[1] < 500_000
    finally:
        tracemalloc.stop()
    assert hit.line_count == sum(1 for _ in next(stream(scope, literal("match")))[1]) == 100_000


def test_a_stopped_search_says_so_and_claims_nothing_false(build):
    scope = build.scope({"a": "word\n" * 1000})
    for query in literal("word"), Not(literal("word")):
        for count in True, False:
            found = search(scope, query, limit=5, count=count, stop=Stop(0))
            assert (found.finished, found.exact, found.hits) == (False, False, [])
    stop = Stop(None)
    _, found = next(stream(scope, literal("word"), stop=stop))
    next(found)
    stop.set()
    with pytest.raises(TimeoutError):
        list(found)
    with pytest.raises(TimeoutError):
        next(stream(scope, literal("word"), stop=stop))


def test_a_slow_search_of_one_line_neither_blocks_others_nor_ignores_its_stop(build):
    noise = "".join(random.Random(1).choices("ab", k=2_000_000))
    scope, stop = build.scope({"slow": noise, "quick": "word"}), Stop(None)
    endless = Not(regex("(?:a(?:[ab]|x+){900}){1}(?:c|^)"))
    with ThreadPoolExecutor(1) as threads:
        slow = threads.submit(search, scope, endless, limit=5, stop=stop)
        threading.Timer(0.1, stop.set).start()
        assert search(scope, literal("word"), limit=5).files == 1
        assert not slow.result().finished
        assert "slow" not in [hit.path for hit in slow.result().hits]


def test_threads_share_a_scope_and_a_pattern(build):
    with build.tuned(threads=4):
        scope = build.scope({f"{n}": f"item {n}\n" * n for n in range(300)})
        query = regex(r"m \d*7$")
        with ThreadPoolExecutor(8) as threads:
            counts = set(threads.map(lambda _: search(scope, query, limit=3).lines, range(200)))
    assert counts == {sum(range(7, 300, 10))}


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_process_can_search(build):
    with build.tuned(threads=3):
        scope = build.scope({f"{n}": f"item {n}\n" for n in range(300)})
        assert search(scope, literal("item"), limit=0).files == 300
        if not (child := os.fork()):
            os._exit(search(scope, literal("item"), limit=0).files - 299)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1


def test_copies_of_a_text_fold_only_if_they_show_the_same_lines(build):
    scope = build.scope(dict.fromkeys(["a1", "a2", "b"], "red\nblue\n"))
    branches = [And((literal(w), InPath(literal(p).pattern))) for w, p in ("ra", "ub")]
    hits = search(scope, Or(tuple(branches)), limit=9).hits
    assert [(hit.path, hit.lines[0].text, len(hit.copies)) for hit in hits] == [
        ("a1", "red", 1),
        ("b", "blue", 0),
    ]


def test_a_query_too_large_is_refused(build):
    scope, deep = build.scope({"a": "63"}), literal("a")
    assert search(scope, Or(tuple(literal(f"{n:02}") for n in range(64))), limit=1).lines == 1
    for _ in range(5000):
        deep = Not(deep)
    for query in deep, Or((literal("a"),) * 65), And((Flagged(1),) * 2000):
        with pytest.raises(PatternError):
            search(scope, query, limit=1)
