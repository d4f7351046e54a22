"""An answer to one caller, which must not outlive their right to it."""

from collections.abc import Awaitable, Callable
from time import monotonic

from starlette.types import Message, Send

from waypost.errors import WaypostError
from web.failures import refusal

# An answer that is ready this soon goes out on the strength of the request's own admission.
_ADMITTED_SECONDS = 0.1


class PrivateReply:
    """Stands in for `send`. Once `confirm` has raised, nothing more of the answer is sent.

    A download is left unfinished, so the server drops its connection and the client sees an error.
    """

    def __init__(self, send: Send, confirm: Callable[[], Awaitable[None]]) -> None:
        self._send, self._confirm = send, confirm
        self._due = monotonic() + _ADMITTED_SECONDS
        self.withdrawn = False

    async def __call__(self, message: Message) -> None:
        starts = message["type"] == "http.response.start"
        if not self.withdrawn and (monotonic() > self._due if starts else message.get("more_body")):
            try:
                await self._confirm()
            except WaypostError as error:
                self.withdrawn = True
                if starts:
                    refused = refusal(error)
                    await self._send(
                        {**message, "status": error.status, "headers": refused.raw_headers}
                    )
                    await self._send({"type": "http.response.body", "body": refused.body})
        if self.withdrawn:
            raise ConnectionAbortedError
        if starts:  # a cache would hand one caller's answer to the next, or outlive a revocation
            kept = [each for each in message.get("headers", ()) if each[0] != b"cache-control"]
            message["headers"] = [*kept, (b"cache-control", b"no-store")]
        await self._send(message)
