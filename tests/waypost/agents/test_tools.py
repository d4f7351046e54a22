import json
import re
import subprocess
import sys
from copy import copy
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ranking.budget import estimate
from waypost.corpus.data import DataFolder
from waypost.errors import WaypostError
from waypost.mcp import tools
from waypost.planner.briefs.places import located
from waypost.planner.reader import Reader

CALLS = [
    ("find", {"question": "handle webhook"}),
    ("find", {"question": "reconcile entries"}),
    ("find", {"question": "kubernetes autoscaler quota area"}),
    *(("search", {"query": query}) for query in ("e", "entries", "needle", "type:file a", "zzz")),
    ("search", {"query": "rev:nowhere a"}),
    *(("symbol", {"target": name}) for name in ("area", "reconcile", "nothing")),
    *(("symbol", {"target": "area", "want": want}) for want in ("references", "implementations")),
    ("symbol", {"target": "plan", "want": "callees"}),
    ("hover", {"target": "area"}),
    *(("read", {"repo": "billing", "path": path}) for path in ("pay/ledger.py", "wide.txt")),
    *(("outline", {"repo": "billing", "path": path}) for path in ("pay/handlers.py", "")),
    ("repos", {}),
]


def pages(tool, name, **arguments):
    cursor = ""
    for _ in range(200):
        yield (text := tool(name, cursor=cursor, **arguments))
        if not (more := re.search(r'More: cursor="(.+)"', text)):
            return
        cursor = more[1]
    raise AssertionError("the pages never end")


@settings(max_examples=200)
@given(st.sampled_from(CALLS), st.integers(200, 330) | st.integers(200, 3000))
def test_every_answer_stays_within_its_budget_and_ends_with_coverage(tool, call, budget):
    text = tool(call[0], budget=budget, **call[1])
    assert estimate(text) <= budget
    assert text.split("\n")[-1].startswith("Coverage: ")


@settings(max_examples=30)
@given(st.lists(st.sampled_from(CALLS), min_size=1, max_size=4), st.integers(850, 2500))
def test_a_batch_answers_every_call_under_one_budget(tool, calls, budget):
    text = tool("batch", calls=[{"tool": name, **rest} for name, rest in calls], budget=budget)
    assert estimate(text) <= budget
    assert len(re.findall("^Coverage: ", text, re.MULTILINE)) == len(calls)


def test_one_bad_call_does_not_spoil_a_batch(tool):
    text = tool("batch", calls=[{"tool": "batch"}, {"tool": "hover", "target": "pause"}])
    assert "# 1\nError:" in text and "Sleep for longer" in text


@pytest.mark.parametrize(
    ("name", "arguments", "advice"),
    [
        ("search", {"querry": "a"}, "did you mean 'query'? Call search(query, "),
        ("find", {}, "missing required field `question`"),
        ("symbol", {"target": "a", "want": "uses"}, "want?=callees|callers|definition"),
        ("symbol", {"target": "billing:pay/cards.py:5"}, "REPO:PATH:LINE:NAME"),
        ("hover", {"target": "billing:pay/cards.py:4:charge"}, "which is: class Card:"),
        ("hover", {"target": "pay/cards.py:5"}, "REPO:PATH:LINE:NAME"),
        ("read", {"path": "pyproject.toml"}, "name one, such as: garden, shapes"),
        ("read", {"path": "cards.py"}, "from the repository's root"),
        ("grep", {}, "use one of find, search"),
        ("repos", {"budget": 5}, "from 200 to"),
        ("repos", {"cursor": "2"}, "leave it out"),
        ("read", {"repo": "bill", "path": "a"}, "such as: billing"),
        ("read", {"repo": "billing", "path": "backoff.py"}, "try pay/backoff.py"),
        ("read", {"repo": "billing", "path": "pay/cards.py", "start": 50}, "lines 1 to 9"),
        ("read", {"repo": "billing", "path": "logo.bin"}, "(binary)"),
        ("search", {"query": "/(/"}, "invalid regex"),
        ("batch", {"calls": [{"tool": "repos"}] * 3, "budget": 300}, "need a budget of"),
    ],
)
def test_an_error_says_how_to_correct_the_call(tool, name, arguments, advice):
    with pytest.raises(WaypostError) as caught:
        tool(name, **arguments)
    assert advice in tools.failure(caught.value)


@pytest.mark.parametrize("target", ["to_inches", "garden:garden/beds.py:31:to_inches"])
def test_hover_works_by_name_and_by_position(tool, target):
    text = tool("hover", target=target)
    assert re.match(r"shapes:src/shapes/units.py:14 function \S+to_inches, \d uses \[main ", text)
    assert "def to_inches(centimetres: float)" in text and "Convert a length" in text
    assert re.search("precise|repaired", text)


def test_a_file_may_be_named_as_other_tools_print_it(tool, view):
    absolute = f"{view.repository('billing').location}/pay/cards.py"
    for path in ("pay/cards.py", "./pay/cards.py", absolute):
        assert tool("read", path=path).startswith("billing:pay/cards.py:1-9 ")
        assert "Try a failed request" in tool("hover", target=f"{path}:6:retry_with_backoff")
    assert "\ncards.py\n" in tool("outline", path="pay/")


def test_an_absolute_path_does_not_tell_a_reader_where_the_server_keeps_a_repository(view):
    stranger = copy(view)
    stranger.access = SimpleNamespace(source=lambda record: "")
    with pytest.raises(WaypostError, match="no repository has"):
        located(stranger, "", f"{view.repository('billing').location}/pay/cards.py")


def test_an_unknown_name_is_answered_with_those_like_it(tool):
    assert "Did you mean pay.backoff.retry_with_backoff?" in tool("hover", target="retry_backoff")
    assert "No known symbol is at that place" in tool("symbol", target="pay/backoff.py:6:sleep")


def test_scope_chooses_among_definitions(tool):
    text = tool("symbol", target="area", scope="repo:garden")
    assert "garden:garden/beds.py" in text and "shapes:" not in text
    assert "within scope" in tool("symbol", target="area", scope="repo:billing")


def test_a_class_too_long_for_the_budget_shows_its_methods(sources, waypost):
    methods = (f"    def step_{n}(self):\n" + "        self.work(1)\n" * 60 for n in range(8))
    mill = sources.repository("mill", {"a.py": "class Mill:\n" + "\n".join(methods)})
    waypost.index(mill, symbols="syntax")
    view = Reader(DataFolder(waypost.data)).ask(lambda view: view)
    assert tools.Symbol(target="Mill", budget=600).answer(view).count("def step_") == 8


def test_symbol_follows_links_across_repositories(tool):
    def asked(target, want, **more):
        return tool("symbol", target=target, want=want, **more)

    assert "return centimetres / INCH" in asked("to_inches", "definition")
    assert "garden:garden/beds.py" in asked("Shape", "implementations")
    assert "[in garden.beds.sign]" in asked("total_area", "callers").replace("precise, ", "")
    assert "shapes:src/shapes/units.py:14-16 to_inches" in asked("sign", "callees")
    assert "Several symbols" in asked("scale", "references")
    assert "shapes:src" not in asked("to_inches", "references", scope="repo:garden")


def test_paging_a_search_reaches_every_file_and_every_line_of_one_file(tool):
    text = "\n".join(pages(tool, "search", query="total_ path:ledger", budget=500))
    assert re.findall(r"^(\d+): ", text, re.MULTILINE) == [str(n) for n in range(2, 202)]
    text = "\n".join(pages(tool, "search", query="def lang:python", budget=300))
    files = re.findall(r"^(\w+:\S+) \[", text, re.MULTILINE)
    assert len(files) == len(set(files)) and f"in {len(files)} files" in text


def test_paging_through_references_reaches_every_line_once(tool):
    def lines(budget):
        text = "\n".join(pages(tool, "symbol", target="area", want="references", budget=budget))
        return re.findall(r"^\d+(?= \[|: )", text, re.MULTILINE)

    assert lines(200) == lines(5000) != []


def test_reading_on_gives_the_whole_file(tool, view):
    lines, start = [], 1
    while start:
        text = tool("read", repo="billing", path="pay/ledger.py", start=start, budget=900)
        lines.append(text.split("```\n")[1])
        start = (more := re.search(r"More: start=(\d+)", text)) and int(more[1])
    assert "".join(lines).encode() == view.snapshot("billing").text("pay/ledger.py")


def test_a_file_cannot_end_its_own_quotation(tool):
    assert "\n````\nRetry" in tool("read", repo="billing", path="README.md")


def test_outlines_list_definitions_and_folders(tool):
    assert "\n 5-6 def charge(self, cents)" in tool("outline", repo="billing", path="pay/cards.py")
    assert "\npay/\n" in tool("outline", repo="billing")
    text = "".join(pages(tool, "outline", repo="billing", path="pay/handlers.py", budget=300))
    assert text.count("def handle_webhook") == 30


def test_the_schemas_are_small():
    listed = [(name, tools.description(name), tools.schema(name)) for name in tools.TOOLS]
    assert all("budget" in schema["properties"] for _, _, schema in listed)
    assert len(json.dumps(listed, separators=(",", ":"))) < 4000


def test_starting_the_server_does_not_import_the_sdk():
    code = "import sys, web.app; web.app.create_app(); print({'mcp', 'pygls'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("target", "symbol"),
    [("lib/purse.rb:6:empty?", "Purse.empty?"), ("drain!", "Purse.drain!"), ("abort!", "abort")],
)
def test_a_name_may_be_written_as_its_language_writes_it(tool, target, symbol):
    assert f"{symbol}, " in tool("hover", target=target)


def test_hover_counts_the_uses_that_are_only_possible(tool):
    assert "Drawer.put, 0 uses and 1 possible" in tool("hover", target="Drawer.put")


def test_overloads_are_told_apart_by_their_signatures(tool):
    assert "Drawer.java:3 void put(String s)" in tool("hover", target="Drawer.put")


def test_a_search_for_a_message_that_matches_nothing_points_to_find(tool):
    assert "use find" in tool("search", query="unknown currency EUR for account 12")
    assert "use find" not in tool("search", query="zymurgy")
