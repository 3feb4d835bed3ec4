"""The record of which files we made, and of what each change replaced. It touches no chart."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from lanesmith.service.history import schema
from lanesmith.service.history.places import DEEPEST_SET, Place, find_renamed, surroundings
from lanesmith.service.history.schema import FOLDER
from lanesmith_osu.errors import StorageError
from lanesmith_protocol.charts import Change

MAX_CHANGES = 2000
BEING_DONE, BEING_TURNED = 1, 2
_WAIT_S = 30
_REMEDY = (
    "Restore it from a backup, or move it away to begin a new history, "
    "in which Lanesmith's charts so far count as edited."
)
_STEPS = "steps JOIN places ON places.id = place"
_AT_PATH = (
    "(:path IS NULL OR folder = :path OR (folder = :parent AND name = :name) "
    "OR substr(folder, 1, length(:inside)) = :inside)"
)


def hash_of(data: bytes) -> str:
    """MD5, by which the game knows a chart and its scores."""
    return hashlib.md5(data, usedforsecurity=False).hexdigest()


class Step(NamedTuple):
    """One file's change, by its hashes. None means that the file is not there."""

    path: Path
    before: str | None
    after: str | None
    id: int = 0
    place: int = 0

    @property
    def folder(self) -> Path:
        return self.path if FOLDER in (self.before, self.after) else self.path.parent

    def reversed(self) -> Step:
        return self._replace(before=self.after, after=self.before)


class Journal:
    """One transaction. Steps are written down as pending before they happen, and settled after."""

    def __init__(self, database: sqlite3.Connection, file: Path) -> None:
        self._database, self._run, self._file = database, database.execute, file

    @classmethod
    @contextmanager
    def open(cls, file: Path) -> Iterator[Journal]:
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(file, timeout=_WAIT_S)) as database, database:
                version = schema.version_of(database)
                if version > schema.FORMAT_VERSION:
                    raise StorageError(f"{file}: written by a newer Lanesmith; please update")
                if version < schema.FORMAT_VERSION:
                    schema.upgrade(database)
                database.execute("PRAGMA foreign_keys = ON")
                yield cls(database, file)
        except (sqlite3.OperationalError, sqlite3.DataError) as error:  # such as a full disk
            raise StorageError(f"{file}: the undo history can't be used: {error}") from error
        except sqlite3.DatabaseError as error:
            raise StorageError(f"{file}: the undo history is damaged. {_REMEDY}") from error

    def check(self) -> None:
        """Reads the whole file."""
        if self._run("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError

    def places(self, where: str = "1", *values: object) -> list[Place]:
        rows = self._run(f"SELECT folder, inode, sizes, id FROM places WHERE {where}", values)
        return [_place(*row) for row in rows]

    def place_of(self, folder: Path) -> int:
        """The set that is in this folder now, whether it is new to us or has moved here."""
        now = Place.of(folder)
        alike = self.places("folder = ? OR inode = ? OR sizes = ?", *schema.place_row(now))[::-1]
        known = next((place for place in alike if place.was_renamed_to(folder)), None)
        known = known or next((p for p in alike if p.folder == folder and p.is_there()), None)
        if known is None:
            lost = [p for p in alike if not p.is_there() and p.has_the_content_of(folder)]
            # If that set has only been renamed, this one is a copy of it.
            renamed = find_renamed(lost, set(), dict.fromkeys(surroundings(folder), DEEPEST_SET))
            known = next((place for place in lost if place.id not in renamed), None)
        if known is None:
            return schema.add_place(self._database, now)
        self.put_place(known.id, now)
        return known.id

    def put_place(self, id: int, place: Place) -> None:
        update = "UPDATE places SET folder = ?, inode = ?, sizes = ? WHERE id = ?"
        self._run(update, (*schema.place_row(place), id))

    def mark_made(self, name: str, hash: str, place: int, auto: bool) -> None:
        row = os.fsencode(name), hash, place, auto
        self._run("INSERT OR REPLACE INTO made VALUES (?, ?, ?, ?)", row)

    def made_by_auto_fill(self, path: Path, hash: str) -> bool | None:
        """None if we made no such file in this set, wherever the set was then."""
        rows = self._run(
            "SELECT auto, folder, inode, sizes, id FROM made JOIN places ON id = place "
            "WHERE name = ? AND hash = ? ORDER BY folder != ?, id DESC",
            (os.fsencode(path.name), hash, os.fsencode(path.parent)),
        )
        for auto, *columns in rows:
            place = _place(*columns)
            if place.folder == path.parent or place.is_now_at(path.parent):
                return bool(auto)
        return None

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

    def add(
        self, change: int, step: Step, content: bytes | None, origins: Mapping[Path, str | None]
    ) -> None:
        """`content` is what the file holds before the step."""
        name = b"" if step.after == FOLDER else os.fsencode(step.path.name)
        copied = json.dumps({str(path): hash for path, hash in origins.items()})
        self._run(
            "INSERT INTO steps (change, place, name, before, after, pending, origins, "
            f"content_before) VALUES (?, ?, ?, ?, ?, {BEING_DONE}, ?, ?)",
            (change, step.place, name, step.before, step.after, copied, _packed(content)),
        )

    def add_beside(self, sibling: Step, name: str, data: bytes, redo: bool) -> Step:
        """Makes a file's removal part of the undo or redo that has just taken `sibling`."""
        hash = hash_of(data)
        sides = (hash, None, _packed(data)) if redo else (None, hash, None)
        (id,) = self._run(
            "INSERT INTO steps (change, place, name, before, after, content_before, pending, "
            "origins, undone, turn) SELECT change, place, ?, ?, ?, ?, 0, '{}', ?, turn "
            "FROM steps WHERE id = ? RETURNING id",
            (os.fsencode(name), *sides, redo, sibling.id),
        ).fetchall()[0]
        return Step(sibling.folder / name, hash, None, id, sibling.place)

    def last_copy(self, place: int, name: str) -> bytes | None:
        """What this file held when it was last taken away."""
        row = self._run(
            "SELECT id, coalesce(before, after) FROM steps WHERE place = ? AND name = ? "
            "AND coalesce(content_before, content_after) IS NOT NULL ORDER BY id DESC",
            (place, os.fsencode(name)),
        ).fetchone()
        return row and self.content(Step(Path(name), None, None, row[0]), row[1])

    def content(self, step: Step, hash: str) -> bytes | None:
        """The version of the step's file that has this hash, if it was stored."""
        query = "SELECT iif(before = ?, content_before, content_after) FROM steps WHERE id = ?"
        (packed,) = self._run(query, (hash, step.id)).fetchone()
        if packed is None:
            return None
        with suppress(zlib.error, TypeError):
            if hash_of(data := zlib.decompress(packed)) == hash:
                return data
        raise StorageError(
            f"{self._file}: its copy of {step.path.name} is damaged. Restore the file from a "
            "backup, or pass over this change with `lanesmith undo --list` and `--id`."
        )

    def origins(self, step: Step) -> dict[Path, str | None] | None:
        (stored,) = self._run("SELECT origins FROM steps WHERE id = ?", (step.id,)).fetchone()
        return None if stored is None else {Path(p): h for p, h in json.loads(stored).items()}

    def _steps(self, where: str, values: Mapping[str, object] | None = None) -> list[Step]:
        query = f"SELECT folder, name, before, after, steps.id, place FROM {_STEPS} WHERE {where}"
        return [
            Step(Path(os.fsdecode(folder), os.fsdecode(name)), *rest)
            for folder, name, *rest in self._run(f"{query} ORDER BY steps.id", values or {})
        ]

    def pending(self, kind: int) -> list[Step]:
        return self._steps("pending AND pending = :kind", {"kind": kind})

    def to_undo(self, id: int | None, path: Path | None) -> tuple[str, list[Step]] | None:
        """The label of the last change, or of that one, and its steps at or below `path`."""
        wanted = f"NOT undone AND (:id IS NULL OR change = :id) AND {_AT_PATH}"
        return self._last("change", wanted, {"id": id, **_path_values(path)})

    def to_redo(self, path: Path | None) -> tuple[str, list[Step]] | None:
        """Likewise, what the last undo took back."""
        return self._last("turn", f"turn AND undone AND {_AT_PATH}", _path_values(path))

    def _last(
        self, group: str, wanted: str, values: dict[str, object]
    ) -> tuple[str, list[Step]] | None:
        row = self._run(
            f"SELECT label, {group} FROM {_STEPS} JOIN changes ON changes.id = change "
            f"WHERE listed AND {wanted} ORDER BY {group} DESC LIMIT 1",
            values,
        ).fetchone()
        if row is None:
            return None
        return row[0], self._steps(f"{group} = :last AND {wanted}", values | {"last": row[1]})

    def next_redo(self) -> Change | None:
        row = self._run(
            f"SELECT change, label, time, sum(after IS NOT '{FOLDER}') "
            "FROM steps JOIN changes ON changes.id = change WHERE turn AND undone "
            "GROUP BY turn ORDER BY turn DESC LIMIT 1"
        ).fetchone()
        return row and _change(*row)

    def next_turn(self) -> int:
        return (self._run("SELECT max(turn) FROM steps WHERE turn").fetchone()[0] or 0) + 1

    def reopen(self, step: Step, turn: int | None, content: bytes | None) -> None:
        """Before an undo, with its turn and what it is about to take away, or before a redo."""
        self._run(
            f"UPDATE steps SET pending = {BEING_TURNED}, turn = coalesce(?, turn), "
            "content_after = coalesce(?, content_after) WHERE id = ?",
            (turn, _packed(content), step.id),
        )

    def set_undone(self, step: Step, undone: bool) -> None:
        self._run("UPDATE steps SET undone = ?, pending = 0 WHERE id = ?", (undone, step.id))

    def settle(self, forget: Sequence[Step]) -> None:
        """Drops the steps that never happened, and the changes that no one will undo."""
        for step in forget:
            self._run("DELETE FROM steps WHERE id = ?", (step.id,))
        self._run("UPDATE steps SET pending = 0 WHERE pending")
        self._run(
            "DELETE FROM changes WHERE NOT listed "
            "OR NOT EXISTS (SELECT 1 FROM steps WHERE change = changes.id) "
            "OR id <= (SELECT id FROM changes WHERE listed ORDER BY id DESC LIMIT 1 OFFSET ?)",
            (MAX_CHANGES,),
        )

    def changes(self, limit: int) -> list[Change]:
        """Those that are in effect, wholly or in part, newest first."""
        in_effect = "FROM steps WHERE change = changes.id AND undone = 0"
        rows = self._run(
            f"SELECT id, label, time, (SELECT count(*) {in_effect} AND after IS NOT '{FOLDER}') "
            f"FROM changes WHERE listed AND EXISTS (SELECT 1 {in_effect}) ORDER BY id DESC LIMIT ?",
            (limit,),
        )
        return [_change(*row) for row in rows]


def _change(id: int, label: str, time: float, files: int) -> Change:
    return Change(id=id, label=label, time=time, files=files)


def _place(folder: bytes, inode: str, sizes: str, id: int) -> Place:
    return Place(Path(os.fsdecode(folder)), int(inode), json.loads(sizes), id)


def _packed(content: bytes | None) -> bytes | None:
    return None if content is None else zlib.compress(content)


def _path_values(path: Path | None) -> dict[str, object]:
    if path is None:
        return dict.fromkeys(("path", "parent", "name", "inside"))
    parts: dict[str, Path | str] = {"path": path, "parent": path.parent, "name": path.name}
    return {"inside": os.fsencode(path / "_")[:-1]} | {k: os.fsencode(v) for k, v in parts.items()}
