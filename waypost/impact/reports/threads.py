"""A merge request and its comments, as GitHub and GitLab each serve them."""

import re
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from msgspec import Struct

from waypost.corpus.hosts import HostClient

MARKER = "<!-- waypost:impact -->"
# A comment outlives the server's memory, so it keeps its own record of whom it has named.
_NAMED = re.compile(r"\s*<!-- named:([0-9a-f ]*)-->")


class Proposal(NamedTuple):
    target: str  # a branch
    head: str  # a commit; GitLab has none until it has prepared the request


class Comment(NamedTuple):
    id: int
    text: str  # without the marker
    named: frozenset[str]  # the `tag` of each repository that it may have named, in any version

    def names_beyond(self, repositories: Iterable[str]) -> bool:
        return not self.named <= set(map(_tag, repositories))


class _User(Struct):
    id: int


class _Note(Struct):
    id: int
    body: str | None = None
    user: _User | None = None
    author: _User | None = None


class _Tip(Struct):
    ref: str
    sha: str


class _PullRequest(Struct):
    state: str
    base: _Tip
    head: _Tip


class _MergeRequest(Struct):
    state: str
    target_branch: str
    sha: str | None = None


def _tag(repository: str) -> str:
    """A name itself could end the HTML comment that holds it."""
    return sha256(repository.encode()).hexdigest()[:8]


class Thread:
    def __init__(self, client: HostClient, project: str, number: int) -> None:
        self._client = client
        self._github = client.host.kind == "github"
        root = client.project_path(project)
        if self._github:
            self._request = f"{root}/pulls/{number}"
            self._comments, self._comment = (
                f"{root}/issues/{number}/comments",
                f"{root}/issues/comments",
            )
        else:
            self._request = f"{root}/merge_requests/{number}"
            self._comments = self._comment = f"{self._request}/notes"

    def proposal(self) -> Proposal | None:
        """What it proposes now; None once it is closed or merged."""
        if self._github:
            pull = self._client.one(self._request, _PullRequest)
            return Proposal(pull.base.ref, pull.head.sha) if pull.state == "open" else None
        merge = self._client.one(self._request, _MergeRequest)
        return Proposal(merge.target_branch, merge.sha or "") if merge.state == "opened" else None

    def own_comment(self) -> Comment | None:
        """Anyone can type the marker, and an administrator's token could edit what they wrote."""
        me = self._client.one("/user", _User)
        # Oldest first, as GitHub lists them: a new note then moves no other to another page.
        order = {} if self._github else {"order_by": "created_at", "sort": "asc"}
        for note in self._client.items(self._comments, _Note, order):
            if (note.user or note.author) == me and note.body and note.body.startswith(MARKER):
                text = note.body.removeprefix(MARKER)
                named = _NAMED.match(text)
                tags = frozenset(named[1].split() if named else ())
                return Comment(note.id, text[named.end() if named else 0 :].strip(), tags)
        return None

    def delete(self, comment: Comment) -> None:
        self._client.send("DELETE", f"{self._comment}/{comment.id}", {})

    def write(self, text: str, named: Iterable[str], over: Comment | None) -> None:
        tags = sorted({*map(_tag, named), *(over.named if over else ())})
        fields = {"body": f"{MARKER}\n<!-- named:{' '.join(tags)} -->\n\n{text}"}
        if over:
            self._client.send(
                "PATCH" if self._github else "PUT", f"{self._comment}/{over.id}", fields
            )
        else:
            self._client.send("POST", self._comments, fields)
