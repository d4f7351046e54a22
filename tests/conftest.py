"""Real repositories, a real command line and a real server, for every test that needs them."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
import pytest
from hypothesis import HealthCheck, settings

from waypost.cli.main import main

FIXTURES = Path(__file__).parent.parent / "fixtures"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

os.environ |= {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A machine without Node or Chromium skips the tests that need them. CI may not."""
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
    return report


class Folder:
    """Source files on disk, under git or not."""

    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)

    def __fspath__(self):
        return str(self.path)

    def write(self, files):
        """Takes text or bytes for each path, or None to delete it."""
        for name, content in files.items():
            path = self.path / os.fsdecode(name)
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)
        return self

    def git(self, *arguments):
        command = ["git", "-C", self.path, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")


class Sources:
    def __init__(self, root):
        self.root = root

    def folder(self, name, files):
        return Folder(self.root / name).write(files)

    def repository(self, name, files, *options):
        made = Folder(self.root / name)
        made.git("init", "--initial-branch=main", *options)
        if files:
            made.commit(files)
        return made

    def clone(self, origin, name, *options):
        Folder(self.root).git("clone", *options, f"file://{origin.path}", name)
        return Folder(self.root / name)

    def fixture(self, name):
        """A repository holding one of the trees in fixtures/."""
        shutil.copytree(FIXTURES / name, self.root / name)
        made = self.repository(name, {})
        made.commit()
        return made

    @staticmethod
    def scip(name):
        return FIXTURES / "indexes" / f"{name}.scip"


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Waypost:
    """The command line, run in this process on a data folder of its own."""

    def __init__(self, data, capture):
        self.data = data
        self._capture = capture

    def __call__(self, *arguments):
        self._capture.readouterr()
        status = main(["--data", str(self.data), *map(os.fspath, arguments)])
        return Ran(status, *self._capture.readouterr())

    def index(self, *arguments, symbols="none"):
        ran = self("index", *arguments, "--symbols", symbols)
        assert ran.status == 0, ran.err
        return ran

    def answer(self, *arguments):
        ran = self(*arguments, "--json")
        assert ran.status in (0, 1), ran.err
        return ran.json

    def search(self, query, *options):
        return self.answer("search", query, *options)

    def paths(self, query):
        return sorted(result["path"] for result in self.search(query, "--all")["results"])

    def hits(self, *arguments):
        """Each match of a search or lookup as REPO:PATH:LINE, best file first."""
        results = self.answer(*arguments, "--all")["results"]
        return [f"{r['repo']}:{r['path']}:{m['line']}" for r in results for m in r["matches"]]


@contextmanager
def _serving(data, *arguments, program=("-m", "waypost")):
    command = [sys.executable, *program, "serve", "--data", data, "--port", "0", *arguments]
    log = data.with_name(f"{data.name}.log")
    with log.open("w") as errors, subprocess.Popen(command, stderr=errors) as server:
        try:
            address = _eventually(
                lambda: server.poll() or re.search(r"Serving on (\S+)", log.read_text())
            )
            assert server.poll() is None, log.read_text()
            with httpx2.Client(base_url=address[1], timeout=60, trust_env=False) as client:
                _eventually(lambda: client.get("/healthz").is_success, httpx2.ConnectError)
                yield client
        finally:
            server.terminate()


def _eventually(check, *passing_errors, seconds=90):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if result := check():
                return result
        except passing_errors:
            pass
        time.sleep(0.05)
    raise AssertionError("it did not happen in time")


@pytest.fixture
def sources(tmp_path):
    return Sources(tmp_path / "sources")


@pytest.fixture(scope="module")
def module_sources(tmp_path_factory):
    return Sources(tmp_path_factory.mktemp("sources"))


@pytest.fixture
def waypost(tmp_path, capsys):
    return Waypost(tmp_path / "data", capsys)


@pytest.fixture
def waypost_at(capsys):
    """For a data folder that several tests share."""
    return lambda data: Waypost(data, capsys)


@pytest.fixture(scope="session")
def serving():
    """`with serving(data, *arguments) as client` runs `waypost serve` on a free loopback port."""
    return _serving


@pytest.fixture(scope="session")
def eventually():
    """Polls until its check returns something true, and returns that."""
    return _eventually
