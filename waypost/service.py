"""What a long-running front holds: a reader, and the work that keeps its index fresh."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import TYPE_CHECKING, TypeVar

from msgspec.json import decode, encode

from waypost.config import Config, load_config
from waypost.corpus import webhooks
from waypost.corpus.data import DataFolder
from waypost.corpus.ledger import Ledger, records_of
from waypost.corpus.manifest import Run
from waypost.errors import WaypostError
from waypost.indexing.target import Target
from waypost.indexing.unread import announce
from waypost.planner.checkouts import CheckoutsKept
from waypost.planner.reader import Access, Reader
from waypost.planner.view import View
from waypost.upkeep import children
from waypost.upkeep.hints import Hint
from waypost.upkeep.lag import Lag, pass_on
from waypost.upkeep.private import PrivateOverlays
from waypost.upkeep.watcher import Watcher

if TYPE_CHECKING:
    from waypost.impact.reports.comments import Commenter

T = TypeVar("T")

_TICK_SECONDS = 0.25
# Events that come this close together are one save or one commit.
_GATHER_SECONDS = 0.01
_RESTART_SECONDS = 5


class Service:
    def __init__(self, data: DataFolder) -> None:
        self.data = data
        self.overlays = PrivateOverlays(data)
        self.on_lag: Callable[[Lag], None] = lambda lag: None
        self._reader = Reader(data)
        self._checkouts = CheckoutsKept(data)
        self._watcher: Watcher | None = None
        self._hints: SimpleQueue[Hint | None] = SimpleQueue()
        self._changed: set[str] = set()

    @cached_property
    def config(self) -> Config:
        """As it was when first wanted. The keeper follows later changes to what is indexed."""
        return load_config(self.data)

    def ask(self, question: Callable[[View], T], access: Access | None = None, user: str = "") -> T:
        """Without `access`, the caller owns the data folder and its checkouts.

        `user` chooses whose private overlays apply. The owner's name is "".
        """
        if access is not None:
            return self._reader.ask(
                question, access, self.overlays.over(user, None) if user else None
            )
        if watcher := self._watcher:
            watcher.drain()
        self._checkouts.refresh(watcher.watched if watcher else frozenset())
        return self._reader.ask(question, None, self.overlays.over(user, self._checkouts))

    def index(self, targets: Sequence[Target]) -> None:
        """Returns at once. Until their text is published, coverage names them as not indexed."""
        records = records_of(self.data, [target.name for target in targets])
        wanted = tuple(each for each in targets if each.applies_to(records.get(each.name)))
        announce(self.data, wanted)
        self._hints.put(Hint(added=wanted))

    def notify(self, event: webhooks.Event) -> None:
        self._hints.put(Hint((), (), event.host.web, event.project, event.request, event.relist))
        if event.host.comments and (event.number or event.relist):
            self._commenter.notify(event)

    @cached_property
    def _commenter(self) -> "Commenter":
        from waypost.impact.reports.comments import Commenter

        return Commenter(self)

    def accept_scip(self, name: str, commit: str, file: Path, root: str | None = None) -> Run:
        """Checks and publishes it in another process, and waits for that."""
        arguments = (str(self.data.root), "upload", str(file), name, commit)
        worker = children.start(
            "worker", *arguments, *[root or ""] * (root is not None), answers=True
        )
        try:
            assert worker.stdout
            answer = worker.stdout.read()
        finally:
            children.stop(worker)
        if not answer:
            raise WaypostError("the upload could not be checked; the server's log says why")
        outcome: Run | tuple[int, str, str] = decode(answer, type=Run | tuple[int, str, str])
        if isinstance(outcome, Run):
            return outcome
        error = WaypostError(outcome[2])
        error.status, error.code = outcome[:2]
        raise error

    @contextmanager
    def running(self, only: str = "") -> Iterator[None]:
        """Watches, polls and indexes meanwhile. With `only`, that repository and no other."""
        ending = Event()
        self._watcher = watcher = Watcher(self.data, self._checkouts.edited, self._changed.add)
        threads = [
            Thread(target=self._watch, args=(watcher, only, ending), daemon=True),
            Thread(target=self._drive_keeper, args=(only,), daemon=True),
        ]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            ending.set()
            self._hints.put(None)
            for thread in threads:
                thread.join()
            self._watcher = None
            watcher.close()

    def _watch(self, watcher: Watcher, only: str, ending: Event) -> None:
        ledger = Ledger(self.data)
        while not ending.is_set():
            # Whoever asks next is told what is wrong with the index.
            with suppress(WaypostError, OSError):
                if ledger.refresh():
                    watcher.follow(
                        each for each in ledger.records.values() if only in ("", each.name)
                    )
                    self._checkouts.keep_only(ledger.records)
                    # Lets go of retired files, whose space is not free while they are mapped.
                    self._reader.ask(lambda view: None)
            watcher.wait(_TICK_SECONDS)
            ending.wait(_GATHER_SECONDS)
            watcher.drain()
            if changed := tuple(self._changed.pop() for _ in range(len(self._changed))):
                self._hints.put(Hint(changed))
            self.overlays.expire()

    def _drive_keeper(self, only: str) -> None:
        """A keeper that dies is started again, and begins by checking every source."""
        keeper, started = None, -float("inf")
        while True:
            if keeper and keeper.poll() is not None:
                children.stop(keeper)
                keeper = None
            if not keeper and time.monotonic() - started > _RESTART_SECONDS:
                started = time.monotonic()
                with suppress(OSError):
                    keeper = children.start("keeper", str(self.data.root), only, answers=True)
                    Thread(target=pass_on, args=(keeper.stdout, self.on_lag), daemon=True).start()
            with suppress(Empty, BrokenPipeError):
                if not (hint := self._hints.get(timeout=1)):
                    break
                if keeper and keeper.stdin:
                    keeper.stdin.write(encode(hint) + b"\n")
                    keeper.stdin.flush()
        if keeper:
            children.stop(keeper)
