"""Everyone on one server, and for how long what they leave is kept."""

import hashlib
import os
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
from visualizer.store.archive import ME, OWNERS
from visualizer.store.database import Database
from visualizer.store.migration import open_archive
from visualizer.store.runs import resume_if_interrupted
from visualizer.store.store import Store, Visitor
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
        self._folder = folder
        open_archive(folder, ME, pool.limits)  # any migration comes before the class opens its tables
        self.classroom = Classroom(Database(folder), address) if pool.limits.classroom else None
        self._seen: dict[str, float] = {}  # by owner, until it has been noted on disk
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
                archive = open_archive(self._folder, owner, self.limits)
                self._visitors[owner] = Visitor(owner, Store(owner, archive, self.pool))
            visitor = self._visitors[owner]
            visitor.tabs.add(tab)
            visitor.seen = self._seen[owner] = time.time()
        if arriving and self.classroom:
            for key in visitor.store.kept:
                resume_if_interrupted(visitor.store, key)
        return visitor

    def _release_an_idle_visitor(self) -> None:
        idle = next((v for v in self._visitors.values() if not v.tabs and v.store.save_the_rest()), None)
        if not idle:
            raise InputError("This server is full. Try again when someone has left.")
        idle.store.stop_all()
        del self._visitors[idle.owner]

    def tidy(self, is_open: Callable[[str], bool]) -> bool:
        """Release the memory of visitors who have gone, and in time their runs. True if anyone was released."""
        now, retention, released = time.time(), self.limits.forget_after, False
        if now - self._forgot_at > min(FORGET_EVERY, retention):
            self._forgot_at = now
            with suppress(OSError):
                self._forget(now - retention)
        for visitor in list(self._visitors.values()):
            with self._lock:
                visitor.tabs = set(filter(is_open, visitor.tabs))
                visitor.seen = self._seen[visitor.owner] = now if visitor.tabs else visitor.seen
            saved = visitor.store.save_the_rest()
            if visitor.owner == ME or visitor.tabs:
                continue
            if now - visitor.seen >= min(STOP_AFTER, retention):
                visitor.store.stop_all()
            with self._lock:
                if saved and not visitor.tabs and now - visitor.seen >= min(RELEASE_AFTER, retention):
                    released = bool(self._visitors.pop(visitor.owner, None))
        if classroom := self.classroom:
            teachers = [visitor for owner, visitor in list(self._visitors.items()) if owner in classroom.teachers]
            classroom.note_tabs({tab for teacher in teachers for tab in teacher.tabs.copy()})
        return released

    def _forget(self, absent_since: float) -> None:
        """A folder's time says when its owner was last here. Update all those times before deleting any folder."""
        owners = self._folder / OWNERS
        for owner in list(self._seen):
            with suppress(FileNotFoundError):  # they have kept nothing
                os.utime(owners / owner, (latest := max(self._seen[owner], (owners / owner).stat().st_mtime), latest))
            del self._seen[owner]
        for folder in owners.glob("*"):
            with self._lock:
                if folder.name not in (ME, *self._visitors) and folder.stat().st_mtime < absent_since:
                    shutil.rmtree(folder)

    def close(self) -> None:
        """Whatever is training is saved as interrupted, and not as stopped."""
        self.pool.close()
        for visitor in list(self._visitors.values()):
            visitor.store.save_the_rest(closing=True)
