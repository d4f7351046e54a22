"""Who a request comes from."""

from dataclasses import dataclass
from typing import Literal, get_args

from waypost.access.grants import Grants
from waypost.errors import WaypostError

Scope = Literal["read", "upload", "admin", "metrics"]
SCOPES: tuple[Scope, ...] = get_args(Scope)


class Unauthorized(WaypostError):
    code = "unauthorized"
    status = 401


class Forbidden(WaypostError):
    """About what a caller may do. What they may not see is `NotFound`."""

    code = "forbidden"
    status = 403


@dataclass(frozen=True)
class Caller:
    user: str
    scopes: frozenset[Scope]
    access: Grants | None  # None for the owner, who sees every repository and their own checkouts
    kind: Literal["owner", "token", "service", "session"] = "token"
    credential: str = ""  # the id of the token or session
    groups: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()  # the code hosts that are asked as this user

    def demand(self, scope: Scope) -> None:
        if scope not in self.scopes:
            raise Forbidden(f"this needs a token with the {scope} scope")

    def keeps(self, earlier: "Caller") -> bool:
        """Whether the same credential still has all that it was granted."""
        now, then = self.access, earlier.access
        if not (now and then) or now is then:
            return now is then
        return now.globs >= then.globs and now.locations >= then.locations


# Whoever can read the data folder, or reach a server that has never had a token.
OWNER = Caller("", frozenset(SCOPES), None, "owner")
