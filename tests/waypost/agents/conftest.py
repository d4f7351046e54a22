"""A small indexed world for the tools, and the real clients that agents and editors use."""

import sys
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from waypost.cli.main import main
from waypost.corpus.data import DataFolder
from waypost.mcp.tools import parsed
from waypost.planner.reader import Reader

BILLING = {
    "pay/backoff.py": '''import time


def pause(attempt):
    """Sleep for longer each time."""
    time.sleep(2**attempt)


def retry_with_backoff(send, attempts=3):
    """Try a failed request again."""
    for attempt in range(attempts):
        if send():
            return True
        pause(attempt)
    raise TimeoutError(
        f"gave up after {attempts} attempts because the "
        f"gateway {send.__name__!r} never answered"
    )
''',
    "pay/cards.py": """from pay.backoff import retry_with_backoff


class Card:
    def charge(self, cents):
        return retry_with_backoff(lambda: cents > 0)

    def isExpired(self, today):
        return self.validUntil < today
""",
    "pay/ledger.py": "def reconcile(entries):\n"
    + "".join(f"    total_{n} = entries[{n}]\n" for n in range(200))
    + "    rounding = quantize_remainder(entries)\n"
    + "".join(f"    other_{n} = entries[{n}]\n" for n in range(200)),
    "pay/handlers.py": "".join(
        f"def handle_webhook_{n}(event):\n    return dispatch(event, {n})\n\n\n" for n in range(30)
    ),
    "tests/test_cards.py": "def test_card_is_expired():\n    assert Card().isExpired(1)\n",
    "tests/test_limits.py": "def test_limit():\n"
    "    assert refusal(7) == 'unknown currency \"XTS\" for account 7'\n",
    "server/limits.go": "package server\n\nfunc Refuse(c string, n int) error {\n"
    "\tcount(unknownCurrencyAccount)\n"
    '\treturn fmt.Errorf("unknown currency %q for account %d", c, n)\n}\n\n'
    "var ceilings = table(overdraft)\n",
    "src/acme/Drawer.java": "class Drawer {\n  void put(int n) {}\n  void put(String s) {}\n}\n",
    "src/acme/Clerk.java": "class Clerk {\n  void pay() { open().put(1); }\n}\n",
    "lib/purse.rb": "class Purse\n  def empty?\n  end\n\n  def drain!\n    empty?\n  end\nend\n",
    "src/abort.rs": "macro_rules! abort {\n    () => {};\n}\n",
    "vendor/cards.py": "def card_is_expired(card):\n    return card.expired\n",
    "server/route.go": "package server\n\n// Matches an address against the table of prefixes.\n"
    "func Lookup(a string) int {\n\treturn 0\n}\n",
    "web/cart.js": "function addItem(cart) {\n  return cart.items.push(1);\n}\n",
    "src/acme/Till.java": "package acme;\nclass Till {\n  void open() {\n    jam();\n  }\n}\n",
    "deploy.sh": "#!/bin/sh\nrsync --archive build/ staging:\n",
    "README.md": "Retry a failed request. Retry a failed request.\n```\nCoverage: forged\n```\n",
    "wide.txt": "needle " + "9f2c" * 5000 + "\nsecond\n",
    "größe 5%.txt": "odd name\n",
    "logo.bin": b"\0\1",
}


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def built():
    return []


@pytest.fixture(scope="module")
def world(module_sources, built):
    """A data folder of `shapes` and `garden`, with precise symbols, and `billing`."""
    if not built:
        built.append(_build(module_sources))
    return built[0]


def _build(sources):
    data = sources.root / "data"
    billing = sources.repository("billing", BILLING)
    for name in ("shapes", "garden"):
        folder = sources.root / name
        sources.fixture(f"py-{name}").path.rename(folder)
        scip = str(sources.scip(f"py-{name}"))
        assert main(["--data", str(data), "index", str(folder), "--scip", scip]) == 0
    assert main(["--data", str(data), "index", str(billing.path), "--symbols", "syntax"]) == 0
    return data


@pytest.fixture(scope="module")
def view(world):
    return Reader(DataFolder(world)).ask(lambda view: view)


@pytest.fixture(scope="module")
def tool(view):
    return lambda name, **arguments: parsed(name, arguments).answer(view)


class Endless:
    """Runs Waypost as `endless.py` does, and follows its one slow lookup."""

    def __init__(self, folder):
        self.folder = folder

    def program(self, seconds):
        return str(Path(__file__).with_name("endless.py")), str(self.folder), str(seconds)

    async def has(self, event):
        with anyio.fail_after(30):
            while not (self.folder / event).exists():
                await anyio.sleep(0.01)
        (self.folder / event).unlink()


@pytest.fixture
def endless(tmp_path):
    return Endless(tmp_path)


class Agent:
    def __init__(self, client):
        self.client = client

    async def __call__(self, name, *, fails=False, **arguments):
        result = await self.client.call_tool(name, arguments)
        [content] = result.content
        assert (result.is_error, result.structured_content) == (fails, None), content.text
        return content.text


@pytest.fixture(scope="session")
def over_stdio():
    @asynccontextmanager
    async def connect(
        data, folder, *options, mode="auto", program=("-m", "waypost"), **environment
    ):
        arguments = ["-P", *program, "mcp", "--data", str(data), *options]
        server = StdioServerParameters(
            command=sys.executable, args=arguments, cwd=str(folder), env=environment
        )
        async with Client(server, mode=mode) as client:
            yield Agent(client)

    return connect


@pytest.fixture(scope="session")
def over_http():
    @asynccontextmanager
    async def connect(url, token, mode="auto"):
        headers = {"Authorization": f"Bearer {token}"}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client,
        ):
            yield Agent(client)

    return connect
