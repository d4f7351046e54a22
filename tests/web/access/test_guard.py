import re
import shutil
import socket
import time

import httpx2
import pytest
from fastapi import FastAPI
from fastapi.routing import iter_route_contexts

from waypost.cli import serving as command
from waypost.cluster.errors import Unavailable
from waypost.corpus.data import DataFolder
from web.callers import demands

EXEMPT = {"/healthz", "/readyz", "/sign-in", "/sign-in/oidc", "/sign-in/oidc/callback", "/sign-out"}
EXEMPT_BELOW = ("/static/", "/hooks/")


@pytest.fixture
def indexed(waypost, sources):
    made = [
        sources.repository(name, {f"{n}.txt": f"word {name} {n}" for n in "123"}) for name in "ab"
    ]
    waypost.index(*made)
    return made


def repos(client, headers=None, q="word"):
    answer = client.get("/api/search", params={"q": q}, headers=headers).json()
    return {result["repo"] for result in answer["results"]}


def test_once_a_token_exists_every_route_demands_one(waypost, start, bearer):
    def add_later(app):
        app.mount("/new", FastAPI())
        app.add_api_route("/later", lambda: "secret")

    client = start(prepare=add_later)
    assert client.get("/later").status_code == 200
    bearer(waypost.data, "*")
    checked = set()
    for route in iter_route_contexts(client.app.routes):
        if route.path not in EXEMPT and not route.path.startswith(EXEMPT_BELOW):
            path = re.sub(r"\{.*?\}", "a", route.path)
            for method in {*(route.methods or ("GET", "POST")), "HEAD", "OPTIONS"}:
                for headers in (
                    {},
                    {"Authorization": "Bearer wrong"},
                    {"Cookie": "waypost_session=x"},
                ):
                    response = client.request(method, path, headers=headers)
                    assert response.status_code == 401, (method, path)
                    assert response.headers["www-authenticate"] == "Bearer"
            checked.add(route.path)
    assert {"/later", "/new", "/", "/api/search", "/openapi.json"} <= checked
    assert client.get("/healthz").status_code == 200
    for sly in ("/healthz/../api/status", "/healthz/%2e%2e/api/status", "/sign-in/x", "/nothing"):
        assert client.get(sly).status_code == 401


def test_uploads_and_administration_need_their_own_scopes(waypost, start, bearer):
    client = start(
        prepare=lambda app: app.post("/put/{name}")(demands("upload")(lambda name: name))
    )
    calls = {
        "read": ("GET", "/api/status"),
        "upload": ("POST", "/put/a"),
        "metrics": ("GET", "/metrics"),
        "admin": ("GET", "/api/tokens"),
    }
    for held in calls:
        headers = bearer(waypost.data, "*", scopes=(held,))
        for needed, call in calls.items():
            assert client.request(*call, headers=headers).status_code == (
                200 if held == needed else 403
            )
    first = client.get("/api/tokens", headers=headers).json()["tokens"][0]["id"]
    assert client.delete(f"/api/tokens/{first}", headers=headers).status_code == 200
    assert client.delete("/api/tokens/al", headers=headers).status_code == 404
    assert len(client.get("/api/tokens", headers=headers).json()["tokens"]) == 3


def test_revocation_reaches_a_cursor(waypost, indexed, start, bearer):
    client = start()
    waypost("group", "set", "team", "--repo", "b", "--member", "al")
    headers = bearer(waypost.data, "a")
    first = client.get("/api/search?q=word&limit=1", headers=headers)
    assert first.json()["coverage"]["matched"]["files"] == 6
    assert first.headers["cache-control"] == "no-store"
    rest = f"/api/search?q=word&cursor={first.json()['next']}"
    waypost("group", "remove", "team")
    answer = client.get(rest, headers=headers).json()
    assert {result["repo"] for result in answer["results"]} == {"a"}
    assert (answer["coverage"]["matched"]["files"], answer["coverage"]["repos"]["total"]) == (3, 1)
    waypost("token", "revoke", "al")
    assert client.get(rest, headers=headers).status_code == 401
    assert client.get(rest).status_code == 401


@pytest.mark.parametrize("url", ["/api/export?q=word", "/r/big/-/raw/big.txt"])
def test_a_download_ends_with_the_right_to_it(waypost, sources, serving, bearer, url):
    waypost.index(sources.repository("big", {"big.txt": f"word {'x' * 195}\n" * 150_000}))
    waypost("group", "set", "team", "--repo", "big", "--member", "bo")
    changes = {
        ("token", "revoke", "al"): bearer(waypost.data, "big"),
        ("group", "remove", "team"): bearer(waypost.data, user="bo"),
    }
    with serving(waypost.data) as client:
        for change, headers in changes.items():
            with client.stream("GET", url, headers=headers) as response:
                pieces = response.iter_bytes()
                size = len(next(pieces))
                assert waypost(*change).status == 0
                with pytest.raises(httpx2.RemoteProtocolError):
                    for piece in pieces:
                        size += len(piece)
            assert size < 15_000_000  # of 30 MB: what was on its way already
    assert "Traceback" not in waypost.data.with_name("data.log").read_text()


def test_a_slow_answer_is_withheld_after_a_revocation_but_not_after_a_grant(waypost, start, bearer):
    def slow(change: str):
        waypost(*change.split())
        time.sleep(0.11)
        return "secret"

    client = start(prepare=lambda app: app.add_api_route("/slow", slow))
    client.headers.update(bearer(waypost.data, "a"))
    for change, status in (
        ("group set team --repo b --member al", 200),
        ("group remove team", 403),
        ("token revoke al", 401),
    ):
        response = client.get("/slow", params={"change": change})
        assert (response.status_code, "secret" in response.text) == (status, status == 200)


@pytest.mark.parametrize("remote", [False, True])
def test_a_commit_that_was_taken_back_no_longer_opens(waypost, sources, start, bearer, remote):
    code = sources.repository("code", {"a.txt": "one\n"})
    first, leaked = code.git("rev-parse", "HEAD"), code.commit({"key.txt": "hunter2\n"})
    code.commit({"a.txt": "two\n"})
    waypost.index(f"file://{code.path}" if remote else code, symbols="syntax")
    client = start()
    client.headers.update(bearer(waypost.data, "*"))

    def opens(commit):
        pages = [f"{kind}/a.txt?rev={commit}" for kind in ("blob", "raw", "blame", "history")]
        answers = [client.get(f"/r/code/-/{page}") for page in (*pages, f"commit/{commit}")]
        answers += [
            client.get("/api/impact", params={"repo": "code", "range": f"{first}..{commit}"}),
            client.put("/api/overlay?repo=code", json={"commit": commit, "files": {}}),
        ]
        return {answer.is_success for answer in answers}

    assert opens(leaked) == {True}
    code.git("update-ref", "refs/original/refs/heads/main", "HEAD")  # as filter-branch leaves it
    code.git("reset", "--hard", first)
    code.commit({"a.txt": "three\n"})
    code.write({"a.txt": "draft\n"}).git("stash")
    waypost.index("code", symbols="syntax")
    assert repos(client, q="hunter2") == set()  # not through the overlay that was sent earlier
    assert opens(leaked) == opens(code.git("rev-parse", "stash")) == {False}
    assert opens(first) == {True}


def test_a_token_that_grants_nothing_sees_nothing(waypost, indexed, start, bearer):
    assert repos(start(), bearer(waypost.data, scopes=("read", "admin"))) == set()


def test_a_token_holder_sees_no_uncommitted_work(waypost, indexed, start, bearer):
    indexed[0].write({"1.txt": "draft", "new.bin": b"\0draft"})
    (indexed[0].path / "link").symlink_to("draft")
    client = start()
    assert repos(client, q="draft") == {"a"}
    client.headers.update(bearer(waypost.data, "*", scopes=("read", "admin")))
    for url in ("/api/search?q=draft", "/api/export?q=draft&format=json"):
        assert client.get(url).json()["results"] == []
    assert client.get("/r/a/-/raw/1.txt").text == "word a 1"
    assert client.get("/r/a/-/raw/new.bin").status_code == 404


def test_only_administrators_read_the_servers_paths(waypost, indexed, start, bearer, tmp_path):
    shutil.rmtree(indexed[0].path)
    assert waypost("index").status == 2
    client = start()
    reader, admin = bearer(waypost.data, "*"), bearer(waypost.data, "*", scopes=("read", "admin"))
    urls = ["/api/status", "/api/search?q=word", "/status", "/r/a/-/history/1.txt"]
    others = [
        "/",
        "/repositories",
        "/r/a",
        "/r/a/-/blame/1.txt",
        "/r/a/-/raw/1.txt",
        "/api/export?q=a",
    ]
    for url in urls:
        assert str(tmp_path) in client.get(url, headers=admin).text, url
    for url in urls + others:
        assert str(tmp_path) not in client.get(url, headers=reader).text, url
    for table in waypost.data.glob("families/*/*.table"):
        table.unlink()
    broken = start().get("/api/search?q=word", headers=reader)
    assert (broken.status_code, str(tmp_path) in broken.text) == (500, False)


def test_only_administrators_read_where_an_upload_or_a_cluster_failed(
    waypost, sources, start, bearer, tmp_path, monkeypatch
):
    source = sources.fixture("py-shapes")
    waypost.index(source, "--scip", sources.scip("py-shapes"), symbols="precise")
    client, scopes = start(), ("read", "upload")
    callers = [bearer(waypost.data, "*", scopes=each) for each in (scopes, (*scopes, "admin"))]
    for file in waypost.data.glob("families/*/*.duckdb"):
        file.write_bytes(b"damaged")

    def shown(answer):
        return answer.status_code, str(tmp_path) in answer.text

    url = f"/api/scip?repo=py-shapes&commit={source.git('rev-parse', 'HEAD')}"
    upload = sources.scip("py-shapes").read_bytes()
    answers = [client.post(url, content=upload, headers=each) for each in callers]
    assert [shown(each) for each in answers] == [
        (500, False),
        (500, True),
    ]

    def unreachable(self):
        raise Unavailable(f"cannot use the storage at {tmp_path}")

    monkeypatch.setattr(DataFolder, "generation", unreachable)
    answers = [client.get("/api/search?q=word", headers=each) for each in callers]
    assert [shown(each) for each in answers] == [
        (503, False),
        (503, True),
    ]
    assert {a.json()["error"]["code"] for a in answers} == {"cluster_unavailable"}


def test_a_readers_status_does_not_show_that_an_indexer_saw_a_library(
    waypost, sources, start, bearer
):
    source, reader, runs = sources.fixture("py-garden"), bearer(waypost.data, "*"), []
    for name in ("py-garden-alone", "py-garden"):
        waypost.index(source, "--scip", sources.scip(name), symbols="precise")
        runs.append(start().get("/api/status", headers=reader).json()["repos"][0]["runs"])
    assert runs[0] == runs[1] != []
    assert "scip-python" in start().get("/status", headers=reader).text


def fetch(site, dest="empty"):
    return {"Sec-Fetch-Site": site, "Sec-Fetch-Dest": dest}


@pytest.mark.parametrize("closed", [False, True])
def test_other_origins_can_link_to_a_page_and_do_nothing_else(waypost, start, bearer, closed):
    client = start()
    client.headers.update(bearer(waypost.data, "*") if closed else {})
    cases = [
        ("POST", "/api/search", {"Origin": "http://localhost"}, 200),
        ("POST", "/api/search", {"Origin": "http://localhost"} | fetch("same-origin"), 200),
        ("GET", "/search", fetch("cross-site", "document"), 200),
        ("GET", "/api/status", fetch("none", "document"), 200),
        ("POST", "/api/search", {"Origin": "https://evil.test"}, 403),
        ("POST", "/api/search", {"Origin": "http://localhost:8000"}, 403),
        ("POST", "/api/search", {"Origin": "null"}, 403),
        ("POST", "/sign-in", fetch("cross-site", "document"), 403),
        ("POST", "/sign-out", fetch("same-site", "document"), 403),
        ("GET", "/api/status", {"Origin": "https://evil.test"}, 403),
        ("GET", "/api/export?q=a", fetch("cross-site", "document"), 403),
        ("GET", "/search", fetch("cross-site", "iframe"), 403),
        ("GET", "/search", fetch("same-site", "script"), 403),
    ]
    for method, path, headers, status in cases:
        response = client.request(method, path, headers=headers, json={"q": "a"})
        assert response.status_code == status, (method, path, headers)


def test_other_names_and_proxies_work_only_with_tokens(waypost, start, bearer):
    client = start('[access]\npublic_url = "https://code.test/"')
    remote = start(client=("192.0.2.1", 1))
    proxied = {"X-Forwarded-For": "192.0.2.1"}
    cases = [
        (client, {"Host": "code.test:7070", "Origin": "http://code.test:7070"}),
        (client, proxied | {"Origin": "https://code.test"}),
        (client, proxied | {"Origin": "http://other.test", "X-Forwarded-Host": "other.test"}),
        (remote, {}),
    ]
    for status in (403, 200):
        token = bearer(waypost.data, "*") if status == 200 else {}
        for each, headers in cases:
            assert (
                each.post("/api/search", json={"q": "a"}, headers=headers | token).status_code
                == status
            )


def test_only_a_server_with_tokens_would_bind_beyond_loopback(waypost, bearer, monkeypatch):
    asked = []

    class Unbound(socket.socket):
        def bind(self, address):
            asked.append(address[0])
            self.close()
            raise OSError("no test listens there")

    monkeypatch.setattr(command.socket, "socket", Unbound)
    for host in ("0.0.0.0", "::", "192.0.2.1"):
        assert "waypost token create" in waypost("serve", "--host", host).err
    assert not asked
    bearer(waypost.data)
    waypost("token", "revoke", "al")
    assert "no test listens there" in waypost("serve", "--host", "0.0.0.0").err
    assert asked == ["0.0.0.0"]


def test_a_running_server_follows_another_process_and_logs_no_secret(waypost, indexed, serving):
    with serving(waypost.data) as client:
        assert repos(client) == {"a", "b"}
        for _ in range(5):
            token = waypost("token", "create", "al", "--repo", "a").out.strip()
            assert client.get("/api/status").status_code == 401
            headers = {"Authorization": f"Bearer {token}"}
            assert repos(client, headers) == {"a"}
            assert client.get("/api/search?q=/hunter2(/", headers=headers).status_code == 400
            waypost("token", "revoke", token)
            assert client.get("/api/search?q=hunter2", headers=headers).status_code == 401
        (waypost.data / "access/store.json").write_text("{")
        assert client.get("/api/status", headers=headers).status_code == 503
    log = waypost.data.with_suffix(".log").read_text()
    assert ("store.json" in log, "hunter2" in log, token in log) == (True, False, False)


def test_an_export_and_its_record_cover_what_the_caller_may_see(
    waypost, indexed, start, bearer, tmp_path
):
    indexed[0].commit({"a.bin": b"\0word"})
    waypost.index(*indexed)
    client = start()
    client.headers.update(bearer(waypost.data, "a"))
    fields = {"q": "word", "format": "csv"}
    export = client.get("/api/export", params=fields)
    assert export.text.count('"match","a"') == export.text.count('"match"') == 4
    assert client.get("/api/search?q=word&exhaustive=true").json()["scanned"] == 1
    files = {
        "export": export,
        "record": client.post("/api/record", json=fields),
        "key": client.get("/api/public-key"),
    }
    for name, response in files.items():
        (tmp_path / name).write_bytes(response.content)
    checks = "--key", tmp_path / "key", "--export", tmp_path / "export", "--json"
    permissions = waypost("verify", tmp_path / "record", *checks).json["record"]["permissions"]
    assert (permissions["user"], permissions["grants"], permissions["visible_repos"]) == (
        "al",
        ["a"],
        1,
    )
    assert client.get("/api/export?q=/(/").status_code == 400
