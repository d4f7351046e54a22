"""Keeps one comment on each merge request that a webhook names.

A webhook says only which request to look at. Its state is asked of the host, before the analysis
and again before writing, and one thread does all the writing. So events may come in bursts, late
or twice, and the comment still ends on the newest commit.
"""

import logging
import re
import time
from collections.abc import Iterable
from functools import partial
from threading import Condition
from threading import Thread as Worker
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from waypost.config import Host
from waypost.corpus.git_command import git_line
from waypost.corpus.hosts import HostClient, HostError, request_name
from waypost.corpus.ledger import published
from waypost.corpus.manifest import Repository
from waypost.corpus.source import mirror_folder
from waypost.corpus.webhooks import Event
from waypost.errors import WaypostError
from waypost.impact.analysis import impact
from waypost.impact.model import End, Request
from waypost.impact.reports.audience import seen_by_readers
from waypost.impact.reports.markdown import markdown
from waypost.impact.reports.quoting import code
from waypost.impact.reports.threads import Proposal, Thread
from waypost.planner.search import Stop

if TYPE_CHECKING:
    from waypost.access.grants import Grants
    from waypost.service import Service

_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 300
_ATTEMPTS = 22  # over an hour, after which a rate limit has ended
_ANALYSIS_SECONDS = 300
_MOST_WAITING = 10_000

_AUDIENCE = "This covers only the repositories that every reader of this one may see."

_LOG = logging.getLogger(__name__)


class Errand(NamedTuple):
    host: Host
    project: str
    number: int


class _NotYet(WaypostError):
    pass


class Commenter:
    def __init__(self, service: "Service") -> None:
        self._service = service
        self._waiting: dict[Errand, tuple[float, int]] = {}  # when it is due, and its attempts
        self._changed = Condition()
        self._listers: dict[Host, HostClient] = {}  # kept, since unchanged pages then cost nothing
        self._naming: dict[Errand, set[str]] = {}  # the projects in each comment, oldest first
        Worker(target=self._work, daemon=True).start()

    def notify(self, event: Event) -> None:
        """A project that has changed may have turned private, so what names it is looked at."""
        if event.number:
            self._want(Errand(event.host, event.project.lower(), event.number), 0)
        elif event.relist:
            for errand, projects in list(self._naming.items()):
                if errand.host == event.host and event.project.lower() in projects:
                    self._want(errand, 0)

    def _want(self, errand: Errand, attempts: int) -> None:
        pause = min(_FIRST_PAUSE_SECONDS * 2**attempts, _LONGEST_PAUSE_SECONDS)
        with self._changed:
            if len(self._waiting) < _MOST_WAITING or errand in self._waiting:
                turn = time.monotonic() + pause, attempts
                due, tried = self._waiting.get(errand, turn)
                self._waiting[errand] = min(due, turn[0]), min(tried, attempts)
                self._changed.notify()
            else:
                _LOG.warning("no comment on %s: too many are waiting", _named(errand))

    def _work(self) -> None:
        while True:
            errand, attempts = self._next()
            try:
                self._update(errand)
            except (WaypostError, OSError) as error:
                refused = isinstance(error, HostError) and error.answered in (401, 404, 422)
                if refused or attempts + 1 == _ATTEMPTS:
                    _LOG.warning("no comment on %s: %s", _named(errand), error)
                    continue
                if not isinstance(error, _NotYet):
                    _LOG.warning("the comment on %s is delayed: %s", _named(errand), error)
                self._want(errand, attempts + 1)
            except Exception:
                _LOG.exception("no comment on %s", _named(errand))

    def _next(self) -> tuple[Errand, int]:
        with self._changed:
            while True:
                first = min(self._waiting, key=self._waiting.__getitem__, default=None)
                pause = self._waiting[first][0] - time.monotonic() if first else None
                if first and pause is not None and pause <= 0:
                    return first, self._waiting.pop(first)[1]
                self._changed.wait(pause)

    def _update(self, errand: Errand) -> None:
        host, project, number = errand
        records = published(self._service.data).values()
        remote = (each for each in records if each.kind == "remote" and each.revisions)
        own = next((r for r in remote if host.project_at(r.location).lower() == project), None)
        if not own:
            raise _NotYet("its repository is not indexed")
        lister = self._listers.get(host) or self._listers.setdefault(host, HostClient(host))
        audience = partial(seen_by_readers, lister, own, project, records)
        with HostClient(host, patient=False) as client:
            thread, access = Thread(client, project, number), audience()
            # This comes before all that can fail. An edit would leave the name in GitHub's history.
            if (comment := thread.own_comment()) and comment.names_beyond(access.globs):
                thread.delete(comment)
                comment = None
            if own.settings.symbols == "none" or not (proposal := thread.proposal()):
                return
            commits = self._range(own, request_name(host, number), proposal)
            text, named, has_news = self._report(own.name, commits, proposal, access)
            self._remember(errand, (each for each in records if each.name in named))
            if text == comment.text if comment else not has_news:
                return
            if thread.proposal() != proposal or not access.globs <= audience().globs:
                raise _NotYet("it keeps changing")
            thread.write(text, named, comment)

    def _remember(self, errand: Errand, named: Iterable[Repository]) -> None:
        projects = {errand.host.project_at(each.location).lower() for each in named}
        # Its own project counts too: once that is public, the comment may name fewer others.
        self._naming[errand] = self._naming.pop(errand, {errand.project}) | projects
        if len(self._naming) > _MOST_WAITING:
            del self._naming[next(iter(self._naming))]

    def _range(self, own: Repository, request: str, proposal: Proposal) -> str:
        """The keeper has had the same webhook, and is fetching both ends."""
        folder = str(mirror_folder(self._service.data, own.name))
        base, head = (
            git_line(folder, "show-ref", "--verify", "--hash", f"refs/{ref}")
            for ref in (f"heads/{proposal.target}", f"{request}/head")
        )
        if not (base and head and head == proposal.head):
            raise _NotYet("its commits have not been fetched")
        return f"{base}...{head}"

    def _report(
        self, repo: str, commits: str, proposal: Proposal, access: "Grants"
    ) -> tuple[str, set[str], bool]:
        """Its text, the repositories named in it, and whether it is worth starting a comment."""
        request, stop = Request(repo, commits, budget=0), Stop(_ANALYSIS_SECONDS)
        try:
            found = self._service.ask(lambda view: impact(view, request, stop), access)
        except Exception:
            # An older result must not stay up. The cause may name the server's files.
            _LOG.exception("cannot analyse %s of %s", commits, repo)
            failed = f"### Waypost could not analyse {code(proposal.head[:10])}"
            return f"{failed}\n\nThe server's log says why.", set(), True
        found.base = End(rev=proposal.target, commit=found.base.commit)
        text = f"{markdown(found)}\n{_AUDIENCE}"
        if address := self._service.config.access.public_url:
            page = f"{address.rstrip('/')}/r/{quote(repo)}/-/impact?range={commits}"
            text += f" [See the impact on all that you may see]({page})."
        # Callers, tests, owners and coverage name repositories too, so the text itself is asked.
        named = {name for name in access.globs if _holds(text, code(name).strip("` "))}
        return text, named, bool(found.changes) or not found.coverage.complete


def _holds(text: str, name: str) -> bool:
    return name in text and bool(re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", text))


def _named(errand: Errand) -> str:
    return f"{request_name(errand.host, errand.number)} of {errand.project!r}"
