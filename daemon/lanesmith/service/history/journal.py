"""The record of which files we made, and of what each change replaced. It touches no chart."""

from __future__ import annotations

import os
import sqlite3
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from lanesmith_osu.errors import StorageError
from lanesmith_protocol.charts import Change

FORMAT_VERSION = 1
MAX_CHANGES = 2000
FOLDER = "folder"  # stands in for the hash of a folder that a change made
_WAIT_S = 30
# Paths are stored as bytes, since a name on Linux need not be valid text.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS made (
    name BLOB, hash TEXT, folder BLOB, auto INTEGER, PRIMARY KEY (name, hash, folder)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, label TEXT, time REAL, run TEXT UNIQUE, listed INTEGER
);
CREATE TABLE IF NOT EXISTS steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    change INTEGER REFERENCES changes ON DELETE CASCADE,
    path BLOB, before TEXT, after TEXT, pending INTEGER, content BLOB
);
CREATE INDEX IF NOT EXISTS steps_by_change ON steps (change);
CREATE INDEX IF NOT EXISTS pending_steps ON steps (id) WHERE pending;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Step(NamedTuple):
    """One file's change, by its hashes. None means that the file is not there."""

    path: Path
    before: str | None
    after: str | None
    id: int = 0


class Journal:
    """One transaction. Steps are written down as pending before they happen, and settled after."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute

    @classmethod
    @contextmanager
    def open(cls, file: Path) -> Iterator[Journal]:
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(file, timeout=_WAIT_S)) as database, database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > FORMAT_VERSION:
                    raise StorageError(f"{file}: written by a newer Lanesmith; please update")
                if version == 0:
                    database.executescript(_SCHEMA)
                database.execute("PRAGMA foreign_keys = ON")
                yield cls(database)
        except sqlite3.DatabaseError as error:
            raise StorageError(f"{file}: the undo history can't be used: {error}") from error

    def mark_made(self, path: Path, hash: str, auto: bool) -> None:
        row = os.fsencode(path.name), hash, os.fsencode(path.parent), auto
        self._run("INSERT OR REPLACE INTO made VALUES (?, ?, ?, ?)", row)

    def made_by_auto_fill(self, path: Path, hash: str) -> bool | None:
        """None if we made no such file. One that has been moved is still known by its name."""
        row = self._run(
            "SELECT auto FROM made WHERE name = ? AND hash = ? ORDER BY folder != ?, auto",
            (os.fsencode(path.name), hash, os.fsencode(path.parent)),
        ).fetchone()
        return None if row is None else bool(row[0])

    def made_names(self) -> set[str]:
        return {os.fsdecode(name) for (name,) in self._run("SELECT name FROM made")}

    def begin(self, label: str, run: str | None, listed: bool) -> int:
        """A new change, or the one that earlier parts of this run have started."""
        label = label.encode(errors="replace").decode()
        return self._run(
            "INSERT INTO changes (label, time, run, listed) VALUES (?, ?, ?, ?) "
            "ON CONFLICT (run) DO UPDATE SET time = excluded.time RETURNING id",
            (label, time.time(), run, listed),
        ).fetchall()[0][0]

    def add(self, change: int, step: Step, content: bytes | None) -> None:
        """`content` is what the file holds before the step."""
        packed = None if content is None else zlib.compress(content)
        row = change, os.fsencode(step.path), step.before, step.after, packed
        self._run("INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, 1, ?)", row)

    def content(self, step: Step) -> bytes:
        (packed,) = self._run("SELECT content FROM steps WHERE id = ?", (step.id,)).fetchone()
        return zlib.decompress(packed)

    def _steps(self, where: str, *values: object) -> list[Step]:
        query = f"SELECT path, before, after, id FROM steps WHERE {where} ORDER BY id DESC"
        return [Step(Path(os.fsdecode(path)), *rest) for path, *rest in self._run(query, values)]

    def pending(self) -> list[Step]:
        return self._steps("pending")

    def reopen(self, change: int) -> list[Step]:
        """A change's steps, last first, marked as pending while they are undone."""
        self._run("UPDATE steps SET pending = 1 WHERE change = ?", (change,))
        return self._steps("change = ?", change)

    def settle(self, forget: Sequence[Step]) -> None:
        """Drops the steps that are not in effect, and the changes that no one will undo."""
        for step in forget:
            self._run("DELETE FROM steps WHERE id = ?", (step.id,))
        self._run("UPDATE steps SET pending = 0 WHERE pending")
        self._run(
            "DELETE FROM changes WHERE NOT listed "
            "OR NOT EXISTS (SELECT 1 FROM steps WHERE change = changes.id) "
            "OR id <= (SELECT id FROM changes WHERE listed ORDER BY id DESC LIMIT 1 OFFSET ?)",
            (MAX_CHANGES,),
        )

    def changes(self, limit: int, id: int | None = None, path: Path | None = None) -> list[Change]:
        """The newest first; only this one, or those to this file or below this folder."""
        name = None if path is None else os.fsencode(path)
        inside = None if path is None else os.fsencode(path / "_")[:-1]
        rows = self._run(
            "SELECT id, label, time, "
            f"(SELECT count(*) FROM steps WHERE change = changes.id AND after IS NOT '{FOLDER}') "
            "FROM changes WHERE listed AND (:id IS NULL OR id = :id) AND (:name IS NULL OR id IN ("
            "SELECT change FROM steps WHERE path = :name "
            "OR substr(path, 1, length(:inside)) = :inside)) ORDER BY id DESC LIMIT :limit",
            {"id": id, "name": name, "inside": inside, "limit": limit},
        )
        return [Change(id=row[0], label=row[1], time=row[2], files=row[3]) for row in rows]
