"""Ask tosu or gosumemory, which read the game's memory, what the player has selected."""

from __future__ import annotations

import http.client
import json
import re
import socket
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any

from lanesmith_osu.errors import InputError

DEFAULT_ADDRESS = "127.0.0.1:24050"
TIMEOUT_S = 1.0
MAX_REPLY_BYTES = 16 << 20  # replies carry a strain graph, which is large for marathons
STATE_PLAYING = 2
_OTHER_SHAPE = (KeyError, TypeError, ValueError, AttributeError)


class NoReader(InputError):
    """Neither tosu nor gosumemory answers at the address."""


class NoGame(InputError):
    """A reader answers, but sees no running game."""


@dataclass(frozen=True)
class Game:
    """The game's state. File names are as reported: under `songs`, then `folder`."""

    lazer: bool
    state: int
    label: str  # "Artist - Title"
    songs: str  # on lazer, its store
    folder: str  # on lazer, empty
    chart: str
    audio: str
    background: str

    @property
    def playing(self) -> bool:
        return self.state == STATE_PLAYING

    def locate(self, name: str, songs_folders: Iterable[Path] = ()) -> Path | None:
        """Find one of the reported files on this machine.

        Under Wine the game reports drive letters, so `songs_folders` are tried as well.
        """
        relative = PureWindowsPath(self.folder, name)
        if not name or relative.anchor or ".." in relative.parts:
            return None
        candidates = (root.joinpath(*relative.parts) for root in (Path(self.songs), *songs_folders))
        return next((path for path in candidates if path.is_absolute() and path.is_file()), None)

    def selected_chart(self, songs_folders: Iterable[Path] = ()) -> Path:
        if not self.chart:
            raise InputError("No map is selected in osu!. Select one in song select.")
        found = self.locate(self.chart, songs_folders)
        if found is None:
            reported = PureWindowsPath(self.songs, self.folder, self.chart)
            raise InputError(f"{reported}: osu! has this map selected, but it isn't on this disk")
        return found

    def selected_audio(self) -> Path:
        """For lazer, whose store can't be searched by name."""
        found = self.locate(self.audio)
        if found is None:
            raise InputError(
                "tosu can't find this map's audio in osu!lazer, as happens when the map spells its "
                'name in other letter case. Choose "Edit externally" in the File menu of lazer\'s '
                "editor, then try again."
            )
        return found


def read_game(address: str) -> Game:
    """Ask the reader at "host:port". An empty address means that none is to be asked."""
    if not address:
        raise NoReader("Asking tosu for the selected map is turned off in the settings.")
    # gosumemory and early tosu have only the second route.
    for route, parse in (("/json/v2", _parse_v2), ("/json", _parse_v1)):
        body = _get(address, route)
        if parse is _parse_v1 and b"%" in body and (game := _ungarbled(address, body)):
            return game
        reply = _object(body)
        if "error" in reply:
            raise NoGame("tosu is running, but doesn't see osu!. Start the game.")
        with suppress(*_OTHER_SHAPE):
            return parse(reply)
    raise NoReader(f"The program at {address} is neither tosu nor gosumemory.")


def is_playing(address: str) -> bool:
    """Whether a map is being played. False where nobody can tell."""
    try:
        return read_game(address).playing
    except (NoReader, NoGame):
        return False


def sees_game(address: str) -> bool:
    try:
        read_game(address)
    except (NoReader, NoGame):
        return False
    return True


# gosumemory never lets go of a websocket, so it is asked once for each selection.
_last_asked: dict[tuple[str, str], Game] = {}


def _ungarbled(address: str, body: bytes) -> Game | None:
    """gosumemory's /json takes a % for a format sign. Its websocket leaves names whole."""
    state = re.search(rb'"state": *(\d+)', body)
    checksum = re.search(rb'"md5": *"(\w+)"', body)
    if state and checksum and (game := _last_asked.get((address, checksum[1].decode()))):
        return replace(game, state=int(state[1]))
    with suppress(*_OTHER_SHAPE):
        reply = _object(_first_message(address) if state else b"")
        game = _parse_v1(reply)
        _last_asked.clear()
        _last_asked[address, _text(reply["menu"]["bm"], "md5")] = game
        return game
    return None


def _first_message(address: str) -> bytes:
    """Empty if none comes. gosumemory doesn't answer a goodbye, so this just hangs up.

    The library's own client would close the socket under its reading thread, which Windows forbids.
    """
    from websockets.client import ClientProtocol
    from websockets.exceptions import WebSocketException
    from websockets.frames import DATA_OPCODES, Frame
    from websockets.uri import parse_uri

    message, deadline = b"", time.monotonic() + TIMEOUT_S
    with suppress(OSError, ValueError, WebSocketException):
        url = parse_uri(f"ws://{address}/ws")
        websocket = ClientProtocol(url, max_size=MAX_REPLY_BYTES)
        websocket.send_request(websocket.connect())
        with socket.create_connection((url.host, url.port), TIMEOUT_S) as link:
            link.sendall(b"".join(websocket.data_to_send()))
            while time.monotonic() < deadline and (data := link.recv(2**16)):
                websocket.receive_data(data)
                for event in websocket.events_received():
                    if isinstance(event, Frame) and event.opcode in DATA_OPCODES:
                        message += event.data
                        if event.fin:
                            return message
    return b""


def _get(address: str, route: str) -> bytes:
    # http.client, unlike urllib, never goes through a system proxy or follows a redirect.
    try:
        connection = http.client.HTTPConnection(address, timeout=TIMEOUT_S)
        try:
            connection.request("GET", route)
            response = connection.getresponse()
            body = response.read(MAX_REPLY_BYTES)
        finally:
            connection.close()
    except (OSError, OverflowError, UnicodeError, http.client.HTTPException) as error:
        raise NoReader(
            f"tosu isn't running at {address}. Start it to use the map selected in osu!."
        ) from error
    return b"" if response.status == http.client.NOT_FOUND else body


def _object(body: bytes | str) -> dict[str, Any]:
    try:
        reply = json.loads(body)
    except ValueError:
        return {}
    return reply if isinstance(reply, dict) else {}


def _parse_v2(reply: dict[str, Any]) -> Game:
    folders, files = reply["folders"], reply["files"]
    return Game(
        lazer=reply.get("client") == "lazer",
        state=int(reply["state"]["number"]),
        label=_label(reply.get("beatmap", {})),
        songs=_file_name(folders, "songs"),
        folder=_file_name(folders, "beatmap"),
        chart=_file_name(files, "beatmap"),
        audio=_file_name(files, "audio"),
        background=_file_name(files, "background"),
    )


def _parse_v1(reply: dict[str, Any]) -> Game:
    beatmap = reply["menu"]["bm"]
    path = beatmap["path"]
    return Game(
        lazer=reply.get("client") == "lazer",
        state=int(reply["menu"]["state"]),
        label=_label(beatmap.get("metadata", {})),
        songs=_file_name(reply["settings"]["folders"], "songs"),
        folder=_file_name(path, "folder"),
        chart=_file_name(path, "file"),
        audio=_file_name(path, "audio"),
        background=_file_name(path, "bg"),
    )


def _label(metadata: dict[str, Any]) -> str:
    return " - ".join(filter(None, (_text(metadata, "artist"), _text(metadata, "title"))))


def _text(fields: dict[str, Any], name: str) -> str:
    """Readers leave a field out, or null, until the game has filled it."""
    return str(fields.get(name) or "")


def _file_name(fields: dict[str, Any], name: str) -> str:
    """tosu gives a missing one as a dot."""
    text = _text(fields, name)
    return "" if text == "." else text
