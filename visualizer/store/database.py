"""The SQLite file of what a class shares. Several threads and processes may use one at once."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import RLock
from typing import Any

from visualizer.store.archive import StoreError

VERSION = 2  # version 1 also listed runs and comparisons
SCHEMA = """
CREATE TABLE visitors (owner TEXT PRIMARY KEY, seen REAL, teacher INTEGER DEFAULT 0);
CREATE TABLE posts (id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT, result TEXT);
CREATE TABLE votes (question TEXT, owner TEXT, answer INTEGER, PRIMARY KEY (question, owner));
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT)
"""


class Database:
    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / "store.sqlite"
        self._connection: sqlite3.Connection | None = None
        self._lock = RLock()

    def rows(self, query: str, *values: object) -> list[Any]:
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
                raise StoreError(f"Cannot use the class's store.sqlite: {cause}.") from None

    def _open(self) -> sqlite3.Connection:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        marker = self.folder / "store.sqlite.made"  # it tells a lost file from one that was never made
        connection = sqlite3.connect(self._path, timeout=10, isolation_level=None, check_same_thread=False)
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise StoreError("Dreampole's data folder was made by a newer release. Upgrade Dreampole to open it.")
            if not version and marker.exists():
                marker.unlink()
                raise StoreError(
                    "The class's votes and posts are missing: store.sqlite was lost or emptied. "
                    "Restore a copy of that file, or start the app again to continue without them."
                )
            for statement in [] if version else [*SCHEMA.split(";"), f"PRAGMA user_version = {VERSION}"]:
                connection.execute(statement)
        marker.touch()
        return connection
