"""The index of a Songs folder. It is a cache in SQLite, shared by threads and processes.

Each row is a folder, named by its path from the Songs folder: a mapset, or else a folder that
may hold some, as the Songs folder itself and players' packs do.
"""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
import threading
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from lanesmith.service.library.folders import Listing, list_folder, signature_of, stamp_of
from lanesmith_osu.beatmap import MANIA
from lanesmith_osu.errors import StorageError
from lanesmith_osu.media import chart_files
from lanesmith_osu.summary import ChartSummary, SetSummary, summarise
from lanesmith_protocol import daemon, home

FORMAT_VERSION = 2  # in the file's name, so that each release builds an index that it can read
ROOT = ""
MAX_DEPTH = 3
PAUSE_EVERY = 100  # folders
SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS folders (
    name BLOB PRIMARY KEY,  -- as bytes, since not every file name is valid Unicode
    parent BLOB,
    added REAL DEFAULT 0,
    is_new INTEGER DEFAULT 0,  -- came after the first index, and auto-fill has yet to see to it
    stamp INTEGER,
    signature BLOB,  -- null until it is first read
    words TEXT,  -- null unless it is a mapset; begins with the title, and so sorts by it
    identity TEXT,  -- of a mapset, by its content
    rated INTEGER DEFAULT 0,
    summary TEXT
);
CREATE INDEX IF NOT EXISTS children ON folders (parent, name);
CREATE INDEX IF NOT EXISTS sets ON folders (words, added) WHERE words IS NOT NULL;
CREATE INDEX IF NOT EXISTS identities ON folders (identity) WHERE identity IS NOT NULL;
-- Mapsets that have left. One that turns up again, under any name, carries on as it was.
CREATE TABLE IF NOT EXISTS departed (identity TEXT, added REAL, is_new INTEGER);
CREATE INDEX IF NOT EXISTS departures ON departed (identity);
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value);
INSERT OR IGNORE INTO folders (name) VALUES (x'');
"""
_key = os.fsencode


class Library:
    def __init__(self, songs: Path) -> None:
        self.songs = songs
        self.following = False  # whether a folder found now has only just arrived
        self._opened_at = time.time()
        self._lock = threading.RLock()
        digest = hashlib.sha256(_key(os.path.normcase(songs.resolve()))).hexdigest()[:16]
        self._file = home.cache_dir() / f"library-{FORMAT_VERSION}-{digest}.sqlite"
        self._file.parent.mkdir(parents=True, exist_ok=True)
        self._database: sqlite3.Connection | None = None

    def close(self) -> None:
        with self._lock:
            if self._database:
                self._database.close()
            self._database = None

    def refresh(self, name: str) -> list[str] | None:
        """Reads a folder again. Gives its subfolders not yet read, or None if nothing changed."""
        known = self._query(
            "SELECT signature, stamp, identity, is_new FROM folders WHERE name = ?", _key(name)
        )
        listing = list_folder(self.songs / name)
        # Without its Songs folder, say on an unplugged drive, the index is kept as it is.
        if not known or (listing is None and not self.songs.is_dir()):
            return None
        if listing is None:
            if name == ROOT or (self.songs / name).exists():
                return None
            return self.refresh(name.rpartition("/")[0])
        signature, stamp, old_identity, is_new = known[0]
        if signature == listing.signature:
            if stamp != listing.stamp:
                self._set(name, stamp=listing.stamp)
            return None
        summary = None
        if listing.has_charts and name != ROOT:
            summary = summarise(self.songs / name, rate=False)
        unread = self._adopt_children(name, listing, is_set=summary is not None)
        identity = _identity(summary) if summary else None
        if identity is None:
            self._note_departures("name = ?", _key(name))
        elif identity != old_identity and (is_new or old_identity is None):
            self._recognise(name, identity, is_new)
        self._set(
            name,
            stamp=listing.stamp,
            signature=listing.signature,
            words=summary and _words(name, summary),
            identity=identity,
            rated=False,
            summary=summary and _dump(summary),
        )
        return unread

    def changed(
        self,
        thorough: bool,
        pause: Callable[[], None] = lambda: None,
        part: int = 0,
        parts: int = 1,
    ) -> list[str]:
        """By the folders' own times or, far more slowly, by their files'."""
        query = "SELECT name, stamp, signature FROM folders WHERE rowid % ? = ? ORDER BY rowid"
        rows = self._query(query, parts, part % parts)
        found, root = [], f"{self.songs}{os.sep}"
        for number, (key, stamp, signature) in enumerate(rows):
            if number % PAUSE_EVERY == 0:
                pause()
            name = os.fsdecode(key)
            if (
                signature is None
                or stamp_of(root + name) != stamp
                or (thorough and signature_of(root + name) != signature)
            ):
                found.append(name)
        return found

    def catch_up(self, thorough: bool = True) -> Iterator[float]:
        """Brings the index up to date, and yields the share done after each folder."""
        waiting = self.changed(thorough)
        for done, name in enumerate(waiting, 1):
            waiting += self.refresh(name) or []
            yield done / len(waiting)

    def holder_of(self, path: str) -> str:
        """The innermost indexed folder on a path from the Songs folder."""
        while path and not self._query("SELECT 1 FROM folders WHERE name = ?", _key(path)):
            path = path.rpartition("/")[0]
        return path

    def count(self) -> int:
        return int(self._query("SELECT count(*) FROM folders WHERE words IS NOT NULL")[0][0])

    def names(self) -> list[str]:
        """Of every mapset, newest first."""
        query = "SELECT name FROM folders WHERE words IS NOT NULL ORDER BY added DESC"
        return [os.fsdecode(key) for (key,) in self._query(query)]

    def search(self, request: daemon.Library) -> tuple[list[daemon.LibrarySet], int]:
        """One page of the sets that have every word of the query, and how many there are."""
        words = _fold(request.query).split()
        matching = "FROM folders WHERE words IS NOT NULL" + " AND instr(words, ?)" * len(words)
        order = "words" if request.order == "title" else "added DESC, words"
        with self._lock:
            found = self._query(f"SELECT rowid {matching} ORDER BY {order}", *words)
            page = [
                self._query("SELECT name, added, summary FROM folders WHERE rowid = ?", rowid)
                for (rowid,) in found[request.offset : request.offset + request.limit]
            ]
        return [self._listed(request.stars, *rows[0]) for rows in page if rows], len(found)

    def rated(self, name: str) -> SetSummary | None:
        """A mapset with its stars, which take long enough to be worked out only when needed."""
        query = "SELECT signature, rated, summary FROM folders WHERE name = ? AND words IS NOT NULL"
        for signature, rated, stored in self._query(query, _key(name)):
            if rated:
                return _load(stored)
            summary = summarise(self.songs / name, rate=True)
            update = "UPDATE folders SET rated = 1, summary = ? WHERE name = ? AND signature = ?"
            self._query(update, _dump(summary), _key(name), signature)
            return summary
        return None

    def arrivals(self) -> list[str]:
        return [os.fsdecode(key) for (key,) in self._query("SELECT name FROM folders WHERE is_new")]

    def arrived_at(self, name: str) -> float | None:
        """None unless it is a mapset that auto-fill has yet to see to."""
        query = "SELECT added FROM folders WHERE name = ? AND is_new AND words IS NOT NULL"
        return next((added for (added,) in self._query(query, _key(name))), None)

    def dismiss_arrival(self, name: str) -> None:
        self._set(name, is_new=False)

    def note(self, name: str) -> Any:
        rows = self._query("SELECT value FROM notes WHERE name = ?", name)
        return rows[0][0] if rows else None

    def set_note(self, name: str, value: object) -> None:
        self._query("INSERT OR REPLACE INTO notes VALUES (?, ?)", name, value)

    def _adopt_children(self, name: str, listing: Listing, is_set: bool) -> list[str]:
        within = f"{name}/" if name else ""
        holds_sets = not is_set and within.count("/") < MAX_DEPTH
        present = {_key(within + each) for each in listing.subfolders if holds_sets}
        known = {
            key for (key,) in self._query("SELECT name FROM folders WHERE parent = ?", _key(name))
        }
        if present == known:
            return []
        # What is inside a folder when it is first read is only as new as that folder.
        query = "SELECT is_new OR signature IS NOT NULL FROM folders WHERE name = ?"
        are_new = any(flag for (flag,) in self._query(query, _key(name)))
        for key in known - present:
            below = "(name = ? OR (name > ? AND name < ?))", key, key + b"/", key + b"0"  # "/" + 1
            self._note_departures(*below)
            self._query(f"DELETE FROM folders WHERE {below[0]}", *below[1:])
        found = sorted(present - known)
        for key in found:
            insert = "INSERT OR IGNORE INTO folders (name, parent, added, is_new) VALUES (?,?,?,?)"
            arrival = self._arrival(self.songs / os.fsdecode(key), are_new)
            self._query(insert, key, _key(name), *arrival)
        return [os.fsdecode(key) for key in found]

    def _note_departures(self, where: str, *values: object) -> None:
        sets = f"identity IS NOT NULL AND {where}"
        self._query(
            f"INSERT INTO departed SELECT identity, added, is_new FROM folders WHERE {sets}",
            *values,
        )
        self._query(f"UPDATE folders SET identity = NULL WHERE {sets}", *values)

    def _recognise(self, name: str, identity: str, is_new: bool) -> None:
        """A set that was here before is no newer for having moved. A second copy is new."""
        if is_new:  # its old folder may not have been missed yet
            for (key,) in self._query("SELECT name FROM folders WHERE identity = ?", identity):
                if not chart_files(self.songs / os.fsdecode(key)):
                    self._note_departures("name = ?", key)
        for added, was_new in self._query(
            "DELETE FROM departed WHERE rowid = "
            "(SELECT max(rowid) FROM departed WHERE identity = ?) RETURNING added, is_new",
            identity,
        ):
            self._set(name, added=added, is_new=was_new)

    def _arrival(self, folder: Path, is_new: bool) -> tuple[float, bool]:
        """When it was added, and whether it is new."""
        if not (is_new and self.following):
            with suppress(OSError):
                stat = folder.stat()
                came_at = max(stat.st_mtime, stat.st_ctime)  # one that is moved in keeps its mtime
                beat_first_listing = came_at > self._opened_at and folder.parent == self.songs
                return (came_at, True) if is_new or beat_first_listing else (stat.st_mtime, False)
        return time.time(), is_new

    def _listed(self, rate: bool, key: bytes, added: float, stored: str) -> daemon.LibrarySet:
        summary = (rate and self.rated(os.fsdecode(key))) or _load(stored)
        stars: dict[int, list[float]] = {}
        for keys, rating in sorted((c.keys, c.stars) for c in summary.charts if rate and c.stars):
            stars.setdefault(keys, []).append(rating)
        return daemon.LibrarySet(
            folder=self.songs / os.fsdecode(key),
            artist=summary.artist,
            title=summary.title,
            creator=summary.creator,
            added=added,
            charts=len(summary.charts),
            keys=sorted({chart.keys for chart in summary.charts if chart.mode == MANIA}),
            stars=stars,
        )

    def _set(self, name: str, **columns: object) -> None:
        assignments = ", ".join(f"{column} = ?" for column in columns)
        update = f"UPDATE folders SET {assignments} WHERE name = ?"
        self._query(update, *columns.values(), _key(name))

    def _query(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            try:
                return self._connect().execute(statement, values).fetchall()
            except sqlite3.OperationalError as error:  # such as a full disk
                raise StorageError(f"{self._file}: {error}") from error
            except sqlite3.DatabaseError:  # damaged, and it can all be read again
                self.close()
                for suffix in ("", "-wal", "-shm"):
                    Path(f"{self._file}{suffix}").unlink(missing_ok=True)
                return self._connect().execute(statement, values).fetchall()

    def _connect(self) -> sqlite3.Connection:
        if self._database is None:
            database = sqlite3.connect(self._file, isolation_level=None, check_same_thread=False)
            try:
                database.executescript(SCHEMA)
            except sqlite3.Error:
                database.close()
                raise
            self._database = database
        return self._database


def _fold(text: str) -> str:
    """Without case, Latin accents or full-width forms, which people don't type."""
    letters = unicodedata.normalize("NFKD", text.encode(errors="replace").decode()).casefold()
    return letters.translate(dict.fromkeys([0, *range(0x300, 0x370)]))


def _words(name: str, summary: SetSummary) -> str:
    versions = (chart.version for chart in summary.charts)
    parts = [summary.title, summary.artist, summary.creator, name, summary.keywords, *versions]
    return _fold("\n".join(parts))


def _identity(summary: SetSummary) -> str:
    """Adding and removing our own charts leaves it as it is."""
    people = [(c.version, c.mode, c.keys) for c in summary.charts if not c.generated]
    content = json.dumps([summary.artist, summary.title, summary.creator, sorted(people)])
    return hashlib.blake2b(content.encode(), digest_size=12).hexdigest()


def _dump(summary: SetSummary) -> str:
    return json.dumps(asdict(summary), separators=(",", ":"))


def _load(stored: str) -> SetSummary:
    fields = json.loads(stored)
    return SetSummary(**fields | {"charts": tuple(ChartSummary(**c) for c in fields["charts"])})
