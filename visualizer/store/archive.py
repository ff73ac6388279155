"""One owner's folder. Each kept item has an entry, `ID.json`, and a data file, `ID.data`.

Saving appends to the data file and then replaces the entry, so a crash between the two leaves the item as it was.
Each of the two files shows that the other should exist, and a lost entry is rebuilt from the data.
"""

import math
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from threading import Lock, RLock
from typing import Any

import psutil
from filelock import FileLock
from platformdirs import user_data_path

from core.errors import InputError, one_line
from core.files import writing
from core.run import Run
from visualizer import bundled
from visualizer.store.chunks import DamageError, Item, comparison_of, framed, run_of, summary, unframed, unsaved
from visualizer.store.entry import FILE_PREFIX, Entry, numbered
from visualizer.workers.limits import Limits

ME = "me"  # the owner of everything on one's own machine
OWNERS = "store-2"  # in the data folder, it holds each owner's folder
KEEP_EVERY = LOOK_AGAIN = 2  # seconds between saves of a run, and between looks for another process's changes
LONGEST_TITLE = 80


class StoreError(InputError):
    """The store cannot be read or written."""


def data_folder(shared: bool = False) -> Path:
    """What visitors to a server leave is apart from one's own, so that forgetting theirs can never touch it."""
    chosen = os.environ.get("DREAMPOLE_DATA", "").strip()
    folder = Path(chosen).expanduser() if chosen else user_data_path("dreampole", appauthor=False)
    return folder / "classroom" if shared else folder


def has_writer(entry: Entry) -> bool:
    """Whether a living process is training it."""
    with suppress(psutil.Error):
        if entry.writer and (process := psutil.Process(entry.writer[0])).status() != psutil.STATUS_ZOMBIE:
            return process.create_time() == entry.writer[1]
    return False


@lru_cache(maxsize=10_000)
def _parsed(path: str, _stamp: object) -> Entry:
    return Entry.model_validate_json(Path(path).read_bytes())


class Archive:
    def __init__(self, data: Path, owner: str, limits: Limits) -> None:
        self.data, self.folder, self.limits = data, data / OWNERS / owner, limits
        self.notice = ""  # trouble to tell the owner of, once
        self._entries: dict[str, Entry] = {}  # replaced and never changed, since other threads read it
        self._listed_at, self._lock = -math.inf, RLock()
        self._folder_lock = FileLock(self.folder / "lock")

    @property
    def entries(self) -> dict[str, Entry]:
        """By key, oldest first."""
        if time.monotonic() - self._listed_at > LOOK_AGAIN:
            self.refresh()
        return self._entries

    def refresh(self) -> None:
        with self._lock:
            try:
                names = os.listdir(self.folder) if os.path.exists(self.folder) else []  # noqa: PTH110, PTH208 - quick
                found = map(self._entry, {name[:-5] for name in names if name.endswith((".json", ".data"))})
                self._entries = {e.key: e for e in sorted(filter(None, found), key=lambda entry: entry.created)}
            except OSError as error:
                self.notice = f"Cannot read Dreampole's data folder: {error.strerror}."
            self._listed_at = time.monotonic()

    def _entry(self, kept_id: str) -> Entry | None:
        """As it is on disk now."""

        def read() -> Entry | None:
            with suppress(FileNotFoundError, ValueError):
                found = os.stat(path := f"{self.folder}/{kept_id}.json")  # noqa: PTH116 - a Path is slow in thousands
                return _parsed(path, (found.st_mtime_ns, found.st_ino, found.st_size))
            return None

        if entry := read():
            return entry
        with self._folder_lock:  # Another process may be halfway through adding or deleting it.
            return read() or (self._rebuilt(kept_id) if any(self.folder.glob(f"{kept_id}.*")) else None)

    def _rebuilt(self, kept_id: str) -> Entry:
        entry = Entry(id=kept_id, kind="run", name=FILE_PREFIX + kept_id, title=f"Damaged {kept_id}")
        data = self._read(entry, 0, -1)
        with suppress(ValueError):
            entry = Entry.model_validate_json(next(unframed(data, len(data)), b""))
        warning = f"This {entry.kind} was recovered from its data, because {kept_id}.json was lost or damaged."
        fields = {"size": len(data), "changed": time.time(), "writer": None, "warning": warning}
        try:
            fields |= summary(self.load(entry.model_copy(update=fields)))
        except DamageError as damage:
            fields |= summary(damage.whole) if damage.whole else {}
        with suppress(InputError):  # on a full disk, it is rebuilt again next time
            self._write(entry.model_copy(update=fields))
        return entry.model_copy(update=fields)

    def _read(self, entry: Entry, start: int, end: int) -> bytes:
        with suppress(FileNotFoundError), (self.folder / f"{entry.id}.data").open("rb") as file:
            file.seek(start)
            return file.read(end - start)
        return b""

    def load(self, entry: Entry, run: Run | None = None, start: int = 0) -> Item:
        """To catch up with another process, give the `run` that the first `start` bytes made."""
        try:
            chunks = list(unframed(self._read(entry, start, entry.size), entry.size - start))
        except OSError as error:
            raise StoreError(f"Cannot read the kept {entry.kind} “{entry.title}”: {error.strerror}.") from None
        chunks = chunks if run or chunks == [b""] else chunks[1:]  # without the copy of the entry
        if entry.kind == "comparison":
            return comparison_of(entry, chunks)
        self.update_origin(entry, run := run_of(entry, chunks, run))
        return run

    def update_origin(self, entry: Entry, fork: Run) -> None:
        """A fork's recording knows its parent only as it was then, and the parent may have trained on."""
        parent = self._entries.get(entry.parent)
        returns = parent.record.get("returns", []) if parent else entry.parent_returns
        if fork.origin and len(returns) > len(known := fork.origin.returns):
            fork.origin = replace(fork.origin, returns=known + returns[len(known) :])

    def is_cut_off(self, entry: Entry) -> bool:
        return not self._read(entry, max(entry.size - 1, 0), entry.size)

    @property
    def used(self) -> int:
        """Bytes, of all owners."""
        return sum(map(_size, self.folder.parent.glob("*/*.data")))

    def check_room(self, more: int = 0) -> None:
        if self.used + more >= (quota := self.limits.disk_bytes):
            raise StoreError(
                f"The store is full: it holds at most {quota / 10**6:,g} MB. Delete some runs from the run menu."
            )

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """One thread of one process changes the folder at a time."""
        with self._lock:
            try:
                self.data.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.folder.mkdir(parents=True, exist_ok=True)
                with self._folder_lock:
                    yield
            except OSError as error:
                raise StoreError(f"Cannot write in Dreampole's data folder: {error.strerror}.") from None

    def _write(self, entry: Entry, chunks: Sequence[bytes] = ()) -> Entry:
        if chunks:
            with (self.folder / f"{entry.id}.data").open("ab") as file:
                file.truncate(entry.size)  # a crash may have left half a chunk
                entry = entry.model_copy(update={"size": entry.size + file.write(framed(chunks))})
                file.flush()
                os.fsync(file.fileno())
        try:
            with writing(self.folder / f"{entry.id}.json", overwrite=True) as described:
                described.write(entry.model_dump_json().encode())
        except InputError as error:  # without the path, which is not a student's business
            raise StoreError(f"Cannot write in Dreampole's data folder: {str(error).rpartition(': ')[2]}") from None
        self._entries = self._entries | {entry.key: entry}
        return entry

    def _distinct(self, title: str, entry: Entry) -> str:
        """No two things in a menu or a listing are called the same."""
        taken = [other.title for other in self.entries.values() if other.id != entry.id]
        return numbered(title, [*taken, *bundled.index(), *(about["title"] for about in bundled.index().values())])

    def create(self, entry: Entry, chunks: Sequence[bytes], **fields: Any) -> Entry:
        with self._changing():
            entry = entry.model_copy(update={"title": self._distinct(entry.title, entry)})
            try:
                return self._write(entry.model_copy(update=fields), [entry.model_dump_json().encode(), *chunks])
            except OSError, StoreError:
                (self.folder / f"{entry.id}.data").unlink(missing_ok=True)
                raise

    def add(self, entry: Entry, item: Item) -> Entry:
        if sum(other.kind == entry.kind for other in self.entries.values()) >= self.limits.runs:
            raise InputError(f"You can keep at most {self.limits.runs:,} {entry.kind}s. Delete some from their menu.")
        self.check_room(item.tally.size if isinstance(item, Run) else 0)
        with self._changing():
            self.refresh()  # Another process may just have taken its title.
            return self.create(entry, unsaved(item, entry), changed=time.time(), **summary(item))

    def update(self, entry: Entry, chunks: Sequence[bytes] = (), **fields: Any) -> Entry:
        """`chunks` are appended only if nobody else has appended any since `entry`."""
        with self._changing():
            if not (now := self._entry(entry.id)) or (chunks and now.size != entry.size):
                raise InputError(f"That {entry.kind} has been changed or deleted in another Dreampole window.")
            return self._write(now.model_copy(update=fields), chunks)

    def rename(self, entry: Entry, typed: str) -> None:
        title = " ".join(one_line(typed, LONGEST_TITLE + 2).split())
        if not 1 <= len(title) <= LONGEST_TITLE:
            raise InputError(f"A name must have from 1 to {LONGEST_TITLE} characters.")
        with self._changing():
            self.refresh()
            if self._distinct(title, entry) != title:
                raise InputError(f"“{title}” is already the name of another run or comparison.")
            self.update(entry, title=title, warning="")

    def delete(self, entry: Entry, ours: bool = False) -> None:
        """`ours` says that the caller is its writer. A comparison's writer stops at its next result."""
        with self._changing():
            entry = self._entry(entry.id) or entry
            if entry.kind == "run" and not ours:
                require_no_writer(entry)
            for suffix in (".data", ".json"):
                (self.folder / (entry.id + suffix)).unlink(missing_ok=True)
            self.refresh()
            for fork in [other for other in self._entries.values() if other.parent == entry.key]:
                self.update(fork, parent_returns=entry.record.get("returns", []))


def _size(path: Path) -> int:
    with suppress(FileNotFoundError):  # it has just been deleted
        return path.stat().st_size
    return 0


def require_no_writer(entry: Entry) -> None:
    if has_writer(entry):
        raise InputError(f"That {entry.kind} is training in another Dreampole window. Stop it there first.")


class Writer:
    """Saves one item as it grows. Until it closes, no other process may train that item."""

    def __init__(self, archive: Archive, entry: Entry, item: Item) -> None:
        require_no_writer(entry)
        self._archive, self.entry, self.item, self._lock = archive, entry, item, Lock()
        self.save()

    def progress(self, *_: object) -> None:
        """Call this as the item grows. It raises when the disk or the quota is full."""
        if not isinstance(self.item, Run) or time.monotonic() - self._saved_at > KEEP_EVERY:
            self.save()
            self._archive.check_room()

    def save(self, closing: bool = False) -> None:
        with self._lock:
            # The summary comes first, so that it never counts a result that the chunks lack.
            fields, writer = summary(self.item), None if closing else (os.getpid(), psutil.Process().create_time())
            chunks = unsaved(self.item, self.entry)
            self.entry = self._archive.update(self.entry, chunks, changed=time.time(), writer=writer, **fields)
            self._saved_at = time.monotonic()
