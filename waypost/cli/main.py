"""The entry point. Each command's module is imported only when that command runs."""

import atexit
import gc
import os
import resource
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from itertools import takewhile
from types import ModuleType
from typing import TextIO

from waypost.cli.options import parser
from waypost.errors import QueryError, WaypostError

FAILED = 2
INTERRUPTED = 130

# The modules of commands that answer one question and end, which leave little garbage.
_BRIEF = ("reading", "finding", "impact", "reports")
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_OPEN_FILES = 10_240  # the most that every macOS grants


def main(arguments: Sequence[str], *, owns_process: bool = False) -> int:
    as_json = _wants_json(arguments)
    try:
        options = parser(arguments).parse_args(arguments)
        if options.scheduler or options.storage:
            from waypost.cluster.settings import export

            export(options.scheduler, options.storage)
        module, function = options.handler.split(":")
        commands = _taking_over(module) if owns_process else _imported(module)
        status: int = getattr(commands, function)(options)
        _flush(sys.stdout)
    except WaypostError as error:
        _report(error, as_json=as_json)
        return FAILED
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        _report(WaypostError(str(error)), as_json=as_json)
        return FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    return status


def run() -> None:
    _ignore_python_path()
    _allow_open_files()
    # numpy would start a spinning thread on each core, for algebra that nothing here does.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    status = FAILED
    # Handlers run in reverse. After this one, Python would only free every object in turn.
    atexit.register(lambda: _leave(status))
    try:
        status = main(sys.argv[1:], owns_process=True)
    except SystemExit as leaving:  # as after --help
        status = int(leaving.code or 0)
    except Exception as error:  # Python's own status for a crash is 1, which means "nothing found"
        sys.excepthook(*sys.exc_info())
        _report(WaypostError(f"internal error: {error!r}"), as_json=_wants_json(sys.argv[1:]))
    sys.exit(status)


def _leave(status: int) -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            _flush(stream)
    os._exit(status)


def _flush(stream: TextIO) -> None:
    if not stream.closed:  # the language server closes its output
        stream.flush()


def _imported(module: str) -> ModuleType:
    return import_module(f"waypost.cli.{module}")


def _taking_over(module: str) -> ModuleType:
    """What imports make lasts as long as the process, so the collector is kept away from it."""
    if module == "reading":
        _end_on_interrupt()
    if module in _BRIEF:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.disable()
    commands = _imported(module)
    gc.freeze()
    gc.enable()
    return commands


def _wants_json(arguments: Sequence[str]) -> bool:
    """Known even when the arguments do not parse."""
    return "--json" in takewhile("--".__ne__, arguments)


def _end_on_interrupt() -> None:
    """Python's own handler would wait for the engine to finish."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def _allow_open_files() -> None:
    """Each family's routing table takes one, and the usual soft limit is 1,024 or less."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _ignore_python_path() -> None:
    """A project on PYTHONPATH may have its own `web` or `symbols`, and none of it may run."""
    entries = os.environ.pop("PYTHONPATH", None)
    foreign = {os.path.abspath(each) for each in entries.split(os.pathsep)} if entries else set()  # noqa: PTH100
    foreign.discard(__file__.removesuffix("/waypost/cli/main.py"))
    sys.path[:] = [entry for entry in sys.path if entry not in foreign]


def _report(error: WaypostError, *, as_json: bool) -> None:
    from waypost.cli.terminal import plain, print_json

    if as_json:
        body = error.body()
        body["error"]["message"] = str(error).encode(errors="replace").decode()  # may quote argv
        print_json(body)
    print(f"waypost: {plain(str(error))}", file=sys.stderr)
    if isinstance(error, QueryError):
        start = max(0, error.column - 60)
        excerpt = plain(error.query[start : error.column + 20]).replace("\t", " ")
        print(f"  {excerpt}\n  {'^':>{error.column - start}}", file=sys.stderr)
