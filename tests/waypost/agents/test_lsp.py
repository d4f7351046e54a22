import asyncio
import shutil
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.client import LanguageClient
from pygls.uris import to_fs_path

pytestmark = pytest.mark.anyio

CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Editor:
    def __init__(self, client, encoding):
        self.client, self.buffers, self.messages = client, {}, []
        self._codec, self._width = CODECS[encoding]
        client.feature(types.WINDOW_SHOW_MESSAGE)(lambda said: self.messages.append(said.message))
        client.feature(types.WINDOW_LOG_MESSAGE)(lambda said: None)

    def lines(self, uri):
        return (self.buffers.get(uri) or Path(to_fs_path(uri)).read_text()).split("\n")

    def at(self, uri, before):
        """The place just after the first `before`."""
        number, line = next(each for each in enumerate(self.lines(uri)) if before in each[1])
        units = len(line[: line.index(before) + len(before)].encode(self._codec)) // self._width
        position = types.Position(number, units)
        return {"text_document": types.TextDocumentIdentifier(uri), "position": position}

    def shown(self, location):
        start, end = location.range.start, location.range.end
        line = self.lines(location.uri)[start.line].encode(self._codec)
        name = line[start.character * self._width : end.character * self._width]
        return f"{Path(location.uri).name}:{start.line + 1}:{name.decode(self._codec)}"

    def open(self, uri, text):
        self.buffers[uri] = text
        item = types.TextDocumentItem(uri, "python", 1, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def close(self, uri):
        del self.buffers[uri]
        closed = types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri))
        self.client.text_document_did_close(closed)

    async def definitions(self, uri, before):
        asked = types.DefinitionParams(**self.at(uri, before))
        return await self.client.text_document_definition_async(asked)

    async def references(self, uri, before):
        asked = types.ReferenceParams(types.ReferenceContext(False), **self.at(uri, before))
        return list(map(self.shown, await self.client.text_document_references_async(asked)))


@asynccontextmanager
async def editing(data, folder, encoding, *options, program=("-m", "waypost")):
    client = LanguageClient("test", "1")
    editor = Editor(client, encoding)
    await client.start_io(sys.executable, *program, "lsp", "--data", str(data), *options)
    outline = types.DocumentSymbolClientCapabilities(hierarchical_document_symbol_support=True)
    capabilities = types.ClientCapabilities(
        general=types.GeneralClientCapabilities(position_encodings=[encoding]),
        text_document=types.TextDocumentClientCapabilities(document_symbol=outline),
    )
    started = types.InitializeParams(capabilities, root_uri=folder.as_uri())
    assert (await client.initialize_async(started)).capabilities.position_encoding == encoding
    client.initialized(types.InitializedParams())
    try:
        yield editor
    finally:
        await client.shutdown_async(None)
        client.exit(None)
        await client.stop()
    assert client._server.returncode == 0


@pytest.fixture(scope="module")
async def editor(world, tmp_path_factory):
    folder = tmp_path_factory.mktemp("editor")
    shutil.copytree(world, folder / "data")
    (folder / "my garden").symlink_to(world.parent / "garden")
    async with editing(folder / "data", folder / "my garden", "utf-16") as editor:
        editor.beds = (folder / "my garden/garden/beds.py").as_uri()
        yield editor


async def test_hover_gives_the_signature_documentation_and_evidence(editor):
    asked = types.HoverParams(**editor.at(editor.beds, "to_inches(t"))
    text = (await editor.client.text_document_hover_async(asked)).contents.value
    assert text.startswith("```python\ndef total_area(")
    assert "The soil that all beds need." in text and "precise" in text


async def test_a_definition_elsewhere_opens_read_only_and_leads_on(editor):
    [location] = await editor.definitions(editor.beds, "shapes.to_inches")
    assert editor.shown(location) == "units.py:14:to_inches"
    assert not Path(to_fs_path(location.uri)).stat().st_mode & 0o222
    uses = await editor.references(location.uri, "def to_")
    assert {"beds.py:31:to_inches", "units.py:31:to_inches"} <= set(uses)
    [own] = await editor.definitions(editor.beds, "Box(2), Tri")
    assert own.uri == editor.beds


async def test_implementations_cross_repositories(editor):
    asked = types.ImplementationParams(**editor.at(editor.beds, "Triangle(Sh"))
    found = map(editor.shown, await editor.client.text_document_implementation_async(asked))
    assert {"beds.py:7:Triangle", "figures.py:26:Square"} <= set(found)


async def test_symbols_are_listed_for_a_document_and_the_workspace(editor):
    asked = types.DocumentSymbolParams(types.TextDocumentIdentifier(editor.beds))
    outline = await editor.client.text_document_document_symbol_async(asked)
    assert [each.name for each in outline] == ["Triangle", "total_area", "plan", "sign"]
    assert {"__init__", "area"} <= {each.name for each in outline[0].children}
    found = await editor.client.workspace_symbol_async(types.WorkspaceSymbolParams("totar"))
    assert editor.shown(found[0].location) == "beds.py:19:total_area"


async def test_the_call_hierarchy_goes_both_ways(editor):
    client, asked = (
        editor.client,
        types.CallHierarchyPrepareParams(**editor.at(editor.beds, "def tot")),
    )
    [item] = await client.text_document_prepare_call_hierarchy_async(asked)
    calls = await client.call_hierarchy_incoming_calls_async(
        types.CallHierarchyIncomingCallsParams(item)
    )
    [sign] = [each.from_ for each in calls if each.from_.name == "sign"]
    calls = await client.call_hierarchy_outgoing_calls_async(
        types.CallHierarchyOutgoingCallsParams(sign)
    )
    assert {"to_inches", "total_area", "plan"} <= {each.to.name for each in calls}


async def test_an_unsaved_buffer_counts_until_it_is_closed(editor):
    text = "\n".join(editor.lines(editor.beds))
    editor.open(editor.beds, "\f\n" + text + 'later = "🌱", total_area([])\n')
    assert "beds.py:33:total_area" in await editor.references(editor.beds, "def tot")
    editor.close(editor.beds)
    uses = await editor.references(editor.beds, "def tot")
    assert "beds.py:31:total_area" in uses and "beds.py:33:total_area" not in uses


async def test_a_jump_to_a_guess_comes_with_a_warning(editor):
    editor.open(editor.beds, "class Pot:\n    def fill(self): ...\n\nf = lambda it: it.fill()\n")
    editor.messages.clear()
    [guess] = await editor.definitions(editor.beds, "it.fi")
    assert editor.shown(guess) == "beds.py:2:fill"
    editor.close(editor.beds)
    assert "Pot.fill is a guess" in editor.messages[-1]


async def test_a_file_that_is_not_indexed_is_not_said_to_have_no_uses(editor, tmp_path):
    editor.open(uri := (tmp_path / "stray.py").as_uri(), "def f(): ...\nf()\n")
    assert await editor.references(uri, "def f") == []
    editor.close(uri)
    assert "this file is not indexed" in editor.messages[-1]


async def test_a_new_checkout_is_indexed_and_columns_are_in_the_editors_units(sources, tmp_path):
    shop = sources.repository("shop", {"a.py": "def größe(): ...\n\n\nx = '🌱é', größe()\n"})
    uri = (shop.path / "a.py").as_uri()
    async with editing(tmp_path / "data", shop.path, "utf-8", "--symbols", "syntax") as editor:
        async with asyncio.timeout(90):
            while not (uses := await editor.references(uri, "é', gr")):
                assert editor.messages, "an empty answer must not look complete"
                await asyncio.sleep(0.1)
        assert uses == ["a.py:4:größe"]


@pytest.fixture
def billing(world, tmp_path):
    """The arguments of `editing`, and the file that defines what `endless` is slow to look up."""
    shutil.copytree(world, tmp_path / "data")
    folder = world.parent / "billing"
    return (tmp_path / "data", folder, "utf-16"), (folder / "pay/backoff.py").as_uri()


async def test_a_slow_list_stalls_no_other_and_stops_when_cancelled(billing, endless):
    arguments, uri = billing
    async with editing(*arguments, program=endless.program(600)) as editor:
        asked = types.ReferenceParams(types.ReferenceContext(False), **editor.at(uri, "def pa"))
        slow = editor.client.protocol.send_request_async("textDocument/references", asked, "slow")
        await endless.has("started")
        editor.open(uri, "\n" + "\n".join(editor.lines(uri)))
        [found] = await editor.definitions(uri, "    pau")
        assert editor.shown(found) == "backoff.py:5:pause"
        editor.client.protocol.notify(types.CANCEL_REQUEST, types.CancelParams("slow"))
        with pytest.raises(JsonRpcException) as cancelled:
            await slow
        assert cancelled.value.code == types.LSPErrorCodes.RequestCancelled
        await endless.has("stopped")


async def test_a_list_that_meets_its_deadline_is_not_given_as_empty(billing, endless):
    arguments, uri = billing
    async with editing(*arguments, program=endless.program(1)) as editor:
        client, at = editor.client, editor.at(uri, "def pa")
        name = types.Range(at["position"], at["position"])
        item = types.CallHierarchyItem("pause", types.SymbolKind.Function, uri, name, name)
        failures = await asyncio.gather(
            editor.references(uri, "def pa"),
            client.text_document_implementation_async(types.ImplementationParams(**at)),
            client.call_hierarchy_incoming_calls_async(
                types.CallHierarchyIncomingCallsParams(item)
            ),
            client.call_hierarchy_outgoing_calls_async(
                types.CallHierarchyOutgoingCallsParams(item)
            ),
            client.workspace_symbol_async(types.WorkspaceSymbolParams("pause")),
            return_exceptions=True,
        )
        assert all("ran out of time" in each.message for each in failures)
