import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import anyio
import platformdirs
import pytest
from filelock import FileLock
from mcp import MCPError

from waypost.cli.main import main
from waypost.mcp.tools import TOOLS

pytestmark = pytest.mark.anyio

TYPESCRIPT_SDK = "@modelcontextprotocol/client@2.6.0"


class Served(NamedTuple):
    http: object
    url: str
    tokens: dict
    data: Path


@pytest.fixture(scope="module")
def served(world, serving, tmp_path_factory):
    data = tmp_path_factory.mktemp("served") / "data"
    shutil.copytree(world, data)
    tokens = {}
    for user, repos in {"ann": "*", "bo": "billing"}.items():
        command = ["-m", "waypost", "--data", data, "token", "create", user, "--repo", repos]
        tokens[user] = subprocess.check_output([sys.executable, *command], text=True).strip()
    with serving(data) as http:
        yield Served(http, str(http.base_url).rstrip("/"), tokens, data)


@pytest.fixture(scope="module")
def typescript_sdk():
    if not shutil.which("npm"):
        pytest.skip("needs Node")
    folder = platformdirs.user_cache_path("waypost-tests") / TYPESCRIPT_SDK.replace("/", "-")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "installed").exists():
            install = ["npm", "install", "--ignore-scripts", "--prefix", folder, TYPESCRIPT_SDK]
            subprocess.run(install, check=True)
            (folder / "installed").touch()
    return folder


async def until(check):
    with anyio.fail_after(90):
        while not await check():
            await anyio.sleep(0.1)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_tools_and_files_are_served_over_http(served, over_http, mode):
    async with over_http(served.url, served.tokens["ann"], mode) as agent:
        assert [each.name for each in (await agent.client.list_tools()).tools] == list(TOOLS)
        assert "def to_inches" in await agent("find", question="convert centimetres")
        assert "did you mean 'budget'" in await agent("repos", fails=True, budgt=300)
        files = {each.name: each.uri for each in (await agent.client.list_resources()).resources}
        [content] = (await agent.client.read_resource(files["billing:größe 5%.txt"])).contents
        assert content.text == "odd name\n"


async def test_an_agent_has_exactly_its_users_access(served, over_http):
    async with over_http(served.url, served.tokens["bo"]) as agent:
        assert "shapes" not in await agent("repos")
        assert "No function matches" in await agent("find", question="convert centimetres")
        hidden = await agent("outline", fails=True, repo="shapes")
        assert hidden == (await agent("outline", fails=True, repo="nosuch")).replace(
            "nosuch", "shapes"
        )
        with pytest.raises(MCPError, match="no repository is named"):
            await agent.client.read_resource("waypost:///shapes/pyproject.toml")
    assert served.http.post("/mcp", json={}).status_code == 401


def test_find_is_on_the_api(served):
    headers = {"Authorization": f"Bearer {served.tokens['bo']}"}
    fields = {"q": "expired card", "budget": 400}
    got = served.http.get("/api/find", params=fields, headers=headers).json()
    posted = served.http.post("/api/find", json=fields, headers=headers).json()
    assert got["results"][0]["symbol"] == posted["results"][0]["symbol"] == "Card.isExpired"
    assert served.http.get("/api/find?q=a&budget=1", headers=headers).status_code == 400


def test_the_typescript_client_works_on_both_transports(served, world, typescript_sdk, tmp_path):
    script = Path(__file__).with_name("client.mjs")
    stdio = sys.executable, "-m", "waypost", "mcp", "--data", world
    command = ["node", script, typescript_sdk, served.url, served.tokens["bo"], *stdio]
    answers = json.loads(subprocess.check_output(command, cwd=tmp_path, timeout=90))
    assert len(answers) == 2
    for got in answers:
        assert got["tools"] == list(TOOLS)
        assert "Sleep for longer" in got["hover"]["content"][0]["text"]
        assert got["misspelled"]["isError"]
        assert "rsync" in got["file"]["contents"][0]["text"]


async def test_a_new_checkout_is_indexed_and_its_edits_are_followed(sources, tmp_path, over_stdio):
    data = tmp_path / "data"
    namesake = sources.repository("elsewhere/shop", {"b.txt": "b"})
    assert main(["--data", str(data), "index", str(namesake.path), "--symbols", "none"]) == 0
    shop = sources.repository("shop", {"src/a.py": "def refund_order():\n    pass\n"})
    async with over_stdio(data, shop.path / "src", "--symbols", "syntax") as agent:

        async def is_found():
            text = await agent("find", question="refund an order")
            assert "def refund_order" in text or "INCOMPLETE" in text
            return "def refund_order" in text

        async def is_linked():
            text = await agent("symbol", target="refund_order", want="callers")
            assert "src/b.py" in text or "INCOMPLETE" in text
            return "src/b.py" in text and "uncommitted" in text

        await until(is_found)
        shop.write({"src/b.py": "from a import refund_order\nrefund_order()\n"})

        async def is_seen():
            return "uncommitted" in await agent("search", query="import refund_order")

        await until(is_seen)
        await until(is_linked)
        assert "2 repositories" in await agent("repos")
    assert shop.git("status", "--porcelain") == "?? src/b.py"


async def test_a_server_is_fronted_and_sent_the_local_edits(
    served, world, sources, tmp_path, over_stdio, over_http
):
    mine = sources.clone(sources.folder(world.parent / "billing", {}), "my-copy")
    mine.commit({"pay/cards.py": None, "unpushed.py": "def waive_fee(): ...\n"})
    token, options = served.tokens["bo"], ("--server", served.url)
    async with over_stdio(
        tmp_path, mine.path, *options, mode="legacy", WAYPOST_TOKEN=token
    ) as agent:
        assert "def waive_fee" in await agent("find", question="waive a fee")
        assert "No matches" in await agent("search", query="validUntil")
        mine.write({"unpushed.py": "def waive_tax(): ...\n"})
        [content] = (await agent.client.read_resource("waypost:///billing/unpushed.py")).contents
        assert "waive_tax" in content.text
        assert "such as: billing" in await agent("outline", fails=True, repo="shapes")
        async with over_http(served.url, served.tokens["ann"]) as other:
            assert "No matches" in await other("search", query="waive_tax")
    async with over_http(served.url, token) as later:
        assert "No matches" in await later("search", query="waive_tax")


async def test_a_front_says_when_edits_or_its_token_are_not_taken(served, sources):
    from waypost.errors import WaypostError
    from waypost.mcp.remote import Remote
    from waypost.mcp.tools import parsed

    stranger = sources.repository("billing", {"a.txt": "unrelated history"})
    remote = Remote(served.url, served.tokens["bo"], stranger.path, None)
    [content] = (await remote.call(None, "repos", parsed("repos", {}))).content
    assert content.text.startswith("INCOMPLETE: your local edits are not seen")
    assert "1 repository" in content.text
    await remote.close()
    remote = Remote(served.url, "wrong", None, None)
    with pytest.raises(WaypostError, match="WAYPOST_TOKEN"):
        await remote.call(None, "repos", parsed("repos", {}))
    await remote.close()


SLOW_CALLS = [
    {"tool": "search", "query": "pause"},
    {"tool": "find", "question": "sleep", "scope": "pause"},
    {"tool": "find", "question": "sleep", "scope": "references:pause"},
    {"tool": "symbol", "target": "pause", "want": "references"},
    {"tool": "symbol", "target": "pause", "want": "callees"},
    {"tool": "hover", "target": "pause"},
    {
        "tool": "impact",
        "repo": "billing",
        "diff": "--- a/pay/backoff.py\n+++ b/pay/backoff.py\n@@ -6 +6 @@\n"
        "-    time.sleep(2**attempt)\n+    time.sleep(attempt)\n",
    },
]


async def cancel(agent, endless, tool, **arguments):
    async def call():
        pytest.fail(f"{tool} was not slow: {await agent(tool, **arguments)}")

    async with anyio.create_task_group() as calls:
        calls.start_soon(call)
        await endless.has("started")
        calls.cancel_scope.cancel()
    await endless.has("stopped")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_cancelled_call_stops(world, tmp_path, over_stdio, endless, mode):
    async with over_stdio(world, tmp_path, mode=mode, program=endless.program(600)) as agent:
        for call in (*SLOW_CALLS, {"tool": "batch", "calls": SLOW_CALLS[-2:-1]}):
            await cancel(agent, endless, **call)
        assert "billing" in await agent("repos")


async def test_a_call_stops_when_its_http_caller_leaves(
    served, serving, tmp_path, over_http, over_stdio, endless
):
    shutil.copytree(served.data, tmp_path / "data")
    with serving(tmp_path / "data", program=endless.program(600)) as http:
        url, token = str(http.base_url).rstrip("/"), served.tokens["bo"]
        async with over_http(url, token) as agent:
            await cancel(agent, endless, **SLOW_CALLS[0])
        async with over_stdio(tmp_path, tmp_path, "--server", url, WAYPOST_TOKEN=token) as agent:
            await cancel(agent, endless, **SLOW_CALLS[0])
        async with over_http(url, token, "legacy") as agent, anyio.create_task_group() as calls:
            calls.start_soon(agent.client.call_tool, "search", {"query": "pause"})
            await endless.has("started")
            calls.cancel_scope.cancel()
        await endless.has("stopped")


async def test_past_its_deadline_each_tool_says_so(world, tmp_path, over_stdio, endless):
    calls = [*SLOW_CALLS, {"tool": "symbol", "target": "pause", "scope": "repo:billing"}]
    calls += [{"tool": "hover", "target": "retry_with_backoff"}]
    async with over_stdio(world, tmp_path, program=endless.program(0.5)) as agent:
        answers = (await agent("batch", calls=calls, budget=8000)).split("\n# ")
    assert len(answers) == len(calls)
    for text in answers:
        assert "INCOMPLETE" in text and "stopped early" in text and "No symbol" not in text
