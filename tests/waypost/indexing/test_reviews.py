"""A merge request on a mock host: its comment, and the CI jobs of docs/impact-ci.md."""

import hmac
import json
import os
import re
import subprocess
import sys
from itertools import count
from pathlib import Path
from urllib.parse import unquote

import pytest
import yaml

from waypost.config import ConfigError, load_config
from waypost.corpus.data import DataFolder
from waypost.corpus.hosts import HostClient
from waypost.corpus.ledger import published
from waypost.impact.reports.audience import seen_by_readers
from waypost.impact.reports.threads import MARKER

LIBRARY = {"pay/__init__.py": "", "pay/backoff.py": "def retry(call):\n    return call()\n"}
CONSUMER = {"cart.py": "from pay.backoff import retry\n\ndef buy():\n    retry(print)  # @ana\n"}
BREAKING = {"pay/backoff.py": "def retry(call, times):\n    return call()\n"}
HARMLESS = {"pay/backoff.py": "def retry(call, times=1):\n    return call()\n"}
COMMENTING = 'webhook_secret_env = "HOOK_SECRET"', "comments = true"
ME, STRANGER = 1, 2

both_hosts = pytest.mark.parametrize("host", ["github", "gitlab"], indirect=True)


class Reviews:
    """Adds single projects, merge requests and their comments to the mock host."""

    def __init__(self, host):
        self.host, self.github = host, host.kind == "github"
        self.comments, self.writes, self.ids = [], [], count(500)
        self.on_listing = []  # what happens while each of the next listings is answered
        self.lost_answers, self.is_open = 0, True
        listing, reviews = host.listing, self

        class Handler(host.RequestHandlerClass):
            def _api(self, path, query):
                parts = [unquote(part) for part in path.removeprefix(host.api).split("/")[1:]]
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                known = self.headers["Authorization"] == f"Bearer {host.token}"
                answer = known and reviews.answer(self.command, parts, sent and json.loads(sent))
                if not answer:
                    return super()._api(path, query)
                return self._answer(answer[0], {}, json.dumps(answer[1]).encode())

            do_PUT = do_PATCH = do_DELETE = host.RequestHandlerClass.do_GET

        def with_comments(parts, query):
            parts = list(parts)
            if self.split(parts)[1] in (
                ["issues", "7", "comments"],
                ["merge_requests", "7", "notes"],
            ):
                if self.on_listing:
                    self.on_listing.pop(0)()
                return self.comments
            items = listing(parts, query)
            owner = parts[0] in ("orgs", "groups")
            return (
                [each | self.facts(next(iter(each.values()))) for each in items] if owner else items
            )

        host.RequestHandlerClass, host.listing = Handler, with_comments

    def split(self, parts):
        end = 3 if self.github else 2
        return "/".join(parts[1:end]), parts[end:]

    def facts(self, project):
        facts = self.host.projects[project]
        visibility = facts.get("visibility", "private")
        if self.github:
            return {
                "full_name": project,
                "private": visibility != "public",
                "visibility": visibility,
            }
        level = {"repository_access_level": facts.get("code", "enabled")}
        return {"path_with_namespace": project, "visibility": visibility} | level

    def head(self):
        project = self.host.sources.folder("host/acme/pay.git", {})
        return project.git("rev-parse", f"refs/{self.host.prefix}/7/head")

    def comment(self, author, body):
        by = "user" if self.github else "author"
        self.comments.append({"id": next(self.ids), by: {"id": author}, "body": body})

    def numbered(self, id):
        return next(each for each in self.comments if each["id"] == int(id))

    def answer(self, method, parts, sent):
        project, rest = self.split(parts)
        match self.host.kind, method, *rest:
            case _, "GET" if parts == ["user"]:
                return 200, {"id": ME}
            case _, "GET" if project in self.host.projects:
                return 200, self.facts(project)
            case "github", "GET", "pulls", "7":
                base, head = {"ref": "main", "sha": "0" * 40}, {"ref": "x", "sha": self.head()}
                return 200, {
                    "state": "open" if self.is_open else "closed",
                    "base": base,
                    "head": head,
                }
            case "gitlab", "GET", "merge_requests", "7":
                state = "opened" if self.is_open else "merged"
                return 200, {"state": state, "target_branch": "main", "sha": self.head()}
            case ("github", "POST", "issues", "7", "comments") | (
                "gitlab",
                "POST",
                "merge_requests",
                "7",
                "notes",
            ):
                self.comment(ME, sent["body"].strip())
            case ("github", "PATCH", "issues", "comments", id) | (
                "gitlab",
                "PUT",
                "merge_requests",
                "7",
                "notes",
                id,
            ):
                self.numbered(id)["body"] = sent["body"].strip()
            case ("github", "DELETE", "issues", "comments", id) | (
                "gitlab",
                "DELETE",
                "merge_requests",
                "7",
                "notes",
                id,
            ):
                self.comments.remove(self.numbered(id))
                return 200, {}
            case _:
                return None
        self.writes.append(sent["body"])
        self.lost_answers -= 1
        return (502 if self.lost_answers >= 0 else 200), {}

    def send(self, client, event="pull_request", project="acme/pay"):
        if self.github:
            body = json.dumps({"number": 7, "repository": {"full_name": project}}).encode()
            signature = hmac.new(b"hush", body, "sha256").hexdigest()
            headers = {
                "x-github-event": event,
                "x-hub-signature-256": f"sha256={signature}",
            }
        else:
            fields = {"object_kind": "merge_request", "object_attributes": {"id": 907, "iid": 7}}
            body = json.dumps(fields | {"project": {"path_with_namespace": "acme/pay"}}).encode()
            headers = {"x-gitlab-token": "hush"}
        sent = client.post(f"/hooks/{self.host.kind}", headers=headers, content=body)
        assert sent.status_code == 202


@pytest.fixture
def reviews(host, monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", "hush")
    return Reviews(host)


@pytest.fixture
def index(waypost, host, configure):
    def index(*lines, symbols="syntax"):
        settings = host.settings(*lines).replace('"none"', f'"{symbols}"')
        configure(f"poll_seconds = 3600\n{settings}")
        assert waypost("index").status == 0

    return index


@both_hosts
def test_a_webhook_keeps_one_comment_up_to_date(waypost, host, reviews, index, serving, eventually):
    pay = host.add("acme/pay", LIBRARY)
    host.add("acme/shop", CONSUMER, visibility="public")
    host.add("acme/vault", {"secret_cart.py": CONSUMER["cart.py"] + "retry(1)\n"})
    index(*COMMENTING)
    for _ in range(3):  # more than a page
        reviews.comment(STRANGER, f"{MARKER}\n\nMine")
    reviews.comment(ME, f"> {MARKER}\n\nA reply")
    others = json.dumps(reviews.comments)
    with serving(waypost.data) as client:
        reviews.lost_answers = 1
        host.propose("acme/pay", 7, BREAKING)
        for _ in range(5):
            reviews.send(client)
        body = eventually(lambda: reviews.writes)[0]
        assert "1 site will break" in body and "`acme/shop:cart.py:4`" in body
        assert "2 of 2 repositories" in body and reviews.head()[:10] in body
        assert not re.search("vault|secret|@ana", body)

        # The first of these results is out of date before it can be written.
        def push():
            host.propose("acme/pay", 7, HARMLESS)
            reviews.send(client)

        eventually(lambda: sum(path.endswith(("comments", "notes")) for _, path in host.log) >= 6)
        host.propose("acme/pay", 7, {"pay/backoff.py": "GONE = 1\n"})
        reviews.on_listing.append(push)
        reviews.send(client)
        eventually(lambda: "No break found" in reviews.comments[-1]["body"])
        assert len(reviews.writes) == 2

        # A head that shares no commit with its target cannot be analysed.
        orphan = pay.git("commit-tree", "HEAD^{tree}", "-m", "Alone")
        pay.git("update-ref", f"refs/{host.prefix}/7/head", orphan)
        reviews.send(client)
        eventually(lambda: f"could not analyse `{orphan[:10]}`" in reviews.comments[-1]["body"])
    assert len(reviews.comments) == 5
    assert json.dumps(reviews.comments[:4]) == others


@both_hosts
def test_a_comment_drops_a_repository_that_turns_private(
    waypost, host, reviews, index, serving, eventually
):
    host.add("acme/pay", LIBRARY)
    for name in ("shop", "till", "mart"):
        host.add(f"acme/{name}", CONSUMER | {name: name}, visibility="public")
    host.propose("acme/pay", 7, BREAKING)
    index(*COMMENTING)

    def shows(count):
        return eventually(lambda: [c for c in reviews.comments if f"{count} will" in c["body"]])

    with serving(waypost.data) as client:
        reviews.send(client)
        [first] = shows("3 sites")
        host.projects["acme/shop"]["visibility"] = "private"
        reviews.send(client)
        [second] = shows("2 sites")
        # A new comment, since the earlier versions of an edited one can be read.
        assert reviews.comments == [second] and second["id"] != first["id"]
        assert "shop" not in second["body"]

        host.projects["acme/till"]["visibility"] = "private"
        reviews.send(client, "repository", "acme/till")
        assert "till" not in shows("1 site")[0]["body"]

        reviews.is_open, host.projects["acme/mart"]["visibility"] = False, "private"
        reviews.send(client)
        eventually(lambda: not reviews.comments)


@both_hosts
def test_readers_are_shown_what_is_public_or_vouched_for(waypost, host, reviews, index):
    kinds = {"pay": "private", "shop": "private", "vault": "private", "docs": "public"}
    for name, visibility in (kinds | {"wiki": "internal", "staff": "internal"}).items():
        host.add(f"acme/{name}", {"a": name}, visibility=visibility)
    if host.kind == "gitlab":
        host.projects["acme/vault"] |= {"visibility": "public", "code": "private"}
    index('same_readers = [["acme/pay", "acme/sh*", "acme/wiki", "acme/docs"]]', symbols="none")
    data = DataFolder(waypost.data)
    records = published(data)

    def seen(name):
        with HostClient(load_config(data).hosts[0]) as client:
            access = seen_by_readers(
                client, records[f"acme/{name}"], f"acme/{name}", records.values()
            )
        return {each.removeprefix("acme/") for each in records if access.allows(records[each])}

    assert seen("pay") == {"pay", "shop", "wiki", "docs"}
    assert seen("vault") == {"vault", "docs"}
    assert seen("wiki") == {"wiki", "docs"}
    assert seen("staff") == {"staff", "docs"}
    assert seen("docs") == {"docs"}


@pytest.mark.parametrize("lines", [COMMENTING[1:], (*COMMENTING, "merge_requests = false")])
def test_comments_that_could_never_be_written_are_refused(waypost, host, configure, lines):
    configure(host.settings(*lines))
    with pytest.raises(ConfigError, match="`comments` needs"):
        load_config(DataFolder(waypost.data))


def run_job(host, alone, folder, head, **variables):
    """Runs the documented job as its host would. Returns whether it passed, and its findings."""
    page = (Path(__file__).parents[3] / "docs/impact-ci.md").read_text()
    github = host.kind == "github"
    job = yaml.safe_load(re.findall(r"```yaml\n(.*?)```", page, re.S)[2 * alone + (not github)])
    variables |= {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    if github:
        steps = job["jobs"]["impact"]["steps"]
        scripts = [step["run"] for step in steps if "run" in step and step["name"] != "Install"]
        variables |= {"GITHUB_REPOSITORY": "acme/pay", "GITHUB_BASE_REF": "main", "HEAD": head}
        variables |= {"RUNNER_TEMP": str(folder), "GITHUB_STEP_SUMMARY": "/dev/stdout"}
    else:
        scripts = ["\n".join(job["impact"]["script"])]
        variables |= dict.fromkeys(("CI_PROJECT_PATH", "CI_MERGE_REQUEST_PROJECT_PATH"), "acme/pay")
        variables |= {"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main", "CI_COMMIT_SHA": head}
    options = {"cwd": folder, "env": os.environ | variables, "capture_output": True, "text": True}
    ran = [subprocess.run(["sh", "-ec", script], **options) for script in scripts]
    assert not any(each.returncode for each in ran[:-1]), ran
    assert "### Waypost" in "".join(each.stdout for each in ran), ran
    report = (folder / ("impact.sarif" if github else "impact.codequality")).read_text()
    findings = json.loads(report)["runs"][0]["results"] if github else json.loads(report)
    return ran[-1].returncode, findings


@both_hosts
def test_the_job_that_asks_a_server(waypost, host, reviews, index, serving, tmp_path):
    pay = host.add("acme/pay", LIBRARY)
    host.add("acme/shop", CONSUMER)
    for number, files in ((7, BREAKING), (8, HARMLESS)):
        host.propose("acme/pay", number, files)
    index()
    token = waypost("token", "create", "ci", "--service", "--repo", "acme/*").out.strip()
    with serving(waypost.data) as client:
        server = {"WAYPOST_URL": str(client.base_url).rstrip("/"), "WAYPOST_TOKEN": token}
        heads = (pay.git("rev-parse", f"refs/{host.prefix}/{n}/head") for n in (7, 8))
        breaking, harmless = (run_job(host, False, tmp_path, head, **server) for head in heads)
    assert breaking[0] == 1 and "acme/shop:cart.py:4" in str(breaking[1])
    assert harmless == (0, [])


@both_hosts
def test_the_job_without_a_server(waypost, host, sources):
    pay, shop = host.add("acme/pay", LIBRARY), sources.repository("shop", CONSUMER)
    host.propose("acme/pay", 7, BREAKING)
    checkout = sources.clone(pay, "checkout")
    checkout.git("fetch", "origin", f"refs/{host.prefix}/7/head")
    checkout.git("checkout", "--detach", "FETCH_HEAD")
    checkout.git("branch", "--delete", "main")
    checkout.git("remote", "set-head", "origin", "--delete")
    status, findings = run_job(
        *(host, True, checkout.path, checkout.git("rev-parse", "HEAD")),
        WAYPOST_DATA=str(waypost.data),
        CONSUMERS=f"file://{shop.path}",
        CI_MERGE_REQUEST_DIFF_BASE_SHA=pay.git("rev-parse", "main"),
    )
    assert status == 1 and "shop:cart.py:4" in str(findings)
