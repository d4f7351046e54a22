"""Runs the features on pygls. Each request has a thread, and the buffers as it found them."""

from asyncio import to_thread
from collections.abc import Awaitable, Callable, Mapping
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

from lsprotocol import types
from lsprotocol.types import MessageType
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from waypost.corpus.manifest import SymbolLevel
from waypost.errors import WaypostError
from waypost.lsp.documents import Documents, Translator, path_of
from waypost.lsp.features import FEATURES, Feature, Request
from waypost.planner import wording
from waypost.planner.briefs.layout import coverage_of
from waypost.planner.navigation import stopped_by
from waypost.planner.search import DEFAULT_SECONDS, Stop
from waypost.planner.view import View
from waypost.service import Service
from waypost.workplace import Workplace, checkout_around

_LATE = "Waypost: the lookup is incomplete, since it ran out of time; search the name as text"


class _Session:
    def __init__(self, service: Service, symbols: SymbolLevel | None, stack: ExitStack) -> None:
        self._workplace = Workplace(service, symbols)
        self._stack = stack
        self._said: set[str] = set()
        self._sending = Lock()
        self.shut_down = False
        # Whole texts, because pygls misplaces a partial edit that follows a form feed.
        self.server = LanguageServer("waypost", version("waypost"), types.TextDocumentSyncKind.Full)
        self.server.feature(types.INITIALIZE)(lambda params: self._start(params))
        self.server.feature(types.SHUTDOWN)(lambda _: setattr(self, "shut_down", True))
        for method, feature in FEATURES.items():
            self.server.feature(method)(self._handler(feature))

    def _start(self, params: types.InitializeParams) -> None:
        workspace = self.server.workspace
        uris = [folder.uri for folder in workspace.folders.values()] or [workspace.root_uri or ""]
        roots = {}
        for folder in filter(None, map(path_of, uris)):
            if checkout := checkout_around(folder):
                spelled = (each for each in (folder, *folder.parents) if each.resolve() == checkout)
                try:
                    roots[self._workplace.adopt(checkout)] = next(spelled, checkout)
                except WaypostError as error:
                    self._warn(str(error))
            else:
                self._warn(f"{folder} is not in a git checkout, so its files have no navigation")
        self._stack.enter_context(self._workplace.following())
        copies = self._stack.enter_context(TemporaryDirectory(prefix="waypost-"))
        self._documents = Documents(roots, Path(copies))
        documents = params.capabilities.text_document
        symbols = documents and documents.document_symbol
        self._flat_outline = not (symbols and symbols.hierarchical_document_symbol_support)

    def _handler(self, feature: Feature) -> Callable[[Any], Awaitable[object]]:
        async def handle(params: Any) -> object:
            documents = self.server.workspace.text_documents.values()
            buffers, stop = {each.uri: each.source for each in documents}, Stop(DEFAULT_SECONDS)
            try:
                request, result = await to_thread(self._answer, feature, params, buffers, stop)
            except WaypostError as error:
                raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from None
            except TimeoutError:  # an empty list would say that there is nothing to find
                raise JsonRpcException(_LATE, types.LSPErrorCodes.RequestFailed) from None
            finally:
                stop.set()  # a cancellation ends the wait, and not the thread that is waited for
            for warning in request.warnings:
                self._warn(warning)
            for note in request.notes:
                self._log(note)
            return result

        return handle

    def _answer(
        self, feature: Feature, params: Any, buffers: Mapping[str, str], stop: Stop
    ) -> tuple[Request, object]:
        sending = ExitStack()

        def answer(view: View) -> tuple[Request, object]:
            sending.close()  # a view keeps its buffers, so the next request may send others
            translator = Translator(view, self._documents, self.server.workspace.position_codec)
            request = Request(translator, stop, self._flat_outline)
            coverage = coverage_of(view, symbols=True)
            gaps = map(wording.degraded, wording.briefly(coverage.degraded))
            (request.notes if coverage.complete else request.warnings).extend(gaps)
            with stopped_by(stop):
                return request, feature(request, params)

        self._workplace.await_first_index()
        with sending:
            sending.enter_context(self._sending)
            self._documents.send_buffers(self._workplace.service, buffers)
            return self._workplace.ask(answer)

    def _warn(self, message: str) -> None:
        """Once, since it interrupts. After that it goes to the log."""
        if message in self._said:
            self._log(message)
        else:
            self._said.add(message)
            shown = types.ShowMessageParams(MessageType.Warning, f"Waypost: {message}")
            self.server.window_show_message(shown)

    def _log(self, message: str) -> None:
        self.server.window_log_message(types.LogMessageParams(MessageType.Info, message))


def serve(service: Service, symbols: SymbolLevel | None) -> int:
    """Returns the exit status that the protocol asks for."""
    with ExitStack() as stack:
        session = _Session(service, symbols, stack)
        session.server.start_io()
    return 0 if session.shut_down else 1
