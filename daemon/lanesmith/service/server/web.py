"""The HTTP side of the port: who may connect, the editor's files, and its media."""

from __future__ import annotations

import asyncio
import secrets
from collections.abc import Callable, Collection
from functools import cache
from http import HTTPStatus
from pathlib import Path
from urllib.parse import parse_qs, unquote

from websockets.asyncio.server import ServerConnection
from websockets.datastructures import Headers
from websockets.http11 import Request, Response

from lanesmith.editor import STATIC_DIR
from lanesmith.service.failures import as_protocol_error
from lanesmith_protocol.address import Address
from lanesmith_protocol.errors import InternalError, StorageError

MAX_CONNECTIONS = 128
MEDIA_KINDS = ("audio", "background")
TEXT = "text/plain; charset=utf-8"
# Not `mimetypes`: on Windows it asks the registry, where .js is often plain text.
CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".svg": "image/svg+xml",
    ".png": "image/png",
}


def is_token(given: str, token: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), token.encode())


class Web:
    def __init__(self, address: Address, allowed_origins: Callable[[], Collection[str]]) -> None:
        self._token = address.token
        self._allowed_origins = allowed_origins
        self._hosts = [f"{name}:{address.port}" for name in ("127.0.0.1", "localhost")]
        self._media_slots = asyncio.Semaphore(2)
        sockets = " ".join(f"ws://{host}" for host in self._hosts)
        self._policy = (
            f"default-src 'self'; img-src 'self' blob:; media-src blob:; connect-src 'self' "
            f"{sockets}; object-src 'none'; base-uri 'none'; form-action 'none'; "
            "frame-ancestors 'none'"
        )

    async def answer(self, connection: ServerConnection, request: Request) -> Response | None:
        """None lets the websocket's handshake go on."""
        if refusal := self._refusal(request.headers):
            return self._respond(HTTPStatus.FORBIDDEN, TEXT, refusal.encode())
        path, _, query = request.path.partition("?")
        if path == "/ws":
            if len(connection.server.connections) >= MAX_CONNECTIONS:
                return self._respond(HTTPStatus.SERVICE_UNAVAILABLE, TEXT, b"Too many clients.")
            return None
        if path.removeprefix("/media/") in MEDIA_KINDS:
            return await self._media(path.removeprefix("/media/"), query, request.headers)
        return self._static(unquote(path).removeprefix("/") or "index.html")

    def _refusal(self, headers: Headers) -> str | None:
        # A page can point its own name at this machine, but it can't choose the Host header.
        hosts, origins = headers.get_all("Host"), headers.get_all("Origin")
        if len(hosts) != 1 or hosts[0] not in self._hosts:
            return f"Lanesmith answers only at {self._hosts[0]}."
        allowed = [*(f"http://{host}" for host in self._hosts), *self._allowed_origins()]
        if len(origins) > 1 or (origins and origins[0] not in allowed):
            return "This origin is not among allowed_origins in Lanesmith's settings."
        return None

    def _static(self, name: str) -> Response:
        # The name is only ever compared, so no spelling of it leads out of the folder.
        path = _static_files().get(name)
        if path is None or path.suffix not in CONTENT_TYPES:
            return self._respond(HTTPStatus.NOT_FOUND, TEXT, b"There is no such page.")
        return self._respond(HTTPStatus.OK, CONTENT_TYPES[path.suffix], path.read_bytes())

    async def _media(self, kind: str, query: str, headers: Headers) -> Response:
        if not is_token(",".join(headers.get_all("Authorization")), f"Bearer {self._token}"):
            return self._respond(HTTPStatus.UNAUTHORIZED, TEXT, b"The token is missing or wrong.")
        asked = parse_qs(query, errors="surrogateescape")
        if kind == "audio" and "file" in asked:
            kind = "file"
        name = asked.get("file" if kind == "file" else "beatmap", [""])[0]
        if not Path(name).is_absolute() or "\0" in name:
            return self._respond(HTTPStatus.BAD_REQUEST, TEXT, b"Give ?beatmap=ABSOLUTE_PATH.")
        try:
            async with self._media_slots:
                content_type, body = await asyncio.to_thread(_fetch, kind, Path(name))
        except Exception as error:  # noqa: BLE001 - a request's failure is its answer
            failure = as_protocol_error(error)
            ours = isinstance(failure, InternalError | StorageError)
            status = HTTPStatus.INTERNAL_SERVER_ERROR if ours else HTTPStatus.BAD_REQUEST
            return self._respond(status, TEXT, str(failure).encode(errors="replace"))
        return self._respond(HTTPStatus.OK, content_type, body)

    def _respond(self, status: HTTPStatus, content_type: str, body: bytes) -> Response:
        headers = {
            "Content-Type": content_type,
            "Content-Length": str(len(body)),
            "Connection": "close",
            "Cache-Control": "no-store",
            "Content-Security-Policy": self._policy,
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "no-referrer",
            "X-Content-Type-Options": "nosniff",
        }
        return Response(status.value, status.phrase, Headers(headers), body)


@cache  # a page asks for dozens, and Windows is slow to list folders
def _static_files() -> dict[str, Path]:
    return {path.relative_to(STATIC_DIR).as_posix(): path for path in STATIC_DIR.rglob("*")}


def _fetch(kind: str, path: Path) -> tuple[str, bytes]:
    from lanesmith.service.server import media  # its decoders would slow the daemon's start

    fetchers = {"audio": media.audio, "file": media.audio_file, "background": media.background}
    return fetchers[kind](path)
