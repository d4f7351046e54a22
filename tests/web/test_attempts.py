"""A question tried in haste gives the usual answer or none, and never waits."""

import asyncio

import pytest

from waypost.corpus.data import DataFolder
from waypost.planner.search import Page, search
from waypost.service import Service
from web import attempts


@pytest.fixture
def checkout(sources, waypost, monkeypatch):
    monkeypatch.setattr(attempts, "_LONGEST_SECONDS", 600)  # so that load decides nothing
    made = sources.repository("pay", {"pay.py": "def retry():\n    pass\n"})
    waypost.index(made, symbols="syntax")
    return made


@pytest.fixture
def service(checkout, waypost):
    with (running := Service(DataFolder(waypost.data))).running():
        yield running


async def attempt(maker, service, query, page=None):
    def ask(stop):
        return service.ask(lambda view: search(view, query, page or Page(), stop))

    answer = await maker.make(ask)
    return answer and answer.results


def in_haste(*arguments):
    return asyncio.run(attempt(attempts.Attempts(), *arguments))


def at_leisure(service, query):
    return service.ask(lambda view: search(view, query, Page())).results


def settle(service, eventually, query="retry"):
    eventually(lambda: at_leisure(service, query) == in_haste(service, query))


def test_an_index_that_is_not_loaded_is_left_to_a_thread(service, eventually):
    assert in_haste(service, "retry") is None
    settle(service, eventually)


@pytest.mark.parametrize(
    "query",
    [
        "definition:retry",
        "references:retry",
        "retry",
        "/re.ry/ path:*.py",
        "nothing",
        "pass OR def",
    ],
)
def test_a_quick_question_gets_its_usual_answer(service, eventually, query):
    settle(service, eventually, query)


def test_questions_that_come_together_get_their_own_answers(service, eventually):
    queries = ["retry", "/p.ss/", "nothing", "def"] * 50
    settle(service, eventually)

    async def together(maker):
        tasks = [asyncio.create_task(attempt(maker, service, query)) for query in queries * 2]
        await asyncio.sleep(0)
        for task in tasks[len(queries) :]:  # each has paused, and may be with a helper
            task.cancel()
        return await asyncio.gather(*tasks[: len(queries)])

    maker, expected = attempts.Attempts(), [at_leisure(service, query) for query in queries]
    assert asyncio.run(together(maker)) == asyncio.run(together(maker)) == expected


def test_an_attempt_out_of_time_gives_no_part_of_an_answer(service, eventually, monkeypatch):
    queries = "retry", "references:retry", "retry lang:python"
    for query in queries:
        settle(service, eventually, query)
    monkeypatch.setattr(attempts, "_LONGEST_SECONDS", 0)
    assert [in_haste(service, query) for query in queries] == [None] * 3


def test_what_may_take_long_is_left_to_a_thread(service, eventually):
    settle(service, eventually)
    for query in "repo:pay retry", "callers:retry", "/r{999}/", r"/\pL/", "/[ā-ῼ]/", "x" * 999:
        assert in_haste(service, query) is None
    assert in_haste(service, "retry", Page(limit=10_000)) is None


def test_a_lookup_that_must_open_parse_or_read_much_is_left_to_a_thread(
    service, sources, waypost, eventually
):
    text = "def few(x): return x\ndef many(): ...\nfew(1)\n" + "many()\n" * 600
    text += "def wide(): ...\n" + "wide();" * 600
    waypost.index(sources.folder("shop", {"cart.py": text}), symbols="syntax")
    settle(service, eventually)
    assert in_haste(service, "references:few") is None
    settle(service, eventually, "references:few")
    assert in_haste(service, "references:shop:cart.py:1:9") is None
    assert at_leisure(service, "references:many")
    assert in_haste(service, "references:many") is None
    assert at_leisure(service, "references:wide")
    assert in_haste(service, "references:wide") is None


def test_haste_never_answers_from_before_an_edit_or_a_publication(
    service, checkout, sources, waypost, eventually
):
    settle(service, eventually)
    eventually(lambda: service._watcher.watched)
    checkout.write({"pay.py": "edited\n"})
    assert in_haste(service, "edited") is None
    assert at_leisure(service, "edited")
    settle(service, eventually, "edited")
    waypost.index(sources.folder("shop", {"cart.py": "published\n"}))
    assert in_haste(service, "published") is None
    assert at_leisure(service, "published")
