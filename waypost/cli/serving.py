"""`serve`."""

import gc
import logging
import os
import signal
import socket
from argparse import Namespace
from importlib.metadata import version
from ipaddress import ip_address

import uvicorn

from waypost.access.gate import Gate
from waypost.access.hosts import host_named
from waypost.access.logs import start_logging
from waypost.access.settings import AccessSettings
from waypost.access.store import read_store
from waypost.cli.terminal import tell
from waypost.cli.writing import configure, index_sources
from waypost.corpus.data import DataFolder
from waypost.errors import BadRequest

# With the time that indexing is given to clean up, within the ten seconds that Docker allows.
_FINISH_SECONDS = 5
# More than a page of results has, which is then freed before a collection can look through it.
_YOUNG_OBJECTS = 5000

_LOG = logging.getLogger(__name__)


def serve(options: Namespace) -> int:
    asked = (options.name, options.branch, options.drop_branch, options.scip, options.symbols)
    if not options.sources and (any(asked) or options.trust is not None):
        raise BadRequest("indexing options go with a SOURCE; `waypost index` applies them to all")
    data = DataFolder(options.data)
    settings = _settings(data, options)
    anyone = Gate(data, settings).is_open()
    with _listen(options.host, options.port, loopback_only=anyone) as listener:
        if options.sources:
            # Ending by an exception lets scratch folders be cleared.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            outcome = index_sources(data, options, None)
            if not outcome.homes:
                return 2
        os.environ["WAYPOST_DATA"] = str(data.root)
        host, port = listener.getsockname()[:2]
        tell(f"Serving on http://{f'[{host}]' if ':' in host else host}:{port}")
        if not (ip_address(host).is_loopback or settings.public_url):
            tell("warning: tokens cross the network in clear unless a proxy in front adds HTTPS")
        start_logging(queries=settings.log_queries)
        return _run(listener)


def _run(listener: socket.socket) -> int:
    config = uvicorn.Config(
        "web.app:create_app",
        factory=True,
        access_log=False,
        log_config=None,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_keep_alive=30,
        timeout_graceful_shutdown=_FINISH_SECONDS,
    )
    server = uvicorn.Server(config)
    # uvicorn shuts down on a signal, and then hands it to the handler that it had replaced.
    for each in (signal.SIGTERM, signal.SIGINT):
        signal.signal(each, server.handle_exit)
    config.load()
    # Or every full collection would hold up a request to look through the whole application.
    gc.collect()
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS)
    _LOG.info("started", extra={"fields": {"pid": os.getpid(), "version": version("waypost")}})
    server.run([listener])
    _LOG.info("stopped")
    # Python would wait for the threads of requests that have been given up, however long they run.
    os._exit(0 if server.started else 2)


def _settings(data: DataFolder, options: Namespace) -> AccessSettings:
    """Whatever would spoil every sign-in stops the server from starting instead."""
    config = configure(data, options)
    read_store(data)
    if provider := config.access.oidc:
        provider.client_secret()
        if provider.host:
            host_named(config, provider.host)
    return config.access


def _listen(host: str, port: int, *, loopback_only: bool) -> socket.socket:
    """Binds before indexing, so that a port in use is found at once and not minutes later."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, kind, protocol, _, address = min(found)
        if loopback_only and not ip_address(address[0]).is_loopback:
            raise BadRequest(
                f"anyone who can reach {host} could read the code; use 127.0.0.1, or first "
                "make a token with `waypost token create USER --repo GLOB`"
            )
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, OverflowError) as error:
        raise BadRequest(f"cannot listen on {host} port {port}: {error}") from error
    return listener
