"""A cluster gives the answers of one machine, and says so when it cannot."""

import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from itertools import cycle, product
from threading import Event

import msgspec
import pytest
from starlette.testclient import TestClient

from bench.cluster_rig import front
from trigram.extents import FOOTER_BYTES, outline_extents
from waypost.access import tokens
from waypost.cluster import roster
from waypost.corpus.data import DataFolder
from waypost.indexing.publish import locked
from waypost.planner.checkouts import CheckoutsNow
from waypost.planner.reader import Reader
from waypost.planner.search import Matches, Page, Stop, search
from waypost.service import Service
from web.app import create_app

QUERIES = [
    *("word", "helper", "/wor[dk]s? \\d/", "Permission", "word shared", "absent", "path:helper"),
    *("word -is:test lang:python", "word type:file", "word type:repo", "word rev:*", "is:binary"),
    *("word repo:s1", "(repo:s1 other) OR (repo:s4 word)", "other OR (path:word1 word)", "-word"),
    "(path:word0 other) OR (path:word1 word)",  # copies that show different lines do not fold
    *("references:Shape", "definition:helper", "callers:helper return", "sym:area", "refs:area"),
]
PAGES = [Page(facets=True), Page(1, 2), Page(3, 1, count=False), Page(0), Page(2, 0)]
_MOMENTS = re.compile(rb'(?<=_seconds":)\d+|\d+ (?:second|minute)s?')


def timeless(answer):
    return msgspec.json.decode(_MOMENTS.sub(b"0", msgspec.json.encode(answer)))


def view_of(data):
    return Reader(data).ask(lambda view: view, overlays=CheckoutsNow(data))


def streamed(view, query):
    matches = Matches(view, query)
    return timeless([[(result, list(lines)) for result, lines in matches], matches.ending()])


def pages_are_the_same(alone, spread):
    for query, page in product(QUERIES, PAGES):
        for _ in range(3):
            expected = search(alone, query, page)
            assert timeless(search(spread, query, page)) == timeless(expected), (query, page)
            if not expected.next:
                break
            page = msgspec.structs.replace(page, cursor=expected.next)


def test_searches_give_the_answers_of_one_machine(world):
    alone, spread = view_of(world.alone), view_of(world.front)
    assert all(world.front.cluster.link.roster().holdings.values())
    everywhere = search(spread, "Permission", Page())
    assert [each.copies for each in everywhere.results] == [6]
    assert everywhere.coverage.uncommitted_files == 3
    pages_are_the_same(alone, spread)
    for query in QUERIES:
        assert streamed(spread, query) == streamed(alone, query), query
    unread = [result.path for result, _ in Matches(spread, "word")]
    assert unread == [result.path for result, _ in Matches(alone, "word")]
    late = search(spread, "word", Page(), Stop(0)).coverage
    assert not late.complete and not late.exact
    assert not list(world.front.root.glob("families/*/*.segment"))


class _Still(Service):
    def running(self):
        return nullcontext()


ROUTES = [
    *("/api/search?q=word&facets=true", "/api/search?q=Permission", "/api/export?q=word"),
    *("/api/export?q=word&format=json", "/api/refs?target=Shape", "/api/impls?target=Shape"),
    *("/api/def?target=garden:garden/beds.py:8:16", "/api/hover?target=Shape", "/api/status"),
    *("/api/find?q=where+is+the+total+area+of+shapes+worked+out", "/api/find?q=shared+helper"),
    "/api/impact?repo=shapes&range=main...RENAME",
    *("/search?q=helper", "/search?q=refs:Shape", "/complete?q=sym:he", "/repositories"),
    *("/r/garden", "/r/garden/-/tree/garden", "/r/s1/-/raw/LICENSE", "/r/s4/-/blob/LICENSE"),
    *(f"/r/garden/-/{page}/garden/beds.py" for page in ("blob", "blame", "history")),
]


def test_the_api_and_the_pages_are_those_of_one_machine_for_each_caller(world):
    with ExitStack() as stack:
        sides = []
        for data in (world.alone, world.front):
            terms = [
                tokens.Terms("al", None, ("read",), each) for each in (("*",), ("garden", "s1"))
            ]
            keys = [tokens.create_token(data, each) for each in terms]
            app = create_app(_Still(data))
            sides.append((stack.enter_context(TestClient(app, "http://localhost")), keys))
        rename = world.sources["shapes"].git("rev-parse", "rename")
        for route, caller in product((each.replace("RENAME", rename) for each in ROUTES), (0, 1)):
            alone, spread = (
                client.get(route, headers={"Authorization": f"Bearer {keys[caller]}"})
                for client, keys in sides
            )
            assert alone.status_code == 200 or caller, (route, alone.text)
            assert spread.status_code == alone.status_code, (route, spread.text)
            assert _MOMENTS.sub(b"0", spread.content) == _MOMENTS.sub(b"0", alone.content), route


def test_the_commands_index_search_and_remove_on_a_cluster(world, waypost, sources, small_families):
    cluster = "--scheduler", world.rig.address, "--storage", world.storage
    before = set(world.storage.glob("families/*/*"))
    made = sources.repository("newcomer", {"a.txt": "first zebra\n"})
    with small_families(1):
        waypost.index(made, *cluster)
    assert waypost.hits("search", "zebra") == ["newcomer:a.txt:1"]
    made.commit({"a.txt": None, "b.txt": "\nsecond zebra\n"})
    waypost.index(made)
    assert waypost.hits("search", "zebra") == ["newcomer:b.txt:2"]
    assert waypost("remove", "newcomer").status == 0
    assert waypost.search("zebra")["coverage"]["complete"]
    assert waypost.hits("search", "zebra") == []
    assert set(world.storage.glob("families/*/*")) == before


@pytest.mark.parametrize("removed", [["secret"], ["secret", "plain"]])
def test_no_front_keeps_the_text_of_a_removed_repository(
    world, waypost, sources, small_families, removed
):
    def holds_it(root):
        return any(b"hunter2" in path.read_bytes() for path in root.glob("*/*/*") if path.is_file())

    cluster = "--scheduler", world.rig.address, "--storage", world.storage
    secret = sources.repository("plain", {"a.txt": "one\n"})
    (secret := sources.clone(secret, "secret")).commit({"key.txt": "hunter2\n"})
    with small_families(1):
        waypost.index(sources.root / "plain", secret, *cluster)
    here, there = Reader(DataFolder(waypost.data)), Reader(world.front)
    try:
        for reader in (here, there):
            reader.data.catalogue()
            assert reader.ask(lambda view: view.snapshot("secret").text("key.txt")) == b"hunter2\n"
            assert holds_it(reader.data.root)
        for name in removed:
            assert waypost("remove", name).status == 0
        assert not holds_it(waypost.data)
        world.front.catalogue()
        there.ask(lambda view: None)  # as a server does at each publication
        assert not holds_it(world.front.root)
    finally:
        waypost("remove", "plain")
        here.data.cluster.link.close()


def test_a_front_reads_a_large_segment_without_copying_its_marks(
    world, waypost, sources, small_families
):
    cluster = "--scheduler", world.rig.address, "--storage", world.storage
    before = set(world.storage.glob("families/*/*.segment"))
    files = {f"{n}.txt": "".join(f"zebra {n} {m}\n" for m in range(9000)) for n in range(20)}
    with small_families(1):
        waypost.index(sources.folder("large", files), *cluster)
    try:
        assert waypost.hits("search", '"zebra 19 8999"') == ["large:19.txt:9000"]
        [segment] = set(world.storage.glob("families/*/*.segment")) - before
        [outline] = waypost.data.glob(f"outlines/*/{segment.name}")
        extents = outline_extents(segment.read_bytes()[-FOOTER_BYTES:], segment.stat().st_size)
        marks = outline.read_bytes()[extents[0].stop : extents[1].start]
        assert marks and not any(marks)
    finally:
        waypost("remove", "large")


def test_a_rebuild_repairs_a_manifest_in_storage(world, waypost, sources, small_families):
    cluster = "--scheduler", world.rig.address, "--storage", world.storage
    before = set(world.storage.glob("families/*/*.manifest"))
    with small_families(1):
        waypost.index(sources.repository("hurt", {"a.txt": "zebra\n"}), *cluster)
    for path in set(world.storage.glob("families/*/*.manifest")) - before:
        path.write_text("{")
    waypost.index("hurt", "--rebuild")
    assert waypost.hits("search", "zebra") == ["hurt:a.txt:1"]
    assert waypost("remove", "hurt").status == 0


class Only:
    """A caller's permissions."""

    gaps = ()

    def __init__(self, names):
        self.names = set(names)

    def allows(self, repository):
        return repository.name in self.names

    def shown(self, repository):
        return repository


def missing(coverage):
    gaps = [each for each in coverage.degraded if each.reason == "missing_shard"]
    assert coverage.exact == (not gaps) and not (gaps and coverage.complete)
    return {name for gap in gaps for name in gap.repos}


def worker_at(world, address):
    pid = world.front.cluster.link.client.run(os.getpid, workers=[address])[address]
    return next(each for each in world.rig.workers if each.pid == pid)


def test_a_worker_killed_under_load_makes_no_answer_wrong(world, eventually):
    alone, spread = Reader(world.alone), Reader(world.front)
    visible = set(world.sources) - {"s0", "s5", "garden"}
    queries = ["word", "Permission", "/wor[dk]s? \\d/", "path:helper"]
    answers, ending, caller = [], Event(), Only(visible)

    def ask(query):
        return spread.ask(lambda view: search(view, query, Page(5, 2)), caller)

    def load(first):
        for query in cycle(queries[first:] + queries[:first]):
            answers.append((query, ask(query)))
            if ending.wait(0.02):
                return

    world.rig.settle(world.front)
    with ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(load, first) for first in range(4)]
        try:
            eventually(lambda: len(answers) > 20)
            # The stream reaches the lost worker's long file after that worker has gone.
            stream = Matches(spread.ask(lambda view: view), "path:long word")
            lines = next(hits := iter(stream))[1]
            homes = world.front.catalogue().homes()
            routes = world.front.cluster.link.roster().routes(world.front.catalogue())
            victim = worker_at(world, routes[homes["fork"]])
            victim.send_signal(signal.SIGSTOP)  # so that requests are surely under way
            ending.wait(0.3)
            world.rig.kill(victim)
            assert 0 < len(list(lines)) < 2500 and not list(hits)
            assert "fork" in missing(stream.ending().coverage)
            eventually(lambda: any(missing(answer.coverage) for _, answer in answers))
            eventually(lambda: ask("word").coverage.complete)
            # A new worker takes its share while the load goes on.
            moving = len(answers) + len(clients)
            world.rig.start_worker()
            world.rig.settle(world.front)
        finally:
            ending.set()
    for client in clients:
        client.result()

    lost = {name for name in visible if routes[homes[name]] == routes[homes["fork"]]}
    truths = {}
    for query, answer in answers:
        absent = frozenset(missing(answer.coverage))
        assert absent <= lost
        if (query, absent) not in truths:
            view = alone.ask(lambda view: view, Only(visible - absent))
            truths[query, absent] = search(view, query, Page(5, 2))
        truth = truths[query, absent]
        assert answer.coverage.matched == truth.coverage.matched
        assert _unlabelled(answer) == _unlabelled(truth)
    assert all(answer.coverage.complete for _, answer in answers[moving:])


def _unlabelled(answer):
    """Whether a repository is a fork depends on which others are visible."""
    return [msgspec.structs.replace(each, labels=[]) for each in answer.results]


def test_a_damaged_copy_is_named_and_then_fetched_again(world, eventually):
    world.rig.settle(world.front)
    family, reader = world.front.catalogue().homes()["s4"], Reader(world.front)
    for path in world.storage.parent.glob(f"dask/**/families/{family}/*.segment"):
        os.truncate(path, 100)

    def coverage():
        return reader.ask(lambda view: search(view, "word", Page())).coverage

    assert missing(coverage()) == {"s4"}
    eventually(lambda: coverage().complete)


def test_a_lock_keeps_out_other_machines(world, tmp_path):
    other = front(tmp_path, world.rig.address, world.storage)
    with locked(world.front, "name", everywhere=True), pytest.raises(BlockingIOError):
        locked(other, "name", wait=False, everywhere=True).__enter__()
    with locked(other, "name", wait=False, everywhere=True):
        pass
    other.cluster.link.close()


def test_a_worker_that_hangs_is_given_up_on(world, monkeypatch, eventually):
    world.rig.settle(world.front)
    view = view_of(world.front)
    assert search(view, "word", Page()).coverage.complete
    hung = world.rig.workers[0]
    hung.send_signal(signal.SIGSTOP)
    try:
        assert missing(search(view, "word", Page(), Stop(0.2)).coverage)
        monkeypatch.setattr(roster, "SILENT_SECONDS", 3)
        # No deadline ends this one. The worker's silence does, and its shards are taken over.
        eventually(lambda: streamed(view, "Permission")[1]["coverage"]["complete"])
    finally:
        hung.send_signal(signal.SIGCONT)
        monkeypatch.undo()
        world.rig.settle(world.front)
