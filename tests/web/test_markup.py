"""Text from a repository stays text, and stays the same text."""

from html.parser import HTMLParser
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from symbols.model import Evidence, Occurrence
from waypost.planner.answers import Span
from waypost.planner.browsing.code import coloured, lines_of
from waypost.planner.browsing.editions import Spot
from waypost.planner.grammar import parse
from waypost.planner.terms import Text, leaves
from web.pages import markdown, markup, urls

README = Spot("shop", "team/fix", "docs/README.md")


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.tags = "", []
        self.feed(str(html))
        self.close()

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


WORDS = st.sampled_from(["def ", "f", "(", '"', "<b>", "&amp;", "#", " ", "é", "📐", "1", "{x}"])
STRETCHES = st.lists(st.tuples(st.integers(1, 30), st.integers(0, 9)), max_size=5).map(sorted)


@given(st.lists(WORDS, max_size=15).map("".join), STRETCHES, STRETCHES)
def test_colours_links_and_matches_never_change_a_line_however_they_overlap(text, named, matched):
    names = [Occurrence(1, at, at + size, 0, Evidence.PRECISE, False) for at, size in named]
    spans = [Span(at, at + size) for at, size in matched]
    [line] = coloured("a.py", [text], [1], names, {1: spans})
    page = Parsed(markup.code(line, '?a="&at='))
    assert page.text == text
    assert {tag for tag, _ in page.tags} <= {"a", "span", "mark"}


def test_an_excerpt_is_coloured_as_it_is_in_its_whole_file():
    method = (
        '    def run(self):\n        """Say:\n\n        if x in y\n        """\n        pass\n\n'
    )
    lines = lines_of(f"class Long:\n{method * 400}".encode())
    whole = coloured("a.py", lines, range(1, len(lines) + 1))
    numbers = [5, 1405, 1407, 2700]
    assert coloured("a.py", lines, numbers) == [whole[number - 1] for number in numbers]


@pytest.mark.parametrize(
    "text",
    [
        "<script>x</script><style>x</style><iframe src=a></iframe><form><input></form>",
        "<svg onload=x><a xlink:href='javascript:x'>y</a></svg><math><mi>x</mi></math>",
        '<p onclick="x" style="color:red" class="top" id="query" data-uses="/x">y</p>',
        '<a href=" JaVa\tScRiPt:x">y</a> <a href="data:text/html,x">z</a> <a href="//[">w</a>',
        '![a](https://a.test/x) <img src="//a.test/x"> <img srcset="https://a.test/x 1x">',
        '<img src="\\\\a.test/x"> <img src="data:image/png;base64,AA"> <img src="/api/status">',
        '<img alt="<script>x</script>" src="https://a.test"> <p title="<img alt=&quot;x&quot;>">',
    ],
)
def test_markdown_keeps_nothing_that_acts_or_loads_from_elsewhere(text):
    for tag, attributes in Parsed(markdown.document(text, README)).tags:
        assert tag in ("p", "a", "img", "span")
        assert attributes.keys() <= {"href", "rel", "src", "alt", "title", "class", "id"}
        assert attributes.get("class") in (None, "", "badge")
        assert attributes.get("id", "md-").startswith("md-")
        assert attributes.get("src", "/r/shop/-/raw/").startswith("/r/shop/-/raw/")
        assert "href" not in attributes


@pytest.mark.parametrize(
    ("written", "address"),
    [
        ("a%20b.md#usage", "/r/shop/-/blob/docs/a%20b.md?rev=team/fix#md-usage"),
        ("../src/a.py#L3", "/r/shop/-/blob/src/a.py?rev=team/fix#L3"),
        ("/../../LICENSE", "/r/shop/-/blob/LICENSE?rev=team/fix"),
        ("#how-to", "#md-how-to"),
        ("https://a.test/b", "https://a.test/b"),
    ],
)
def test_markdown_links_stay_in_the_repository_and_on_its_branch(written, address):
    tags = dict(Parsed(markdown.document(f"# How to\n\n[x]({written})", README)).tags)
    assert (tags["a"]["href"], tags["h2"]["id"]) == (address, "md-how-to")


def test_a_docstring_keeps_its_stars_underscores_and_angle_brackets():
    text = "Calls __init__ with *args, *rest and List<T>."
    assert Parsed(markdown.documentation(text)).text.strip() == text


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (":param int n: How many\n    to take.", "<li><code>n</code>: How many\nto take.</li>"),
        ("Sum.\n@param {number} n - How many", "<li><code>n</code>: How many</li>"),
        (":raises KeyError: If absent.", "<li>Raises KeyError: If absent.</li>"),
        (":meth:`run() <app.App.run>` or :class:`~.App`", "<code>run()</code> or <code>App</code>"),
        ("{@link #put(int,\nT)} or {@code a<b}", "<code>put(int, T)</code> or <code>a&lt;b</code>"),
        ("@returns the sum", "<li>Returns: the sum</li>"),
        (
            ".. versionchanged:: 2.1\n    No `wrap`.",
            "<p>Changed in 2.1.\nNo <code>wrap</code>.</p>",
        ),
    ],
)
def test_the_fields_of_a_docstring_are_set_as_prose(written, shown):
    assert shown in markdown.documentation(written)


@pytest.mark.parametrize("name", ["OR", "not", "repo:x", "/a/", '"quoted"', "operator()", "-x"])
def test_a_name_is_searched_for_as_text(name):
    [query] = parse_qs(urlsplit(urls.search_for(name)).query)["q"]
    [term] = leaves(parse(query).root)
    assert (type(term), term.value, term.regex) == (Text, name, False)
