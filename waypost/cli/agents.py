"""`mcp` and `lsp`. Standard output belongs to the protocol."""

import os
from argparse import Namespace
from pathlib import Path

from waypost.access.logs import start_logging
from waypost.corpus.data import DataFolder
from waypost.service import Service
from waypost.workplace import Workplace, checkout_around


def mcp(options: Namespace) -> int:
    start_logging(queries=False)
    # Clients start servers in odd places, such as the home folder, so only a checkout is assumed.
    checkout = checkout_around(Path(options.folder or "."))
    if options.server:
        return _front(options, checkout)
    workplace = Workplace(Service(DataFolder(options.data)), options.symbols)
    if folder := checkout or options.folder:
        workplace.adopt(Path(folder), options.name)
    with workplace.following():
        # Imported once indexing is under way, since this takes half a second.
        import asyncio

        from waypost.mcp.server import Local, serve_stdio

        local = Local(lambda context, question, stop: asyncio.to_thread(workplace.ask, question))
        asyncio.run(serve_stdio(local))
    return 0


def _front(options: Namespace, checkout: Path | None) -> int:
    import asyncio

    from waypost.mcp.remote import Remote
    from waypost.mcp.server import serve_stdio

    async def serve() -> None:
        token = os.environ.get("WAYPOST_TOKEN", "").strip()
        remote = Remote(options.server, token, checkout, options.name)
        try:
            await serve_stdio(remote)
        finally:
            await remote.close()

    asyncio.run(serve())
    return 0


def lsp(options: Namespace) -> int:
    from waypost.lsp.server import serve

    start_logging(queries=False)
    return serve(Service(DataFolder(options.data)), options.symbols)
