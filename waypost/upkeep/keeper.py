"""The process that keeps text up to date, so that indexing never holds the GIL against a query.

Its main thread alone publishes text. The network is left to pools of threads, and symbols to the
backlog's workers, so a slow host or a running indexer delays no push.
"""

import logging
import sys
import time
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from math import inf
from queue import Empty, SimpleQueue
from threading import Thread

from msgspec.json import decode

from waypost.config import Config, config_file, load_config
from waypost.corpus.data import DataFolder
from waypost.corpus.jobs import noted
from waypost.corpus.ledger import Ledger
from waypost.corpus.refs import refs_stamp
from waypost.corpus.source import mirror_folder
from waypost.errors import WaypostError
from waypost.indexing.fetching import AT_ONCE, Fetcher, drop_mirrors, sweep_mirrors
from waypost.indexing.listing import Listing, apply_listing, list_sources
from waypost.indexing.placing import FAMILY_REPOSITORIES
from waypost.indexing.publish import note_seen
from waypost.indexing.target import Target
from waypost.indexing.text import publish_text
from waypost.indexing.unread import record_failures
from waypost.upkeep.backlog import Backlog
from waypost.upkeep.children import Log, follow_parent
from waypost.upkeep.hints import Hint
from waypost.upkeep.lag import Stopwatch

_TICK_SECONDS = 0.25
# However many remotes there are, hosts are asked about no more than this many a second.
_POLLS_A_SECOND = 10
_SIGHTINGS_SECONDS = 2
_RELIST_SECONDS = 3


class Keeper:
    def __init__(self, data: DataFolder, only: str) -> None:
        """With `only`, it follows that repository alone, and lists none."""
        self._data = data
        self._only = only
        self._log = Log()
        self._ledger = Ledger(data)
        self._fetcher = Fetcher(data, Config())
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._polls = ThreadPoolExecutor(AT_ONCE)
        self._hurried = ThreadPoolExecutor(AT_ONCE // 2)  # never behind thousands of polls
        self._queued: set[tuple[str, bool, bool]] = set()
        self._known = self._ledger.records
        self._listing = Listing()
        self._added: dict[str, Target] = {}
        self._listed = False
        self._relisting = False
        self._list_after = inf  # seconds from the last listing, if there is cause to hurry
        self._urgent: dict[str, float] = {}  # to check, with when the source was seen
        self._routine: dict[str, float] = {}
        self._failures: dict[str, WaypostError] = {}
        self._stamps: dict[str, Hashable] = {}  # of each source when it last matched the index
        self._seen: dict[str, float] = {}
        self._last: dict[str, float] = {}  # when each recurring task last ran
        self._said: dict[str, str] = {}
        self._stopwatch = Stopwatch(data)

    def hear(self, line: bytes) -> None:
        self._inbox.put(partial(self._take, decode(line, type=Hint)))

    def run(self) -> None:
        Thread(target=self._mind_backlog, daemon=True).start()
        while True:
            self._guarded("updating", self._turn)

    def _mind_backlog(self) -> None:
        backlog = Backlog(self._data, self._only)
        while True:
            # The settings may have taken trust away.
            settle = self._fetcher.config.settle_seconds if self._listed else None
            self._guarded("building symbols", partial(backlog.advance, settle))
            time.sleep(_TICK_SECONDS)

    def _turn(self) -> None:
        self._ledger.refresh()
        if self._data.cluster and self._known is not (records := self._ledger.records):
            drop_mirrors(self._data, self._known.keys() - records)  # removed on another front
            self._known = records
        self._keep_time()
        self._publish()
        try:
            step = self._inbox.get(not (self._urgent or self._routine), _TICK_SECONDS)
            self._ledger.refresh()
            while True:
                step()
                step = self._inbox.get_nowait()
        except Empty:
            pass

    def _keep_time(self) -> None:
        config, records = self._fetcher.config, self._ledger.records
        if self._every("poll", config.poll_seconds):
            self._guarded("reading the settings", self._reconfigure)
            for name, record in records.items():
                if record.kind != "remote":
                    self._routine.setdefault(name, time.time())
            remote = [name for name, record in records.items() if record.kind == "remote"]
            if self._every("remotes", len(remote) / _POLLS_A_SECOND):
                recheck = self._every("requests", config.discover_seconds)
                for name in remote:
                    # Only a request that is open can have been closed without a trace in git.
                    self._fetch(name, recheck=recheck and len(records[name].revisions) > 1)
        pause = config.poll_seconds if self._listing.failures else config.discover_seconds
        if not self._relisting and self._every("list", min(pause, self._list_after)):
            self._relisting, self._list_after = True, inf
            self._hurried.submit(self._list)
        if self._seen and self._every("sightings", _SIGHTINGS_SECONDS):
            note_seen(self._data, self._seen)
            self._seen = {}

    def _every(self, task: str, seconds: float) -> bool:
        now = time.monotonic()
        if task in self._last and now - self._last[task] < seconds:
            return False
        self._last[task] = now
        return True

    def _reconfigure(self) -> None:
        config = load_config(self._data)
        if config != self._fetcher.config:
            self._fetcher = Fetcher(self._data, config)
            self._list_after = 0

    def _take(self, hint: Hint) -> None:
        self._added |= {target.name: target for target in hint.added}
        names = [*hint.changed, *(target.name for target in hint.added)]
        if hint.project:
            config = self._fetcher.config
            hosts = [host for host in config.hosts if host.web == hint.host]
            names = [
                name
                for name, record in self._ledger.records.items()
                if record.kind == "remote"
                and any(
                    h.project_at(record.location).lower() == hint.project.lower() for h in hosts
                )
            ]
            if hint.relist or (not names and any(host.owns(hint.project) for host in hosts)):
                self._list_after = _RELIST_SECONDS
        for name in names:
            if target := self._target(name):
                self._stopwatch.hear(name, hint.at)
            if target and target.address.kind == "remote":
                self._fetch(name, recheck=hint.requests, hurry=True)
            else:
                self._stamps.pop(name, None)
                self._urgent.setdefault(name, time.time())

    def _target(self, name: str) -> Target | None:
        record = self._ledger.records.get(name) if self._only in ("", name) else None
        if not record or record.kind == "group" or name in self._listing.failures:
            return None
        return self._added.get(name) or self._listing.targets.get(name) or Target.of(record)

    def _list(self) -> None:
        """On a thread of a pool."""
        listing, fetcher = None, self._fetcher

        def find() -> None:
            nonlocal listing
            # Settings that cannot be read must not pass for settings that list nothing.
            if config_file(self._data) and not self._only:
                current = load_config(self._data) == fetcher.config
                listing = list_sources(self._data, fetcher) if current else None
            else:
                listing = Listing()

        self._guarded("listing repositories", find)
        self._inbox.put(lambda: self._adopt(listing))

    def _adopt(self, listing: Listing | None) -> None:
        self._relisting = False
        if listing is None:
            return
        apply_listing(self._data, listing, self._log)
        sweep_mirrors(self._data)
        self._ledger.refresh()
        self._listing = listing
        for name, error in listing.failures.items():
            self._say(name, str(error))
        for target in listing.readable:
            record = self._ledger.records.get(target.name)
            wanted = target.address.location, target.settings(record)
            if record and record.revisions and (record.location, record.settings) == wanted:
                continue
            if target.address.kind == "remote":
                self._fetch(target.name, recheck=True)
            else:
                self._routine.setdefault(target.name, time.time())
        self._listed = True

    def _fetch(self, name: str, *, recheck: bool, hurry: bool = False) -> None:
        target, errand = self._target(name), (name, recheck, hurry)
        if not target or errand in self._queued:
            return
        record = self._ledger.records[name]

        def fetch() -> None:
            # A hint from now on may be of a later push. A poll can wait for the next round.
            if hurry:
                self._queued.discard(errand)
            started = time.time()
            try:
                with noted(self._data, [name] * (hurry or not record.revisions), "fetching"):
                    self._fetcher.fetch(target, record, recheck=recheck)
            except WaypostError as error:
                self._inbox.put(partial(self._failures.__setitem__, name, error))
            else:
                self._inbox.put(partial(self._fetched, name, started, hurry))
            finally:
                if not hurry:
                    self._queued.discard(errand)

        self._queued.add(errand)
        (self._hurried if hurry else self._polls).submit(self._guarded, "fetching", fetch)

    def _fetched(self, name: str, at: float, hurry: bool) -> None:
        self._failures.pop(name, None)
        (self._urgent if hurry else self._routine)[name] = at

    def _publish(self) -> None:
        if failures := self._failures:
            self._failures = {}
            record_failures(self._data, filter(None, map(self._target, failures)), failures)
        queue = self._urgent or self._routine
        times = {name: queue.pop(name) for name in list(islice(queue, FAMILY_REPOSITORIES))}
        targets, stamps = [], {}
        for target in filter(None, map(self._target, times)):
            name, record = target.name, self._ledger.records[target.name]
            stamp = self._stamp(target)
            stamps[name] = stamp, target, record.settings if record.revisions else None
            if stamp and not record.error and self._stamps.get(name) == stamps[name]:
                self._seen[name] = times[name]
                self._stopwatch.caught_up(record, times[name])
            else:
                targets.append(target)
        if targets:
            outcome = publish_text(self._data, targets, self._log)
            failures = failures | outcome.failures
            changed = {each.name: each for each in outcome.changed}
            for name in outcome.homes:
                self._stopwatch.caught_up(
                    self._ledger.records[name], times[name], changed.get(name)
                )
                self._stamps[name], self._seen[name] = stamps[name], times[name]
                self._added.pop(name, None)
                self._said.pop(name, None)
        for name, error in failures.items():
            self._say(name, str(error))

    def _stamp(self, target: Target) -> Hashable:
        """Far cheaper than opening the repository. Empty where only a survey can tell."""
        kind, folder = target.address.kind, target.address.location
        if kind == "remote":
            folder = str(mirror_folder(self._data, target.name))
        return () if kind == "folder" else refs_stamp(folder, checkout=kind == "checkout")

    def _guarded(self, doing: str, action: Callable[[], None]) -> None:
        """Nothing that goes wrong with one piece of work may end the others."""
        try:
            action()
        except Exception as error:
            if self._say(doing, str(error)) and not isinstance(error, WaypostError | OSError):
                logging.getLogger("waypost.upkeep").exception("%s failed", doing)
            time.sleep(_TICK_SECONDS)

    def _say(self, subject: str, trouble: str) -> bool:
        """Once, however often it recurs."""
        new, self._said[subject] = self._said.get(subject) != trouble, trouble
        if new:
            self._log.warn(f"{subject}: {trouble}")
        return new


if __name__ == "__main__":
    keeper = Keeper(DataFolder(sys.argv[1]), sys.argv[2])
    follow_parent(keeper.hear)
    keeper.run()
