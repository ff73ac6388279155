"""Runs on disk. Each is a run file, followed while it grows by pieces that hold only its newer phases."""

import json
import secrets
import time
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from core.errors import InputError
from core.experiments.results import Result
from core.files import writing
from core.recording.status import Status
from core.run import Run
from core.storage import SUFFIX, decode, encode, extend
from visualizer.store.database import Database, StoreError

ME = "me"  # the owner of everything on one's own machine
KEEP_EVERY = 2  # seconds


class Kept(NamedTuple):
    id: str
    name: str  # by which links know it
    title: str
    asked: bool  # its owner asked for it, and did not merely open a link
    phases: int
    bytes: int
    changed: float
    status: str


class Archive:
    def __init__(self, database: Database, quota: int) -> None:
        self.database, self.quota, self._folder = database, quota, database.folder / "runs"

    def listed(self, owner: str) -> dict[str, Kept]:
        """By name, oldest first."""
        columns = "id, name, title, asked, phases, bytes, changed, json_extract(record, '$.status')"
        rows = self.database.rows(f"SELECT {columns} FROM runs WHERE owner = ? ORDER BY rowid", owner)
        return {kept.name: kept for kept in map(Kept._make, rows)}

    def record(self, kept: Kept) -> dict[str, Any]:
        """What `train --json` prints, as of the last save."""
        rows = self.database.rows("SELECT record FROM runs WHERE id = ?", kept.id)
        return dict(json.loads(rows[0][0])) if rows else {}

    def path(self, kept_id: str, first: int = 0) -> Path:
        return self._folder / (f"{kept_id}.{first}.piece" if first else kept_id + SUFFIX)

    def load(self, kept: Kept) -> Run:
        try:
            run = decode(self.path(kept.id).read_bytes())
        except (OSError, InputError) as error:
            cause = f"{error.strerror}." if isinstance(error, OSError) else error
            raise InputError(f"Cannot open the kept run “{kept.title}”: {cause}") from None
        self.catch_up(kept, run)
        run.join()
        return run

    def catch_up(self, kept: Kept, run: Run) -> None:
        """Append whichever pieces follow on."""
        with suppress(OSError, InputError):
            while count := len(run.phases):
                extend(run, self.path(kept.id, count).read_bytes())
                if len(run.phases) == count:
                    break

    @property
    def used(self) -> int:
        return int(sum(size for (size,) in self.database.rows("SELECT total(bytes) FROM runs"))) + self.database.size

    def check_room(self, more: int = 0) -> None:
        if self.used + more >= self.quota:
            raise StoreError(
                f"The store is full: it holds at most {self.quota / 10**6:,g} MB. Delete some runs from the run menu."
            )

    def add(self, owner: str, name: str, title: str, run: Run, most: int) -> "Keeper":
        if len(self.database.rows("SELECT 1 FROM runs WHERE owner = ?", owner)) >= most:
            raise InputError(f"You can keep {most:,} runs. Delete some from the run menu.")
        self.check_room(run.tally.size)
        keeper = Keeper(self, secrets.token_hex(6))
        try:
            row = keeper.id, owner, name, title, False, 0, 0, time.time(), json.dumps(Result.of(run).record())
            if not self.database.write("INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", *row):
                raise InputError("Another Dreampole window has just started this run. Choose it from the run menu.")
            keeper.save(run)
        except InputError:
            keeper.release()
            with suppress(InputError):
                self.delete(keeper.id)
            raise
        return keeper

    def delete(self, kept_id: str) -> None:
        """The files go first, which makes room for the database to work on a full disk."""
        lock = self.locked(kept_id)
        try:
            for path in [self.path(kept_id), *self.pieces(kept_id)]:
                path.unlink(missing_ok=True)
            self.database.write("DELETE FROM runs WHERE id = ?", kept_id)
        finally:
            lock.release()
        with suppress(OSError):
            Path(lock.lock_file).unlink()

    def pieces(self, kept_id: str) -> list[Path]:
        return list(self._folder.glob(f"{kept_id}.*.piece"))

    def locked(self, kept_id: str, patience: float = 0.3) -> FileLock:
        """The system lets go of it if we are killed."""
        lock = FileLock(self._folder / f"{kept_id}.lock", thread_local=False)
        try:
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock.acquire(patience)
        except Timeout:
            raise InputError("That run is training in another Dreampole window. Stop it there first.") from None
        except OSError as error:
            raise StoreError(f"Cannot use Dreampole's data folder: {error.strerror}.") from None
        return lock

    def is_training(self, kept: Kept) -> bool:
        """In any process."""
        if kept.status != Status.UNFINISHED:
            return False
        try:
            self.locked(kept.id, 0).release()
        except InputError as refusal:
            return not isinstance(refusal, StoreError)
        return False


class Keeper:
    """The sole right to write one run, until it is released."""

    def __init__(self, archive: Archive, kept_id: str) -> None:
        self._archive, self.id, self._lock = archive, kept_id, archive.locked(kept_id)
        self._phases = self._bytes = 0  # on disk
        self._saved_at, self._writing = time.monotonic(), Lock()

    def progress(self, run: Run) -> None:
        """Call this as the run grows. It raises when the disk or the quota is full."""
        if time.monotonic() - self._saved_at > KEEP_EVERY and len(run.phases) > self._phases:
            self.save(run, self._phases)
            self._archive.check_room()

    def save(self, run: Run, first: int = 0) -> None:
        with self._writing:
            if not self._lock.is_locked:  # it has just been deleted
                return
            try:
                self._write(run, first)
            except StoreError:
                if first or not 0 < self._phases < len(run.phases):
                    raise
                self._write(run, self._phases)  # there may be room for the rest, if not for a second copy

    def _write(self, run: Run, first: int) -> None:
        archive, data = self._archive, encode(run, first)
        try:
            with writing(archive.path(self.id, first), overwrite=True) as file:
                file.write(data)
        except InputError as error:  # without the path, which is not a student's business
            raise StoreError(f"Cannot keep the run: {str(error).rpartition(': ')[2]}") from None
        for piece in [] if first else archive.pieces(self.id):
            piece.unlink(missing_ok=True)
        self._phases, self._bytes = len(run.phases), len(data) + (self._bytes if first else 0)
        self._saved_at = time.monotonic()
        values = self._phases, self._bytes, time.time(), json.dumps(Result.of(run).record()), self.id
        archive.database.write("UPDATE runs SET phases = ?, bytes = ?, changed = ?, record = ? WHERE id = ?", *values)

    def release(self) -> None:
        with self._writing:
            self._lock.release()
