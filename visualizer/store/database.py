"""The SQLite file that lists what is kept. Several threads and processes may use one at once."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import RLock
from typing import Any

from platformdirs import user_data_path

from core.errors import InputError

VERSION = 1
SCHEMA = """
CREATE TABLE runs (
    id TEXT PRIMARY KEY, owner TEXT, name TEXT, title TEXT, asked INTEGER, phases INTEGER, bytes INTEGER, changed REAL,
    record TEXT, UNIQUE (owner, name));
CREATE TABLE comparisons (
    id TEXT PRIMARY KEY, owner TEXT, task TEXT, methods TEXT, seeds TEXT, title TEXT, changed REAL,
    UNIQUE (owner, task, methods, seeds));
CREATE TABLE results (
    comparison TEXT REFERENCES comparisons ON DELETE CASCADE, position INTEGER, result TEXT,
    PRIMARY KEY (comparison, position));
CREATE TABLE visitors (owner TEXT PRIMARY KEY, seen REAL, teacher INTEGER DEFAULT 0);
CREATE TABLE posts (id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT, result TEXT);
CREATE TABLE votes (question TEXT, owner TEXT, answer INTEGER, PRIMARY KEY (question, owner));
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT)
"""


class StoreError(InputError):
    """The store cannot be read or written."""


def data_folder(shared: bool = False) -> Path:
    """What visitors to a server leave is apart from one's own, so that forgetting theirs can never touch it."""
    chosen = os.environ.get("DREAMPOLE_DATA", "").strip()
    folder = Path(chosen).expanduser() if chosen else user_data_path("dreampole", appauthor=False)
    return folder / "classroom" if shared else folder


class Database:
    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / "store.sqlite"
        self._connection: sqlite3.Connection | None = None
        self._lock = RLock()

    @property
    def size(self) -> int:
        return self._path.stat().st_size if self._connection else 0

    def rows(self, query: str, *values: object) -> list[Any]:
        """Reading creates nothing, so the app opens even where nothing can be written."""
        if not (self._connection or os.path.exists(self._path)):  # noqa: PTH110 - never raises
            return []
        with self._connected() as connection:
            return connection.execute(query, values).fetchall()

    def write(self, statement: str, *values: object) -> int:
        """Returns how many rows it changed."""
        with self.transaction() as connection:
            return connection.execute(statement, values).rowcount

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._connected() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                self._connection = self._connection or self._open()
                yield self._connection
            except (sqlite3.Error, OSError) as error:
                cause = error.strerror if isinstance(error, OSError) else error
                raise StoreError(f"Cannot use Dreampole's data folder: {cause}.") from None

    def _open(self) -> sqlite3.Connection:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        connection = sqlite3.connect(self._path, timeout=10, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA foreign_keys = ON")
        with connection:
            if not connection.execute("PRAGMA user_version").fetchone()[0]:
                connection.execute("PRAGMA auto_vacuum = FULL")  # so that deleting makes room under the quota
                connection.execute("BEGIN IMMEDIATE")  # and ask again, since another process may have been first
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise StoreError("Dreampole's data folder was made by a newer release, which is needed to open it.")
            for statement in [] if version else [*SCHEMA.split(";"), f"PRAGMA user_version = {VERSION}"]:
                connection.execute(statement)
        return connection
