"""The undo history's tables, and the migration of its first format."""

from __future__ import annotations

import json
import os
import sqlite3
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from lanesmith.service.history.places import Place

FORMAT_VERSION = 2
FOLDER = "folder"  # stands in for the hash of a folder that a change made
# Names are stored as bytes, since a name on Linux need not be valid text.
_TABLES = """
CREATE TABLE places (id INTEGER PRIMARY KEY, folder BLOB, inode TEXT, sizes TEXT);
CREATE INDEX places_by_folder ON places (folder);
CREATE INDEX places_by_inode ON places (inode);
CREATE INDEX places_by_content ON places (sizes);
CREATE TABLE made (
    name BLOB, hash TEXT, place INTEGER, auto INTEGER, PRIMARY KEY (name, hash, place)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, label TEXT, time REAL, run TEXT UNIQUE, listed INTEGER
);
CREATE TABLE steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    change INTEGER REFERENCES changes ON DELETE CASCADE,
    place INTEGER,
    name BLOB,  -- empty for the folder itself
    before TEXT,
    after TEXT,
    pending INTEGER,  -- 1 while it is first done, 2 while it is undone or redone
    undone INTEGER DEFAULT 0,
    turn INTEGER DEFAULT 0,  -- the same for the steps of one undo, and higher for a later one
    origins TEXT,  -- the hash of each file that it is a copy of, by path, or null if unknown
    content_before BLOB,
    content_after BLOB  -- from its first undo on
);
CREATE INDEX steps_by_change ON steps (change, undone);
CREATE INDEX steps_by_turn ON steps (turn) WHERE turn;
CREATE INDEX pending_steps ON steps (id) WHERE pending
"""
_SET_FORMAT_1_ASIDE = """
ALTER TABLE made RENAME TO old_made;
ALTER TABLE steps RENAME TO old_steps;
DROP INDEX steps_by_change;
DROP INDEX pending_steps
"""


def place_row(place: Place) -> tuple[bytes, str, str]:
    # As text, because an inode may pass SQLite's largest number.
    return os.fsencode(place.folder), str(place.inode), json.dumps(place.sizes, sort_keys=True)


def add_place(database: sqlite3.Connection, place: Place) -> int:
    insert = "INSERT INTO places VALUES (NULL, ?, ?, ?) RETURNING id"
    return database.execute(insert, place_row(place)).fetchall()[0][0]


def version_of(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def upgrade(database: sqlite3.Connection) -> None:
    """Makes the tables of a new file, or migrates an older one: wholly or not at all."""
    with database:
        database.execute("BEGIN IMMEDIATE")
        version = version_of(database)  # another process may have been first
        if version >= FORMAT_VERSION:
            return
        # `executescript` would commit.
        for statement in f"{_SET_FORMAT_1_ASIDE if version else ''};{_TABLES}".split(";"):
            database.execute(statement)
        if version:
            _copy_format_1(database)
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _copy_format_1(database: sqlite3.Connection) -> None:
    """It kept whole paths, and nothing by which to know a folder that has moved."""
    run = database.execute
    made = run("SELECT folder, name, hash, auto FROM old_made").fetchall()
    steps = [
        (*((path, b"") if after == FOLDER else os.path.split(path)), id)
        for id, path, after in run("SELECT id, path, after FROM old_steps")
    ]
    names = defaultdict(set)
    for folder, name, *_ in (*made, *steps):
        names[folder].add(os.fsdecode(name))
    places = {}
    for folder, inside in names.items():
        place = Place.of(Path(os.fsdecode(folder)))
        if not place.inode:  # it is gone, so our own charts have to tell it
            place = replace(place, sizes={n: None for n in inside if n.endswith(".osu")})
        places[folder] = add_place(database, place)
    for folder, name, hash, auto in made:
        run("INSERT INTO made VALUES (?, ?, ?, ?)", (name, hash, places[folder], auto))
    for folder, name, id in steps:
        run(
            "INSERT INTO steps (id, change, place, name, before, after, pending, content_before) "
            "SELECT id, change, ?, ?, before, after, pending, content FROM old_steps WHERE id = ?",
            (places[folder], name, id),
        )
    run("DROP TABLE old_made")
    run("DROP TABLE old_steps")
