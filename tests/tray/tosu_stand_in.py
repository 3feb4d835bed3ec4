"""A local server that gives the documented replies of tosu and gosumemory."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class TosuStandIn:
    """Use as a context manager, and point the code under test at `address`."""

    def __init__(self, kind="tosu"):
        self.kind = kind  # or "gosumemory", which has only the first API
        self.state = 5
        self.selection = None  # None: the game isn't running
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, body = stand_in.reply(self.path)
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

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
        return 200, json.dumps(routes[route](**self.selection)).encode()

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
                "bm": {"metadata": {"artist": artist, "title": title}, "path": path},
            },
        }
