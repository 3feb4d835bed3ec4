"""A local server that gives the documented replies of tosu and gosumemory."""

import base64
import hashlib
import json
import re
import struct
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"


class TosuStandIn:
    """Use as a context manager, and point the code under test at `address`."""

    def __init__(self, kind="tosu"):
        self.kind = kind  # or "gosumemory", which has only the first API
        self.state = 5
        self.selection = None  # None: the game isn't running
        self.websockets_opened = 0
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                if self.path == "/ws":
                    return self.send_one_message()
                status, body = stand_in.reply(self.path)
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def send_one_message(self):
                stand_in.websockets_opened += 1
                key = self.headers["Sec-WebSocket-Key"] + WEBSOCKET_GUID
                accept = base64.b64encode(hashlib.sha1(key.encode()).digest())
                body = json.dumps(stand_in._v1(**stand_in.selection)).encode()
                self.wfile.write(
                    b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n"
                    b"Connection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n" % accept
                )
                self.wfile.write(struct.pack("!BBH", 0x81, 126, len(body)) + body)
                self.rfile.read(1)  # until the client leaves

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def select(self, songs="", folder="", chart="", audio="", background="", **more):
        self.selection = {"client": "stable", "artist": "Artist", "title": "Title", **more}
        self.selection |= {"songs": str(songs), "folder": folder, "chart": chart}
        self.selection |= {"audio": audio, "background": background}

    def reply(self, route):
        routes = {"/json": self._v1} | ({"/json/v2": self._v2} if self.kind == "tosu" else {})
        if route not in routes:
            return 404, b"404 page not found\n"
        if self.selection is None:
            return 500, b'{"error": "osu is not ready/running"}'
        text = json.dumps(routes[route](**self.selection))
        if self.kind == "gosumemory":  # it passes the text to Go's Fprintf as the format
            text = re.sub(r"%[ +#\d.-]*(.)", r"%!\1(MISSING)", text)
        return 200, text.encode()

    def _v2(self, client, artist, title, songs, folder, chart, audio, background):
        return {
            "client": client,
            "state": {"number": self.state, "name": ""},
            "beatmap": {"artist": artist, "title": title, "checksum": "0" * 32},
            "folders": {"game": "", "skin": "", "songs": songs, "beatmap": folder},
            "files": {"beatmap": chart, "background": background, "audio": audio},
        }

    def _v1(self, client, artist, title, songs, folder, chart, audio, background):
        path = {"folder": folder, "file": chart, "bg": background, "audio": audio}
        return {
            "settings": {"folders": {"game": "", "skin": "", "songs": songs}},
            "menu": {
                "state": self.state,
                "bm": {
                    "md5": hashlib.md5(chart.encode()).hexdigest(),
                    "metadata": {"artist": artist, "title": title},
                    "path": path,
                },
            },
        }
