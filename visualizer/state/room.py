"""Everyone on one server, and for how long what they leave is kept."""

import hashlib
import shutil
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from threading import Lock

from core.errors import InputError
from core.parts.loading import load_parts
from visualizer.classroom.classroom import Classroom
from visualizer.store.archive import ME, Archive
from visualizer.store.database import Database, StoreError
from visualizer.store.visitor import Visitor
from visualizer.workers.pool import WorkerPool

STOP_AFTER, RELEASE_AFTER, FORGET_EVERY = 60, 120, 60  # seconds; the first two are without a tab


class Room:
    def __init__(
        self, pool: WorkerPool, folder: Path | None = None, parts: Path | None = None, address: str = ""
    ) -> None:
        """Without a `folder`, nothing outlasts it. `parts` is as given to --parts, and `address` is the students'."""
        if folder is None:
            folder = Path(mkdtemp(prefix="dreampole-"))
            weakref.finalize(pool, shutil.rmtree, folder, ignore_errors=True)
        self.pool, self.limits, self.parts = pool, pool.limits, parts
        self._archive = Archive(database := Database(folder), pool.limits.disk_bytes)
        self.classroom = Classroom(database, address) if pool.limits.classroom else None
        self._visitors: dict[str, Visitor] = {}
        self._lock, self._forgot_at = Lock(), -float("inf")

    def offered_parts(self) -> dict[str, str]:
        """Read afresh, so that a new run has the latest edit."""
        return load_parts(self.parts) if self.parts else {}

    def visitor(self, token: str, tab: str) -> Visitor:
        owner = ME if token == ME else hashlib.sha256(token.encode()).hexdigest()[:32]  # the store holds no cookie
        with self._lock:
            if arriving := owner not in self._visitors:
                if len(self._visitors) >= self.limits.visitors:
                    self._release_an_idle_visitor()
                self._visitors[owner] = Visitor(owner, self.pool, self._archive)
            visitor = self._visitors[owner]
            visitor.tabs.add(tab)
            visitor.seen = time.time()
        if arriving and self.classroom:
            for name in visitor.store.kept:
                visitor.store.resume_if_interrupted(name)
        return visitor

    def _release_an_idle_visitor(self) -> None:
        idle = next((v for v in self._visitors.values() if not v.tabs and v.save_the_rest()), None)
        if not idle:
            raise InputError("This server is full. Try again when someone has left.")
        idle.stop_everything()
        del self._visitors[idle.owner]

    def tidy(self, is_open: Callable[[str], bool]) -> bool:
        """Release the memory of visitors who have gone, and in time their runs. True if anyone was released."""
        now, retention, released = time.time(), self.limits.forget_after, False
        if now - self._forgot_at > min(FORGET_EVERY, retention):
            self._forgot_at = now
            with suppress(InputError):
                self._forget(now - retention)
        for visitor in list(self._visitors.values()):
            with self._lock:
                visitor.tabs = set(filter(is_open, visitor.tabs))
                visitor.seen = now if visitor.tabs else visitor.seen
            saved = visitor.save_the_rest()
            if visitor.owner == ME or visitor.tabs:
                continue
            if now - visitor.seen >= min(STOP_AFTER, retention):
                visitor.stop_everything()
            with self._lock:
                if saved and not visitor.tabs and now - visitor.seen >= min(RELEASE_AFTER, retention):
                    released = bool(self._visitors.pop(visitor.owner, None))
        if classroom := self.classroom:
            teachers = [visitor for owner, visitor in list(self._visitors.items()) if owner in classroom.teachers]
            classroom.note_tabs({tab for teacher in teachers for tab in teacher.tabs.copy()})
        return released

    def _forget(self, absent_since: float) -> None:
        """One's own are never forgotten."""
        database, here = self._archive.database, [v for v in list(self._visitors.values()) if v.owner != ME]
        if here:
            with database.transaction() as store:
                statement = (
                    "INSERT INTO visitors (owner, seen) VALUES (?, ?) ON CONFLICT DO UPDATE SET seen = excluded.seen"
                )
                store.executemany(statement, [(visitor.owner, visitor.seen) for visitor in here])
        latest = """SELECT owner FROM (
            SELECT owner, seen FROM visitors UNION ALL SELECT owner, changed FROM runs
            UNION ALL SELECT owner, changed FROM comparisons
        ) WHERE owner != ? GROUP BY owner HAVING max(seen) < ?"""
        for (owner,) in database.rows(latest, ME, absent_since):
            if owner not in self._visitors:
                for kept in self._archive.listed(owner).values():
                    self._archive.delete(kept.id)
                for table in ("comparisons", "visitors"):
                    database.write(f"DELETE FROM {table} WHERE owner = ?", owner)

    def close(self) -> None:
        """Whatever is training is saved as interrupted, and not as stopped."""
        self.pool.close()
        for visitor in list(self._visitors.values()):
            with suppress(StoreError):
                visitor.save_the_rest()
