"""An agent and an editor whose checkout is indexed, and searched, by a cluster's worker."""

import anyio
import pytest
from lsprotocol import types

from bench.cluster_rig import front, rig
from tests.waypost.agents.test_lsp import editing
from waypost.cli.main import main

pytestmark = pytest.mark.anyio

EVERY_TOOL = [
    ("repos", {}, "shapes"),
    ("search", {"query": "to_inches"}, "units.py"),
    ("find", {"question": "convert a length to inches"}, "def to_inches"),
    ("symbol", {"target": "to_inches", "want": "references"}, "beds.py"),
    ("hover", {"target": "to_inches"}, "Convert a length"),
    ("read", {"repo": "shapes", "path": "src/shapes/units.py"}, "def to_inches"),
    ("outline", {"repo": "py-garden", "path": "garden/beds.py"}, "total_area"),
    ("batch", {"calls": [{"tool": "hover", "target": "total_area"}]}, "soil"),
]


@pytest.fixture(scope="module")
def cluster(module_sources, tmp_path_factory):
    """Makes a front. A library is in the index already, and the checkout that uses it is not."""
    root = tmp_path_factory.mktemp("cluster")
    with rig(root / "dask") as running:
        running.start_worker()
        data = front(root / "first", running.address, root / "storage")
        running.settle(data)
        data.cluster.link.close()
        shapes, scip = module_sources.fixture("py-shapes"), module_sources.scip("py-shapes")
        command = ["--data", data.root, "index", shapes.path, "--name", "shapes", "--scip", scip]
        assert main(list(map(str, command))) == 0
        yield lambda name: front(root / name, running.address, root / "storage").root


@pytest.fixture(scope="module")
def garden(module_sources):
    return module_sources.fixture("py-garden")


async def test_an_agent_has_every_tool_and_sees_its_own_edits(cluster, garden, over_stdio):
    async with over_stdio(cluster("agent"), garden.path, "--symbols", "syntax") as agent:

        async def until(wanted, tool, **arguments):
            with anyio.fail_after(90):
                while wanted not in await agent(tool, **arguments):
                    await anyio.sleep(0.2)

        await until("beds.py", "search", query="definition:total_area")
        for tool, arguments, wanted in EVERY_TOOL:
            assert wanted in await agent(tool, **arguments), tool
        garden.write({"new.py": "def zebra(): ...\n"})
        assert "new.py" in await agent("symbol", target="zebra")
        assert "zebra" in await agent("impact", repo="py-garden")
        garden.commit()
        await until("new.py", "search", query="zebra rev:main")


async def test_an_editor_follows_a_name_into_a_library_from_an_unsaved_buffer(cluster, garden):
    async with editing(cluster("editor"), garden.path, "utf-16", "--symbols", "syntax") as editor:
        beds = garden.path / "garden/beds.py"
        editor.open(uri := beds.as_uri(), "\n" + beds.read_text())
        with anyio.fail_after(90):
            while not (found := await editor.definitions(uri, "shapes.to_inches")):
                await anyio.sleep(0.2)
        assert editor.shown(found[0]) == "units.py:14:to_inches"
        assert "beds.py:32:to_inches" in await editor.references(found[0].uri, "def to_")
        hover = types.HoverParams(**editor.at(uri, "to_inches(t"))
        assert "soil" in (await editor.client.text_document_hover_async(hover)).contents.value
        named = await editor.client.workspace_symbol_async(types.WorkspaceSymbolParams("totar"))
        assert editor.shown(named[0].location) == "beds.py:20:total_area"
